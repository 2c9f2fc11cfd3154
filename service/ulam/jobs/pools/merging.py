"""Fitting more items or hypotheses to a pool, and refusing what would not line up with it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count, repeat

import numpy as np

from ulam import files
from ulam.errors import Conflict, Invalid
from ulam.files import TooLarge, folded, limits, listed, quoted
from ulam.jobs.pools.columns import (
    Array,
    Columns,
    Header,
    metadata_text,
    rows_of,
    summed,
    with_classes,
)
from ulam.jobs.pools.matching import ItemMatcher
from ulam.schemas.content import Content, readable
from ulam.schemas.pools import Halfspace
from ulam.search.theory.halfspaces import halfspace_predictions
from ulam.store.parts import StoredItem
from ulam.store.records import Outline
from ulam.wording import counted

_SAMPLE_ROWS = 20
_FEWEST_LEFT_OUT = 20  # a file that lacks fewer of the first items has probably lost them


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
    left_out = [
        name for name in header.hypotheses if folded(name) in {*map(folded, retired)} - given
    ]
    incoming, old = _in_order_of(header, outline.features, file, left_out), whole
    if left_out:  # so that an item that comes again is the same without them
        kept = np.where(np.isin(header.hypotheses, left_out), np.int8(-1), old.predictions)
        old = replace(old, predictions=kept)
    known = {item.id: item for item in stored}
    # A second frame's index starts again, and then says nothing about the job's items.
    if not file.has_ids or (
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
            raise Conflict(f"The job already has an item {quoted(item_id)}, with other {differs}.")
    _check_size(outline.items + len(new_rows), outline.hypotheses)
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


def aligned(
    file: files.PoolFile, stored: list[StoredItem], additions: list[int]
) -> tuple[files.PoolFile, int]:
    """The file, with its predictions, probabilities and answers put on the job's items.

    It may be about the newest items alone. With it comes how many of the first it leaves out.
    """
    if not file.hypotheses:
        raise Invalid("The file has no hypotheses. Name columns pred:NAME, or give `columns`.")
    warnings = list(file.warnings)
    if file.ids_are_index and not set(file.ids) <= {item.id for item in stored}:
        file = replace(file, has_ids=False, ids=[str(row + 1) for row in range(len(file.ids))])
        warnings.append("The index is not the job's, and so was left out.")
    if file.has_ids and not file.joined:
        file = _by_what_is_shown(file, stored, warnings)
    first = len(stored) - len(file.ids)
    is_tail = file.has_ids and set(file.ids) == {item.id for item in stored[first:]}
    if not (is_tail and (first in additions or first >= _FEWEST_LEFT_OUT)):
        first = 0
    items = _items_by_id(file, stored[first:]) if file.has_ids else _items_by_order(file, stored)
    if first:
        warnings.append(
            f"The file is about the newest {counted(len(items), 'item')}, so gates and "
            "comparisons with it are about those alone."
        )
    file = _in_the_jobs_letters(file, items)
    if file.joined:
        _check_same_texts(file, items)
        if lacking := sorted({item.id for item in stored[first:]}.difference(file.ids)):
            warnings.append(
                f"The new hypotheses lack {counted(len(lacking), 'item')}, "
                f"and abstain there: {listed(lacking, 5)}."
            )
    elif changed := _with_other_text(file, items):
        warnings.append(
            f"The text differs from the job's, which is kept, for {listed(changed, 5)}."
        )
    if (file.gold >= 0).any():
        warnings.append(
            "Only hypotheses were added: the file's gold labels were left out. Add them as gold."
        )
    positions = [item.position for item in items]

    def placed(rows: Array, blank: float) -> Array:
        whole = np.full((len(stored), rows.shape[1]), blank, rows.dtype)
        whole[positions] = rows
        return whole

    own = dict(zip(file.ids, (item.id for item in items), strict=True))
    file = replace(
        file,
        predictions=placed(file.predictions, -1),
        probabilities={name: placed(rows, 0) for name, rows in file.probabilities.items()},
        judges={name: placed(rows, np.nan) for name, rows in file.judges.items()},
        answers=[replace(answer, item=own[answer.item]) for answer in file.answers],
        warnings=warnings,
    )
    return file, first


def _by_what_is_shown(
    file: files.PoolFile, stored: list[StoredItem], warnings: list[str]
) -> files.PoolFile:
    """If some row shows another item than its id names, no id in the file can be trusted."""
    matcher, shown = ItemMatcher(stored), {"text": file.texts, "image": file.images}
    if file.metadata and not file.texts:  # which may hold the text under another name
        sample = [json.loads(one) for one in file.metadata[:_SAMPLE_ROWS]]
        for name in sample[0]:
            if (key := matcher.shown_as([one.get(name) for one in sample], name)) and not shown[
                key
            ]:
                shown[key] = [metadata_text(json.loads(one).get(name)) for one in file.metadata]
    if not any(shown.values()):
        return file
    none = repeat(None)
    rows = list(zip(file.ids, shown["text"] or none, shown["image"] or none, strict=False))
    if not any(matcher.is_elsewhere(*row) for row in rows):
        return file
    ids = {row[0]: matcher.find(*row, place=f"the id {quoted(row[0])}").id for row in rows}
    if twice := [id for id, rows in Counter(ids.values()).items() if rows > 1]:
        raise Invalid(f"By its texts, the file has two rows for the items {listed(twice, 5)}.")
    warnings += matcher.warnings()
    answers = [replace(answer, item=ids[answer.item]) for answer in file.answers]
    return replace(file, ids=list(ids.values()), answers=answers)


def _items_by_id(file: files.PoolFile, stored: list[StoredItem]) -> list[StoredItem]:
    known = {item.id: item for item in stored}
    if unknown := [item_id for item_id in file.ids if item_id not in known]:
        raise Invalid(f"The job has no items with the ids {listed(unknown, 5)}.")
    items = [known.pop(item_id) for item_id in file.ids]
    if known and not file.joined:
        raise Invalid(
            f"The file has no rows for the items {listed(known, 5)}. A hypothesis needs a row "
            "for each item, left empty where it abstains, or for each of the newest."
        )
    return items


def _items_by_order(file: files.PoolFile, stored: list[StoredItem]) -> list[StoredItem]:
    """Trust the order only where the texts confirm it, or the job has nothing else to go by."""
    if len(file.ids) != len(stored):
        fault = f"it has {len(file.ids):,} rows for the job's {len(stored):,} items"
    elif changed := _with_other_text(file, stored):
        fault = f"its text differs from the job's for the items {listed(changed, 5)}"
    elif file.ids == [item.id for item in stored] or (file.texts and stored[0].text is not None):
        return stored
    else:
        fault = "the job's items have ids of their own"
    raise Invalid(f"The file needs an `id` column: {fault}.")


def _in_the_jobs_letters(file: files.PoolFile, items: list[StoredItem]) -> files.PoolFile:
    """Another run may have shuffled an item's options, so each is known by its text."""
    predictions, contents = file.predictions.copy(), list(file.contents or ())
    for row, (item, given) in enumerate(zip(items, contents, strict=False)):
        if not given or given == item.content:
            continue
        own, new = Content.from_stored(item.content).choices, Content.from_stored(given)
        are_same = sorted(own.values()) == sorted(new.choices.values())
        if own == new.choices or not (own and new.choices and (are_same or file.from_logs)):
            continue
        if not are_same or file.outputs is not None or file.probabilities or file.answers:
            raise Invalid(
                f"The options of the item {quoted(item.id)} differ from the job's, in their words "
                "or their order. An id must mean the same item wherever it stands."
            )
        letters = {option: name for name, option in own.items()}
        for name, option in new.choices.items():
            picked = file.predictions[row] == file.classes.index(name)
            predictions[row, picked] = file.classes.index(letters[option])
        contents[row] = new.model_copy(update={"choices": own}).model_dump_json()
    return replace(file, predictions=predictions, contents=contents or None)


