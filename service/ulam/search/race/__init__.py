"""What ratings and preferences share: a linear model of the hypotheses' quality, with judges.

docs/explanation/ratings.md has the models.
"""
