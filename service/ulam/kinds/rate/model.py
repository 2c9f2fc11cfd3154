"""rating = level + its authors' quality + judges' surprises + leniency + item + output + noise.

Ratings are shares of the scale. The item's and the output's own effects are summed out. A score
is the mean over this pool, so an output that has been rated counts as it was rated.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.race.authors import Authors
from ulam.search.race.judges import Judges
from ulam.search.race.quality import Evidence, Normal

MOST_RATERS = 100  # those with the most ratings get a leniency of their own
USUAL_MEAN, USUAL_DEVIATION, USUAL_WEIGHT = 0.6, 0.25, 4  # the last in ratings
LEVEL, LENIENCY = 2.0, 0.5  # prior deviations, in those of a rating
BUSY = 30  # ratings
OF_ITEM, OF_OUTPUT, PARTS_WEIGHT = 0.2, 0.3, 15  # the usual shares of the variance


class Ratings(NamedTuple):
    outputs: Indices
    values: Floats
    raters: Indices
    n_raters: int
    # Whose average is meant by a score: a weight for each rater, which sum to one.
    panel: Floats


class Variances(NamedTuple):
    item: float
    output: float
    noise: float
    by_rater: Floats


class _Level(NamedTuple):
    """Rows of [X | y], as groups' means, with each one's precision without and with its effect."""

    rows: Floats
    sharp: Floats
    precision: Floats

    @classmethod
    def of(cls, rows: Floats, weights: Floats, start: Indices, variance: float) -> "_Level":
        sharp = np.add.reduceat(weights, start)
        sums = np.add.reduceat(rows * weights[:, None], start)
        return cls(sums / sharp[:, None], sharp, 1 / (1 / sharp + variance))

    def discount(self) -> Floats:
        return np.asarray(self.rows.T * (self.sharp - self.precision) @ self.rows)


class RatingFit:
    def __init__(self, authors: Authors, judges: Judges, ratings: Ratings) -> None:
        self._authors, self._ratings = authors, ratings
        # In one order, so that the figures do not depend on the order of the answers.
        items = authors.item_of[ratings.outputs]
        order = np.lexsort((ratings.values, ratings.raters, ratings.outputs, items))
        outputs, values, self._raters = (
            ratings.outputs[order],
            ratings.values[order],
            ratings.raters[order],
        )
        self._output_start = np.flatnonzero(np.diff(outputs, prepend=-1))
        self.outputs = outputs[self._output_start]
        self._item_start = np.flatnonzero(np.diff(authors.item_of[self.outputs], prepend=-1))
        self.items = authors.item_of[self.outputs[self._item_start]]

        self.centre = (values.sum() + USUAL_MEAN) / (len(values) + 1)
        squares = ((values - self.centre) ** 2).sum() + USUAL_WEIGHT * USUAL_DEVIATION**2
        self.unit = float(np.sqrt(squares / (len(values) + USUAL_WEIGHT)))
        self._counts = np.bincount(self._raters, minlength=ratings.n_raters)
        self._modelled = np.argsort(-self._counts, kind="stable")[:MOST_RATERS]
        # A wide prior costs a busy rater nothing, unless they rated one hypothesis alone.
        self.leniency_widths = LENIENCY * (1 + 3 * self._counts / (self._counts + BUSY))
        self._rows = np.column_stack(
            [
                authors.shares(outputs),
                judges.surprise[outputs],
                np.ones(len(outputs)),
                self._raters[:, None] == self._modelled,
                (values - self.centre) / self.unit,
            ]
        )
        self._judges = judges
        noise = 1 - OF_ITEM - OF_OUTPUT
        self._weigh(Variances(OF_ITEM, OF_OUTPUT, noise, np.full(ratings.n_raters, noise)))
        self._weigh(self._variances(self.evidence.apart()))
        self.weights = self.evidence.apart()

    def _weigh(self, variances: Variances) -> None:
        rows, weights = self._rows, 1 / np.maximum(variances.by_rater, variances.noise)
        weights = weights[self._raters]
        by_output = _Level.of(rows, weights, self._output_start, variances.output)
        by_item = _Level.of(by_output.rows, by_output.precision, self._item_start, variances.item)
        gram = rows.T * weights @ rows - by_output.discount() - by_item.discount()
        widths = np.append(LEVEL, self.leniency_widths[self._modelled])
        self.evidence = Evidence(gram, self._judges.standing, widths)
        self.variances, self._by_output, self._by_item = variances, by_output, by_item

    def _variances(self, fit: Normal) -> Variances:
        """By the method of moments: how alike the residuals of an item are, and of an output."""
        x, start = self._rows[:, :-1], self._output_start
        rest, doubt = self._rows[:, -1] - x @ fit.mean, np.vecdot(x @ fit.covariance, x)
        total = (rest @ rest + doubt.sum() + USUAL_WEIGHT) / (len(rest) + USUAL_WEIGHT)
        of_outputs = np.add.reduceat(rest, start) / (sizes := np.diff(start, append=len(rest)))
        item = np.clip(_alike(of_outputs, self._item_start, OF_ITEM * total), 0.02, 0.8 * total)
        usual = item + OF_OUTPUT / (1 - OF_ITEM) * (total - item)
        output = np.clip((_alike(rest, start, usual) - item) / (total - item), 0.1, 0.9)
        output *= total - item
        noise = total - item - output
        # Items stay with their raters, so their effects must not be laid at a rater's door.
        effect, left = _from_the_others(of_outputs, self._item_start, item, total - item)
        squares = (rest - effect.repeat(sizes)) ** 2 + doubt - left.repeat(sizes) - output
        own = np.bincount(self._raters, squares, len(self._counts)) + PARTS_WEIGHT * noise
        by_rater = (own / (self._counts + PARTS_WEIGHT)).clip(noise / 4)
        return Variances(float(item), float(output), float(noise), by_rater)

    @cached_property
    def informed(self) -> Normal:
        return self.scores(self.evidence.informed(self.weights))

    @cached_property
    def apart(self) -> Normal:
        return self.scores(self.weights)

    def scores(self, weights: Normal) -> Normal:
        """Each hypothesis's mean rating. An item without an output gets the lowest."""
        authors, (gradient, constant, own) = self._authors, self._linear
        written, scale = authors.both_wrote.diagonal(), self.unit / authors.n_items
        mean = self.centre * written / authors.n_items + scale * (
            gradient @ weights.mean + constant
        )
        return Normal(mean, scale**2 * (gradient @ weights.covariance @ gradient.T + own))

    @cached_property
    def _linear(self) -> tuple[Floats, Floats, Floats]:
        """The scores' gradient in the weights, their constant, and their covariance given those."""
        authors, (item, output, *_) = self._authors, self.variances
        of_outputs, written = authors.of(self.outputs), authors.row_of[self.items] >= 0
        known = of_outputs * (output * self._by_output.precision)[:, None]
        open_to_item: Floats = written - np.add.reduceat(known, self._item_start)
        item_known = item * self._by_item.precision
        seen = known.T @ self._by_output.rows + open_to_item.T * item_known @ self._by_item.rows
        totals = np.column_stack(
            [
                authors.share_totals,
                np.zeros_like(self._judges.standing),
                np.outer(authors.both_wrote.diagonal(), self._level),
            ]
        )
        elsewhere = authors.both_wrote - written.T @ written.astype(float)
        own = item * (open_to_item.T * (1 - item_known) @ open_to_item + elsewhere)
        return (
            totals - seen[:, :-1],
            seen[:, -1],
            own + output * (authors.same - known.T @ of_outputs),
        )

    @property
    def _level(self) -> Floats:
        return np.append(1, self._ratings.panel[self._modelled])

    def guesses(self) -> Floats:
        """Each output's rating by its authors and the judges alone."""
        first, n_judges = self._judges.standing.shape
        quality, slopes, level = np.split(self.weights.mean, [first, first + n_judges])
        values = self._authors.mean_over(quality) + self._judges.surprise @ slopes
        return np.asarray(self.centre + self.unit * (values + level @ self._level)).clip(0, 1)

    def leniencies(self) -> Normal:
        """How much higher each rates than the panel, and the variance of that."""
        count, panel = len(self._modelled), self._ratings.panel[self._modelled]
        contrast, first = np.eye(count) - panel, len(self.weights.mean) - count
        mean, variance = np.zeros(len(self._counts)), np.full(len(self._counts), LENIENCY**2)
        mean[self._modelled] = contrast @ self.weights.mean[first:]
        moved = contrast @ self.weights.covariance[first:, first:]
        variance[self._modelled] = np.vecdot(moved, contrast)
        return Normal(self.unit * mean, self.unit**2 * variance)


def _alike(values: Floats, start: Indices, usual: float) -> float:
    """The covariance of two values in one group."""
    others = np.diff(start, append=len(values)) - 1
    products = np.add.reduceat(values, start) ** 2 - np.add.reduceat(values**2, start)
    total = (products / (others + 1)).sum()
    return float((total + PARTS_WEIGHT * usual) / (others.sum() + PARTS_WEIGHT))


def _from_the_others(values: Floats, start: Indices, shared: float, own: float) -> Normal:
    """For each value: its group's effect by the other values, and the variance of that."""
    sizes = np.diff(start, append=len(values))
    weight = (shared / (shared * (sizes - 1) + own)).repeat(sizes)
    return Normal(weight * (np.add.reduceat(values, start).repeat(sizes) - values), weight * own)
