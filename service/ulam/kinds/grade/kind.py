"""The kind `grade`."""

import numpy as np

from ulam.arrays import Floats, Indices, Mask, Votes, kernel
from ulam.claims.scoring import Scoring
from ulam.kinds.base import Kind, Refusals, Words, refusals_of_free_text
from ulam.kinds.grade.pool import RIGHT, GradedPool
from ulam.kinds.grade.posterior import GradedPosterior
from ulam.kinds.grade.rule import GradingRule
from ulam.kinds.rate.kind import Checklist
from ulam.schemas.choices import Target, Task
from ulam.search.authorship import Authorship
from ulam.search.ledger import Ledger
from ulam.search.machines import COPIED_SHARE, FEWEST_COPIED
from ulam.search.metrics.base import Metric
from ulam.search.outputs import DistinctOutputs, OutputFacts
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.rubric import Rubric
from ulam.search.strategies import BY_POSTERIOR
from ulam.search.strategies.base import QueryRule


class Grade(Kind):
    task: Task = "grade"
    target: Target = "best"
    settings = ("criteria", "weights", "rubric", "match_case")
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

    def with_rubric(self, rubric: Rubric) -> Kind:
        return Checklist(self, rubric) if rubric.criteria else self

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        return refusals_of_free_text(self.task, averages=False)

    def pool(
        self,
        predictions: Votes,
        n_classes: int,
        gold: Indices | None,
        facts: OutputFacts | None = None,
    ) -> Pool:
        return GradedPool(DistinctOutputs.numbered(predictions), gold, facts)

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
