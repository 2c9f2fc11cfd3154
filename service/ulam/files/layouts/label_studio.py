"""Label Studio tasks: `data` as columns, one hypothesis a `model_version`, and the annotations."""

import json
import math
from collections import Counter
from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import Any

from ulam.files.batch import Batch, Record, Table, flaw, scalar_text, too_long
from ulam.files.cells.times import timestamp
from ulam.files.cells.values import flag, vector
from ulam.files.errors import TableError, TooLarge, listed, quoted
from ulam.files.formats.records import Batcher, check_nesting
from ulam.files.labels import folded
from ulam.files.layouts.nested import dig
from ulam.files.limits import MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from ulam.files.model import Annotation
from ulam.files.roles import Roles
from ulam.wording import counted

_PARTS = ("predictions", "annotations", "completions")
_ANSWERS = {"rating": "rating", "number": "number", "pairwise": "selected", "choices": "choices"}
_UNNAMED_MODEL = "model"
_UNNAMED_ANNOTATOR = "label-studio"


def read(table: Table, roles: Roles) -> Table | None:
    if not table.records or not _is_task(_as_task(table.records.first), roles):
        return None
    unit = "task" if table.records.unit == "record" else table.records.unit
    batches = _TaskReader(roles, table.warnings).batches(table.records.all, unit)
    return Table("label-studio", table.encoding, batches, table.warnings)


def _as_task(record: Record) -> Record:
    """A target storage has a file for each annotation, with its task inside."""
    if isinstance(record.get("task"), dict) and isinstance(record.get("result"), list):
        return {**record["task"], "annotations": [record], "predictions": []}
    return record


def _is_task(record: Record, roles: Roles) -> bool:
    if not isinstance(record.get("data"), dict):
        return False
    if any(isinstance(record.get(part), list) for part in _PARTS):
        return True
    label = next(iter(roles.mapped.get("label", ())), "data.label")
    if "item" in roles.keys and dig(record, label) is not None:  # an answer, and no task's
        return False
    outer = [key for key in record if key not in ("id", "data")]
    return not any(map(roles.knows, outer)) and any(map(roles.knows, record["data"]))


