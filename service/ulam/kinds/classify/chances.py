"""From the weights' posterior to the chances of each item's labels, and the counts to expect."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.classify.answers import AnswerModel
from ulam.kinds.classify.calibration import allow_for_ambiguity, calibrate, calibrated
from ulam.kinds.classify.design import DesignRows
from ulam.kinds.classify.sample import PoolSample
from ulam.kinds.classify.weights import Weights
from ulam.search.metrics import class_of
from ulam.search.metrics.base import Counts

COVARIANCE_ROWS = 800


class Spread(NamedTuple):
    """Some items, whose labels' covariance stands for that of more."""

    rows: DesignRows
    p: Floats
    scale: Floats


class LabelChances:
    """The chances of the labels of the answered items, and of a sample of the fresh ones."""

    def __init__(self, sample: PoolSample, answers: AnswerModel, weights: Weights) -> None:
        self.design, self.answers, self.weights = answers.rows.design, answers, weights
        self.n_items, labelled, self._sample = self.design.pool.n_items, answers.rows, sample
        self.fresh, stands_for = sample.unlabelled(self.design, labelled.items)
        self.p_fresh, self._stands_for = self._predict(self.fresh), stands_for
        self.p_labelled = labelled.options.normalise(weights.held_out * answers.likelihood)

        fresh, surprise = self.fresh.options, self.p_fresh - sample.guess.take(self.fresh.places)
        self._surprises = (
            surprise * stands_for[fresh.owner],
            self.p_labelled - sample.guess[labelled.places],
        )
        impurities = (
            stands_for * _impurity(self.fresh, self.p_fresh),
            _impurity(labelled, self.p_labelled),
        )
        total = impurities[0].sum() + impurities[1].sum()
        self.spreads = [
            _thinned(self.fresh, self.p_fresh, impurities[0], total, stands_for),
            _thinned(labelled, self.p_labelled, impurities[1], total, np.ones(len(impurities[1]))),
        ]
        self.root = np.concatenate([rows.root(p, scale) for rows, p, scale in self.spreads])
        # Sampling the pool adds an error shaped like that of the labels themselves.
        self.label_noise = (
            1 + (stands_for * (stands_for - 1)) @ fresh.dot(surprise, surprise) / total
        )

    def _predict(self, rows: DesignRows) -> Floats:
        return rows.options.softmax(self.weights.shrink * rows.scores(self.weights.mean))

    @cached_property
    def right(self) -> Floats:
        """Per hypothesis: on how many items to expect it to be right."""
        fresh, labelled = self.fresh.options, self.answers.rows.options
        surprise = fresh.credit(self._surprises[0]) + labelled.credit(self._surprises[1])
        return self._sample.guessed_right + surprise

    @cached_property
    def counts(self) -> Counts:
        hits, predicted, sizes = self._sample.guessed_counts
        surprise, answered = self._surprises
        fresh, labelled = self.fresh.options, self.answers.rows.options
        hits = hits + fresh.credit_by_class(surprise) + labelled.credit_by_class(answered)
        more = fresh.class_totals(surprise, fresh.label)
        more += labelled.class_totals(self.p_labelled, self.answers.option_labels())
        more -= labelled.class_totals(self.p_labelled - answered, labelled.label)
        sizes = (sizes + more[:, None]).clip(0)
        return Counts(hits.clip(0, np.minimum(predicted, sizes)), predicted, sizes)

    def confusion(self, hypothesis: int, votes: Indices) -> Floats:
        """The items to expect of each class (down), among those given each of these votes."""
        fresh = self.fresh.options
        parts = (
            (fresh, self.p_fresh * self._stands_for[fresh.owner], fresh.label),
            (self.answers.rows.options, self.p_labelled, self.answers.option_labels()),
        )
        matrix = np.zeros((self.design.pool.n_classes, len(votes)))
        for options, worth, labels in parts:
            given = self.design.pool.votes[options.cells, hypothesis][options.owner]
            for column, vote in enumerate(votes):
                matrix[:, column] += options.class_totals(worth * (given == vote), labels)
        return matrix.clip(0)

    def chance_right(self, hypothesis: int) -> tuple[Floats, float]:
        """Per item, the chance that its vote is the label, judged without the item's answers.

        Items outside this refit's sample get their mean. With it comes the variance of their sum.
        """
        fresh = _chance_of_vote(self.fresh, self.p_fresh, hypothesis)
        others = self._stands_for - 1
        mean = others @ fresh / max(others.sum(), 1e-9)
        chance, labelled = np.full(self.n_items, mean), self.answers.rows
        chance[self.fresh.items] = fresh
        chance[labelled.items] = _chance_of_vote(labelled, self.weights.held_out, hypothesis)
        return chance, float((others * self._stands_for) @ (fresh - mean) ** 2)

    def labels(self, rng: np.random.Generator) -> tuple[Indices, Floats]:
        """Each item's most probable label, and its probability."""
        pool, labelled = self.design.pool, self.answers.rows.items
        rows = self.design.of(np.arange(pool.n_items))
        answers, held_out = self.answers.with_evident_noise(), self.weights.held_out
        calibration, options = calibrate(answers, held_out), rows.options
        p = calibrated(rows, self._predict(rows), calibration)
        p_answered = answers.label_posterior(calibrated(answers.rows, held_out, calibration))
        p[options.take(labelled)[1]] = p_answered
        # Where every hypothesis abstains and nobody has answered, any class is as good as class 0.
        unnamed = (options.counts == 1)[options.owner] / pool.n_classes
        p = np.where(options.label < 0, unnamed, p)
        chance, labels = options.max(p), np.zeros(pool.n_items, np.intp)
        p += 1e-6 * rng.random(len(p))  # ties fall at random
        winners = np.flatnonzero(p == options.max(p)[options.owner])
        labels[options.owner[winners]] = options.label[winners].clip(0)
        responses, response_chance = answers.likeliest_responses(p_answered)
        better = response_chance >= chance[labelled]
        labels[labelled[better]], chance[labelled[better]] = (
            responses[better],
            response_chance[better],
        )
        return labels, allow_for_ambiguity(chance, options, answers)


