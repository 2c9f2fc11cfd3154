"""Items as Label Studio tasks, for the labelling set-up that the manual gives."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from ulam.files.model import Annotation, Task
from ulam.files.writing.tables import as_json, finite, in_chunks


def write_tasks(tasks: Iterable[Task]) -> Iterator[bytes]:
    """A JSON array that Label Studio imports, with one task a line."""
    lines = ((",\n" if index else "\n") + as_json(_task(task)) for index, task in enumerate(tasks))
    return in_chunks(chain(["["], lines, ["\n]\n"]))


def _task(task: Task) -> dict[str, Any]:
    data = _given(id=task.id, text=task.text, image=task.image, **task.content, gold=task.gold)
    data |= {f"feature:{name}": finite(value) for name, value in task.features.items()}
    shown = "image" if task.image and not task.text else "text"
    return {
        "data": data,
        "meta": dict(task.metadata),
        "predictions": [
            {"model_version": name, "result": _result(shown, label, None)}
            for name, label in task.predictions.items()
        ],
        "annotations": [_annotation(shown, annotation) for annotation in task.annotations],
    }


def _annotation(shown: str, annotation: Annotation) -> dict[str, Any]:
    when = annotation.answered_at
    written_at = None if when is None else datetime.fromtimestamp(when, UTC).isoformat()
    own = _given(
        annotator=annotation.annotator,
        answered_at=written_at,
        note_vector=annotation.note_vector,
        purpose=annotation.purpose,
        excluded=annotation.excluded or None,
        machine=annotation.machine or None,
        expert=annotation.expert or None,
    )
    # Label Studio puts its own account and time on an annotation, and keeps only its results.
    results = _result(shown, annotation.label, annotation.note)
    return {
        "result": [one | {"ulam": own} for one in results[:1]] + results[1:],
        "was_cancelled": annotation.label is None,
        "ground_truth": False,  # Label Studio takes an imported annotation as truth otherwise.
        "ulam": own,
    } | _given(lead_time=annotation.seconds, created_at=written_at)


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _result(shown: str, label: str | None, note: str | None) -> list[dict[str, Any]]:
    result = []
    if label is not None:
        value = {"choices": [label]}
        result.append({"from_name": "label", "to_name": shown, "type": "choices", "value": value})
    if note:
        value = {"text": [note]}
        result.append({"from_name": "note", "to_name": shown, "type": "textarea", "value": value})
    return result
