"""The features from which the label model predicts an item's true label.

Each option is described by who votes for it, by how near its item is to a few landmark items, by
its class, by its share of the votes, by whether it got none, by which machines gave it, and by
the probability that the hypotheses state for it. The landmarks let a region of the pool depart from
what a weighted vote would say.
"""

from copy import copy
from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Indices, Votes
from ulam.kinds.classify import constants, loops
from ulam.kinds.classify.loops import UNNAMED, Singles
from ulam.kinds.classify.options import Options
from ulam.search.machine_votes import MachineVotes
from ulam.search.metrics import class_of
from ulam.search.pool import Pool
from ulam.search.posterior import SearchSettings

MOST_CLASS_BIASES = 32
LEAST_STATED = 0.01  # added to a stated probability, so that none rules a class out


class Design:
    """The features of every cell. The slices and numbers below name their columns."""

    def __init__(self, pool: Pool, settings: SearchSettings, rng: np.random.Generator) -> None:
        self.pool, self.settings, self.options = pool, settings, Options.of(pool)
        n = pool.n_hypotheses
        order = np.random.default_rng([settings.seed, 3]).permutation(pool.n_items)
        disputed = rng.permutation(np.flatnonzero(pool.disputed[pool.cell_of]))[:512]
        self._twins = _share_with_twins(pool.cell_of[disputed])
        # A voter of a given accuracy says more where its mistakes have more ways to go.
        counts = self.options.counts[pool.cell_of[disputed]]
        self.wrong_options = max(float(counts.sum() / max(len(counts), 1)) - 1, 1)
        self.vote_weights = _vote_weights(pool.votes_on(disputed), rng)
        voted = self.options.tally(np.ones(n)) > 0
        self.share = np.where(voted, self.options.tally(self.vote_weights).clip(1e-9), 0)
        self.scatter = float(1 - self.options.max(self.share) @ pool.cell_sizes / pool.n_items)
        kappa = _kappa(pool.votes_on(order[:2000]), pool.n_classes)
        self.weakness = float(np.interp(kappa, constants.KAPPA, (1, 0)))
        self.weakness *= float(np.interp(self.scatter, constants.SCATTER, (0, 1)))
        most = round(self.between(constants.LANDMARKS))
        cells, labels = _landmarks(self.options, self.share, pool, most, rng)
        # A class's bias is a landmark that is near to everything.
        biased = np.arange(pool.n_classes if pool.n_classes <= MOST_CLASS_BIASES else 0)
        if not len(biased) and (label := class_of(settings.metric)) is not None:
            biased = np.array([label])
        self.landmark_label = np.append(labels, biased).astype(pool.votes.dtype)
        locality = self.between(constants.LOCALITY)
        self.nearness = _nearness(pool.votes, cells, labels, len(self.landmark_label), locality)
        self.voters = slice(0, n)
        self.landmarks = slice(n, n + len(cells))
        self.biases = slice(n + len(cells), n + len(self.landmark_label))
        self.consensus, self.unvoted = self.biases.stop, self.biases.stop + 1
        self.width = self.unvoted + 1 + (settings.probabilities is not None)
        self.stated = slice(self.unvoted + 1, self.width)
        self.machines = slice(self.width, self.width)
        self.machine_votes = MachineVotes(np.zeros((0, pool.n_items), np.intp), np.zeros(0))
        classes = np.unique(np.append(self.landmark_label, UNNAMED))
        self.class_masks = (classes[:, None] == self.landmark_label).astype(np.float32)
        self.mask_of = np.zeros(pool.n_classes + 2, np.intp)  # UNNAMED counts from the end
        self.mask_of[classes] = np.arange(len(classes))

    def with_machines(self, votes: MachineVotes) -> "Design":
        """This design, and a column for each machine."""
        design = copy(self)
        design.machine_votes, design.width = votes, self.width + len(votes.labels)
        design.machines = slice(self.width, design.width)
        return design

    def between(self, pair: tuple[float, float]) -> float:
        """The value that suits how clustered this pool is."""
        return float(np.interp(self._twins, constants.TWINS, pair))

    def if_weak(self, left: float) -> float:
        """A factor that falls from 1 to this, as the hypotheses agree no more than by chance."""
        return 1 - (1 - left) * self.weakness

    def of(self, items: Indices) -> "DesignRows":
        return DesignRows(self, items, *self.options.take(self.pool.cell_of[items]))


