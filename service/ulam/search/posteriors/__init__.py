"""What we believe: one posterior for each target."""

from ulam.search.posteriors.base import PosteriorFactory
from ulam.search.posteriors.best import BestPosterior
from ulam.search.posteriors.exact import ExactPosterior

TARGETS: dict[str, PosteriorFactory] = {"best": BestPosterior, "exact": ExactPosterior}
