"""Putting a file's new hypotheses on the job's items, and refusing one that does not line up."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import numpy as np

from ulam import files
from ulam.errors import Invalid
from ulam.files import listed, quoted
from ulam.jobs.pools.columns import Array, metadata_text
from ulam.jobs.pools.matching import ItemMatcher
from ulam.schemas.content import Content, readable
from ulam.store.parts import StoredItem
from ulam.wording import counted

_SAMPLE_ROWS = 20
_FEWEST_LEFT_OUT = 20  # a file that lacks fewer of the first items has probably lost them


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
            key = matcher.shown_as([one.get(name) for one in sample], name)
            if key and not shown[key]:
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
