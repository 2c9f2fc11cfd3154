"""What a kind of job provides. `tests/kinds/test_contract.py` checks every kind against this."""

from typing import NamedTuple, Protocol

import numpy as np

from ulam.arrays import Floats, Indices, Mask, Votes
from ulam.claims.audit import Audit
from ulam.claims.measurement import Aim, Measurement, Sample
from ulam.claims.scoring import Scoring
from ulam.claims.shuffle import Shuffle
from ulam.claims.traffic import Rows, Traffic
from ulam.schemas.choices import Capability, Target, Task
from ulam.search.ledger import Ledger
from ulam.search.metrics.base import Metric
from ulam.search.outputs import OutputFacts
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.rubric import Rubric
from ulam.search.strategies.base import QueryRule
from ulam.wording import Scale

Refusals = dict[Capability, str]


class Words(NamedTuple):
    """How pages and messages speak of this kind."""

    task: str  # what annotators do, as a choice for a new job
    score: str  # what the default metric measures
    unlabelled: str  # how things stand before the first answer
    complete: str  # what people would have done, had they answered everything
    unread: str  # a warning about predictions that earn nothing, with a place for {shares}
    votes: tuple[str, ...] = ()  # what a hypothesis says of a unit, if that is not a class
    metric: str = "accuracy"  # the default metric, as replies name it


class Kind(Protocol):
    """A *unit* is what one question is about, and has a number. So has an answer."""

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
    rubric: Rubric | None = None  # if an answer is a rating, or has a part for each criterion
    averages: bool = False  # as its pools say
    scale: Scale = Scale()
    tolerance: float = 0.01  # the default, and that of a gate's margin

    def with_rubric(self, rubric: Rubric) -> "Kind":
        """The kind for a job with this scale and these criteria, if it takes any."""
        return self

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        """What a job with these settings cannot do, and why not."""

    def pool(
        self,
        predictions: Votes,
        n_classes: int,
        gold: Indices | None,
        facts: OutputFacts | None = None,
    ) -> Pool:
        """From items × hypotheses: classes, or else the numbers of outputs. `gold` is by unit."""

    def n_units(self, n_items: int, n_outputs: int) -> int:
        """How many a shuffle lists. A pair of outputs has the entry of the lower."""

    def is_question(self, number: int, n_items: int, n_outputs: int) -> bool:
        return number < self.n_units(n_items, n_outputs)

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

        `answers` has the rows of a ledger's table. A kind that averages answers needs none.
        """
        return np.zeros((n_people, pool.n_hypotheses))

    def copied(self, pool: Pool, units: Indices, labels: Indices) -> Mask:
        """Per hypothesis: whether these answers of one annotator are nearly all its own."""
        return np.zeros(pool.n_hypotheses, bool)

    def warnings(
        self, pool: Pool, settings: SearchSettings, strategy: str, annotators: int
    ) -> list[str]:
        """What may go wrong on this pool that is particular to the kind."""
        return []


def refusals_of_free_text(task: Task, *, averages: bool) -> Refusals:
    found: Refusals = {
        "metrics": f"metric must be accuracy, the default, as a {task} job has no classes",
        "classes": f"A {task} job has no classes to report on: its answers are about outputs",
        "train": f"A {task} job cannot train a model: its answers are on what the hypotheses "
        "wrote, and give the items no labels to learn",
        "gate-file": f"A {task} job can gate only outputs that it holds. Add the hypothesis first",
        "halfspaces": f"Halfspaces predict classes, and a {task} job takes free text",
        "guarantee": "Theorem 2 assumes that one hypothesis is exactly right",
        "label-studio": f"Label Studio's tasks have one label an item, and a {task} job has "
        "answers for each output. Export it as jsonl, csv or parquet",
    }
    if averages:
        found["noise"] = "noise is a rate of wrong answers, and here people's answers are averaged"
    return found
