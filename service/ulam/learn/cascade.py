"""How far a model can stand in for the winner, taking its surest items first.

The bound that needs no labels is the idea of Zeighami, Shankar and Parameswaran's BARGAIN: a
cascade can lose no more than the share of the items on which it departs from the winner.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri

from ulam.learn.examples import Aim, Array
from ulam.learn.model import NEVER

STEPS = 50
WORTH_SAVING = 0.1  # of the calls, to be worth running a second model for


@dataclass(frozen=True)
class Cascade:
    """At step s the model answers where its score is at least `thresholds[s]`.

    At the first step the winner answers everything, and at the last the model does.
    """

    said: Array
    winner: Array
    thresholds: Array
    first_step: Array  # per item, the step from which the model answers it

    @classmethod
    def of(cls, said: Array, scores: Array, winner: Array) -> "Cascade":
        thresholds = np.quantile(scores, np.linspace(1, 0, STEPS + 1), method="lower")
        thresholds[0] = NEVER
        return cls(said, winner, thresholds, np.searchsorted(-thresholds, -scores))

    def threshold(self, step: int) -> float:
        return float(self.thresholds[step])

    def saved(self, weights: Array) -> Array:
        """Per step, the share of the winner's calls that is saved."""
        answered = np.bincount(self.first_step, weights, STEPS + 1).cumsum()
        return np.asarray(answered / answered[-1])

    def scores(self, labels: Array, weights: Array, n_classes: int, aim: Aim) -> Array:
        """Per step, the score if these were the true labels."""

        def counts(said: Array, weights: Array) -> Array:
            """Classes × steps, of the items that the model has taken over by each step."""
            cells = (said + 1) * (STEPS + 1) + self.first_step
            found = np.bincount(cells, weights, (n_classes + 1) * (STEPS + 1))
            return found.reshape(-1, STEPS + 1)[1:].cumsum(axis=1)

        def mixed(ours: Array, theirs: Array) -> Array:
            replaced = counts(self.winner, theirs)
            return np.asarray(counts(self.said, ours) + replaced[:, -1:] - replaced)

        hits = mixed(weights * (self.said == labels), weights * (self.winner == labels))
        sizes = np.bincount(labels, weights, n_classes)[:, None]
        return aim.score(hits, mixed(weights, weights), sizes)

    def step_by_agreement(self, weights: Array, groups: Array, aim: Aim) -> int:
        """The last step whose departures from the winner are surely within the tolerance.

        Departures only grow with the step, so one bound covers them all. The items of a group may
        all depart together, so they count as one.
        """
        if aim.metric != "accuracy":  # a few departures can move a rare class's score far
            return 0
        n = weights.sum() ** 2 / (np.bincount(groups, weights) ** 2).sum()
        departs = np.bincount(self.first_step, weights * (self.said != self.winner), STEPS + 1)
        count = np.minimum(departs.cumsum() * n / weights.sum(), n - 1e-6)
        most = betaincinv(count + 1, n - count, aim.confidence)  # Clopper and Pearson's bound
        return int(np.count_nonzero(most[1:] <= aim.tolerance))

    def step_by_labels(self, scores: Array, weights: Array, aim: Aim) -> int:
        """The last step that is estimated to be within the tolerance. `scores` is draws × steps.

        Unlike the bound above, this rests on a model. It is not risked for a small saving, which
        even a useless model could buy by spending the whole tolerance.
        """
        loss = scores[:, :1] - scores
        most = loss.mean(axis=0) + max(ndtri(aim.confidence), 0) * loss.std(axis=0)
        step = int(np.flatnonzero(most <= aim.tolerance).max())
        return step if self.saved(weights)[step] >= WORTH_SAVING else 0
