"""Each hypothesis's probabilities of the classes, and the labels that follow from them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulam.files.batch import Batch, scalar_text, too_long
from ulam.files.cells.coding import NO_LABEL, LabelCoder
from ulam.files.cells.numbers import NumberReader
from ulam.files.errors import TableError, TooLarge, check_limit, listed, quoted
from ulam.files.labels import folded, is_missing, label_key
from ulam.files.limits import MAX_FEATURE_CELLS, MAX_HYPOTHESES, MAX_NAME_LENGTH
from ulam.files.model import Source
from ulam.files.roles import Roles

Chances = NDArray[np.float64]  # items × classes; NaN where none is given

_UNIT = re.compile(r"0?[.,][0-9]+|[01]([.,]0*)?|[1-9]([.,][0-9]+)?e-[0-9]+")
_COMMON_GRADES = ("0", "1", "0.5", "0,5")  # as for a loss, a win and a tie
_OPPOSITES = {"1": "0", "true": "false", "yes": "no", "pos": "neg", "positive": "negative"}
_SAMPLE_ROWS = 100
_ROUNDING = 1e-6
_LOOSE_SUM = 0.05


class ProbabilityReader:
    def __init__(
        self, source: Source, roles: Roles, coder: LabelCoder, numbers: NumberReader
    ) -> None:
        self._roles, self._coder, self._numbers = roles, coder, numbers
        self._extracts = bool(source.extract)
        self._positive, self._thresholds = _checked(source.thresholds)
        self._columns: dict[str, tuple[str, int]] = {}  # by header: hypothesis, and class's code
        self._pieces: defaultdict[str, list[tuple[int, Chances]]] = defaultdict(list)
        self._inspected: set[str] = set()
        self.warnings: list[str] = []

    def add(self, batch: Batch, start: int) -> None:
        """Comes before the predictions are coded, since some may be probabilities."""
        for header in self._roles.all("hypotheses"):
            if header in batch.columns and header not in self._inspected:
                self._inspect(batch, header)
        for header in self._roles.all("probabilities"):
            if header not in batch.columns:
                continue
            values = self._numbers.column(batch, header)
            if np.isnan(values).all():
                continue
            if (wrong := (values < -_ROUNDING) | (values > 1 + _ROUNDING)).any():
                cause = (
                    f"{values[wrong][0]:g} is not a probability, which lies between 0 and 1. "
                    "Divide percentages by 100, and turn logits into probabilities."
                )
                raise batch.error(int(wrong.argmax()), header, cause)
            if header not in self._columns:
                self._add_column(header, *self._name_and_class(header))
            self._pieces[header].append((start, values.clip(0, 1)))
        check_limit((start + len(batch)) * len(self._columns), MAX_FEATURE_CELLS, "probabilities")

    def complete_classes(self) -> None:
        """One column is enough for two classes, and then nothing may name the other."""
        if self._columns and len(classes := self._coder.sorted()[0]) == 1:
            other = _OPPOSITES.get(label_key(classes[0]), f"not {classes[0]}")
            self._coder.one(other, "the probabilities", lenient=False)
            self.warnings.append(
                f"The class other than {quoted(classes[0])} is called {quoted(other)}. "
                "For another name, give the job's `classes`."
            )

    def labelled(
        self, names: list[str], predictions: NDArray[Any]
    ) -> tuple[list[str], NDArray[Any], dict[str, NDArray[np.float32]]]:
        """All hypotheses and predictions, and the probabilities, each under one hypothesis."""
        if not self._columns:
            if self._thresholds:
                raise TableError("`thresholds` needs probabilities, in columns prob:NAME:CLASS.")
            return names, predictions, {}
        votes, kept = dict(zip(names, predictions.T, strict=True)), {}
        spellings = {folded(name): name for name in names}
        for name, given in self._tables(len(predictions)):
            name = spellings.get(folded(name), name)
            chances, own = self._whole(name, given), {}
            if name in votes and (votes[name] != NO_LABEL).any():
                own[name] = votes[name]
            elif self._thresholds:
                votes.pop(name, None)
            else:
                own[name] = self._likeliest(name, given, chances)
            if self._thresholds:
                own |= self._at_thresholds(name, given, chances)
            if taken := own.keys() & votes.keys() - {name}:
                raise TableError(f"`thresholds` would make a second hypothesis {listed(taken)}.")
            votes |= {one: labels.astype(predictions.dtype) for one, labels in own.items()}
            check_limit(len(votes), MAX_HYPOTHESES, "hypotheses")
            kept[next(iter(own))] = np.nan_to_num(chances).astype(np.float32)
        return list(votes), np.column_stack(list(votes.values())), kept

    def _is_class(self, label: str) -> bool:
        return self._coder.class_of(label) is not None

    def _inspect(self, batch: Batch, header: str) -> None:
        """Fractions under pred: would each become a class, or else an abstention."""
        cells = batch.columns[header][:_SAMPLE_ROWS]
        sample = cells if isinstance(cells, list) else cells.unique().to_pylist()
        texts = {(scalar_text(cell) or "").strip() for cell in sample}
        if not (texts := {text for text in texts if text and not is_missing(text)}):
            return
        self._inspected.add(header)
        numbers = {text for text in texts if _UNIT.fullmatch(text.lower())}
        fractions = [
            text
            for text in sorted(numbers)
            if label_key(text) not in _COMMON_GRADES and not self._is_class(text)
        ]
        if self._extracts or not fractions or 2 * len(numbers) <= len(texts):
            return
        name = self._roles.headers[header][1]
        if self._positive is None:
            raise TableError(
                f"The column {quoted(header)} holds fractions such as {fractions[0]}, not labels. "
                f"If they are the probabilities of a class, call it {quoted(f'prob:{name}:CLASS')} "
                "with that class (in a long table, prob:CLASS), or give `thresholds` such as "
                '{"CLASS": [0.3, 0.5]}. '
                "If they are labels, name them in the job's `classes`."
            )
        self._roles.give(header, "probabilities")
        self._add_column(header, name, self._positive)

    def _name_and_class(self, header: str) -> tuple[str, str]:
        """Either may hold colons, so a class of the job's outranks the last colon."""
        parts = self._roles.headers[header][1].replace("：", ":").split(":")
        ways = [(":".join(parts[:at]).strip(), ":".join(parts[at:])) for at in range(1, len(parts))]
        if not ways and self._positive is not None:
            return parts[0], self._positive
        if not ways or not ways[-1][0] or not parts[-1].strip():
            raise TableError(
                f"The column {quoted(header)} must say whose probabilities it holds, and of "
                "which class: call it prob:NAME:CLASS."
            )
        return next((way for way in ways if self._is_class(way[1])), ways[-1])

    def _add_column(self, header: str, name: str, label: str) -> None:
        code = self._coder.one(label, f"the header {quoted(header)}", lenient=False)
        if len(name) > MAX_NAME_LENGTH:
            raise TooLarge(f"The hypothesis {too_long(name, MAX_NAME_LENGTH)}")
        if code == NO_LABEL:
            raise TableError(f"If {quoted(label)} is a class, name it in the job's `classes`.")
        self._columns[header] = name, code

    def _tables(self, size: int) -> Iterator[tuple[str, Chances]]:
        classes, recode = self._coder.sorted()
        headers, spellings = defaultdict[str, dict[int, str]](dict), dict[str, str]()
        for header, (name, code) in self._columns.items():
            own = headers[spellings.setdefault(folded(name), name)]
            if (other := own.setdefault(int(recode[code]), header)) != header:
                raise TableError(f"{listed([other, header])} are about the same class.")
        check_limit(size * len(classes) * len(headers), MAX_FEATURE_CELLS, "probabilities")
        for name, own in headers.items():
            given = np.full((size, len(classes)), np.nan)
            for column, header in own.items():
                for start, values in self._pieces.pop(header):
                    given[start : start + len(values), column] = values
            yield name, given

    def _whole(self, name: str, given: Chances) -> Chances:
        """Classes that have no probability share what the others leave."""
        absent, total = np.isnan(given), np.nansum(given, axis=1, keepdims=True)
        rest = (1 - total).clip(0) / absent.sum(axis=1, keepdims=True).clip(1)
        chances = np.where(absent, rest, given)
        total = chances.sum(axis=1, keepdims=True)
        total[absent.all(axis=1) | (total[:, 0] == 0)] = np.nan
        if len(off := total[abs(total - 1) > _LOOSE_SUM]):
            self.warnings.append(
                f"The probabilities of {quoted(name)} were scaled to add up to 1. "
                f"For one item they came to {off[0]:.3g}."
            )
        return np.asarray(chances / total)

    def _likeliest(self, name: str, given: Chances, chances: Chances) -> NDArray[np.intp]:
        silent, labels = np.isnan(chances[:, 0]), np.nan_to_num(chances).argmax(axis=1)
        absent = np.isnan(given) & (chances >= 0)  # A class that is ruled out is not in doubt.
        if (absent[np.arange(len(labels)), labels] & (absent.sum(axis=1) > 1)).any():
            raise TableError(
                f"The probabilities of {quoted(name)} leave open which class is the likeliest. "
                f"Give a column for each class, or its labels as {quoted(f'pred:{name}')}."
            )
        return np.where(silent, NO_LABEL, labels)

    def _at_thresholds(
        self, name: str, given: Chances, chances: Chances
    ) -> dict[str, NDArray[np.intp]]:
        classes, recode = self._coder.sorted()
        stated = np.flatnonzero(~np.isnan(given).all(axis=0))
        if self._positive is not None:
            code = self._coder.one(self._positive, "`thresholds`", lenient=False)
            if code == NO_LABEL or code >= len(classes):
                raise TableError(f"`thresholds` names none of the classes ({listed(classes)}).")
            positive = int(recode[code])
        elif len(stated) == 1 or len(classes) == 2:
            positive = int(stated[-1])
            note = f"The thresholds are on the probability of {quoted(classes[positive])}."
            if len(stated) > 1 and not any(one.startswith(note) for one in self.warnings):
                self.warnings.append(note + ' For the other class, give {"CLASS": [0.3, 0.5]}.')
        else:
            raise TableError('With more than two classes, `thresholds` names one: {"bug": [0.3]}.')
        # As it was written, not scaled. And to seven digits, since a float32 0.7 is under 0.7.
        score = np.where(np.isnan(given), chances, given)[:, positive].astype(np.float32)
        others = chances.copy()
        others[:, positive] -= 2
        below = self._likeliest(name, given, others)
        stem = name[: MAX_NAME_LENGTH - 25]
        return {f"{stem}@{t}": np.where(score >= t, positive, below) for t in self._thresholds}


def _checked(thresholds: Any) -> tuple[str | None, list[float]]:
    """The class, if one is named, and its thresholds."""
    positive = None
    if thresholds is None:
        return None, []
    if isinstance(thresholds, dict) and len(thresholds) == 1:
        [(positive, thresholds)] = thresholds.items()
    values = thresholds if isinstance(thresholds, list) else [thresholds]
    if not values or not all(type(one) in (int, float) and 0 <= one <= 1 for one in values):
        raise TableError(
            "`thresholds` is a list of numbers from 0 to 1, such as [0.3, 0.5], or one class with "
            'such a list, as in {"fraud": [0.3, 0.5]}.'
        )
    check_limit(len(values), MAX_HYPOTHESES, "hypotheses")
    return positive, list(dict.fromkeys(values))
