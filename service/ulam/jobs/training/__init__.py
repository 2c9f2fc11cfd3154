"""Models: when one is due, the run that trains it, and its use."""
