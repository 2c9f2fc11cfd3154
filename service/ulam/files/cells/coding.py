"""Labels to class indexes, a batch at a time, learning the classes if none are given."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ulam.files.batch import Batch, flaw, too_long
from ulam.files.cells.outputs import bare, translator
from ulam.files.errors import TableError, TooLarge, listed, quoted
from ulam.files.labels import (
    class_matcher,
    class_name,
    is_missing,
    label_key,
    sorted_classes,
    unlisted,
)
from ulam.files.limits import MAX_CLASSES, MAX_NAME_LENGTH
from ulam.wording import counted

NO_LABEL = -1
_UNKNOWN = -2
_LOOKS_MISSING = re.compile(r"none|-|\?|#.+[!?a]")
_LIST_OF_MANY = re.compile(r"""\s*\[\s*('[^']*'|"[^"]*")[,\s]+['"]""")
_LOOKS_LIKE_SCORE = re.compile(r"-?[0-9]*[.,][0-9]{2,}")
_PUNCTUATION = ".!*\"'`"
_MOST_UNREAD = 200  # different outputs that are counted for each hypothesis
_TASKS = "grade (is it right?)", "prefer (which of two is better?)", "rate (how good is it?)"
_GIVE_CLASSES = "Give the job's `classes`, and `unknown_labels=abstain` to let others abstain."


class LabelCoder:
    """Codes are final for given classes. Inferred ones are numbered as met, then `sorted`."""

    def __init__(self, classes: Sequence[str] | None, labels: Mapping[str, Any] | None) -> None:
        self._given = list(classes) if classes else None
        self._match = class_matcher(self._given or ())
        self._translate = translator(labels)
        for name in map(self._translate, labels or ()):
            if self._given and name and self._match(name) is None:
                raise TableError(
                    f"`labels` gives {quoted(name)}, which is not one of the classes "
                    f"({listed(self._given)})."
                )
        self.unread: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by header
        self._codes: dict[str, int] = {}
        self._spellings: list[Counter[str]] = []
        self._unknown: Counter[str] = Counter()  # by header
        self._first_unknown = ""
        self._missing: dict[str, None] = {}

    def columns(
        self,
        batch: Batch,
        headers: Sequence[str],
        lenient: bool,
        extract: Callable[[str], str] | None = None,
    ) -> NDArray[np.int16]:
        """Code these columns, as rows × headers. `lenient` lets an unknown label be no label.

        `extract` is for the outputs of models.
        """
        written, indexes = _spellings(batch, headers)
        if extract:
            written = [self._answer(text, extract) for text in written]
        labels = [self._label(text) if text else "" for text in written]
        if self._given is None:
            counts = np.bincount(indexes, minlength=len(labels)).tolist()
            table = list(map(self._learn, labels, counts))
        else:
            table = list(map(self._look_up, labels))
        codes = recoded(indexes, np.array(table, np.int16)).reshape(len(headers), -1).T
        if _UNKNOWN in table and (unknown := codes == _UNKNOWN).any():
            row, column = divmod(int(unknown.argmax()), len(headers))
            label = labels[indexes[column * len(batch) + row]]
            self._reject(label, batch.place(row, headers[column]), lenient)
            self._unknown.update(dict(zip(headers, unknown.sum(axis=0).tolist(), strict=True)))
            for header, own, mask in zip(
                headers, indexes.reshape(-1, len(batch)), unknown.T, strict=True
            ):
                self._count_unread(header, labels, own[mask])
            codes[unknown] = NO_LABEL
        return codes

    def one(self, label: str, place: str, lenient: bool) -> int:
        label = label and self._label(label)
        code = self._learn(label, 1) if self._given is None else self._look_up(label)
        if code == _UNKNOWN:
            self._reject(label, place, lenient)
            self._unknown["annotations"] += 1
            return NO_LABEL
        return code

    def class_of(self, label: str) -> int | None:
        return self._class_of(self._label(label))

    def sorted(self) -> tuple[list[str], NDArray[np.int16]]:
        """The classes, and a table from each code to its final index (-1 stays -1)."""
        met = self._given or list(map(_usual, self._spellings))
        classes = self._given or sorted_classes(met)
        final = {name: index for index, name in enumerate(classes)}
        return classes, np.array([*(final[name] for name in met), NO_LABEL], np.int16)

    def warnings(self, outcome: str) -> list[str]:
        """`outcome` is what an unknown label was counted as."""
        missing = [
            f"Read as empty cells, and so as {outcome}: {listed(self._missing)}. "
            "If one is a class, name it in the job's `classes`."
        ] * bool(self._missing)
        if self._given is None:
            return missing + _doubts(self.sorted()[0])
        if not self._unknown:
            return missing
        most = ", ".join(f"{n:,} in {quoted(name)}" for name, n in (+self._unknown).most_common(5))
        return [
            *missing,
            f"{counted(self._unknown.total(), 'label')} matched no class and counted as {outcome} "
            f"({most}). The first is {self._first_unknown}.",
        ]

    def _count_unread(self, header: str, labels: list[str], indexes: NDArray[np.int32]) -> None:
        if len(indexes):
            counts = self.unread[header]
            for index, count in Counter(indexes.tolist()).most_common(_MOST_UNREAD):
                counts[labels[index].strip()[:MAX_NAME_LENGTH]] += count
            self.unread[header] = Counter(dict(counts.most_common(_MOST_UNREAD)))

    def _answer(self, output: str, extract: Callable[[str], str]) -> str:
        """A class alone on the first or the last line stands, if the other names no other."""
        if (
            "\n" not in (answer := output and extract(output)).strip()
            or self._match(answer) is not None
        ):
            return answer
        first, *_, last = answer.strip().split("\n")
        found = {self.class_of(line): line for line in (first, last)}
        found.pop(None, None)
        return next(iter(found.values())) if len(found) == 1 else answer

    def _label(self, text: str) -> str:
        """A spelling that is itself a class stands, whatever it looks like."""
        if (label := self._translate(text)) == text and self._match(text) is None:
            return self._translate(inner) if (inner := unlisted(text)) != text else text
        return label

    def _class_of(self, label: str) -> int | None:
        if (code := self._match(label)) is None and (plain := bare(label)) != label:
            code = self._match(plain)
        if code is None and label.startswith("[") and label.endswith("]"):  # as duckdb writes lists
            return self._match(label[1:-1])
        return code

    def _look_up(self, label: str) -> int:
        if (code := self._class_of(label)) is not None:
            return code
        return NO_LABEL if not label_key(label) or self._is_missing(label) else _UNKNOWN

    def _is_missing(self, label: str) -> bool:
        if missing := is_missing(bare(label)):
            self._missing[label.strip()] = None
        return missing

    def _learn(self, label: str, count: int) -> int:
        if not count or not (key := label_key(bare(label))) or self._is_missing(label):
            return NO_LABEL
        if key not in self._codes:
            if _LIST_OF_MANY.match(label):
                return _UNKNOWN
            if len(self._codes) == MAX_CLASSES or len(key) > MAX_NAME_LENGTH or flaw(label):
                return _UNKNOWN
            self._codes[key] = len(self._codes)
            self._spellings.append(Counter())
        self._spellings[self._codes[key]][class_name(label)] += count
        return self._codes[key]

    def _reject(self, label: str, place: str, lenient: bool) -> None:
        if self._given is None:
            if cause := flaw(label):
                raise TableError(f"At {place}: {cause}")
            if _LIST_OF_MANY.match(label):
                raise TableError(f"At {place}: an item takes one label, not {quoted(label)}.")
            if len(label) > MAX_NAME_LENGTH:
                raise TooLarge(
                    f"At {place}: {too_long(label, MAX_NAME_LENGTH)} {free_text_advice()}"
                )
            raise TooLarge(
                f"At {place}: with {quoted(label)} there are more than the limit of "
                f"{MAX_CLASSES:,} classes. Scores go in columns prob:NAME:CLASS, as "
                f"probabilities from 0 to 1. {free_text_advice()}"
            )
        if not lenient:
            raise TableError(
                f"At {place}: {quoted(label)} is not one of the classes ({listed(self._given)}). "
                "Correct it, map it with `labels` or, unless it is a gold label, set "
                "`unknown_labels=abstain`."
            )
        self._first_unknown = self._first_unknown or f"{quoted(label)} at {place}"


