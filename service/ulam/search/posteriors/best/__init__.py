"""The search for the best hypothesis, where none need be perfect.

docs/explanation/best.md has the model.
"""

from ulam.search.posteriors.best.posterior import BestPosterior

__all__ = ["BestPosterior"]
