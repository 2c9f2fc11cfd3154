"""Items as the label model sees them: a few options each, described by who votes for them.

An item's options are the classes that got a vote, and one more for all the rest. The work
therefore grows with the disagreement in the pool, not with the number of classes.
"""

from functools import cached_property

import numpy as np

from ulam.search.arrays import Floats, Indices, Votes
from ulam.search.best import loops
from ulam.search.best.loops import UNNAMED, Singles
from ulam.search.pool import Pool

MOST_CLASS_BIASES = 32
CONSENSUS_CELLS = 2000


class Ballots:
    """The options of some cells, laid end to end. A cell may appear more than once."""

    def __init__(self, votes: Votes, cells: Indices, start: Indices, label: Votes) -> None:
        self.votes, self.cells, self.start, self.label = votes, cells, start, label
        self.counts = start[1:] - start[:-1]
        self.owner = np.arange(len(cells)).repeat(self.counts)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, places: Indices) -> tuple["Ballots", Indices]:
        """Some of these ballots, and where their options lie here."""
        counts = self.counts[places]
        start = np.zeros(len(places) + 1, np.intp)
        counts.cumsum(out=start[1:])
        options = (self.start[places] - start[:-1]).repeat(counts) + np.arange(start[-1])
        return Ballots(self.votes, self.cells[places], start, self.label[options]), options

    def tally(self, weights: Floats) -> Floats:
        singles = weights.astype(np.float32)
        return loops.tally(self.votes, self.cells, self.start, self.label, singles)

    def credit(self, worth: Floats) -> Floats:
        return loops.credit(self.votes, self.cells, self.start, self.label, worth)

    def sum(self, values: Floats) -> Floats:
        return loops.sums(values, self.start)

    def max(self, values: Floats) -> Floats:
        return loops.maxima(values, self.start)

    def normalise(self, values: Floats) -> Floats:
        return values / self.sum(values)[self.owner]

    def softmax(self, scores: Floats) -> Floats:
        return self.normalise(np.exp(scores - self.max(scores)[self.owner]))

    def impurity(self, p: Floats) -> Floats:
        """The chance that two draws from an item's options differ."""
        return np.maximum(1 - self.sum(p * p), 1e-12)


class Design:
    """The label model's features for every option of every cell.

    The columns are each hypothesis's vote, the option's share of the consensus, whether nobody
    voted for it, and its class where classes are few.
    """

    def __init__(self, pool: Pool) -> None:
        self.n_hypotheses, self.n_classes = pool.n_hypotheses, pool.n_classes
        self.n_biases = pool.n_classes if pool.n_classes <= MOST_CLASS_BIASES else 0
        self.cell_of = pool.cell_of
        self.ballots = ballots = _ballots(pool)
        others = (pool.n_classes - ballots.counts + 1)[ballots.owner]
        self.size = np.where(ballots.label == UNNAMED, others, 1.0)  # classes in the option
        consensus = ballots.tally(_consensus_weights(ballots, pool))
        self.summaries = np.stack([consensus, consensus == 0]).astype(np.float32)
        self.width = self.n_hypotheses + len(self.summaries) + self.n_biases

    def of(self, items: Indices) -> "Rows":
        return Rows(self, items)


class Rows:
    """The part of the design that describes some items."""

    def __init__(self, design: Design, items: Indices) -> None:
        self.design, self.items = design, items
        self.ballots, self.options = design.ballots.take(design.cell_of[items])
        self.size = design.size[self.options]
        self.summaries = design.summaries.take(self.options, axis=1)

    @cached_property
    def features(self) -> Singles:
        design, ballots = self.design, self.ballots
        features = np.zeros((len(ballots.label), design.width), np.float32)
        loops.mark_votes(ballots.votes, ballots.cells, ballots.start, ballots.label, features)
        biases = design.width - design.n_biases
        features[:, design.n_hypotheses : biases] = self.summaries.T
        if design.n_biases:
            named = np.flatnonzero(ballots.label >= 0)
            features[named, ballots.label[named].astype(np.intp) + biases] = 1
        return features

    def scores(self, weights: Floats) -> Floats:
        """`features @ weights`, without building the features."""
        design = self.design
        biases = design.width - design.n_biases
        scores = self.ballots.tally(weights[: design.n_hypotheses])
        scores += weights[design.n_hypotheses : biases].astype(np.float32) @ self.summaries
        if design.n_biases:
            scores += np.append(weights[biases:], (0, 0)).take(self.ballots.label)
        return scores

    def root(self, p: Floats, scale: Floats) -> Singles:
        return loops.covariance_root(self.features, self.ballots.start, p, scale)


def _ballots(pool: Pool) -> Ballots:
    start = np.empty(pool.n_cells + 1, np.intp)
    label = np.empty(pool.n_cells * min(pool.n_classes, pool.n_hypotheses + 1), pool.votes.dtype)
    loops.list_options(pool.votes, pool.n_classes, start, label)
    return Ballots(pool.votes, np.arange(pool.n_cells), start, label[: start[-1]].copy())


def _consensus_weights(everything: Ballots, pool: Pool) -> Floats:
    """Each hypothesis's say in the consensus: more for those that agree with the others."""
    spaced = np.linspace(0, pool.n_items - 1, min(pool.n_items, CONSENSUS_CELLS)).astype(np.intp)
    ballots, _ = everything.take(pool.cell_of[spaced])
    weights = np.full(pool.n_hypotheses, 1 / pool.n_hypotheses)
    for _ in range(3):
        winners = ballots.softmax(50 * ballots.tally(weights))
        agreement = (ballots.credit(winners) / len(ballots)).clip(0.02, 0.98)
        odds = agreement / (1 - agreement) * (min(pool.n_classes, 10) - 1)
        weights = np.log(odds).clip(0.05) ** 2
        weights /= weights.sum()
    return weights
