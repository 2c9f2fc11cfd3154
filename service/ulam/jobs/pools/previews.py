"""What an upload would become, shown before any job takes it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ulam import files
from ulam.jobs.pools.columns import (
    columns_of,
    rows_of,
)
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
from ulam.store.parts import StoredItem

Sources = Sequence[files.Source]

_PREVIEWED_ITEMS = 5
_NO_HYPOTHESES = (
    "The file has no hypotheses, so there is nothing to compare. Start the headers of "
    'predictions with "pred:", or list them under hypotheses in `columns`.'
)


def preview(sources: Sources, classes: list[str] | None, task: Task) -> Preview:
    classes = list(kind_of(task).classes) or classes
    file = files.read_pool(for_task(sources, task), classes)
    if not file.hypotheses:
        file.warnings.append(_NO_HYPOTHESES)
    file.warnings.extend(nothing_shown(file, ()))
    return preview_of(file)


def for_task(sources: Sources, task: Task) -> Sources:
    return [replace(source, free_text=bool(kind_of(task).outputs)) for source in sources]


def headers(source: files.Source) -> RawColumns:
    found = files.read_headers(source)
    return RawColumns(
        columns=[RawColumn(header=name, role=role, values=values) for name, role, values in found]
    )


def nothing_shown(file: files.PoolFile, shown: Sequence[str]) -> list[str]:
    if shown or file.texts is not None or file.contents or any(file.images or ()):
        return []
    first = json.loads(file.metadata[0]) if file.metadata else {}
    texts = {name: value for name, value in first.items() if isinstance(value, str)}
    likeliest = max(texts, key=lambda name: len(texts[name]), default="your header")
    example = {"image" if "://" in texts.get(likeliest, "")[:8] else "text": likeliest}
    for name, value in first.items():
        if isinstance(value, dict) and "bytes" in value:
            example = {"image": name}
    return [
        "No column was recognised as an item's text or image, so annotators will see only its id. "
        f"Name one with `columns`, such as {json.dumps(example, ensure_ascii=False)}."
    ]


def preview_of(file: files.PoolFile) -> Preview:
    columns = columns_of(file)
    first_rows = islice(rows_of(file, range(len(file.ids)), 0), _PREVIEWED_ITEMS)
    return Preview(
        format=file.format,
        encoding=file.encoding,
        columns=[Column(**vars(column)) for column in file.columns],
        classes=file.classes,
        items=len(file.ids),
        hypotheses=len(file.hypotheses),
        first_items=[
            columns.item(StoredItem(*row), file.outputs or file.classes, file.feature_names)
            for row in first_rows
        ],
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
