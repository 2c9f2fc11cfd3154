"""The target `exact`: one hypothesis is right on every item, as the paper assumes."""

from ulam.search.posteriors.exact.posterior import ExactPosterior

__all__ = ["ExactPosterior"]
