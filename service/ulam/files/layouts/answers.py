"""Read answers that were collected elsewhere, or that Ulam exported."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ulam.files import limits
from ulam.files.batch import Batch, check_shape
from ulam.files.cells.coding import NO_LABEL, LabelCoder
from ulam.files.cells.numbers import NumberReader
from ulam.files.cells.values import flag, timestamp, vector
from ulam.files.errors import TableError, check_limit, counted, listed, quoted
from ulam.files.labels import folded, tidy_name
from ulam.files.layouts import open_table, opened
from ulam.files.model import ANONYMOUS, AnswerRow, AnswerTable, Source
from ulam.files.roles import ANSWER_DETAILS, ANSWER_KEYS, Roles

_Value = TypeVar("_Value")


def read_answers(source: Source, classes: Sequence[str]) -> AnswerTable:
    """Read the whole file or raise TableError. Whether the items exist is the caller's to check."""
    if not classes:
        raise TableError("Answers can be read only once the job has classes.")
    if source.extract or source.filter:
        raise TableError("`extract` and `filter` are for predictions, not for answers.")
    roles = Roles(source.columns, ANSWER_KEYS + ANSWER_DETAILS)
    coder, lenient = LabelCoder(classes, source.labels), source.unknown_labels == "abstain"
    rows: list[AnswerRow] = []
    seen = characters = 0
    with opened(source) as file, open_table(file, roles) as table:
        tasks = table.format == "label-studio"
        numbers = NumberReader(source.decimal, table.decimal_comma_likely)
        for batch in table.batches:
            roles.add(batch.columns)
            check_shape(seen + len(batch), len(roles.headers))
            if tasks:
                new = list(annotation_rows(batch, _task_ids(batch, roles, seen), coder, lenient))
            else:
                new = list(_table_rows(batch, roles, coder, lenient, numbers))
            seen += len(batch)
            rows += new
            characters += sum(len(row.note or "") + 32 * len(row.note_vector or ()) for row in new)
            check_limit(len(rows), limits.MAX_ROWS, "answers")
            check_limit(characters, limits.MAX_TOTAL_TEXT, "characters of notes")
    if not rows:
        raise TableError(f"The file is empty: it has no {'annotations' if tasks else 'answers'}.")
    roles.check_all_found()
    numbers.finish()
    warnings = table.warnings + coder.warnings("skips")
    return AnswerTable(rows, warnings if tasks else warnings + _gap_warnings(rows, roles))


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


def _id_header(roles: Roles) -> str | None:
    return next((header for header in roles.headers if folded(header) == "id"), None)


def _item_header(roles: Roles) -> str | None:
    """A pool's own `id` column will do where there is no `item`."""
    return roles.one("item") or _id_header(roles)


def _task_ids(batch: Batch, roles: Roles, seen: int) -> list[str]:
    header = roles.one("item") if "item" in roles.mapped else _id_header(roles)
    if header is None:
        return [str(seen + row + 1) for row in range(len(batch))]
    return batch.required(header, "item", limits.MAX_ID_LENGTH)


def _table_rows(
    batch: Batch, roles: Roles, coder: LabelCoder, lenient: bool, numbers: NumberReader
) -> Iterator[AnswerRow]:
    item, label, annotator = _item_header(roles), roles.one("label"), roles.one("annotator")
    if item is None or label is None:
        roles.check_all_found()
        missing = "item" if item is None else "label"
        raise TableError(
            f'Answers need a column "{missing}", and the headers are {listed(roles.headers)}. '
            f'Rename one, or map it with `columns`, such as {{"{missing}": "your header"}}.'
        )
    for header in roles.headers:
        batch.columns.setdefault(header, [None] * len(batch))
    items = batch.required(item, "item", limits.MAX_ID_LENGTH)
    annotators = [ANONYMOUS] * len(batch)
    if annotator is not None:
        annotators = batch.required(annotator, "annotator", limits.MAX_NAME_LENGTH)
    codes = coder.columns(batch, [label], lenient).ravel().tolist()
    return map(
        AnswerRow,
        items,
        map(tidy_name, annotators),
        (None if code == NO_LABEL else code for code in codes),
        _optional(batch, roles.one("note"), limits.MAX_NOTE_LENGTH),
        _converted(batch, roles.one("note_vector"), vector),
        _seconds(batch, roles.one("seconds"), numbers),
        _converted(batch, roles.one("answered_at"), timestamp),
        _optional(batch, roles.one("purpose"), limits.MAX_NAME_LENGTH),
        map(batch.place, range(len(batch))),
        map(bool, _converted(batch, roles.one("excluded"), flag)),
        map(bool, _converted(batch, roles.one("machine"), flag)),
    )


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


def _gap_warnings(rows: list[AnswerRow], roles: Roles) -> list[str]:
    warnings = []
    if roles.one("annotator") is None:
        warnings.append(
            f'There is no column "annotator", so every answer is credited to "{ANONYMOUS}".'
        )
    if skips := [row for row in rows if row.label is None]:
        warnings.append(
            f"Taken as skips for want of a label: {counted(len(skips), 'row')}, "
            f"the first at {skips[0].place}."
        )
    used = {"query", (_item_header(roles) or "").casefold()}
    if unused := [name for name in roles.all("metadata") if name.casefold() not in used]:
        warnings.append(f"These columns were not used: {listed(unused)}.")
    return warnings