def _chance_of_vote(rows: DesignRows, p: Floats, hypothesis: int) -> Floats:
    options = rows.options
    votes = rows.design.pool.votes[options.cells, hypothesis]
    return options.dot(p, (options.label == votes[options.owner]).astype(float))


def _impurity(rows: DesignRows, p: Floats) -> Floats:
    """Under a metric of one class, it is mostly the uncertainty about that class that matters."""
    options, label = rows.options, class_of(rows.design.settings.metric)
    if label is None:
        return options.impurity(p)
    chance = options.sum(p * (options.label == label))
    return np.asarray(0.05 * options.impurity(p) + 0.95 * 2 * chance * (1 - chance).clip(0))


def _thinned(
    rows: DesignRows, p: Floats, impurity: Floats, total: float, stands_for: Floats
) -> Spread:
    """As many of these items as their share of COVARIANCE_ROWS allows."""
    if len(p) - len(impurity) <= COVARIANCE_ROWS // 2:
        return Spread(rows, p, stands_for)
    # Undisputed items move all accuracies alike, so they get few of the rows however many they are.
    disputed = rows.design.pool.disputed[rows.options.cells]
    contested = impurity @ disputed
    discount = min(1, 0.1 * (contested + 1e-6) / (impurity.sum() - contested + 1e-6))
    sizes = np.where(disputed, impurity, impurity * discount)
    weights = rows.options.thin(sizes, 150 + int(COVARIANCE_ROWS * impurity.sum() / total))
    kept = np.flatnonzero(weights)
    p = p[rows.options.take(kept)[1]]
    return Spread(rows.design.of(rows.items[kept]), p, stands_for[kept] * weights[kept])
