"""The search for the best of imperfect hypotheses. docs/explanation/best.md has the model."""

from ulam.search.best.posterior import BestPosterior

__all__ = ["BestPosterior"]
