"""How each annotator is doing."""

from dataclasses import dataclass

import numpy as np
import scipy

from ulam.arrays import Floats, Indices
from ulam.search.posterior import Estimate

# Shares of a random clicker's error. Flag someone who is probably near it and surely not careful.
FLAG_MEAN, FLAG_LOW = 0.7, 0.5


@dataclass(frozen=True)
class AnnotatorReport:
    """One annotator's standing answers, and their error rate with its 95 % interval."""

    name: str
    answers: int
    error: float
    error_low: float
    error_high: float
    agreement: float | None  # Krippendorff's alpha against the others; None without overlap
    flagged: bool


def annotator_reports(
    table: Indices, names: list[str], errors: Estimate, n_classes: int
) -> list[AnnotatorReport]:
    """One for everyone with a standing answer, by name. `table` and `names` are a ledger's."""
    chance = 1 - 1 / n_classes
    answers = np.bincount(table[2], minlength=len(names))
    flagged = (errors.mean > FLAG_MEAN * chance) & (errors.low > FLAG_LOW * chance)
    alphas = _agreements(table, len(names), n_classes)
    return [
        AnnotatorReport(
            name=name,
            answers=int(answers[who]),
            error=float(errors.mean[who]),
            error_low=float(errors.low[who]),
            error_high=float(errors.high[who]),
            agreement=alphas[who],
            flagged=bool(flagged[who]),
        )
        for who, name in sorted(enumerate(names), key=lambda pair: pair[1])
        if answers[who]
    ]


def share_with_interval(hits: int, count: int) -> tuple[float, float, float]:
    """The interval is the 95 % one of Clopper and Pearson (1934)."""
    low = scipy.special.betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    high = scipy.special.betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1
    return hits / max(count, 1), float(low), float(high)


def _agreements(table: Indices, n_annotators: int, n_classes: int) -> list[float | None]:
    """Per annotator, alpha over every pair of their answer and another person's to one unit."""
    units, labels, people = table[:, np.bincount(table[0])[table[0]] > 1]
    alphas: list[float | None] = []
    for who in range(n_annotators):
        mine = people == who
        others = ~mine & np.isin(units, units[mine])
        own, rest = (units[mine], labels[mine]), (units[others], labels[others])
        pairs = _matches(own[0], rest[0])
        agreeing = _matches(own[0] * n_classes + own[1], rest[0] * n_classes + rest[1])
        values = np.bincount(own[1], pairs, n_classes)
        values = values + np.bincount(rest[1], _matches(rest[0], own[0]), n_classes)
        alphas.append(_alpha(int(pairs.sum() - agreeing.sum()), values.astype(float)))
    return alphas


def _matches(keys: Indices, among: Indices) -> Indices:
    """How often each key occurs in `among`."""
    among = np.sort(among)
    return np.searchsorted(among, keys, "right") - np.searchsorted(among, keys, "left")


def _alpha(disagreeing_pairs: int, label_counts: Floats) -> float | None:
    """Krippendorff's (2011) alpha for nominal labels, when each unit is a pair."""
    total = label_counts.sum()
    by_chance = total**2 - label_counts @ label_counts
    return float(1 - (total - 1) * 2 * disagreeing_pairs / by_chance) if by_chance else None
