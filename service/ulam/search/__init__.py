"""The one search engine: it keeps the answers, and says what to ask and what may be claimed."""
