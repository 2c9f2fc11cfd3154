"""From the weights' posterior to a joint Gaussian over the hypotheses' accuracies on the pool.

An accuracy is uncertain for three reasons. The weights are, which moves many labels together; each
label is, even given the weights; and people's mistakes may lean towards some hypotheses.
"""

import numpy as np

from ulam.search.arrays import Floats, Indices
from ulam.search.posteriors.best.answers import AnswerModel
from ulam.search.posteriors.best.design import Design, DesignRows
from ulam.search.posteriors.best.loops import Singles
from ulam.search.posteriors.best.prior import lean_variance
from ulam.search.posteriors.best.weights import Weights

# A refit looks at a sample of the unlabelled items once they pass either limit.
MOST_SWEPT_ITEMS = 20_000
MOST_SWEPT_VOTES = 40_000_000
MOST_SWEPT_UNDISPUTED = 500
COVARIANCE_ROWS = 800
PILOT_DRAWS = 16


class PoolSample:
    """Samples the unlabelled items, and holds the first guess that the sample corrects."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        pool, options = design.pool, design.options
        votes_per_item = options.counts @ pool.cell_sizes / pool.n_items * pool.n_hypotheses
        limit = min(MOST_SWEPT_ITEMS, max(2000, int(MOST_SWEPT_VOTES / votes_per_item)))
        order = rng.permutation(pool.n_items)
        disputed = pool.disputed[pool.cell_of[order]]
        self._strata = (order[disputed], limit), (order[~disputed], MOST_SWEPT_UNDISPUTED)
        self.guess = options.normalise(design.share**2 + 1e-3)
        self.guessed_right = options.credit(self.guess * pool.cell_sizes[options.owner])

    def unlabelled(self, design: Design, labelled: Indices) -> tuple[DesignRows, Floats]:
        """The other items, or a sample of them, and how many each stands for.

        They come in random order, so that no later tie can fall by the order of the rows.
        """
        left = np.ones(design.pool.n_items, bool)
        left[labelled] = False
        strata = [(order[left[order]], limit) for order, limit in self._strata]
        items = np.concatenate([unlabelled[:limit] for unlabelled, limit in strata])
        weights = [np.full(min(len(s), limit), max(len(s) / limit, 1.0)) for s, limit in strata]
        return design.of(items), np.concatenate(weights)


class Accuracies:
    """The chances of every item's labels, and the accuracies that follow from them."""

    def __init__(self, sample: PoolSample, answers: AnswerModel, weights: Weights) -> None:
        self.design, self.answers, self.weights = answers.rows.design, answers, weights
        self.n_items, labelled = self.design.pool.n_items, answers.rows
        self.fresh, stands_for = sample.unlabelled(self.design, labelled.items)
        self.p_fresh, self._stands_for = self._predict(self.fresh), stands_for
        self.p_labelled = labelled.options.normalise(weights.held_out * answers.likelihood)

        surprise = self.p_fresh - sample.guess[self.fresh.places]
        fresh = self.fresh.options
        right = sample.guessed_right + fresh.credit(surprise * stands_for[fresh.owner])
        right += labelled.options.credit(self.p_labelled - sample.guess[labelled.places])
        self.mean = (right / self.n_items).clip(0, 1)

        doubts = stands_for * fresh.doubt(self.p_fresh), labelled.options.doubt(self.p_labelled)
        total = doubts[0].sum() + doubts[1].sum()
        roots = [
            _thinned_root(self.fresh, self.p_fresh, doubts[0], total, stands_for),
            _thinned_root(labelled, self.p_labelled, doubts[1], total, np.ones(len(doubts[1]))),
        ]
        self._root = np.concatenate(roots)
        self._lean = lean_variance(self.design, answers.unchecked_error()).astype(np.float32)
        # Sampling the pool adds an error shaped like that of the labels themselves.
        self._label_noise = (
            1 + (stands_for * (stands_for - 1)) @ fresh.dot(surprise, surprise) / total
        )

    def _predict(self, rows: DesignRows) -> Floats:
        return rows.options.softmax(self.weights.shrink * rows.scores(self.weights.mean))

    def leads(self, hypotheses: Indices, over: int) -> tuple[Floats, Singles]:
        """The covariance of these accuracies minus another, and of each with the weights.

        Differences keep their precision where what the accuracies share is far larger.
        """
        contrasts = self._root.take(hypotheses, axis=1) - self._root[:, over, None]
        slope = contrasts.T @ self._root / self.n_items
        with_weights = self.weights.covariance.times(slope) * self.weights.shrink
        covariance = (self.weights.shrink * with_weights + slope * self._lean) @ slope.T
        own = slope.take(hypotheses, axis=1) - slope[:, over, None]
        return covariance + own.astype(float) * (self._label_noise / self.n_items), with_weights

    def variances(self, hypotheses: Indices) -> Floats:
        return self._variances(self._root.take(hypotheses, axis=1).T / self.n_items)

    def gap_variances(self, hypotheses: Indices, leader: int) -> Floats:
        contrasts = self._root.take(hypotheses, axis=1) - self._root[:, leader, None]
        return self._variances(contrasts.T / self.n_items)

    def _variances(self, contrasts: Singles) -> Floats:
        """The variance of each row's sum over the labels, by the cheaper order of products."""
        root, few = self._root, len(contrasts) < len(self._root)
        slope = contrasts @ root if few else root
        through = self.weights.shrink**2 * self.weights.covariance.times(slope) + slope * self._lean
        if not few:
            slope, through = contrasts, contrasts @ (through @ root.T)
        own = np.vecdot(contrasts, contrasts) * self._label_noise
        variances: Floats = np.maximum(np.vecdot(through, slope) + own, 0, dtype=float)
        return variances

    def deviations_from(self, hypothesis: int, rng: np.random.Generator) -> Floats:
        """Roughly, the standard deviation of each accuracy minus this one's."""
        scores = self.weights.covariance.draw(PILOT_DRAWS, rng) @ self._root.T
        moves = self.weights.shrink * scores + rng.standard_normal(scores.shape, np.float32)
        draws = (moves @ self._root)[:, self.design.voters] / self.n_items
        deviations: Floats = np.sqrt(((draws - draws[:, [hypothesis]]) ** 2).mean(0, dtype=float))
        return deviations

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
        options, p = rows.options, self._predict(rows)
        heard = self.answers.with_last_word(self.weights.held_out)
        p[options.take(labelled)[1]] = heard
        # Where every hypothesis abstains and nobody has answered, any class is as good as class 0.
        unnamed = (options.counts == 1)[options.owner] / pool.n_classes
        p = np.where(options.label < 0, unnamed, p)
        chance, labels = options.max(p), np.zeros(pool.n_items, np.intp)
        p += 1e-6 * rng.random(len(p))  # ties fall at random
        winners = np.flatnonzero(p == options.max(p)[options.owner])
        labels[options.owner[winners]] = options.label[winners].clip(0)
        responses, response_chance = self.answers.likeliest_responses(heard)
        better = response_chance >= chance[labelled]
        labels[labelled[better]], chance[labelled[better]] = (
            responses[better],
            response_chance[better],
        )
        return labels, chance


def _chance_of_vote(rows: DesignRows, p: Floats, hypothesis: int) -> Floats:
    options = rows.options
    votes = rows.design.pool.votes[options.cells, hypothesis]
    return options.dot(p, (options.label == votes[options.owner]).astype(float))


def _thinned_root(
    rows: DesignRows, p: Floats, doubt: Floats, total: float, stands_for: Floats
) -> Singles:
    """The root of these items' label covariance, from their share of COVARIANCE_ROWS."""
    if len(p) - len(doubt) <= COVARIANCE_ROWS // 2:
        return rows.root(p, stands_for)
    # Undisputed items move all accuracies alike, so they get few of the rows however many they are.
    disputed = rows.design.pool.disputed[rows.options.cells]
    contested = doubt @ disputed
    discount = min(1, 0.1 * (contested + 1e-6) / (doubt.sum() - contested + 1e-6))
    sizes = np.where(disputed, doubt, doubt * discount)
    weights = rows.options.thin(sizes, 150 + int(COVARIANCE_ROWS * doubt.sum() / total))
    kept = np.flatnonzero(weights)
    p = p[rows.options.take(kept)[1]]
    return rows.design.of(rows.items[kept]).root(p, stands_for[kept] * weights[kept])
