"""What we believe: one posterior for each target."""

from ulam.search.outputs import GradedPool
from ulam.search.pool import Pool
from ulam.search.posteriors.answers_only import AnswersOnly
from ulam.search.posteriors.base import PosteriorFactory
from ulam.search.posteriors.best import BestPosterior
from ulam.search.posteriors.exact import ExactPosterior
from ulam.search.posteriors.graded import GradedPosterior

TARGETS: dict[str, PosteriorFactory] = {"best": BestPosterior, "exact": ExactPosterior}
ScoredPosterior = BestPosterior | GradedPosterior  # those that an audit or a measurement can use


def posterior_for(pool: Pool, target: str) -> PosteriorFactory:
    if not pool.n_hypotheses:
        return AnswersOnly
    return GradedPosterior if isinstance(pool, GradedPool) else TARGETS[target]
