"""The search for the best hypothesis, where none need be perfect. docs/best.md has the model."""

from ulam.search.best.posterior import BestPosterior

__all__ = ["BestPosterior"]