class _TaskReader:
    """In `columns`, label and note name the `from_name` to read where tasks have several."""

    def __init__(self, roles: Roles, warnings: list[str]) -> None:
        self._of_outputs = bool({"output", "first"} & {*roles.keys})
        self._wants_predictions = "hypotheses" in roles.keys
        self._controls = {"choices": roles.take("label"), "textarea": roles.take("note")}
        self._unmet = {kind for kind, name in self._controls.items() if name}
        self._warnings, self._roles = warnings, roles
        self._other_controls: set[str] = set()  # whose choices are not the job's classes
        self._left_out: Counter[str] = Counter()  # annotations, by the reason
        self._paths = [name for name in roles.mapped_names() if "." in name]

    def batches(self, tasks: Iterable[tuple[int, Record]], unit: str) -> Generator[Batch]:
        batcher = Batcher(unit)
        annotations: list[list[Annotation]] = []
        meta: list[Record] = []
        for position, record in tasks:
            try:
                row = self._row(task := _as_task(record))
                annotations.append(self._annotations(task))
            except TableError as error:
                raise type(error)(f"At {unit} {position}: {error}") from None
            batcher.add(position, row)
            meta.append(task["meta"] if isinstance(task.get("meta"), dict) else {})
            check_nesting(list(meta[-1].values()), f"{unit} {position}")
            if batcher.full:
                yield replace(batcher.take(), annotations=annotations, meta=meta)
                annotations, meta = [], []
        if batcher:
            yield replace(batcher.take(), annotations=annotations, meta=meta)
        self._finish()

    def _finish(self) -> None:
        for kind in self._unmet:
            raise TableError(
                f"`columns` gives {quoted(self._controls[kind])}, but no {kind} result has that "
                "from_name."
            )
        for reason, count in self._left_out.items():
            self._warnings.append(f"Left out: {counted(count, 'annotation')} {reason}.")

    def _row(self, task: Record) -> Record:
        if not isinstance(task.get("data"), dict):
            raise TableError('a Label Studio task needs an object called "data".')
        row = dict(task["data"])
        if task.get("id") is not None and "id" not in map(folded, row):
            row = {"id": task["id"], **row}
        for path in self._paths:  # from the task itself, such as data.review
            if path not in row and (value := dig(task, path)) is not None:
                row[path] = value
        for prediction in _objects(task, "predictions") if self._wants_predictions else ():
            name = scalar_text(prediction.get("model_version")) or _UNNAMED_MODEL
            label = self._choice(_objects(prediction, "result"))
            if row.setdefault(f"pred:{name}", label) != label:
                raise TableError(f"two predictions by model_version {quoted(name)} disagree.")
        return row

    def _choice(self, results: list[Record]) -> str | None:
        found = self._results(results, "choices")
        own = [one for one in found if any(map(self._is_class, _value(one, "choices")))]
        if len(own) == 1:
            self._other_controls |= {str(r.get("from_name")) for r in found if r is not own[0]}
            found = own
        elif found and not own and self._other_controls >= {str(r.get("from_name")) for r in found}:
            return None
        if not found:
            others = [result.get("type") for result in results if result.get("type") != "textarea"]
            if others and not self._controls["choices"]:
                raise TableError(f'a result has the type {quoted(others[0])}, not "choices".')
            return None
        if len(found) > 1:
            raise TableError(
                f"there are several choices, from {listed([r.get('from_name') for r in found])}. "
                'Pick one with `columns`, as in {"label": "its from_name"}.'
            )
        choices = _value(found[0], "choices")
        if len(choices) > 1 or (choices and isinstance(choices[0], list | dict)):
            raise TableError(f"an item takes one label, not {listed(choices)}.")
        return scalar_text(choices[0]) if choices else None

    def _all(self, results: list[Record]) -> str | None:
        """Each control's rating, side or choice, as JSON."""
        found, wanted = {}, self._controls["choices"]
        for result in results:
            name, key = str(result.get("from_name")), _ANSWERS.get(str(result.get("type")))
            if key and folded(wanted or name) == folded(name):
                self._unmet.discard("choices")
                found[name] = _value(result, key)
        return json.dumps(found) if found else None

    def _is_class(self, choice: object) -> bool:
        return self._roles.is_class(scalar_text(choice) or "")

    def _results(self, results: list[Record], kind: str) -> list[Record]:
        found = [result for result in results if result.get("type") == kind]
        if name := self._controls[kind]:
            found = [one for one in found if folded(str(one.get("from_name"))) == folded(name)]
            if found:
                self._unmet.discard(kind)
        return found

    def _annotations(self, task: Record) -> list[Annotation]:
        annotations = []
        written = _objects(task, "annotations") or _objects(task, "completions")
        for number, annotation in enumerate(written, 1):
            if _is_rejected(annotation):
                self._left_out["that a reviewer rejected"] += 1
                continue
            results = _objects(annotation, "result")
            skipped = flag(annotation.get("was_cancelled"))
            label = None if skipped else (self._all if self._of_outputs else self._choice)(results)
            if label is None and not skipped:
                self._left_out["with no choice and no skip"] += 1
                continue
            notes = (holder.get("ulam") for holder in (annotation, *results))
            own = next((one for one in notes if isinstance(one, dict)), {})
            edited = annotation.get("updated_at") or annotation.get("created_at")
            annotations.append(
                Annotation(
                    annotator=_annotator(own.get("annotator") or annotation.get("completed_by"))
                    or f"{_UNNAMED_ANNOTATOR}-{number}",
                    label=label,
                    note=self._note(results),
                    note_vector=vector(own.get("note_vector")),
                    seconds=_seconds(annotation.get("lead_time")),
                    answered_at=timestamp(own.get("answered_at") or edited),
                    purpose=_storable(own.get("purpose"), MAX_NAME_LENGTH),
                    excluded=bool(flag(own.get("excluded"))),
                    machine=bool(flag(own.get("machine"))),
                    expert=bool(flag(own.get("expert"))),
                )
            )
        return annotations

    def _note(self, results: list[Record]) -> str | None:
        areas = self._results(results, "textarea")
        lines = [scalar_text(line) for area in areas for line in _value(area, "text")]
        return _storable("\n".join(filter(None, lines)), MAX_NOTE_LENGTH)


def _is_rejected(annotation: Record) -> bool:
    """The last action says so, unless the annotation has been mended since. Or the last review."""
    if action := annotation.get("last_action"):
        return bool(action == "rejected")
    reviews = [one for one in annotation.get("reviews") or () if isinstance(one, dict)]
    reviews.sort(key=lambda review: str(review.get("created_at")))
    return bool(reviews) and reviews[-1].get("accepted") is False


def _objects(holder: Record, key: str) -> list[Record]:
    objects = holder.get(key) or []
    if isinstance(objects, list):
        for one in objects:
            if not isinstance(one, dict):
                break
        else:
            return objects
        if key != "result" and isinstance(objects[0], int):
            raise TableError(
                f"the {key} are only ids ({quoted(objects)}), which carry no labels. "
                f"Export the tasks from Label Studio with their {key} in full."
            )
    raise TableError(f'"{key}" must be a list of objects, not {quoted(objects)}.')


def _value(result: Record, key: str) -> list[Any]:
    value = result.get("value")
    if not isinstance(value, dict) or key not in value:
        raise TableError(f'a result\'s value must hold "{key}", but is {quoted(value)}.')
    return value[key] if isinstance(value[key], list) else [value[key]]


def _annotator(person: object) -> str | None:
    if isinstance(person, dict):
        person = person.get("email") or person.get("username") or person.get("id")
    return _storable(person, MAX_NAME_LENGTH)


def _seconds(value: object) -> float | None:
    if value is None:
        return None
    try:
        seconds = float(str(value))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise TableError(f"the lead_time {quoted(value)} is not a number of seconds.")
    return seconds


def _storable(value: object, limit: int) -> str | None:
    text = scalar_text(value) or ""
    if len(text) > limit:
        raise TooLarge(too_long(text, limit))
    if cause := flaw(text):
        raise TableError(cause)
    return text if text.strip() else None
