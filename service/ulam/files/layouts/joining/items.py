"""The items that several files speak of, and the check that they mean the same by each id."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ulam.files.batch import Record, scalar_text
from ulam.files.cells.beside import CONTEXT
from ulam.files.errors import TableError, check_limit, quoted
from ulam.files.labels import folded, label_key, plain_text, shared_start
from ulam.files.layouts.logs.base import Asked, Sample
from ulam.files.layouts.logs.showing import shown
from ulam.files.layouts.nested import dig
from ulam.files.limits import MAX_ROWS, MAX_TOTAL_TEXT
from ulam.wording import counted


class JoinedItems:
    """Each list has an entry for each item, at its row."""

    def __init__(self, paths: Sequence[str], free_text: bool) -> None:
        self._free_text = free_text
        self.ids: list[str] = []
        self.fields: list[Record] = []
        self.choices: list[Sequence[str]] = []
        self.varying: dict[str, None] = {}  # headers of metadata that is not the item's alone
        self.notes: list[str] = []  # about what annotators see of logs
        self._paths = paths  # which `columns` names, and a log's records may have
        self._contents: list[object] = []
        self._mapped: dict[int, Record] = {}  # their values, until the item is described
        self._headers: dict[str, str] = {}  # the first spelling of each
        self._rows: dict[str, dict[str, int]] = {}  # by task, then by id
        self._other_texts: list[tuple[int, str]] = []  # in the file being read
        self._characters = 0

    def rows_of(self, task: str = "", sample: Sample | None = None) -> dict[str, int]:
        """Tasks number their items apart, unless they are prompts for the same items."""
        if not any(self._rows):
            self._rows[task] = self._rows.setdefault("", {})
        if task not in self._rows and sample:
            id = scalar_text(sample.id) or ""
            same = (
                rows
                for rows in self._rows.values()
                if id in rows and self._contents[rows[id]] == sample.content
            )
            self._rows[task] = next(same, {})
        return self._rows[task]

    def row(self, rows: dict[str, int], id: str) -> int:
        if (row := rows.get(id)) is None:
            row = rows[id] = len(self.ids)
            check_limit(row + 1, MAX_ROWS, "items")
            self.ids.append(id)
            self.fields.append({})
            self.choices.append(())
            self._contents.append(None)
        return row

    @property
    def has_probabilities(self) -> bool:
        return any(header.startswith("prob:") for header in self._headers)

    def header(self, spelling: str) -> str:
        return self._headers.setdefault(folded(spelling), spelling)

    def add_cell(self, row: int, header: str, role: str, value: Any) -> None:
        if value is None or value == "" or value != value:
            return
        known = self.fields[row].setdefault(header, value)
        if known is value:
            self._characters += len(str(value))
            check_limit(self._characters, MAX_TOTAL_TEXT, "characters of text and metadata")
        elif known == value:
            pass
        elif role == "text":
            self._other_texts.append((row, str(value)))
        elif label_key(scalar_text(known) or "") == label_key(scalar_text(value) or ""):
            pass
        elif role == "metadata" or (self._free_text and CONTEXT.fullmatch(header)):
            self.varying[header] = None
        else:
            raise self._clash(row, header, known, value)

    def is_news(self, row: int, sample: Sample) -> bool:
        """Whether the sample says what its item is, in other words than any log before it."""
        if sample.choices and not self.choices[row]:
            self.choices[row] = [str(option) for option in sample.choices]
        if sample.content is None or sample.content == self._contents[row]:
            return False
        if self._contents[row] is None:
            self._contents[row] = sample.content
            self._mapped[row] = {path: dig(sample.record, path) for path in self._paths}
        return True

    def describe(self, asked: dict[int, Asked], few_shot: bool, own_text: bool) -> None:
        """`own_text` is for a user who has said what to show."""
        for row, columns in zip(
            asked, shown(list(asked.values()), few_shot, self.notes), strict=True
        ):
            is_new = row in self._mapped
            for path, value in self._mapped.pop(row, {}).items():
                columns.setdefault(path, dig(asked[row].fields, path) if value is None else value)
            for name, value in columns.items():
                if own_text and name.startswith(("field:", "messages")):
                    name = name.removeprefix("field:") if ":" in name else "metadata:messages"
                if is_new or (_is_shown(name) and name in self.fields[row]):
                    role = name if _is_shown(name) else "metadata"
                    self.add_cell(row, self.header(name), role, value)

    def option(self, row: int, choices: Sequence[str], index: int) -> int:
        """Runs may shuffle the options, so each is known by its text."""
        known = self.choices[row]
        if choices == known:
            return index
        if sorted(choices) != sorted(known):
            raise self._clash(row, "choices", known, choices)
        return known.index(choices[index])

    def check_texts(self, header: str, shared: Iterable[int], prompts: bool) -> None:
        """After each file. `prompts` allows each of its texts the same words around it."""
        others, self._other_texts = dict(self._other_texts), []
        if not others:
            return
        pairs = {
            row: (str(self.fields[row][header]), others.get(row, str(self.fields[row][header])))
            for row in shared
            if header in self.fields[row]
        }
        if differing := differing_texts(pairs, prompts):
            row = differing[0]
            raise self._clash(row, header, *pairs[row], len(differing))

    def full_ids(self) -> list[str]:
        """With the task in front, where there are tasks with items of their own."""
        tasks = {id(rows): (task, rows) for task, rows in reversed(self._rows.items()) if task}
        ids = list(self.ids)
        for task, rows in tasks.values() if len(tasks) > 1 else ():
            for own, row in rows.items():
                ids[row] = f"{task}/{own}"
        return ids

    def _clash(self, row: int, header: str, known: Any, other: Any, items: int = 1) -> TableError:
        start = max(0, shared_start([str(known), str(other)]) - 30)
        return TableError(
            f"The {header} of the item {quoted(self.ids[row])} differs from what came before: "
            f"{quoted(str(other)[start:])} and {quoted(str(known)[start:])}. "
            + (f"So it does for {counted(items - 1, 'other item')}. " if items > 1 else "")
            + "An id must mean the same item wherever it stands."
        )


def differing_texts(pairs: dict[Any, tuple[str, str]], prompts: bool) -> list[Any]:
    """The keys of the pairs that differ by more than spacing or, in prompts, their templates."""
    left, right = ([pair[side] for pair in pairs.values()] for side in (0, 1))
    differing = [key for key, (one, other) in pairs.items() if plain_text(one) != plain_text(other)]
    if prompts and 2 * len(differing) > len(pairs) and min(len(set(left)), len(set(right))) > 1:
        cores = zip(pairs, _cores(left), _cores(right), left, right, strict=True)
        return [key for key, a, b, one, other in cores if not (_is_in(a, other) or _is_in(b, one))]
    return differing


def _is_in(core: str, text: str) -> bool:
    """Paragraphs may change places, as fields do. Options within one may not."""
    for paragraph in core.split("\n\n"):
        at = 0
        for word in re.findall(r"\w+", paragraph) or [paragraph]:
            if (at := text.find(word, at)) < 0:
                return False
    return True


def _is_shown(header: str) -> bool:
    return header in ("text", "image", "audio") or header.startswith("field:")


def _cores(texts: list[str]) -> list[str]:
    """Without the start and the end that all have. Of a text that is all of that, the whole."""
    start = shared_start(texts)
    end = shared_start([text[start:][::-1] for text in texts])
    return [text[start : len(text) - end] or text for text in texts]


def natural_order(ids: Sequence[str]) -> list[int]:
    """Logs are in the order in which the calls ended. "r2" is to come before "r10"."""
    keys = [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), id) for id in ids]
    return sorted(range(len(ids)), key=keys.__getitem__)
