"""The kind `classify`."""

import numpy as np

from ulam.arrays import Floats, Indices, Mask, Votes, kernel
from ulam.claims.audit import Audit
from ulam.claims.measurement import Aim, Measurement, Sample
from ulam.claims.scoring import Scoring
from ulam.claims.shuffle import Shuffle
from ulam.claims.traffic import Rows, Traffic
from ulam.kinds.base import Kind, Refusals, Words
from ulam.kinds.classify.answers_only import AnswersOnly
from ulam.kinds.classify.audit import ClassAudit
from ulam.kinds.classify.measurement import MOST_CLASSES, ClassMeasurement
from ulam.kinds.classify.posterior import BestPosterior
from ulam.kinds.classify.rule import BestRule
from ulam.kinds.classify.scoring import Agreement, ClassAgreement
from ulam.kinds.classify.traffic import ClassTraffic
from ulam.schemas.choices import Target, Task
from ulam.search.ledger import Ledger
from ulam.search.machines import COPIED_SHARE
from ulam.search.metrics import ACCURACY, METRICS
from ulam.search.metrics.base import Metric
from ulam.search.metrics.f_measure import FMeasure
from ulam.search.outputs import OutputFacts
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.strategies import BY_POSTERIOR, STRATEGIES
from ulam.search.strategies.base import QueryRule

DOMINANT = 0.85
_NO_AUDIT = (
    "a mean over the classes divides by the unknown size of each, so no audit can prove it. "
    "Use accuracy, or the f1, precision or recall of one class"
)


class Classify(Kind):
    task: Task = "classify"
    target: Target = "best"
    settings = ("classes", "metric", "target", "train_after", "method", "text_features")
    strategies = tuple(STRATEGIES)
    words = Words(
        task="Give each item a class",
        score="accuracy",
        unlabelled="no item has a label",
        complete="labelled every item",
        unread="Outputs that are missing, or are none of the classes, could change the winner. "
        "They count as wrong: {shares}. If they hold answers, upload them again with "
        "`extract` or `labels`.",
    )

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        found: Refusals = {"guarantee": "Theorem 2 assumes that one hypothesis is exactly right"}
        if METRICS.get(metric, ACCURACY) != ACCURACY:
            found["certify"] = f"certify cannot go with {metric}: {_NO_AUDIT}"
            found["gate"] = f"The gate cannot go with {metric}: {_NO_AUDIT}"
            if n_classes > MOST_CLASSES:
                found["measure"] = (
                    f"precision can measure a mean over {MOST_CLASSES} classes at most, "
                    f"not {n_classes}"
                )
        if strategy == "agnostic":
            found["certify"] = found["measure"] = (
                "certify and precision cannot share the budget of the strategy agnostic"
            )
        if strategy not in BY_POSTERIOR:
            found["metrics"] = f"metric cannot steer the strategy {strategy}, which counts mistakes"
            found["costs"] = "costs need the strategy modified-ngbs, ngbs or random"
        if n_classes > 2:
            found["halfspaces"] = "Halfspaces need a job with two classes"
        return found

    def pool(
        self,
        predictions: Votes,
        n_classes: int,
        gold: Indices | None,
        facts: OutputFacts | None = None,
    ) -> Pool:
        narrow = n_classes <= 127 and predictions.dtype != np.int16
        return Pool(
            predictions.astype(np.int8 if narrow else np.int16, copy=False), n_classes, gold
        )

    def n_units(self, n_items: int, n_outputs: int) -> int:
        return n_items

    def outputs_of(self, unit: int) -> tuple[int, ...]:
        return ()

    def unit_of(self, item: int, outputs: tuple[int, ...]) -> int:
        return item

    def posterior(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> Posterior:
        return (BestPosterior if pool.n_hypotheses else AnswersOnly)(pool, ledger, settings)

    def query_rule(self, pool: Pool, ledger: Ledger, posterior: Posterior) -> QueryRule:
        assert isinstance(posterior, BestPosterior)
        return BestRule(ledger, posterior)

    def scoring(self, pool: Pool, metric: Metric) -> Scoring:
        if isinstance(metric, FMeasure):
            return ClassAgreement(pool, metric)
        return Agreement(pool.votes, pool.cell_of)

    def audit(self, scoring: Scoring, shuffle: Shuffle) -> Audit:
        if isinstance(scoring, ClassAgreement):
            return ClassAudit(scoring, shuffle)
        return Audit(scoring, shuffle)

    def traffic(self, scoring: Scoring, rows: Rows) -> Traffic:
        return (ClassTraffic if isinstance(scoring, ClassAgreement) else Traffic)(scoring, rows)

    def measurement(self, scoring: Scoring, sample: Sample, aim: Aim) -> Measurement:
        if isinstance(scoring, ClassAgreement):
            return ClassMeasurement(scoring, sample, aim)
        return Measurement(scoring, sample, aim)

    def leanings(self, pool: Pool, answers: Indices, n_people: int, leader: int) -> Floats:
        items, labels, people = answers
        return _leanings(pool.votes, pool.cell_of[items], labels, people, n_people, leader)

    def copied(self, pool: Pool, units: Indices, labels: Indices) -> Mask:
        return pool.misses(pool.cell_of[units], labels) <= (1 - COPIED_SHARE) * len(units)

    def warnings(
        self, pool: Pool, settings: SearchSettings, strategy: str, annotators: int
    ) -> list[str]:
        found = signs_warning(pool)
        if not settings.by_class and pool.commonest_share >= DOMINANT:
            found.append(
                f"One class has {pool.commonest_share:.0%} of the predictions, so accuracy rewards "
                "missing the others. If they matter, set metric to macro-f1, or to f1:CLASS."
            )
        return found


def signs_warning(pool: Pool) -> list[str]:
    """For votes that were written as ±1."""
    if pool.n_classes == 2 and pool.abstains and pool.votes.all():
        return ["No hypothesis ever predicts the first class. Note that -1 means abstain."]
    return []


@kernel
def _leanings(
    votes: Votes, cells: Indices, labels: Indices, people: Indices, n_people: int, leader: int
) -> Floats:
    net = np.zeros((n_people, votes.shape[1]), np.int32)
    count = np.zeros((n_people, votes.shape[1]), np.int32)
    for answer in range(len(cells)):
        row, label, person = votes[cells[answer]], labels[answer], people[answer]
        ours = np.int32(row[leader] == label)
        for rival in range(len(row)):
            side = ours - np.int32(row[rival] == label)
            net[person, rival] += side
            count[person, rival] += side * side
    return np.asarray(net / np.sqrt(np.maximum(count, 1)))
