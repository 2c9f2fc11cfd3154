"""The hypotheses write free text, and people say whether an output is right.

docs/explanation/grading.md has the models.
"""
