"""What an upload would become, shown before any job takes it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ulam import files
from ulam.errors import Invalid
from ulam.jobs.pools.columns import columns_of, rows_of, showing
from ulam.kinds import kind_of
from ulam.schemas.choices import Task
from ulam.schemas.pools import (
    Column,
    Preview,
    RawColumn,
    RawColumns,
    Unread,
    UnreadOutput,
)
from ulam.schemas.queries import Question
from ulam.store.outputs import StoredOutput
from ulam.store.parts import StoredItem

Sources = Sequence[files.Source]

_PREVIEWED_ITEMS = 5
_NO_HYPOTHESES = (
    "The file has no hypotheses, so there is nothing to compare. Start the headers of "
    'predictions with "pred:", or list them under hypotheses in `columns`.'
)


def preview(sources: Sources, classes: list[str] | None, task: Task, show: list[str]) -> Preview:
    classes = list(kind_of(task).classes) or classes
    file = files.read_pool(for_task(sources, task), classes)
    if not file.hypotheses:
        file.warnings.append(_NO_HYPOTHESES)
    file.warnings.extend(check_shown(file, show))
    return preview_of(file, task, show)


def for_task(sources: Sources, task: Task) -> Sources:
    return [replace(source, free_text=bool(kind_of(task).outputs)) for source in sources]


def headers(sources: Sources) -> RawColumns:
    found = files.read_headers(sources)
    return RawColumns(
        columns=[RawColumn(header=name, role=role, values=values) for name, role, values in found]
    )


def check_shown(file: files.PoolFile, show: Sequence[str]) -> list[str]:
    """Warnings, or a refusal, if annotators could not tell the items apart."""
    parts = [part for part in (file.texts, file.images, file.contents) if part and any(part)]
    if show or any(one != part[0] for part in parts for one in part):
        return []
    first, *others = map(json.loads, (file.metadata or ["{}"])[:_PREVIEWED_ITEMS])
    texts = {
        name: value
        for name, value in first.items()
        if isinstance(value, str) and (not others or any(one.get(name) != value for one in others))
    }
    likeliest = max(texts, key=lambda name: len(texts[name]), default="your header")
    example = {"image" if "://" in texts.get(likeliest, "")[:8] else "text": likeliest}
    for name, value in first.items():
        if isinstance(value, dict) and "bytes" in value:
            example = {"image": name}
    how = f"with `columns`, such as {json.dumps(example, ensure_ascii=False)}."
    if not parts:
        return [
            "No column was recognised as an item's text or image, so annotators will see only its "
            f"id. Name one {how}"
        ]
    if len(file.ids) == 1:
        return []
    same = f"Every item would look the same to annotators. Name what tells them apart {how}"
    if file.from_logs or " " in texts.get(likeliest, ""):
        raise Invalid(same)
    return [same]


def _first_question(file: files.PoolFile, task: Task, show: Sequence[str]) -> Question | None:
    kind = kind_of(task)
    for row in rows_of(file, range(len(file.ids)), 0):
        codes = dict.fromkeys(file.predictions[row[0]].tolist())
        texts = [file.outputs[code] for code in codes if file.outputs and code >= 0]
        if len(texts) >= (wanted := len(kind.outputs)):
            shown = [StoredOutput(0, 0, *files.without_context(one)) for one in texts[:wanted]]
            return Question(**showing(kind, StoredItem(*row), shown, show, file.classes))
    return None


def preview_of(file: files.PoolFile, task: Task, show: Sequence[str]) -> Preview:
    columns = columns_of(file)
    first_rows = islice(rows_of(file, range(len(file.ids)), 0), _PREVIEWED_ITEMS)
    return Preview(
        format=file.format,
        encoding=file.encoding,
        header=file.header,
        joined=file.joined,
        columns=[Column(**vars(column)) for column in file.columns],
        classes=file.classes,
        items=len(file.ids),
        hypotheses=len(file.hypotheses),
        first_items=[
            columns.item(StoredItem(*row), file.outputs or file.classes, file.feature_names)
            for row in first_rows
        ],
        first_question=_first_question(file, task, show),
        warnings=file.warnings,
        unread=[
            Unread(
                hypothesis=name,
                share=(file.predictions[:, column] < 0).mean(),
                outputs=[UnreadOutput(text=text, count=count) for text, count in file.unread[name]],
            )
            for column, name in enumerate(file.hypotheses)
            if name in file.unread
        ],
    )
