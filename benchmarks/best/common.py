"""Sampling a pool, following a search on it, and scoring its claims."""

from dataclasses import dataclass

import numpy as np

import ulam

TOLERANCE, CONFIDENCE = 0.01, 0.95
# The label model's constants were chosen on the other pools, and on none of these.
HELD_OUT = ("cifar10_1_v6", "glue_cola", "mmlu_pro_math", "pacs")
FIRST_SEED = 60_000  # and on other seeds
ORDERS = ("shuffled", "sorted by true label", "sorted by a model's errors")


def ulam_search(predictions, n_classes, seed, **settings):
    return ulam.Search(predictions, n_classes, tolerance=TOLERANCE, seed=seed, **settings)


def engine_of(search):
    """For what the service reads of a search and a notebook does not."""
    return search._engine


class Sample:
    """Some rows of a pool, without duplicate hypotheses. Seeds take the `ORDERS` in turn."""

    def __init__(self, pool, items, seed):
        predictions, truth = pool["predictions"], pool["truth"]
        self.seed, self.rng = seed, np.random.default_rng(seed)
        self.n_classes = int(max(predictions.max(), truth.max())) + 1
        self.order = ORDERS[seed % len(ORDERS)]
        rows = self.rng.permutation(len(truth))[:items]
        model = predictions[rows, self.rng.integers(predictions.shape[1])]
        key = dict(zip(ORDERS, (0 * rows, truth[rows], model != truth[rows]), strict=True))
        self.rows = rows[np.argsort(key[self.order], kind="stable")]
        self.predictions, self.truth = np.unique(predictions[self.rows], axis=1), truth[self.rows]
        accuracy = (self.predictions == self.truth[:, None]).mean(0)
        self.regret = accuracy.max() - accuracy

    def start(self, method, **settings):
        return method(self.predictions, self.n_classes, self.seed, **settings)

    def simulated_answers(self, error, opinions=1):
        """Answers × items: each independently wrong with this chance, and then at random."""
        shape = opinions, len(self.truth)
        wrong = self.rng.random(shape) < error
        return (self.truth + wrong * self.rng.integers(1, self.n_classes, shape)) % self.n_classes


@dataclass
class Runs:
    """Regret and confidence after each answer: runs × answers."""

    regret: np.ndarray
    confidence: np.ndarray

    @classmethod
    def of(cls, traces):
        traces = np.array(traces)
        return cls(traces[..., 0], traces[..., 1])

    @property
    def right(self):
        return self.regret <= TOLERANCE + 1e-9

    def mean_regret(self, first=25):
        """In points, from this answer on, with its standard error."""
        each = 100 * self.regret[:, first - 1 :].mean(1)
        return each.mean(), each.std() / max(len(each) - 1, 1) ** 0.5

    def claims(self, runs=slice(None)):
        """How many runs reach the confidence, and how many are wrong when they first do."""
        reached = self.confidence >= CONFIDENCE
        claimed = reached.any(1)
        at_claim = self.right[np.arange(len(reached)), reached.argmax(1)]
        return int(claimed[runs].sum()), int((claimed & ~at_claim)[runs].sum())

    def by_order(self, runs_each):
        """The wrong claims under each order of the rows, for groups of this many runs."""
        order = (FIRST_SEED + np.arange(len(self.regret)) % runs_each) % len(ORDERS)
        counts = [self.claims(order == place) for place in range(len(ORDERS))]
        return "; ".join(f"{o} {w} of {c}" for o, (c, w) in zip(ORDERS, counts, strict=True))


def verdict(met):
    return "met" if met else "MISSED"
