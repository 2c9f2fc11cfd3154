"""What a kind of job provides. `tests/kinds/test_contract.py` checks every kind against this."""

from typing import NamedTuple, Protocol

from ulam.arrays import Floats, Indices, Mask, Votes
from ulam.claims.audit import Audit
from ulam.claims.measurement import Aim, Measurement, Sample
from ulam.claims.scoring import Scoring
from ulam.claims.shuffle import Shuffle
from ulam.claims.traffic import Rows, Traffic
from ulam.schemas.choices import Capability, Target, Task
from ulam.search.ledger import Ledger
from ulam.search.metrics.base import Metric
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.strategies.base import QueryRule

Refusals = dict[Capability, str]


class Words(NamedTuple):
    """How pages and messages speak of this kind."""

    task: str  # what annotators do, as a choice for a new job
    score: str  # what the default metric measures
    unlabelled: str  # how things stand before the first answer
    complete: str  # what people would have done, had they answered everything
    unread: str  # a warning about predictions that earn nothing, with a place for {shares}
    votes: tuple[str, ...] = ()  # what a hypothesis says of a unit, if that is not a class


class Kind(Protocol):
    """A *unit* is what one question is about, and has a number. An answer is one of the classes."""

    task: Task
    target: Target
    words: Words
    settings: tuple[str, ...]  # those that only some kinds use
    strategies: tuple[str, ...]
    classes: tuple[str, ...] = ()  # the answers, if they are the same in every job
    # The outputs that a question shows: each one's column in a file of answers, and its title.
    # A kind that shows any takes free text as its predictions.
    outputs: tuple[tuple[str, str], ...] = ()
    realizable: bool = False  # whether one hypothesis is taken to be right on every unit

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        """What a job with these settings cannot do, and why not."""

    def pool(self, predictions: Votes, n_classes: int, gold: Indices | None) -> Pool:
        """From items × hypotheses: classes, or else the numbers of outputs. `gold` is by unit."""

    def n_units(self, n_items: int, n_outputs: int) -> int: ...

    def outputs_of(self, unit: int) -> tuple[int, ...]:
        """The numbers of the outputs that it shows. A unit that shows none is an item."""

    def unit_of(self, item: int, outputs: tuple[int, ...]) -> int:
        """The other way round."""

    def posterior(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> Posterior: ...

    def query_rule(self, pool: Pool, ledger: Ledger, posterior: Posterior) -> QueryRule: ...

    def scoring(self, pool: Pool, metric: Metric) -> Scoring: ...

    def audit(self, scoring: Scoring, shuffle: Shuffle) -> Audit:
        return Audit(scoring, shuffle)

    def traffic(self, scoring: Scoring, rows: Rows) -> Traffic:
        return Traffic(scoring, rows)

    def measurement(self, scoring: Scoring, sample: Sample, aim: Aim) -> Measurement:
        return Measurement(scoring, sample, aim)

    def ranking_kind(self) -> "Kind":
        """The kind that estimates how far apart the hypotheses of such a pool are."""
        return self

    def leanings(self, pool: Pool, answers: Indices, n_people: int, leader: int) -> Floats:
        """People × rivals: how far their answers favour the leader, in standard deviations.

        `answers` has the rows of a ledger's table.
        """

    def copied(self, pool: Pool, units: Indices, labels: Indices) -> Mask:
        """Per hypothesis: whether these answers of one annotator are nearly all its own."""

    def warnings(
        self, pool: Pool, settings: SearchSettings, strategy: str, annotators: int
    ) -> list[str]:
        """What may go wrong on this pool that is particular to the kind."""
        return []
