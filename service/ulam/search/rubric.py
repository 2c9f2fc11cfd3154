"""A scale and its criteria, and how an answer to all of them is one whole number.

Each rating is a digit: its distance from the bottom of the scale, in steps. So an answer is leased,
corrected and undone as a whole. This is a stored format, and no job's scale or criteria change.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.race.judges import means

MOST_DECIMALS, MOST_LABELS = 4, 2**62
MOST_KEYS, BANDS = 11, 5  # a scale with more points than keys is summed up in a few bands
_ROUNDING = 0.002  # of the scale: the most that a rating may be moved to fit a step


@dataclass(frozen=True)
class Rubric:
    low: float = 1
    high: float = 5
    criteria: tuple[str, ...] = ()
    weights: tuple[float, ...] = (1.0,)  # they sum to one
    names: tuple[str, ...] = ()  # of the points, where nothing lies between them

    @classmethod
    def of(cls, scale: Any, criteria: Any = None, weights: Any = None) -> "Rubric":
        """Raises a ValueError that names the argument."""
        ends = list(scale) if isinstance(scale, Sequence | np.ndarray) else []
        if len(ends) != 2 or not all(
            isinstance(end, Real) and abs(float(end)) <= 1e6 for end in ends
        ):
            raise ValueError(f"scale must be the lowest and the highest rating, not {scale!r}")
        if not ends[0] + 0.1 <= ends[1]:
            raise ValueError(f"scale must go up, by at least 0.1, and {scale!r} does not")
        names = () if criteria is None else tuple(criteria)
        if isinstance(criteria, str) or not all(isinstance(name, str) and name for name in names):
            raise ValueError(f"criteria must be a list of names, not {criteria!r}")
        if len({name.casefold() for name in names}) < len(names):
            raise ValueError("criteria must have different names")
        rubric = cls(float(ends[0]), float(ends[1]), names)
        if rubric.radix ** max(len(names), 1) > MOST_LABELS:
            most = int(math.log(MOST_LABELS, rubric.radix))
            raise ValueError(f"criteria: this scale has room for {most}, not {len(names)}")
        return replace(rubric, weights=rubric._checked(weights))

    def _checked(self, weights: Any) -> tuple[float, ...]:
        given = [1] * max(len(self.criteria), 1)
        if weights is not None and not self.criteria:
            raise ValueError("weights are those of criteria, and there are none")
        if isinstance(weights, Mapping):
            for name, weight in weights.items():
                given[self.place_of(name, "weights")] = weight
        elif weights is not None and len(given := list(weights)) != len(self.criteria):
            raise ValueError(f"weights needs one for each of {len(self.criteria)} criteria")
        if not all(isinstance(w, Real) and 0 <= float(w) < math.inf for w in given) or not any(
            given
        ):
            raise ValueError("weights must be numbers from 0, and not all 0")
        return tuple(weight / sum(given) for weight in given)

    def place_of(self, criterion: str, argument: str = "criterion") -> int:
        folded = [name.casefold() for name in self.criteria]
        if (wanted := str(criterion).strip().casefold()) not in folded:
            has = f"the criteria are {', '.join(self.criteria)}" if folded else "there are none"
            raise ValueError(f"{argument}: {criterion!r} is no criterion; {has}")
        return folded.index(wanted)

    def only(self, criterion: str) -> "Rubric":
        place = self.place_of(criterion)
        return replace(self, weights=tuple(float(at == place) for at in range(len(self.weights))))

    @property
    def span(self) -> float:
        return self.high - self.low

    @cached_property
    def radix(self) -> int:
        """The steps on the scale, and one: as many as leave room for every criterion."""
        finest = 0 if self.names else MOST_DECIMALS
        counts: list[int] = [math.ceil(self.span * 10**n - 1e-9) + 1 for n in range(finest, -1, -1)]
        return next((n for n in counts if n ** len(self.criteria) <= MOST_LABELS), counts[-1])

    @property
    def keyed(self) -> bool:
        """Whether it has so few whole points that each can have a key."""
        whole = self.low % 1 == self.high % 1 == 0
        return bool(self.names) or (whole and 2 <= self.span < MOST_KEYS)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Its points, or the middles of its bands."""
        points = np.linspace(self.low, self.high, round(self.span) + 1 if self.keyed else BANDS)
        return self.names or tuple(map(_spelled, points))

    def label_of(self, ratings: Sequence[Any]) -> int:
        """From one for each criterion, as numbers, numerals or the names of points."""
        named = zip(self.criteria or ["label"], ratings, strict=True)
        return int(sum(self._step(*each) * self.radix**place for place, each in enumerate(named)))

    def label_given(self, rating: Any) -> int:
        """From a rating, or with criteria from a list or a dict of them."""
        if isinstance(rating, Mapping):
            return self.label_by_name(rating)
        listed = list(rating) if self.criteria and np.ndim(rating) == 1 else [rating]
        if len(listed) != len(self.weights):
            raise ValueError(f"labels: give an answer for each of {', '.join(self.criteria)}")
        return self.label_of(listed)

    def label_by_name(self, ratings: Mapping[str, Any]) -> int:
        given = {self.place_of(name, "labels"): rating for name, rating in ratings.items()}
        if len(given) < len(ratings):
            raise ValueError("labels: one criterion is there twice")
        lacking = [name for at, name in enumerate(self.criteria) if given.get(at) in (None, "")]
        if lacking:
            raise ValueError(f"labels: there is no answer for {', '.join(lacking)}")
        return self.label_of([given[place] for place in range(len(self.criteria))])

    def _step(self, name: str, rating: Any) -> int:
        if self.names:
            if rating not in (*self.names, *range(len(self.names))):
                raise ValueError(f"{name}: {rating!r} is not {' or '.join(self.names)}")
            return self.names.index(rating) if rating in self.names else int(rating)
        try:
            share = (float(rating) - self.low) / self.span
        except (TypeError, ValueError, OverflowError):
            share = math.nan
        if not -1e-7 <= share <= 1 + 1e-7:
            raise ValueError(f"{name}: {rating!r} is not a rating {self.reach}")
        step = round(share * (self.radix - 1))
        if abs(step / (self.radix - 1) - share) > _ROUNDING:
            size = _spelled(self.span / (self.radix - 1))
            raise ValueError(f"{name}: with so many criteria, ratings go in steps of {size}")
        return step

    @property
    def reach(self) -> str:
        return f"from {_spelled(self.low)} to {_spelled(self.high)}"

    def spelled(self, label: int) -> list[str]:
        """The other way round."""
        steps = self.steps(np.array([label]))[0].tolist()
        if self.names:
            return [self.names[step] for step in steps]
        return [_spelled(self.low + self.span * step / (self.radix - 1)) for step in steps]

    def overall(self, label: int) -> str:
        """The score that it gives, as a number on the scale."""
        return _spelled(self.low + self.span * float(self.values(np.array([label]))[0]))

    @property
    def n_labels(self) -> int:
        return int(self.radix ** len(self.weights))

    def steps(self, labels: Indices) -> Indices:
        """Labels × criteria."""
        return np.asarray(labels[:, None] // self._places % self.radix)

    def values(self, labels: Indices) -> Floats:
        """Each one's weighted mean, as a share of the scale."""
        return np.asarray(self.steps(labels) @ np.array(self.weights) / (self.radix - 1))

    def classes_of(self, labels: Indices) -> Indices:
        return np.ceil(self.values(labels) * (len(self.classes) - 1) - 0.5).astype(np.intp)

    def nearest(self, shares: Floats) -> Indices:
        """The labels for these shares of the scale, which are labels × criteria."""
        return np.asarray(np.rint(shares * (self.radix - 1)).astype(np.intp) @ self._places)

    def agreed(self, units: Indices, labels: Indices, n_units: int) -> Indices:
        """Two rows: each unit's mean ratings, with a half step rounded down and then up, or -1."""
        found, (rated, group) = np.full((2, n_units), -1), np.unique(units, return_inverse=True)
        mean = np.transpose([means(group, each, len(rated)) for each in self.steps(labels).T])
        steps = np.array([np.ceil(mean - 0.5), np.floor(mean + 0.5)], np.intp)
        found[:, rated] = steps @ self._places
        return found

    @property
    def _places(self) -> Indices:
        return self.radix ** np.arange(len(self.weights))


def _spelled(number: float) -> str:
    return f"{number:z.{MOST_DECIMALS}f}".rstrip("0").rstrip(".")
