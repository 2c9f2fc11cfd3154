"""What the answers say about each item's label, and about the people who gave them.

An item shows everyone the same *reading*: its true label or, if the item misleads, another of its
options. Each answer is that reading unless its annotator slips. Second opinions remove slips, but
nothing removes the chance that the item misleads. A *response* is a class named for an item.
Slips are those of Dawid and Skene (1979), with one rate for each annotator.
"""

from copy import copy

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.classify.design import Design
from ulam.kinds.classify.loops import UNNAMED
from ulam.search.ledger import Ledger
from ulam.search.noise import (
    MISLEADING,
    Noise,
    NoiseGrid,
    clarity,
    misleading_rate,
    usual_misleading,
)
from ulam.search.posterior import Estimate

AGREEING_PAIRS = 3  # assumed before any are seen


class AnswerModel:
    """The items that have an answer or a gold label, with the `likelihood` of each option."""

    def __init__(self, design: Design, ledger: Ledger, stated: float | None) -> None:
        pool = design.pool
        self._n_classes, self._stated = pool.n_classes, stated
        gold_units = np.flatnonzero(ledger.gold >= 0)
        gold_keys = gold_units * pool.n_classes + ledger.gold[gold_units]
        keys = np.concatenate([ledger.units * pool.n_classes + ledger.labels, gold_keys])
        responses, response_of = np.unique(keys, return_inverse=True)
        self._response_of, self._gold_responses = (
            response_of[: len(ledger)],
            response_of[len(ledger) :],
        )
        self._annotator = ledger.annotators.copy()
        items, self._response_label = np.divmod(responses, pool.n_classes)
        is_first = np.ones(len(items), bool)
        is_first[1:] = items[1:] != items[:-1]
        self._response_item, self._first_response = is_first.cumsum() - 1, np.flatnonzero(is_first)
        self.rows = design.of(items[is_first])
        self._options = self.rows.options
        self._response_option, self._response_part = self._locate_responses()
        self._is_gold = (ledger.gold[self.rows.items] >= 0)[self._options.owner]
        self._other_options = np.maximum(self._options.counts - 1, 1)[self._options.owner]
        self._rates = NoiseGrid(pool.n_classes, len(ledger.names))
        self._set_noise(self._rates.expected(stated))
        self._usual_misleading = self.noise.misleading

    def _locate_responses(self) -> tuple[Indices, Floats]:
        """The option that holds each response, and how much of that option its class is."""
        options, places = self._options.take(self._response_item)
        option = places[options.holding(self._response_label)]
        is_shared = self._options.label[option] == UNNAMED
        return option, 1 / np.where(is_shared, self._n_classes - options.counts + 1, 1)

    @property
    def item_of(self) -> Indices:
        """Each answer's place among the `rows`."""
        return np.asarray(self._response_item[self._response_of])

    def option_labels(self) -> Indices:
        """Each option's class. One for several classes takes the one that was named for it."""
        labels = self._options.label.astype(np.intp)
        labels[self._response_option] = self._response_label
        gold = self._gold_responses
        labels[self._response_option[gold]] = self._response_label[gold]
        return labels

    def _set_noise(self, noise: Noise) -> None:
        """Work out the chance of each item's answers given each reading, and given each label."""
        self.noise, owner = noise, self._options.owner
        self._odds = (1 - noise.slip) / noise.slip * (self._n_classes - 1)
        weights = np.log(self._odds)[self._annotator]
        support = np.bincount(self._response_of, weights, len(self._response_item)).astype(float)
        top = np.zeros(len(self._options))
        np.maximum.at(top, self._response_item, support)
        unnamed = np.exp(-np.minimum(top, 200))
        self._named = np.exp(support - top[self._response_item]) * self._response_part
        extra = np.maximum(self._named - unnamed[self._response_item] * self._response_part, 0)
        self._given_reading: Floats = unnamed[owner]
        self._given_reading += np.bincount(self._response_option, extra, len(owner))
        self.likelihood = self._mislead(self._given_reading)
        if len(self._gold_responses):
            self.likelihood[self._is_gold] = 0
            self.likelihood[self._response_option[self._gold_responses]] = 1

    def _elsewhere(self, values: Floats) -> Floats:
        """For each option, the mean over the others of its item."""
        others = self._options.sum(values)[self._options.owner] - values
        return others / self._other_options

    def _mislead(self, values: Floats) -> Floats:
        """Carry chances from the label to the reading, or likelihoods back."""
        return values + self.noise.misleading * (self._elsewhere(values) - values)

    def _readings(self, p: Floats) -> Floats:
        """The chance of each reading, before the item's answers."""
        return self._mislead(np.where(self._is_gold, self.likelihood, p))

    def _slip_posterior(self, p: Floats) -> Floats:
        return self._slips_given(self._readings(p))

    def _slips_given(self, readings: Floats) -> Floats:
        """Judge each answer by everything but itself."""
        total = self._options.dot(readings, self._given_reading)[self._response_item]
        agreeing = readings[self._response_option] * self._named
        right = agreeing[self._response_of] / self._odds[self._annotator] + 1e-100
        right /= right + np.maximum(total - agreeing, 0)[self._response_of]
        wrong = (1 - right) / (self._n_classes - 1)
        return self._rates.slip_posterior(self._annotator, right, wrong)

    def learn(self, p: Floats, by_person: bool) -> None:
        """Update the noise from `p`, each option's chance judged without its own item's answers."""
        if self._stated is not None:
            return
        slip = self._rates.mean_slip(self._slip_posterior(p))
        if not by_person:
            slip[:-1] = slip[self._annotator].mean() if len(self._annotator) else slip[-1]
        # Slips and misleading items explain the same mistakes, so whole steps would see-saw.
        self._usual_misleading = (self._usual_misleading + usual_misleading(slip[-1])) / 2
        self._set_noise(Noise(slip, self._misleading(self._usual_misleading)))

    def _misleading(self, usual: float) -> float:
        """Only answers to gold items can show how many items mislead."""
        if not len(self._gold_responses):
            return usual
        truth, given = self._response_option[self._gold_responses], self._given_reading
        return misleading_rate(usual, given[truth], self._elsewhere(given)[truth])

    def with_evident_noise(self) -> "AnswerModel":
        """With no more noise than the answers show by themselves, in second opinions and gold.

        The rest of what was learned may as well be the label model's fault as the annotators'.
        """
        if self._stated is not None:
            return self
        chance = self._options.by_chance  # under which a lone answer says nothing of its giver
        readings = np.where(self._is_gold, self._readings(chance), chance)
        shown = self._rates.mean_slip(self._slips_given(readings))
        slip, trusting = np.minimum(self.noise.slip, shown), copy(self)
        checked = len(self._annotator) > len(self._options)  # some item has a second opinion
        usual = min(self.noise.misleading, usual_misleading(slip[-1]) * checked)
        trusting._set_noise(Noise(slip, max(usual, self._charged_misleading)))
        return trusting

    @property
    def _charged_misleading(self) -> float:
        """Nobody is charged with more misleading items than is usual, unless gold shows them."""
        return min(self.noise.misleading, 1 if len(self._gold_responses) else MISLEADING)

    def errors(self, p: Floats) -> Estimate:
        return self._rates.errors(self._slip_posterior(p)[:-1], self._charged_misleading)

    def _reliance(self) -> Floats:
        """Per answer: from 1 if its annotator never slips, to 0 if they click at random."""
        slip = self.noise.slip[self._annotator]
        return np.asarray((1 - slip * self._n_classes / (self._n_classes - 1)) ** 2)

    def unchecked_error(self) -> float:
        """The error rate of the labels relied on. Gold has none."""
        weight = self._reliance()
        errors = weight @ (self.noise.slip[self._annotator] + self.noise.misleading)
        return float(errors / max(weight.sum() + len(self._gold_responses), 1e-9))

    def disagreement(self) -> float:
        """The share of pairs of answers to an item that differ, unless the noise is stated."""
        weight = self._reliance()
        if self._stated is not None or not len(weight):
            return 0.0
        same_response = np.bincount(self._response_of, weight)[self._response_of]
        same_item = np.bincount(self.item_of, weight)[self.item_of]
        differing, pairs = weight @ (same_item - same_response), weight @ (same_item - weight)
        return float(differing / (pairs + 2 * AGREEING_PAIRS * weight.mean() ** 2))

    def label_posterior(self, p: Floats) -> Floats:
        """Each option's chance, with a floor under `p` that lets people who agree overrule it."""
        floor = 2 * self.noise.misleading / self._other_options
        return self._options.normalise(np.maximum(p, floor) * self.likelihood)

    def second_opinions(self, p: Floats) -> Floats:
        """Per item, the share of the uncertainty about its label that one more answer removes."""
        options, slip = self._options, self.noise.slip[-1]
        evidence = options.dot(p, self.likelihood)
        label = p * self.likelihood / evidence[options.owner]
        reading = options.normalise(self._readings(p) * self._given_reading)
        same = (1 - self.noise.misleading) * options.dot(p, self._given_reading) / evidence
        covariance = same - options.dot(label, reading)
        removable = np.minimum(
            covariance**2 / options.impurity(label) / options.impurity(reading), 1
        )
        return removable * clarity(options.max(reading), 1 - slip, slip / (self._n_classes - 1))

    def likeliest_responses(self, posterior: Floats) -> tuple[Indices, Floats]:
        """Of the classes named for each item, the likeliest, and its probability."""
        option, rate = self._response_option, self.noise.misleading
        misled = rate * self._elsewhere(self._given_reading)[option]
        part = (1 - rate) * self._named + misled * self._response_part
        chance = posterior[option] * part / ((1 - rate) * self._given_reading[option] + misled)
        chance[self._is_gold[option]] = 0
        chance[self._gold_responses] = 1
        best = np.lexsort((-chance, self._response_item))[self._first_response]
        return self._response_label[best], np.minimum(chance[best], 1)
