"""The kind `prefer`."""

from ulam.arrays import Indices, Votes
from ulam.claims.measurement import Aim, Measurement, Sample
from ulam.claims.scoring import Scoring
from ulam.kinds.base import Kind, Refusals, Words, refusals_of_free_text
from ulam.kinds.prefer import pairs
from ulam.kinds.prefer.measurement import WinRateMeasurement
from ulam.kinds.prefer.pool import PairPool, Star
from ulam.kinds.prefer.posterior import PreferencePosterior
from ulam.kinds.prefer.rule import PreferenceRule
from ulam.kinds.prefer.scoring import HeadToHeadScoring
from ulam.schemas.choices import Target, Task
from ulam.search.ledger import Ledger
from ulam.search.metrics.base import Metric
from ulam.search.outputs import DistinctOutputs, OutputFacts
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.strategies import BY_POSTERIOR
from ulam.search.strategies.base import QueryRule
from ulam.wording import Scale


class Prefer(Kind):
    task: Task = "prefer"
    target: Target = "best"
    settings = ("match_case",)
    strategies = BY_POSTERIOR
    classes = pairs.CLASSES
    outputs = ("first", "First output"), ("second", "Second output")
    averages, tolerance, scale = True, 0.1, Scale(head_to_head=True)
    words = Words(
        task="Say which of two free-text outputs is better",
        score="win rate",
        unlabelled="no pair has a vote",
        complete="compared every pair",
        unread="Missing outputs could change the winner. They lose to any output: {shares}.",
        votes=("the second", "the first"),
        metric="win rate",
    )

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        return refusals_of_free_text(self.task, averages=True)

    def pool(
        self,
        predictions: Votes,
        n_classes: int,
        gold: Indices | None,
        facts: OutputFacts | None = None,
    ) -> Pool:
        return PairPool(DistinctOutputs.numbered(predictions), facts)

    def n_units(self, n_items: int, n_outputs: int) -> int:
        return n_outputs

    def is_question(self, number: int, n_items: int, n_outputs: int) -> bool:
        first, second = pairs.outputs_of(number)
        return first < n_outputs and 0 <= second < n_outputs and first != second

    def outputs_of(self, unit: int) -> tuple[int, ...]:
        return pairs.outputs_of(unit)

    def unit_of(self, item: int, outputs: tuple[int, ...]) -> int:
        return pairs.question_of(outputs[0], outputs[1])

    def posterior(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> Posterior:
        assert isinstance(pool, PairPool)
        return PreferencePosterior(pool, ledger, settings)

    def query_rule(self, pool: Pool, ledger: Ledger, posterior: Posterior) -> QueryRule:
        assert isinstance(pool, PairPool) and isinstance(posterior, PreferencePosterior)
        return PreferenceRule(pool, ledger, posterior)

    def scoring(self, pool: Pool, metric: Metric) -> Scoring:
        assert isinstance(pool, PairPool | Star)
        return HeadToHeadScoring(pool)

    def measurement(self, scoring: Scoring, sample: Sample, aim: Aim) -> Measurement:
        assert isinstance(scoring, HeadToHeadScoring)
        return WinRateMeasurement(scoring, sample, aim)
