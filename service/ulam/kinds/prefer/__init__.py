"""The hypotheses write free text, and people say which of two outputs is better.

docs/explanation/ratings.md has the model.
"""
