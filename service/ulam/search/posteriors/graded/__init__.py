"""Who wrote the most right outputs: docs/explanation/grading.md."""

from ulam.search.posteriors.graded.posterior import GradedPosterior

__all__ = ["GradedPosterior"]
