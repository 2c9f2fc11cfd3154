"""A pool with more items. Those that it has already are left out, unless they differ."""

import json
from collections import defaultdict
from dataclasses import replace
from itertools import count

import numpy as np

from ulam import files
from ulam.errors import Conflict, Invalid
from ulam.files import folded, listed, quoted
from ulam.jobs.pools.columns import (
    Columns,
    Header,
    check_limits,
    metadata_text,
    rows_of,
    summed,
    with_classes,
)
from ulam.jobs.pools.widening import sides
from ulam.schemas.content import Content, readable
from ulam.store.parts import StoredItem
from ulam.store.records import Outline


def with_items(
    whole: Columns,
    outline: Outline,
    stored: list[StoredItem],
    file: files.PoolFile,
    retired: list[str],
) -> tuple[files.PoolFile, list[int], Columns]:
    """The file with its final ids, which of its rows are new, and the longer pool."""
    if outline.has_text != (file.texts is not None):
        lacking, having = ("file", "job") if outline.has_text else ("job", "file")
        raise Invalid(f"The {having}'s items have a text column, but the {lacking}'s have none.")
    header, given = whole.header, {*map(folded, [*file.hypotheses, *whole.header.halfspaces])}
    not_run = {*map(folded, retired)} - given
    left_out = [name for name in header.hypotheses if folded(name) in not_run]
    incoming, old = _in_order_of(header, outline.features, file, left_out), whole
    if left_out:  # so that an item that comes again is the same without them
        kept = np.where(np.isin(header.hypotheses, left_out), np.int8(-1), old.predictions)
        old = replace(old, predictions=kept)
    known = {item.id: item for item in stored}
    # A second frame's index starts again, and then says nothing about the job's items.
    if by_content := not file.has_ids or (
        file.ids_are_index
        and any(
            id in known and _difference(old, known[id], incoming, file, row)
            for row, id in enumerate(file.ids)
        )
    ):
        file = _with_ids(file, incoming, stored, old)
    new_rows = []
    for row, item_id in enumerate(file.ids):
        if (twin := known.get(item_id)) is None:
            new_rows.append(row)
        elif differs := _difference(old, twin, incoming, file, row):
            advice = (
                f" Item {row + 1:,} of the file looks the same, and has no id of its own. "
                "If it is a new item, give the file a column of new ids."
            ) * by_content
            raise Conflict(
                f"The job already has an item {quoted(item_id)}, with other {differs}.{advice}"
            )
    check_limits(outline.items + len(new_rows), outline.hypotheses)
    predictions, features, gold = (
        np.concatenate([getattr(whole, name), getattr(incoming, name)[new_rows]])
        for name in ("predictions", "features", "gold")
    )
    both = old.probabilities, incoming.probabilities[new_rows]
    sums = np.concatenate([with_classes(one, max(p.shape[1] for p in both)) for one in both])
    added = outline.items, len(gold)
    absent = header.absent | {name: [*header.absent.get(name, ()), added] for name in left_out}
    header = header.model_copy(
        update={"absent": absent, "additions": [*header.additions, added[0]]}
    )
    return file, new_rows, Columns(header, predictions, features, gold, sums, old.seen_by)


def alike(stored: list[StoredItem], file: files.PoolFile) -> list[StoredItem]:
    """The items that a row of the file could be, by its id or by what it shows."""
    ids, rows = set(file.ids), map(StoredItem._make, rows_of(file, range(len(file.ids)), 0))
    shown = {(readable(row.text, row.content), row.image) for row in rows}
    return [
        item
        for item in stored
        if item.id in ids or (readable(item.text, item.content), item.image) in shown
    ]


def _in_order_of(
    header: Header, features: list[str], file: files.PoolFile, left_out: list[str]
) -> Columns:
    numbers = file.features[:, _matched(features, file.feature_names, "features")]
    names = [*file.hypotheses, *left_out]
    predictions = np.pad(file.predictions, [(0, 0), (0, len(left_out))], constant_values=-1)
    given = set(map(folded, names))
    if planes := {name: p for name, p in header.halfspaces.items() if folded(name) not in given}:
        names += planes
        predictions = np.hstack([predictions, sides(numbers, planes)])
    order = _matched(header.hypotheses, names, "hypotheses")
    sums = summed(len(file.ids), file.probabilities.values())
    return Columns(header, predictions[:, order], numbers, file.gold, sums)


def _matched(wanted: list[str], given: list[str], what: str) -> list[int]:
    columns = {folded(name): column for column, name in enumerate(given)}
    if lacking := [name for name in wanted if folded(name) not in columns]:
        advice = " Retire those that you no longer run." * (what == "hypotheses")
        raise Invalid(f"The file lacks columns for the job's {what} {listed(lacking)}.{advice}")
    order = [columns.pop(folded(name)) for name in wanted]
    if extra := [given[column] for column in columns.values()]:
        raise Invalid(f"The file has {what} that the job lacks: {listed(extra)}.")
    return order


def _with_ids(
    file: files.PoolFile, new: Columns, stored: list[StoredItem], old: Columns
) -> files.PoolFile:
    """A row without an id takes that of an item with the same content, or else the next number."""

    def identity(columns: Columns, item: StoredItem) -> object:
        row = item.position
        return (
            readable(item.text, item.content),
            item.image,
            item.content and Content.from_stored(item.content).audio,
            columns.features[row].tobytes(),
            tuple(columns.predictions[row].tolist()),
        )

    twins = defaultdict(list)
    # Predictions alone identify nothing.
    if file.texts or file.images or file.contents or file.feature_names:
        for item in reversed(stored):
            twins[identity(old, item)].append(item.id)
    taken, ids = {item.id for item in stored}, {}
    numbers = (number for number in count(len(stored) + 1) if str(number) not in taken)
    for item in map(StoredItem._make, rows_of(file, range(len(file.ids)), 0)):
        same = twins.get(identity(new, item))
        ids[item.id] = same.pop() if same else str(next(numbers))
    answers = [replace(answer, item=ids[answer.item]) for answer in file.answers]
    warnings = ["The index is not the job's, so new items got the next numbers instead."]
    return replace(
        file,
        ids=list(ids.values()),
        answers=answers,
        warnings=file.warnings + warnings * file.has_ids,
    )


def _difference(
    old: Columns, twin: StoredItem, new: Columns, file: files.PoolFile, row: int
) -> str | None:
    """An item that comes again is ignored, but only if nothing would be lost by that."""
    if content := file.contents and file.contents[row]:
        shown = Content.from_stored(twin.content)
        for name, part in Content.from_stored(content):
            if part != getattr(shown, name):
                return name
    if file.texts is not None:
        text = readable(file.texts[row], twin.content) or None
        if text != (readable(twin.text, twin.content) or None):
            return "text"
    if file.images is not None and (file.images[row] or None) != (twin.image or None):
        return "image"
    kept = json.loads(twin.metadata or "{}")
    for name, value in json.loads(file.metadata[row] if file.metadata else "{}").items():
        if metadata_text(value) != metadata_text(kept.get(name)):
            return f"metadata {quoted(name)}"
    for name in ("predictions", "features", "gold"):
        before, now = getattr(old, name)[twin.position], getattr(new, name)[row]
        if not np.array_equal(before, now, equal_nan=name == "features"):
            return name
    return None