def free_text_advice(task: str = "grade") -> str:
    """`task` is the one that fits best. The command line and the pages look for these words."""
    fitting, *rest = sorted(_TASKS, key=lambda words: not words.startswith(task))
    others = " or ".join(f"to {words}" for words in rest)
    return (
        f"To have people judge free text, set the job's `task` to {fitting}, or else "
        f"{others}. If the outputs are labels, give the job's `classes`, and perhaps `extract`."
    )


def recoded(codes: NDArray[Any], table: NDArray[np.int16]) -> NDArray[np.int16]:
    """`table[codes]`, a piece at a time, since NumPy first widens the codes to 8 bytes each."""
    pieces = np.array_split(codes, 1 + codes.size // 2**15)
    return np.concatenate([table.take(piece) for piece in pieces])


def _usual(spellings: Counter[str]) -> str:
    """The commonest spelling with nothing around it. A name such as "U.S." never has one."""
    return max(spellings, key=lambda name: (name == bare(name), spellings[name]))


def _spellings(batch: Batch, headers: Sequence[str]) -> tuple[list[str], NDArray[np.int32]]:
    """One dictionary for all the columns, so that a spelling is matched once, not once a cell.

    The indexes into it run column by column. Some of its entries may be unused.
    """
    columns = [batch.columns[header] for header in headers]
    if all(isinstance(cells, list | pa.StringArray) for cells in columns):
        encoded = pa.chunked_array(map(batch.text, headers)).dictionary_encode()
    else:
        encoded = pa.chunked_array(map(batch.coded, headers)).unify_dictionaries()
    labels = [*encoded.chunk(0).dictionary.to_pylist(), ""]
    indexes = pa.concat_arrays([chunk.indices for chunk in encoded.chunks])
    if indexes.null_count:
        indexes = indexes.fill_null(len(labels) - 1)
    return labels, indexes.to_numpy()


def _doubts(classes: list[str]) -> list[str]:
    """Inferred classes that are probably accidents."""
    keys = {label_key(name): name for name in classes}
    kinds = {
        "a missing value": [name for key, name in keys.items() if _LOOKS_MISSING.fullmatch(key)],
        "another class with punctuation": [
            name for key, name in keys.items() if key != key.strip(_PUNCTUATION) in keys
        ],
    }
    doubts = [
        f"Taken as a class, though it looks like {kind}: {listed(names, 5)}. {_GIVE_CLASSES}"
        for kind, names in kinds.items()
        if names
    ]
    if scores := [name for key, name in keys.items() if _LOOKS_LIKE_SCORE.fullmatch(key)]:
        doubts.append(
            f"Taken as a class, though it looks like a score: {listed(scores, 5)}. "
            "Scores go in columns prob:NAME:CLASS, as probabilities from 0 to 1."
        )
    return doubts
