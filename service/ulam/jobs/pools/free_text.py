"""Predictions that are free text, on their way into a pool.

A file's predictions are codes of texts. A job's are the positions of its distinct outputs, each of
one item. Answers name an output by its position, so a pool that grows only adds positions.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from ulam import files
from ulam.errors import Conflict, Invalid
from ulam.files import TooLarge, quoted
from ulam.jobs.pools.columns import Array, Columns
from ulam.search.outputs import check_size, first_spellings
from ulam.store import outputs
from ulam.store.database import Readable
from ulam.store.jobs import JobRecord
from ulam.store.outputs import StoredOutput
from ulam.store.parts import StoredItem
from ulam.wording import counted


def in_common_codes(
    source: Readable, job: JobRecord, old: Columns, file: files.PoolFile, items: list[StoredItem]
) -> tuple[Columns, files.PoolFile]:
    """Give equal texts equal codes in the job and the file, which then merge as labels do.

    Only the outputs of these items are read. The other items' predictions are left blank.
    """
    if file.outputs is None:
        return old, file
    codes: dict[str, int] = {}

    def recoded(predictions: Array, texts: Iterable[str]) -> Array:
        table = [codes.setdefault(text, len(codes)) for text in texts]
        return np.asarray(np.array([*table, -1], np.int32)[predictions])

    positions = {item.id: item.position for item in items}
    rows, own = list(positions.values()), np.full_like(old.predictions, -1)
    wanted = np.setdiff1d(theirs := old.predictions[rows], -1)
    found = outputs.at(source, job.id, wanted.tolist())
    if len(found) < len(wanted):
        raise Conflict("The job's pool changed during this upload. Send it again.")
    stored = (files.with_context(*found[at][2:]) for at in sorted(found))
    own[rows] = recoded(np.where(theirs < 0, -1, wanted.searchsorted(theirs)), stored)
    old = replace(old, predictions=own)
    predictions = recoded(file.predictions, file.outputs)
    beside = np.full((len(predictions), job.outline.hypotheses), -1, np.int32)
    if file.has_ids:
        known = [row for row, id in enumerate(file.ids) if id in positions]
        beside[known] = old.predictions[[positions[file.ids[row]] for row in known]]
    file = replace(file, predictions=predictions, outputs=list(codes))
    return old, with_cases_joined(job, file, beside)


def with_cases_joined(
    job: JobRecord, file: files.PoolFile, beside: Array | None = None
) -> files.PoolFile:
    """`beside` has what the job's own hypotheses wrote, whose spellings come first."""
    if file.outputs is None:
        return file
    own = file.predictions
    both = own if beside is None else np.hstack([beside, own])
    joined = _first_spellings(job, both, file.outputs)[:, both.shape[1] - own.shape[1] :]
    warnings = list(file.warnings)
    if len(changed := np.flatnonzero(joined != own)):
        written, shown = (
            quoted(files.without_context(file.outputs[codes.flat[changed[0]]])[0])
            for codes in (own, joined)
        )
        warnings.append(
            f"Taken as another output of their item, from which only their case differs: "
            f"{counted(len(changed), 'output')}, such as {written} as {shown}. "
            "If case matters, create the job with `match_case`."
        )
    return replace(file, predictions=joined, warnings=warnings)


def _first_spellings(job: JobRecord, coded: Array, texts: list[str]) -> Array:
    """Each code as the first in its row that the job takes for the same output."""
    return coded if job.settings.match_case else first_spellings(coded, texts)


def numbered(
    job: JobRecord, coded: Array, texts: list[str], before: Array
) -> tuple[Array, list[StoredOutput]]:
    """The job's predictions, and its new outputs. It had `before`: the first rows and columns."""
    first = int(before.max(initial=-1)) + 1
    kept = len(before) if before.shape[1] == coded.shape[1] else 0  # the rows that gain nothing
    same, coded, before = [before] * bool(kept), coded[kept:], before[kept:]
    coded, written = _first_spellings(job, coded, texts), coded >= 0
    if not (kept or written.any()):
        raise Invalid(
            "The file has no outputs. Name their columns pred:NAME, or send a long table "
            "with id, hypothesis and prediction, or map them with `columns`."
        )
    keys, distinct = np.unique(
        (kept + np.nonzero(written)[0]) * len(texts) + coded[written], return_inverse=True
    )
    try:
        check_size(len(keys) + first * bool(kept), coded.shape[1])
    except ValueError as error:
        raise TooLarge(f"The pool is too large: {error}.") from error
    predictions = np.full(coded.shape, -1, np.int32)
    predictions[written] = distinct
    position = np.full(len(keys) + 1, -1, np.int32)  # the last is for no output
    position[predictions[: len(before), : before.shape[1]]] = before
    new = np.flatnonzero(position[:-1] < 0)
    position[new] = first + np.arange(len(new))
    items, codes = (each.tolist() for each in np.divmod(keys[new], len(texts)))
    parts = (files.without_context(texts[code]) for code in codes)
    added = (StoredOutput(at, item, *own) for at, item, own in zip(count(first), items, parts))
    return np.vstack([*same, position[predictions]]), list(added)