def _check_same_texts(file: files.PoolFile, items: list[StoredItem]) -> None:
    pairs = {id: (old, new) for id, old, new in _texts(file, items) if old and new}
    if changed := files.differing_texts(pairs, prompts=True):
        raise Invalid(
            f"The text differs from the job's for the items {listed(changed, 5)}. "
            "An id must mean the same item wherever it stands."
        )


def _with_other_text(file: files.PoolFile, items: list[StoredItem]) -> list[str]:
    return [id for id, old, new in _texts(file, items) if old not in (None, new)]


def _texts(
    file: files.PoolFile, items: list[StoredItem]
) -> Iterator[tuple[str, str | None, str | None]]:
    """Each id, with the job's text and the file's, which may leave out the item's other parts."""
    for item, text, content in zip(
        items, file.texts or (), file.contents or repeat(None), strict=False
    ):
        given = readable(text, content or item.content) if text or content else ""
        yield item.id, readable(item.text, item.content), given


def with_hypotheses(
    old: Columns, added: Header, predictions: Array, probabilities: Mapping[str, Array]
) -> Columns:
    existing = {folded(name): column for column, name in enumerate(old.header.hypotheses)}
    new = []
    for column, name in enumerate(added.hypotheses):
        if folded(name) not in existing:
            new.append(column)
        elif not np.array_equal(predictions[:, column], old.predictions[:, existing[folded(name)]]):
            raise Conflict(
                f"The job already has a hypothesis {quoted(name)}, with other predictions. "
                "Give the new one a name of its own."
            )
    names = [added.hypotheses[column] for column in new]
    _check_size(len(predictions), len(existing) + len(new))
    planes = {name: added.halfspaces[name] for name in names if name in added.halfspaces}
    hypotheses = old.header.hypotheses + names
    untuned = {*map(folded, old.header.untuned + added.untuned)}
    header = Header(
        hypotheses=hypotheses,
        halfspaces=old.header.halfspaces | planes,
        untuned=[name for name in hypotheses if folded(name) in untuned],
        absent=old.header.absent | {n: added.absent[n] for n in names if n in added.absent},
        additions=old.header.additions,
        judges=old.header.judges,
    )
    wider = np.hstack([old.predictions, predictions[:, new]])
    sums = [old.probabilities, *(probabilities[name] for name in names if name in probabilities)]
    return replace(old, header=header, predictions=wider, probabilities=summed(len(wider), sums))


