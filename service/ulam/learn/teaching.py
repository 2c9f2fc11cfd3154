"""When labels suffice for a model, and which item to ask about until they do."""

from dataclasses import dataclass

import numpy as np

from ulam.learn.examples import Array

FEWEST_LABELS = 20  # with fewer, a model's estimated scores are mostly their own assumptions
ENOUGH_OF_A_CLASS = 5
# Past this multiple of `train_after`, a class that has not turned up is no longer waited for.
PATIENCE = 2
RANDOM_SHARE = 0.5


@dataclass(frozen=True)
class Shortfall:
    """How many more labelled items are wanted: in all, and of each class that is short."""

    items: int
    classes: dict[int, int]

    @property
    def suffices(self) -> bool:
        return self.items == 0 and not self.classes


def shortfall(
    label_counts: Array, expected_counts: Array, n_items: int, train_after: int
) -> Shortfall:
    """Apply the rule for "labels suffice".

    They suffice once `train_after` items (or the whole pool) are labelled, with two classes or
    more among them, and five items of each class. A class needs fewer if half its equal share of
    `train_after` is under five, or if the pool seems to hold fewer of it.
    """
    labelled = int(label_counts.sum())
    wanted = min(train_after, n_items)
    could_hold = expected_counts + max(0, n_items - int(expected_counts.sum()))
    quota = min(ENOUGH_OF_A_CLASS, wanted // (2 * max(1, int(np.count_nonzero(could_hold)))))
    if labelled >= min(PATIENCE * wanted, n_items):
        quota = 0
    missing = np.maximum(np.minimum(quota, could_hold) - label_counts, 0)
    absent_classes = 2 - np.count_nonzero(label_counts + missing)
    if absent_classes > 0:
        unseen = np.flatnonzero(label_counts + missing == 0)
        missing[unseen[np.argsort(-could_hold[unseen], kind="stable")[:absent_classes]]] = 1
    short = np.flatnonzero(missing)
    return Shortfall(
        items=max(0, wanted - labelled),
        classes=dict(zip(short.tolist(), missing[short].astype(int).tolist(), strict=True)),
    )


def choose_lesson(
    available: Array,
    posterior_labels: Array,
    posterior_certainty: Array,
    shortfall: Shortfall,
    rng: np.random.Generator,
) -> tuple[int, bool] | None:
    """Pick an available item, and say whether it was drawn at random to score the model on.

    The other picks look for a class with too few labels or, failing that, an item whose label is
    uncertain. The model already learns the certain labels from the posterior.
    """
    items = np.flatnonzero(available)
    if len(items) == 0:
        return None
    if rng.random() >= RANDOM_SHARE:
        labels, certainty = posterior_labels[items], posterior_certainty[items]
        of_short_class = np.isin(labels, list(shortfall.classes))
        worth = of_short_class * certainty if of_short_class.any() else 1 - certainty
        cumulative = np.cumsum(np.where(labels >= 0, worth, 0))
        if cumulative[-1] > 0:
            drawn = np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right")
            return int(items[drawn]), False
    return int(rng.choice(items)), True
