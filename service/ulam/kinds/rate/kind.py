"""The kind `rate`, which also serves a grade job that has criteria."""

from dataclasses import replace

from ulam.arrays import Indices, Votes
from ulam.claims.scoring import Scoring
from ulam.kinds.base import Kind, Refusals, Words, refusals_of_free_text
from ulam.kinds.rate.pool import RatedPool
from ulam.kinds.rate.posterior import RatedPosterior
from ulam.kinds.rate.rule import RatingRule
from ulam.kinds.rate.scoring import MeanRating
from ulam.schemas.choices import Target, Task
from ulam.search.ledger import Ledger
from ulam.search.metrics.base import Metric
from ulam.search.outputs import DistinctOutputs, OutputFacts
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.rubric import Rubric
from ulam.search.strategies import BY_POSTERIOR
from ulam.search.strategies.base import QueryRule
from ulam.wording import Scale


class Rate(Kind):
    task: Task = "rate"
    target: Target = "best"
    settings: tuple[str, ...] = ("scale", "criteria", "weights", "rubric", "match_case")
    strategies = BY_POSTERIOR
    outputs: tuple[tuple[str, str], ...] = (("output", "Output to rate"),)
    averages, tolerance = True, 0.05
    words = Words(
        task="Rate a free-text output on a scale",
        score="mean rating",
        unlabelled="no output has a rating",
        complete="rated every output",
        unread="Missing outputs could change the winner. They get the lowest rating: {shares}.",
        votes=("another output", "this output"),
        metric="mean rating",
    )
    rubric: Rubric

    def __init__(self, rubric: Rubric | None = None) -> None:
        self.rubric = rubric or Rubric()
        self.classes, self.scale = self.rubric.classes, Scale(self.rubric.low, self.rubric.high)

    def with_rubric(self, rubric: Rubric) -> Kind:
        return Rate(rubric)

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        return refusals_of_free_text(self.task, averages=True)

    def pool(
        self,
        predictions: Votes,
        n_classes: int,
        gold: Indices | None,
        facts: OutputFacts | None = None,
    ) -> Pool:
        return RatedPool(DistinctOutputs.numbered(predictions), self.rubric, facts)

    def n_units(self, n_items: int, n_outputs: int) -> int:
        return n_outputs

    def outputs_of(self, unit: int) -> tuple[int, ...]:
        return (unit,)

    def unit_of(self, item: int, outputs: tuple[int, ...]) -> int:
        return outputs[0]

    def posterior(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> Posterior:
        assert isinstance(pool, RatedPool)
        return RatedPosterior(pool, ledger, settings)

    def query_rule(self, pool: Pool, ledger: Ledger, posterior: Posterior) -> QueryRule:
        assert isinstance(pool, RatedPool) and isinstance(posterior, RatedPosterior)
        return RatingRule(pool, ledger, posterior)

    def scoring(self, pool: Pool, metric: Metric) -> Scoring:
        assert isinstance(pool, RatedPool)
        return MeanRating(pool)


class Checklist(Rate):
    """A verdict for each criterion. The share that an output meets is a rating from 0 to 1."""

    def __init__(self, grade: Kind, rubric: Rubric) -> None:
        super().__init__(replace(rubric, low=0, high=1, names=grade.classes))
        self.task, self.settings, self.outputs = grade.task, grade.settings, grade.outputs
        self.words = grade.words._replace(score="share of criteria met", metric="criteria met")
        self.scale, self.tolerance = grade.scale, 0.03