class DesignRows:
    """The part of the design that describes some items."""

    def __init__(self, design: Design, items: Indices, options: Options, places: Indices) -> None:
        self.design, self.items, self.options = design, items, options
        self.places = places  # of the options, among the design's
        self.share = design.share.take(places)
        self._nearness = design.nearness, options.cells

    def read_from(self, votes: Votes, nearness: Singles, rows: Indices) -> None:
        """Sweep these ascending rows of copies, in place of the design's cells."""
        self.options.read_from(votes, rows)
        self._nearness = nearness, rows

    @cached_property
    def kinds(self) -> Indices:
        """Per item: a number that it shares with those that the label model cannot tell from it."""
        if self.design.settings.probabilities is not None:
            return self.items
        kinds = self.options.cells
        for labels in self.design.machine_votes.labels[:, self.items]:
            keys = kinds * (self.design.pool.n_classes + 1) + labels + 1
            kinds = np.unique(keys, return_inverse=True)[1]
        return kinds

    @cached_property
    def _by_machines(self) -> Singles:
        """Options × machines: whether it gave that class."""
        options, votes = self.options, self.design.machine_votes.labels[:, self.items]
        given = np.zeros((len(options.label), len(votes)), np.float32)
        for machine, labels in enumerate(votes):
            given[options.holding(labels)[labels >= 0], machine] = 1
        return given

    @cached_property
    def _stated(self) -> Singles:
        """Options × one column, or none: the log of its stated probability, where there is one."""
        options, stated = self.options, self.design.settings.probabilities
        if stated is None:
            return np.zeros((len(options.label), 0), np.float32)
        named = options.label >= 0
        chance = stated[self.items[options.owner], options.label.clip(0)] * named
        chance = np.where(named, chance, (1 - options.sum(chance))[options.owner].clip(0))
        return np.nan_to_num(np.log(chance + LEAST_STATED)).astype(np.float32)[:, None]

    @cached_property
    def features(self) -> Singles:
        design, options = self.design, self.options
        features = np.empty((len(options.label), design.width), np.float32)
        layout = options.cells, options.start, options.label
        loops.describe(design.pool.votes, design.nearness, design.landmark_label, *layout, features)
        features[:, design.consensus] = self.share
        features[:, design.unvoted] = self.share == 0
        features[:, design.stated] = self._stated
        features[:, design.machines] = self._by_machines
        return features

    def scores(self, weights: Floats) -> Floats:
        """`features @ weights`, without building the features."""
        design, options = self.design, self.options
        scores = options.tally(
            weights[design.voters] + weights[design.consensus] * design.vote_weights
        )
        scores += weights[design.unvoted] * (self.share == 0)
        for values, columns in (self._by_machines, design.machines), (self._stated, design.stated):
            if values.size:
                scores += values @ weights[columns]
        local = weights[design.landmarks.start : design.biases.stop].astype(np.float32)
        masks, table = design.mask_of.take(options.label), design.class_masks * local
        loops.add_nearby(*self._nearness, options.start, masks, table, scores)
        return scores

    def root(self, p: Floats, scale: Floats, values: Singles | None = None) -> Singles:
        """Rows R with R'R = Σ scale · Cov(features), each item's label being drawn from `p`.

        Other `values` of the options give rows that match these one for one.
        """
        values = self.features if values is None else values
        width, start = values.shape[1], self.options.start
        root = np.empty((int((self.options.counts - 1) @ (scale != 0)), width), np.float32)
        loops.covariance_root(values, start, p, scale, np.empty(width, np.float32), root)
        return root


def _share_with_twins(cells: Indices) -> float:
    sizes = np.unique(cells, return_counts=True)[1]
    return float(sizes[sizes > 1].sum() / max(len(cells), 1))


def _kappa(votes: Votes, n_classes: int) -> float:
    """Conger's (1980): the agreement of two hypotheses, beyond what their habits would give."""
    votes = votes[:, :: 1 + votes.shape[1] // 200].astype(np.intp) + 1
    n_items, n = votes.shape

    def tallies(rows: Indices) -> Floats:
        keys = rows + (n_classes + 1) * np.arange(len(rows))[:, None]
        counts = np.bincount(keys.ravel(), minlength=len(rows) * (n_classes + 1))
        return counts.reshape(len(rows), -1)[:, 1:].astype(float)

    by_item, habits = tallies(votes), tallies(votes.T) / n_items
    agreeing = (by_item * (by_item - 1)).sum() / n_items
    by_chance = (habits.sum(0) ** 2).sum() - (habits**2).sum()
    room = n * (n - 1) - by_chance
    return float((agreeing - by_chance) / room) if room > 1e-9 else 1.0


def _vote_weights(votes: Votes, rng: np.random.Generator) -> Floats:
    """Each hypothesis's part in the consensus. A family of near-copies shares one voice."""
    columns = np.ascontiguousarray(votes.T)
    peers = columns[rng.permutation(len(columns))[:1024]]
    columns.flags.writeable = False  # as the pool's votes are, so that the loop compiles once
    distance = np.empty((len(columns), len(peers)), np.float32)
    loops.count_differences(columns, peers, distance)
    usual = np.maximum(np.quantile(distance, 0.9, axis=1, keepdims=True), 1)
    weights: Floats = 1 / np.maximum(
        np.exp(-constants.LIKENESS_RATE * distance / usual).sum(1, dtype=float), 1
    )
    return weights / float(weights.sum())


def _landmarks(
    options: Options, share: Floats, pool: Pool, most: int, rng: np.random.Generator
) -> tuple[Indices, Votes]:
    """The cells and labels of some disputed options, common and well supported ones first."""
    weight = (pool.cell_sizes * pool.disputed).repeat(options.counts) * (share + 0.1) * (share > 0)
    count = min(most, int(np.count_nonzero(weight)))
    if not count:
        return options.cells[:0], options.label[:0]
    drawn = rng.choice(len(weight), count, replace=False, p=weight / weight.sum())
    return options.start.searchsorted(drawn, "right") - 1, options.label[drawn]


def _nearness(votes: Votes, cells: Indices, labels: Votes, width: int, locality: float) -> Singles:
    """Nyström features (Williams and Seeger 2001) of a kernel on the votes, by class; then ones."""
    nearness = np.ones((len(votes), width), np.float32)
    if len(cells):
        loops.count_differences(votes, votes[cells], nearness)
        rate = np.float32(locality / max(nearness[cells, : len(cells)].mean(), 1))
        among = np.exp(-rate * nearness[cells, : len(cells)]) * (labels[:, None] == labels)
        whitener = np.linalg.inv(np.linalg.cholesky(among + 1e-3 * np.eye(len(cells))))
        for block in np.array_split(nearness[:, : len(cells)], 1 + len(votes) // 8192):
            block[:] = np.exp(-rate * block) @ whitener.T.astype(np.float32)
    return nearness
