"""The standing answers, in the order they were given."""

import zlib
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.claims.labels import Labels
from ulam.schemas.choices import LabelsBy
from ulam.search.consensus import consensus
from ulam.search.pool import Pool
from ulam.search.sparse_units import places_among

_RETRACTIONS_TO_INDEX = 200
# To take back one of a person's last few answers, and soon, is to mend a slip of the hand.
SLIP_OF_OWN, SLIP_OF_ALL = 3, 100

Derived = TypeVar("Derived")


class Change(NamedTuple):
    """An answer that was told (sign 1) or retracted (sign -1)."""

    unit: int
    label: int
    annotator: int
    sign: int


class AnswerTable:
    """Annotators are numbered as they first answer, and keep their number after a retraction.

    `units`, `labels` and `annotators` are views, valid until the next change.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.answers_on: Indices = pool.per_unit(0)  # per unit: how many answers stand
        self._table = np.empty((3, 64), np.intp)
        self._size = 0
        # A retraction only marks its place. The next read closes all the gaps in one pass.
        self._retracted: list[int] = []
        self._places: dict[tuple[int, int, int], list[int]] | None = None
        self.version = 0  # counts the changes

    def load(self, names: Iterable[str], table: Indices) -> None:
        """Begin with these answers."""
        self.names = list(names)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.answers_on = self._pool.per_unit(0)
        np.add.at(self.answers_on, table[0], 1)
        self._size = table.shape[1]
        self._table = np.concatenate([table, np.empty((3, 64), np.intp)], axis=1)

    def copy_from(self, other: "AnswerTable", units: Indices, only: Mask | bool = True) -> None:
        """Hold the other's answers to these units, which are counted from 0 here."""
        table = np.array([places_among(units, other.units), other.labels, other.annotators])
        self.load(other.names, table := table[:, (table[0] >= 0) & only])
        self.version = zlib.crc32(table.tobytes())  # so that other answers cause no refit

    def __len__(self) -> int:
        return self._size - len(self._retracted)

    @property
    def table(self) -> Indices:
        """Three rows: units, labels and annotators."""
        if self._retracted:
            standing = np.delete(self._table[:, : self._size], self._retracted, axis=1)
            self._size, self._retracted, self._places = len(self), [], None
            self._table[:, : self._size] = standing
        return self._table[:, : self._size]

    @property
    def units(self) -> Indices:
        return self.table[0, :]

    @property
    def labels(self) -> Indices:
        return self.table[1, :]

    @property
    def annotators(self) -> Indices:
        return self.table[2, :]

    def as_changes(self) -> list[Change]:
        """What turns an empty ledger into this one."""
        return [Change(unit, label, who, 1) for unit, label, who in self.table.T.tolist()]

    def units_of(self, name: str) -> Indices:
        """The units that this annotator has answered, with repeats."""
        units: Indices = self.units[self.annotators == self.numbers.get(name, -1)]
        return units

    def extend(self, answers: Iterable[tuple[int, int, str]]) -> list[Change]:
        added = [(unit, label, self._number(name)) for unit, label, name in answers]
        start, self._size = self._size, self._size + len(added)
        if self._size > self._table.shape[1]:
            self._table = np.concatenate([self._table, np.empty((3, self._size), np.intp)], axis=1)
        self._table.T[start : self._size] = np.reshape(added, (-1, 3))
        np.add.at(self.answers_on, self._table[0, start : self._size], 1)
        if self._places is not None:
            for place, answer in enumerate(added, start):
                self._places.setdefault(answer, []).append(place)
        self.version += len(added)
        return [Change(*answer, 1) for answer in added]

    def _number(self, name: str) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.names)
            self.names.append(name)
        return self.numbers[name]

    def remove(self, unit: int, label: int, name: str) -> Change:
        """Take back the latest such answer."""
        annotator = self.numbers.get(name, -1)
        places = self._places_of(unit, label, annotator)
        if not places:
            raise ValueError(f"annotator {name!r} has no standing answer {label} on unit {unit}")
        self._retracted.append(places.pop())
        self.answers_on[unit] -= 1
        self.version += 1
        return Change(unit, label, annotator, -1)

    def _places_of(self, unit: int, label: int, annotator: int) -> list[int]:
        """Where this answer stands. A long run of retractions earns an index."""
        table = self._table[:, : self._size]
        if self._places is None and len(self._retracted) < _RETRACTIONS_TO_INDEX:
            places = np.flatnonzero(table[0] == unit)
            places = places[(table[1, places] == label) & (table[2, places] == annotator)]
            return [place for place in places.tolist() if place not in self._retracted]
        if self._places is None:
            self._places, gone = {}, set(self._retracted)
            for place, answer in enumerate(zip(*table.tolist(), strict=True)):
                if place not in gone:
                    self._places.setdefault(answer, []).append(place)
        return self._places.get((unit, label, annotator), [])


