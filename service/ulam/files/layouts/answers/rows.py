"""Read a file of answers, once it is under Ulam's headers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ulam.files import limits
from ulam.files.batch import Batch, Table, whole
from ulam.files.cells.coding import NO_LABEL, LabelCoder
from ulam.files.cells.numbers import NumberReader
from ulam.files.cells.times import duration, is_day_first, timestamp
from ulam.files.cells.values import flag, vector
from ulam.files.errors import TableError, check_limit, listed, quoted
from ulam.files.labels import folded, is_missing, tidy_name
from ulam.files.layouts import open_table, opened
from ulam.files.layouts.answers import about_outputs, crowd, own_headers, tools
from ulam.files.layouts.answers.own_headers import ShownAs
from ulam.files.layouts.answers.sheet import Sheet
from ulam.files.model import ANONYMOUS, AnswerFile, AnswerRow, Asks, Source
from ulam.files.roles import ANSWER_DETAILS, ANSWER_KEYS, Roles
from ulam.wording import counted

_Value = TypeVar("_Value")
_LAYOUTS = (
    tools.label_studio,
    tools.prodigy,
    tools.argilla,
    crowd.read,
    own_headers.usual_names,
)
_A_CLASS = Asks()
_TOO_QUICK = 0.01  # seconds


def read_answers(
    source: Source,
    classes: Sequence[str],
    shown_as: ShownAs = lambda cells, header: None,
    asks: Asks = _A_CLASS,
    as_gold: bool = False,
) -> AnswerFile:
    """Read the whole file or raise TableError. Whether the items exist is the caller's to check."""
    if not classes:
        raise TableError("Answers can be read only once the job has classes.")
    if source.extract or source.filter or source.thresholds or source.log_metric:
        raise TableError(
            "`extract`, `filter`, `log_metric` and `thresholds` are for predictions only."
        )
    coder = LabelCoder(classes, source.labels)
    keys = ANSWER_KEYS + ANSWER_DETAILS + about_outputs.keys_of(asks)
    roles = Roles(source.columns, keys, coder.class_of)
    with opened(source) as file, open_table(file, roles) as table:
        sheet = Sheet(whole(table.batches), roles, classes, table.warnings)
    return _Reader(source, table, sheet, coder).read(shown_as, asks, as_gold)


def annotation_rows(
    batch: Batch, ids: Sequence[str], coder: LabelCoder, lenient: bool
) -> Iterator[AnswerRow]:
    for row, annotations in enumerate(batch.annotations):
        for annotation in annotations:
            place = f"{batch.place(row)}, annotation by {quoted(annotation.annotator)}"
            code = coder.one(annotation.label or "", place, lenient)
            own: Any = {"annotator": tidy_name(annotation.annotator), "label": _label(code)}
            place = f"{batch.unit} {batch.positions[row]}"
            yield AnswerRow(ids[row], place=place, **annotation._asdict() | own)


def _label(code: int) -> int | None:
    return None if code == NO_LABEL else code


