"""How each annotator is doing."""

from dataclasses import dataclass

import numpy as np
import scipy

from ulam.arrays import Floats, Indices, Mask
from ulam.search.posterior import Estimate

# Shares of a random clicker's error. Flag someone who is probably near it and surely not careful.
FLAG_MEAN, FLAG_LOW = 0.7, 0.5
STANDS_OUT, FEWEST_TO_COMPARE = 1.4, 20  # times the error of others, who gave this many answers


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
    leniency: float | None = None  # how much higher they rate than the others, on the scale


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


def rater_reports(
    table: Indices, values: Floats, names: list[str], errors: Estimate, leniency: Floats | None
) -> list[AnnotatorReport]:
    """The same where people differ by taste, so that only one who stands out is flagged."""
    answers, reports = np.bincount(table[2], minlength=len(names)), []
    for who in sorted(np.flatnonzero(answers).tolist(), key=names.__getitem__):
        others = np.delete(errors.mean, who)[np.delete(answers, who) >= FEWEST_TO_COMPARE]
        stands_out = bool(len(others) and errors.low[who] > STANDS_OUT * np.median(others))
        reports.append(
            AnnotatorReport(
                name=names[who],
                answers=int(answers[who]),
                error=float(errors.mean[who]),
                error_low=float(errors.low[who]),
                error_high=float(errors.high[who]),
                agreement=_interval_alpha(table[0], values, table[2] == who),
                flagged=stands_out,
                leniency=None if leniency is None else float(leniency[who]),
            )
        )
    return reports


def _interval_alpha(units: Indices, values: Floats, mine: Mask) -> float | None:
    """Krippendorff's alpha for numbers, over every pair of their answer and another person's."""
    others = np.flatnonzero(~mine & np.isin(units, units[mine]))
    others = others[np.argsort(units[others])]
    start, counts = units[others].searchsorted(units[mine]), _matches(units[mine], units[others])
    places = np.repeat(start - counts.cumsum() + counts, counts) + np.arange(counts.sum())
    pairs = np.array([np.repeat(values[mine], counts), values[others[places]]])
    if not pairs.size or not np.ptp(pairs):
        return None
    return float(1 - np.mean(np.diff(pairs, axis=0) ** 2) / (2 * pairs.var(ddof=1)))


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
