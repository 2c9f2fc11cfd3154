"""The kind `grade`."""

import numpy as np

from ulam.arrays import Floats, Indices, Mask, Votes, kernel
from ulam.claims.scoring import Scoring
from ulam.kinds.base import Kind, Refusals, Words
from ulam.kinds.grade.pool import RIGHT, GradedPool
from ulam.kinds.grade.posterior import GradedPosterior
from ulam.kinds.grade.rule import GradingRule
from ulam.kinds.grade.scoring import Authorship
from ulam.schemas.choices import Target, Task
from ulam.search.ledger import Ledger
from ulam.search.machines import COPIED_SHARE, FEWEST_COPIED
from ulam.search.metrics.base import Metric
from ulam.search.outputs import DistinctOutputs
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.strategies import BY_POSTERIOR
from ulam.search.strategies.base import QueryRule


class Grade(Kind):
    task: Task = "grade"
    target: Target = "best"
    settings = ("match_case",)
    strategies = BY_POSTERIOR  # the others take one label of an item to be right
    classes = ("wrong", "right")
    outputs = (("output", "Output to judge"),)
    words = Words(
        task="Say whether a free-text output is right",
        score="share of right outputs",
        unlabelled="no output has a verdict",
        complete="graded every output",
        unread="Missing outputs could change the winner. They count as wrong: {shares}.",
        votes=("another output", "this output"),
    )

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        return {
            "metrics": "metric must be accuracy when outputs are graded: they have no classes",
            "classes": "A grade job has no classes to report on: its outputs are right or wrong",
            "train": "A grade job cannot train a model: its verdicts are on what the hypotheses "
            "wrote, and give the items no labels to learn",
            "gate-file": "A grade job can gate only outputs that it holds. Add the hypothesis "
            "first",
            "halfspaces": "Halfspaces predict classes, and a grade job takes free text",
            "guarantee": "Theorem 2 assumes that one hypothesis is exactly right",
            "label-studio": "Label Studio's tasks have one label an item, and a grade job has a "
            "verdict for each output. Export it as jsonl, csv or parquet",
        }

    def pool(self, predictions: Votes, n_classes: int, gold: Indices | None) -> Pool:
        return GradedPool(DistinctOutputs.numbered(predictions), gold)

    def n_units(self, n_items: int, n_outputs: int) -> int:
        return n_outputs

    def outputs_of(self, unit: int) -> tuple[int, ...]:
        return (unit,)

    def unit_of(self, item: int, outputs: tuple[int, ...]) -> int:
        return outputs[0]

    def posterior(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> Posterior:
        assert isinstance(pool, GradedPool)
        return GradedPosterior(pool, ledger, settings)

    def query_rule(self, pool: Pool, ledger: Ledger, posterior: Posterior) -> QueryRule:
        assert isinstance(posterior, GradedPosterior)
        return GradingRule(posterior)

    def scoring(self, pool: Pool, metric: Metric) -> Scoring:
        assert isinstance(pool, GradedPool)
        return Authorship(pool)

    def leanings(self, pool: Pool, answers: Indices, n_people: int, leader: int) -> Floats:
        outputs, labels, people = answers
        return _leanings(pool.votes, pool.cell_of[outputs], labels, people, n_people, leader)

    def copied(self, pool: Pool, units: Indices, labels: Indices) -> Mask:
        """An annotator copies a hypothesis by passing its outputs as well as failing others'."""
        own = pool.votes_on(units) == RIGHT
        passed = (own & (labels[:, None] == RIGHT)).sum(0)
        enough = np.minimum(passed, (~own).sum(0)) >= FEWEST_COPIED // 2
        agrees = pool.misses(pool.cell_of[units], labels) <= (1 - COPIED_SHARE) * len(units)
        return np.asarray(agrees & enough & (passed >= COPIED_SHARE * own.sum(0)))


@kernel
def _leanings(
    votes: Votes, cells: Indices, labels: Indices, people: Indices, n_people: int, leader: int
) -> Floats:
    """It compares pass rates and not counts, since a person may see more of one side's outputs."""
    seen, passed = np.zeros((2, n_people, votes.shape[1])), np.zeros((2, n_people, votes.shape[1]))
    for answer in range(len(cells)):
        row, person = votes[cells[answer]], people[answer]
        for rival in range(len(row)):
            if row[rival] != row[leader]:
                seen[row[leader], person, rival] += 1
                passed[row[leader], person, rival] += labels[answer] == RIGHT
    total = np.maximum(seen[0] + seen[1], 1)
    share = (passed[0] + passed[1]) / total
    variance = share * (1 - share) * seen[0] * seen[1] / total
    return np.asarray((passed[RIGHT] - share * seen[RIGHT]) / np.sqrt(variance + 1e-9))