class Ledger(AnswerTable):
    """People's answers. Programs' are kept apart, so that nothing counts them by mistake."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        self.machines = AnswerTable(pool)
        self.experts: frozenset[str] = frozenset()
        self.given = AnswerTable(pool)  # with those that were corrected, but no slips
        self._recent: deque[Change] = deque(maxlen=SLIP_OF_ALL)
        self._derived: dict[str, Any] = {}

    def load(self, names: Iterable[str], table: Indices, given: Indices | None = None) -> None:
        super().load(names, table)
        self.given.load(self.names, table if given is None else given)
        self._recent.clear()
        self._recent += (
            Change._make([*one, 1]) for one in self.given.table.T[-SLIP_OF_ALL:].tolist()
        )

    def extend(self, answers: Iterable[tuple[int, int, str]]) -> list[Change]:
        changes = super().extend(answers := list(answers))
        self.given.extend(answers)
        self._recent += changes
        return changes

    def remove(self, unit: int, label: int, name: str, *, forget: bool = False) -> Change:
        """Claims remember the answer, unless it was a slip or they are told to `forget` it."""
        change = super().remove(unit, label, name)
        own = [one for one in self._recent if one.annotator == change.annotator][-SLIP_OF_OWN:]
        if slipped := (told := change._replace(sign=1)) in own:
            self._recent[self._recent.index(told)] = change  # it keeps its place among the last
        if slipped or forget:
            self.given.remove(unit, label, name)
        return change

    def appoint(self, experts: Iterable[str]) -> None:
        if (experts := frozenset(experts)) != self.experts:
            self.experts, self.version = experts, self.version + 1

    def counts_for_claims(self, name: str) -> bool:
        return not self.experts or name in self.experts

    @property
    def counted(self) -> Mask:
        """Per standing answer: whether claims rest on it."""
        return self._counted(self)

    def _counted(self, answers: AnswerTable) -> Mask:
        people = np.fromiter(map(self.counts_for_claims, self.names), bool, len(self.names))
        return people[answers.annotators]

    @property
    def labels_by(self) -> LabelsBy:
        return (
            "experts"
            if self.experts or (len(self._pool.gold_units) and not len(self))
            else "annotators"
        )

    def _cached(self, name: str, derive: Callable[[], Derived]) -> Derived:
        if self._derived.get("version") != self.version:
            self._derived = {"version": self.version}
        if name not in self._derived:
            self._derived[name] = derive()
        found: Derived = self._derived[name]
        return found

    @property
    def gold(self) -> Indices:
        """Per unit: its true label, by the pool's gold or else the experts, or -1."""
        known = self._pool.gold

        def with_experts() -> Indices:
            table = self.table[:, self.counted]
            return consensus(table, table, self.names, self._pool).current

        return self._cached("gold", with_experts) if self.experts else known

    def consensus(self) -> Labels:
        """The labels that claims rest on: gold, and what the experts or else everyone agree on."""

        def agreed() -> Labels:
            standing, given = (one.table[:, self._counted(one)] for one in (self, self.given))
            labels = consensus(standing, given, self.names, self._pool)
            return replace(labels, true=self.gold >= 0)

        return self._cached("consensus", agreed)

    @property
    def stamp(self) -> int:
        """It changes with every answer, a person's or a program's."""
        return self.version + self.machines.version

    @property
    def labelled(self) -> Mask:
        """Per unit: whether it has a gold label or an answer."""
        return (self.answers_on > 0) | (self._pool.gold >= 0)

    @property
    def class_counts(self) -> Indices:
        """Per class: the units whose gold label it is, or else whose commonest answer."""
        gold, (units, labels, _) = self.gold, self.commonest(np.arange(self._pool.n_units))
        labels = np.append(labels[gold[units] < 0], gold[gold >= 0])
        return np.bincount(labels, minlength=self._pool.n_classes)

    def disputed(self) -> Indices:
        """The units on which people's answers are at odds, the worst first."""
        units, labels, _ = self.table[:, np.argsort(self.units)]
        apart = self._pool.conflicts(units, labels) if len(units) else np.zeros(0)
        return np.unique(units)[np.argsort(-apart, kind="stable")[: np.count_nonzero(apart)]]

    def counts(self) -> Indices:
        """A row of unit, label and count for each distinct answer."""
        keys, counts = np.unique(
            self.units * self._pool.n_classes + self.labels, return_counts=True
        )
        return np.column_stack([*np.divmod(keys, self._pool.n_classes), counts])

    def commonest(self, group_of: Indices) -> tuple[Indices, Indices, Indices]:
        """Each answered group of units, its commonest label, and that label's count.

        A tie goes to the label that was given first.
        """
        n_classes = self._pool.n_classes
        keys = group_of[self.units] * n_classes + self.labels
        keys, first, counts = np.unique(keys, return_index=True, return_counts=True)
        order = np.lexsort((first, -counts, keys // n_classes))
        groups, top = np.unique(keys[order] // n_classes, return_index=True)
        return groups, keys[order[top]] % n_classes, counts[order[top]]