class _Reader:
    def __init__(self, source: Source, table: Table, sheet: Sheet, coder: LabelCoder) -> None:
        self._source, self._table, self._sheet, self._coder = source, table, sheet, coder
        self._roles, self._lenient = sheet.roles, source.unknown_labels == "abstain"
        self._are_tasks = table.format == "label-studio"

    @property
    def _batch(self) -> Batch:
        return self._sheet.batch

    def read(self, shown_as: ShownAs, asks: Asks, as_gold: bool) -> AnswerFile:
        sheet, roles, warnings = self._sheet, self._roles, self._table.warnings
        is_label_studio = self._are_tasks or bool(sheet.spare("annotationid"))
        if asks.outputs and len(self._batch):
            controls = about_outputs.from_tasks(sheet) if self._are_tasks else []
            self._are_tasks = False
            if len(self._batch):
                about_outputs.arrange(sheet, asks, controls)
        for read in () if self._are_tasks else _LAYOUTS:
            if len(self._batch):
                read(sheet)
        if not (any(self._batch.annotations) if self._are_tasks else len(self._batch)):
            what = "annotations" if self._are_tasks else "answers"
            raise TableError(" ".join([f"The file is empty: it has no {what}.", *warnings]))
        ratings = about_outputs.take_ratings(sheet, asks) if asks.rated else [()] * len(self._batch)
        index = own_headers.find_index(sheet)
        if not self._are_tasks:
            own_headers.spread_annotators(sheet)
        other_text = own_headers.find_shown(sheet, shown_as, is_label_studio)
        roles.add(self._batch.columns)
        rows = list(self._task_rows() if self._are_tasks else self._table_rows())
        if asks.outputs:
            about = zip(rows, about_outputs.mentions(sheet, asks), ratings, strict=True)
            rows = [replace(row, outputs=outputs, ratings=given) for row, outputs, given in about]
        check_limit(len(rows), limits.MAX_ROWS, "answers")
        roles.check_all_found()
        named = bool(self._are_tasks or roles.one("annotator"))
        if (annotator := self._source.annotator) and named:
            # Whoever runs a Label Studio of their own is its user number 1.
            if len({row.annotator for row in rows}) > 1 or not is_label_studio:
                raise TableError("The file names its own annotators, so leave `annotator` out.")
            rows = [replace(row, annotator=tidy_name(annotator)) for row in rows]
        if not (named := named or bool(annotator)) and not as_gold:
            own_headers.check_one_annotator(sheet, [(r.item, r.text, r.outputs) for r in rows])
        warnings += self._coder.warnings("skips")
        warnings += [] if self._are_tasks or as_gold else self._gap_warnings(rows, named)
        unchecked = "item" not in roles.mapped and not any(row.text or row.image for row in rows)
        if unchecked and is_label_studio and not roles.one("item"):
            warnings.append(
                "These tasks show no text or image of the job's, so their ids cannot be checked. "
                "If Label Studio numbered them, the answers are on other items: undo the import."
            )
        table = self._table
        file = AnswerFile(rows, warnings, table.format, table.encoding, named, table.header)
        are_numbers = unchecked and all(row.item.isdecimal() for row in rows)
        return replace(file, index=index, other_text=other_text) if are_numbers else file

    def _item_header(self) -> str | None:
        """A pool's own `id` column will do where there is no `item`."""
        own = next((header for header in self._roles.headers if folded(header) == "id"), None)
        if self._are_tasks and "item" not in self._roles.mapped:
            return own
        return self._roles.one("item") or own

    def _task_rows(self) -> Iterator[AnswerRow]:
        batch = self._batch
        ids = [str(row + 1) for row in range(len(batch))]
        if header := self._item_header():
            ids = batch.required(header, "item", limits.MAX_ID_LENGTH)
        tasks = zip(batch.annotations, *self._shown(), strict=True)
        shown = ((text, image) for annotations, text, image in tasks for _ in annotations)
        rows = annotation_rows(batch, ids, self._coder, self._lenient)
        for row, (text, image) in zip(rows, shown, strict=True):
            yield replace(row, text=text, image=image)

    def _table_rows(self) -> Iterator[AnswerRow]:
        batch, roles = self._batch, self._roles
        item, label = self._item_header(), roles.one("label")
        if label is None or not (item or roles.one("text") or roles.one("image")):
            roles.check_all_found()
            missing = "label" if label is None and (item or roles.one("text")) else "item"
            raise TableError(
                f'Answers need a column "{missing}", and the headers are {listed(roles.headers)}. '
                f'Rename one, or map it with `columns`, such as {{"{missing}": "your header"}}.'
            )
        annotators = [self._source.annotator or ANONYMOUS] * len(batch)
        if header := roles.one("annotator"):
            annotators = batch.required(header, "annotator", limits.MAX_NAME_LENGTH)
        day_first = is_day_first(batch, roles.one("answered_at"), self._source.dates)
        return map(
            AnswerRow,
            batch.required(item, "item", limits.MAX_ID_LENGTH) if item else [""] * len(batch),
            map(tidy_name, annotators),
            map(_label, self._coder.columns(batch, [label], self._lenient).ravel().tolist()),
            self._remarks("note", limits.MAX_NOTE_LENGTH),
            self._converted("note_vector", vector),
            self._seconds(),
            self._converted("answered_at", partial(timestamp, day_first=day_first)),
            self._remarks("purpose", limits.MAX_NAME_LENGTH),
            map(batch.place, range(len(batch))),
            map(bool, self._converted("excluded", flag)),
            map(bool, self._converted("machine", flag)),
            map(bool, self._converted("expert", flag)),
            *self._shown(),
        )

    def _shown(self) -> list[list[str | None]]:
        texts = self._optional("text", limits.MAX_TEXT_LENGTH)
        return [texts, self._optional("image", limits.MAX_IMAGE_LENGTH)]

    def _optional(self, key: str, limit: int) -> list[str | None]:
        if (header := self._roles.one(key)) is None:
            return [None] * len(self._batch)
        return [text if text.strip() else None for text in self._batch.strings(header, limit)]

    def _remarks(self, key: str, limit: int) -> list[str | None]:
        """R writes an empty cell as NA. In Ulam's export, with its `query`, someone typed it."""
        texts, is_export = self._optional(key, limit), "query" in self._batch.columns
        if self._table.format not in ("csv", "tsv") or is_export or None in texts:
            return texts
        return [None if text == "NA" else text for text in texts]

    def _converted(self, key: str, convert: Callable[[Any], _Value | None]) -> list[_Value | None]:
        header = self._roles.one(key)
        return self._batch.converted(header, convert) if header else [None] * len(self._batch)

    def _seconds(self) -> list[float | None]:
        if (header := self._roles.one("seconds")) is None:
            return [None] * len(self._batch)
        batch = replace(self._batch, columns={header: self._converted("seconds", duration)})
        numbers = NumberReader(self._source.decimal, self._table.decimal_comma_likely)
        values = numbers.column(batch, header)
        numbers.finish()
        if (values < 0).any():
            row = int((values < 0).argmax())
            raise batch.error(row, header, f"a duration cannot be {values[row]:g} seconds.")
        return [None if math.isnan(value) else value for value in values.tolist()]

    def _gap_warnings(self, rows: list[AnswerRow], named: bool) -> Iterator[str]:
        if not named:
            yield (
                f'There is no column "annotator", so every answer is credited to "{ANONYMOUS}", '
                "and another such file would correct them. Give each file its `annotator`."
            )
        if unnamed := next((row for row in rows if is_missing(row.annotator)), None):
            yield (
                f"{quoted(unnamed.annotator)}, first at {unnamed.place}, was taken as one "
                "annotator's name. If it marks a missing name, give those rows their annotators."
            )
        slowest = max((row.seconds or 0 for row in rows), default=0)
        if 0 < slowest < _TOO_QUICK and "query" not in self._roles.headers:  # as exports have
            yield "Every answer took under 0.01 seconds. A spreadsheet counts time in days."
        if skips := [row for row in rows if row.label is None and not row.ratings]:
            yield (
                f"Taken as skips for want of a label: {counted(len(skips), 'row')}, "
                f"the first at {skips[0].place}."
            )
        used = {"query", (self._item_header() or "").casefold()}
        if unused := [name for name in self._roles.all("metadata") if name.casefold() not in used]:
            yield f"These columns were not used: {listed(unused)}."
