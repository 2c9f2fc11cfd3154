"""The hypotheses write free text, and people rate one output at a time.

docs/explanation/ratings.md has the model.
"""
