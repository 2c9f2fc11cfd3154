"""Read answers that were collected elsewhere, or that Ulam exported."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ulam.files import limits
from ulam.files.batch import Batch, Table, check_shape
from ulam.files.cells.coding import NO_LABEL, LabelCoder
from ulam.files.cells.free_text import output_text
from ulam.files.cells.numbers import NumberReader
from ulam.files.cells.times import DateOrder, timestamp
from ulam.files.cells.values import flag, vector
from ulam.files.errors import TableError, check_limit, counted, listed, quoted
from ulam.files.labels import folded, is_missing, tidy_name
from ulam.files.layouts import open_table, opened
from ulam.files.layouts.shown import ShownAs, with_shown
from ulam.files.model import ANONYMOUS, AnswerFile, AnswerRow, Source
from ulam.files.roles import ANSWER_DETAILS, ANSWER_KEYS, Roles

_Value = TypeVar("_Value")
_TOO_QUICK = 0.01  # seconds


def read_answers(
    source: Source,
    classes: Sequence[str],
    shown_as: ShownAs = lambda cells, header: None,
) -> AnswerFile:
    """Read the whole file or raise TableError. Whether the items exist is the caller's to check.

    `shown_as` says whether a column's first cells are the "text" or "image" of the job's items.
    """
    if not classes:
        raise TableError("Answers can be read only once the job has classes.")
    if source.extract or source.filter or source.thresholds:
        raise TableError(
            "`extract`, `filter` and `thresholds` are for predictions, not for answers."
        )
    coder = LabelCoder(classes, source.labels)
    keys = ANSWER_KEYS + ANSWER_DETAILS + (("output",) if source.free_text else ())
    roles = Roles(source.columns, keys, coder.is_class)
    with opened(source) as file, open_table(file, roles) as table:
        builder = _AnswersBuilder(source, table, roles, coder)
        for batch in with_shown(table, roles, shown_as):
            builder.add(batch)
        return builder.finish()


def annotation_rows(
    batch: Batch, ids: Sequence[str], coder: LabelCoder, lenient: bool
) -> Iterator[AnswerRow]:
    for row, annotations in enumerate(batch.annotations):
        for annotation in annotations:
            place = f"{batch.place(row)}, annotation by {quoted(annotation.annotator)}"
            code = coder.one(annotation.label or "", place, lenient)
            yield AnswerRow(
                item=ids[row],
                annotator=tidy_name(annotation.annotator),
                label=None if code == NO_LABEL else code,
                note=annotation.note,
                note_vector=annotation.note_vector,
                seconds=annotation.seconds,
                answered_at=annotation.answered_at,
                purpose=annotation.purpose,
                place=f"{batch.unit} {batch.positions[row]}",
                excluded=annotation.excluded,
                machine=annotation.machine,
            )


class _AnswersBuilder:
    def __init__(self, source: Source, table: Table, roles: Roles, coder: LabelCoder) -> None:
        self._table, self._roles, self._coder = table, roles, coder
        self._annotator, self._lenient = source.annotator, source.unknown_labels == "abstain"
        self._are_tasks = table.format == "label-studio"
        self._numbers = NumberReader(source.decimal, table.decimal_comma_likely)
        self._order = DateOrder(source.dates)
        self._dates: dict[int, object] = {}  # by row, those that wait for the order to be known
        self._rows: list[AnswerRow] = []
        self._seen = self._characters = 0

    def add(self, batch: Batch) -> None:
        roles = self._roles
        roles.add(batch.columns)
        check_shape(self._seen + len(batch), len(roles.headers))
        for header in roles.headers:
            batch.columns.setdefault(header, [None] * len(batch))
        new = list(self._task_rows(batch) if self._are_tasks else self._table_rows(batch))
        if "output" in roles.keys:
            new = self._with_outputs(batch, new)
        self._seen += len(batch)
        self._rows += new
        for row in new:
            self._characters += len(row.note or "") + 32 * len(row.note_vector or ())
            self._characters += len(row.text or "") + len(row.image or "") + len(row.output or "")
        check_limit(len(self._rows), limits.MAX_ROWS, "answers")
        check_limit(self._characters, limits.MAX_TOTAL_TEXT, "characters of notes and texts")

    def finish(self) -> AnswerFile:
        rows, warnings = self._rows, self._table.warnings + self._coder.warnings("skips")
        if not rows:
            what = "annotations" if self._are_tasks else "answers"
            raise TableError(" ".join([f"The file is empty: it has no {what}.", *warnings]))
        self._roles.check_all_found()
        self._numbers.finish()
        if self._annotator and (self._are_tasks or self._roles.one("annotator")):
            # Whoever runs a Label Studio of their own is its user number 1.
            names = {row.annotator for row in rows}
            if len(names) > 1 or not self._is_label_studio:
                raise TableError("The file names its own annotators, so leave `annotator` out.")
            rows = [replace(row, annotator=tidy_name(self._annotator)) for row in rows]
        if self._order.is_day_first():
            for index, cell in self._dates.items():
                rows[index] = replace(rows[index], answered_at=timestamp(cell, day_first=True))
        warnings += [] if self._are_tasks else self._gap_warnings()
        is_numbered = self._is_label_studio and folded(self._item_header() or "id") == "id"
        if is_numbered and not any(row.text or row.image for row in rows):
            warnings.append(
                "These tasks show no text or image of the job's, so their ids cannot be checked. "
                "If Label Studio numbered them, the answers are on other items: undo the import."
            )
        return AnswerFile(rows, warnings, self._table.format, self._table.encoding, self._named)

    @property
    def _is_label_studio(self) -> bool:
        return self._are_tasks or "annotation_id" in self._roles.headers

    @property
    def _named(self) -> bool:
        return bool(self._are_tasks or self._roles.one("annotator") or self._annotator)

    def _item_header(self) -> str | None:
        """A pool's own `id` column will do where there is no `item`."""
        own = next((header for header in self._roles.headers if folded(header) == "id"), None)
        if self._are_tasks and "item" not in self._roles.mapped:
            return own
        return self._roles.one("item") or own

    def _shown(self, batch: Batch) -> list[list[str | None]]:
        return [
            _optional(batch, self._roles.one("text"), limits.MAX_TEXT_LENGTH),
            _optional(batch, self._roles.one("image"), limits.MAX_IMAGE_LENGTH),
        ]

    def _task_rows(self, batch: Batch) -> Iterator[AnswerRow]:
        ids = [str(self._seen + row + 1) for row in range(len(batch))]
        if header := self._item_header():
            ids = batch.required(header, "item", limits.MAX_ID_LENGTH)
        tasks = zip(batch.annotations, *self._shown(batch), strict=True)
        shown = ((text, image) for annotations, text, image in tasks for _ in annotations)
        rows = annotation_rows(batch, ids, self._coder, self._lenient)
        for row, (text, image) in zip(rows, shown, strict=True):
            yield replace(row, text=text, image=image)

    def _table_rows(self, batch: Batch) -> Iterator[AnswerRow]:
        roles = self._roles
        item, label = self._item_header(), roles.one("label")
        if label is None or not (item or roles.one("text") or roles.one("image")):
            roles.check_all_found()
            missing = "label" if label is None and (item or roles.one("text")) else "item"
            raise TableError(
                f'Answers need a column "{missing}", and the headers are {listed(roles.headers)}. '
                f'Rename one, or map it with `columns`, such as {{"{missing}": "your header"}}.'
            )
        annotators = [self._annotator or ANONYMOUS] * len(batch)
        if header := roles.one("annotator"):
            annotators = batch.required(header, "annotator", limits.MAX_NAME_LENGTH)
        if header := roles.one("answered_at"):
            for row, cell in enumerate(batch.values(header)):
                if self._order.note(cell, batch.place(row)):
                    self._dates[len(self._rows) + row] = cell
        codes = self._coder.columns(batch, [label], self._lenient).ravel().tolist()
        return map(
            AnswerRow,
            batch.required(item, "item", limits.MAX_ID_LENGTH) if item else [""] * len(batch),
            map(tidy_name, annotators),
            (None if code == NO_LABEL else code for code in codes),
            self._remarks(batch, "note", limits.MAX_NOTE_LENGTH),
            _converted(batch, roles.one("note_vector"), vector),
            _seconds(batch, roles.one("seconds"), self._numbers),
            _converted(batch, roles.one("answered_at"), timestamp),
            self._remarks(batch, "purpose", limits.MAX_NAME_LENGTH),
            map(batch.place, range(len(batch))),
            map(bool, _converted(batch, roles.one("excluded"), flag)),
            map(bool, _converted(batch, roles.one("machine"), flag)),
            *self._shown(batch),
        )

    def _remarks(self, batch: Batch, key: str, limit: int) -> list[str | None]:
        """R writes an empty cell as NA. In Ulam's export, with its `query`, someone typed it."""
        texts = _optional(batch, self._roles.one(key), limit)
        if self._table.format not in ("csv", "tsv") or "query" in batch.columns or None in texts:
            return texts
        return [None if text == "NA" else text for text in texts]

    def _with_outputs(self, batch: Batch, rows: list[AnswerRow]) -> list[AnswerRow]:
        if self._are_tasks or (header := self._roles.one("output")) is None:
            self._roles.check_all_found()
            raise TableError(
                'Answers to a grade job are a table with a column "output", which holds the text '
                f"that was graded. The headers are {listed(self._roles.headers)}."
            )
        texts = [output_text(text or "") for text in batch.text(header).to_pylist()]
        if "" in texts:
            raise batch.error(texts.index(""), header, "the output is missing.")
        return [replace(row, output=text) for row, text in zip(rows, texts, strict=True)]

    def _gap_warnings(self) -> list[str]:
        warnings = []
        if not self._named:
            warnings.append(
                f'There is no column "annotator", so every answer is credited to "{ANONYMOUS}", '
                "and another such file would correct them. Give each file its `annotator`."
            )
        if unnamed := next((row for row in self._rows if is_missing(row.annotator)), None):
            warnings.append(
                f"{quoted(unnamed.annotator)}, first at {unnamed.place}, was taken as one "
                "annotator's name. If it marks a missing name, give those rows their annotators."
            )
        slowest = max((row.seconds or 0 for row in self._rows), default=0)
        if 0 < slowest < _TOO_QUICK and "query" not in self._roles.headers:  # as exports have
            warnings.append(
                "Every answer took under 0.01 seconds. A spreadsheet counts time in days."
            )
        if skips := [row for row in self._rows if row.label is None]:
            warnings.append(
                f"Taken as skips for want of a label: {counted(len(skips), 'row')}, "
                f"the first at {skips[0].place}."
            )
        used = {"query", (self._item_header() or "").casefold()}
        if unused := [name for name in self._roles.all("metadata") if name.casefold() not in used]:
            warnings.append(f"These columns were not used: {listed(unused)}.")
        return warnings


def _optional(batch: Batch, header: str | None, limit: int) -> list[str | None]:
    if header is None:
        return [None] * len(batch)
    return [text if text.strip() else None for text in batch.strings(header, limit)]


def _converted(
    batch: Batch, header: str | None, convert: Callable[[Any], _Value | None]
) -> list[_Value | None]:
    if header is None:
        return [None] * len(batch)
    values = []
    for row, cell in enumerate(batch.values(header)):
        try:
            values.append(convert(cell))
        except TableError as error:
            raise batch.error(row, header, str(error), type(error)) from None
    return values


def _seconds(batch: Batch, header: str | None, numbers: NumberReader) -> list[float | None]:
    if header is None:
        return [None] * len(batch)
    values = numbers.column(batch, header)
    if (values < 0).any():
        row = int((values < 0).argmax())
        raise batch.error(row, header, f"a duration cannot be {values[row]:g} seconds.")
    return [None if math.isnan(value) else value for value in values.tolist()]
