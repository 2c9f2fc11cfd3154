"""The standing answers, in the order they were given."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.search.pool import Pool

_RETRACTIONS_TO_INDEX = 200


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

    def __init__(self, n_units: int) -> None:
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.answers_on = np.zeros(n_units, np.intp)  # per unit: how many answers stand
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
        self.answers_on = np.bincount(table[0], minlength=len(self.answers_on))
        self._size = table.shape[1]
        self._table = np.concatenate([table, np.empty((3, 64), np.intp)], axis=1)

    def copy_from(self, other: "AnswerTable", units: Indices) -> None:
        """Hold the other's answers to these units, which are counted from 0 here."""
        place = np.full(len(other.answers_on), -1)
        place[units] = np.arange(len(units))
        table = np.array([place[other.units], other.labels, other.annotators])
        self.load(other.names, table[:, table[0] >= 0])
        self.version = other.version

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
        self._table.T[start : self._size] = added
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
        super().__init__(pool.n_units)
        self._pool, self.machines = pool, AnswerTable(pool.n_units)
        self._first: tuple[int, Indices] | None = None

    @property
    def stamp(self) -> int:
        """It changes with every answer, a person's or a program's."""
        return self.version + self.machines.version

    @property
    def labelled(self) -> Mask:
        """Per unit: whether it has a gold label or an answer."""
        return (self.answers_on > 0) | (self._pool.gold >= 0)

    @property
    def first(self) -> Indices:
        """Per unit: its gold label, or else its earliest standing answer, or -1.

        That choice pays no regard to what an answer says, so audits and measurements rest on it.
        """
        if self._first is None or self._first[0] != self.version:
            pool, labels = self._pool, self._pool.gold.copy()
            units, earliest = np.unique(self.units, return_index=True)
            labels[units] = np.where(pool.gold[units] < 0, self.labels[earliest], labels[units])
            self._first = self.version, labels
        return self._first[1]

    @property
    def class_counts(self) -> Indices:
        """Per class: the units whose gold label it is, or else whose commonest answer."""
        pool, (units, labels, _) = self._pool, self.commonest(np.arange(self._pool.n_units))
        labels = np.append(labels[pool.gold[units] < 0], pool.gold[pool.gold_units])
        return np.bincount(labels, minlength=pool.n_classes)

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