def with_halfspaces(
    old: Columns, features: list[str], halfspaces: list[Halfspace], untuned: bool
) -> Columns:
    if len({folded(halfspace.name) for halfspace in halfspaces}) < len(halfspaces):
        raise Invalid("halfspaces: two have the same name.")
    _check_size(len(old.features), len(halfspaces))
    planes = {half.name: [*_weights(half, features), half.bias] for half in halfspaces}
    added = Header(hypotheses=list(planes), halfspaces=planes, untuned=list(planes) * untuned)
    return with_hypotheses(old, added, _sides(old.features, planes), {})


def _weights(halfspace: Halfspace, features: list[str]) -> list[float]:
    weights, place = halfspace.weights, f"The halfspace {quoted(halfspace.name)}"
    if isinstance(weights, list):
        if len(weights) != len(features):
            raise Invalid(f"{place} has {len(weights)} weights for {len(features)} features.")
        return weights
    by_name = {folded(name): weight for name, weight in weights.items()}
    if unknown := by_name.keys() - map(folded, features):
        raise Invalid(f"{place} names features that the pool lacks: {listed(sorted(unknown))}.")
    return [by_name.get(folded(name), 0.0) for name in features]


def _sides(features: Array, planes: dict[str, list[float]]) -> Array:
    """A halfspace abstains on an item that lacks a feature which it weighs."""
    coefficients = np.array(list(planes.values()))
    weights, missing = coefficients[:, :-1], np.isnan(features)
    sides = halfspace_predictions(np.where(missing, 0, features), weights, coefficients[:, -1])
    return np.where(missing @ (weights != 0).T, np.int8(-1), sides)


def _in_order_of(
    header: Header, features: list[str], file: files.PoolFile, left_out: list[str]
) -> Columns:
    numbers = file.features[:, _matched(features, file.feature_names, "features")]
    names = [*file.hypotheses, *left_out]
    predictions = np.pad(file.predictions, [(0, 0), (0, len(left_out))], constant_values=-1)
    given = set(map(folded, names))
    if planes := {name: p for name, p in header.halfspaces.items() if folded(name) not in given}:
        names += planes
        predictions = np.hstack([predictions, _sides(numbers, planes)])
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


def _check_size(items: int, hypotheses: int) -> None:
    sizes = (
        (items, limits.MAX_ROWS, "items"),
        (hypotheses, limits.MAX_HYPOTHESES, "hypotheses"),
        (items * hypotheses, limits.MAX_CELLS, "predictions"),
    )
    for size, limit, what in sizes:
        if size > limit:
            raise TooLarge(f"The job would have {size:,} {what}; the limit is {limit:,}.")
