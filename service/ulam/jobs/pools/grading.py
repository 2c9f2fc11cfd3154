"""The outputs of a grade job, on their way into its pool.

A file's predictions are codes of texts. A job's are the positions of its distinct outputs, each of
one item. Answers name an output by its position, so a pool that grows only adds positions.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from ulam import files
from ulam.errors import Invalid
from ulam.files import TooLarge
from ulam.jobs.pools.columns import Array, Columns
from ulam.search.outputs import check_size
from ulam.store import outputs
from ulam.store.database import Readable
from ulam.store.jobs import JobRecord
from ulam.store.outputs import StoredOutput


def in_common_codes(
    source: Readable, job: JobRecord, old: Columns, file: files.PoolFile
) -> tuple[Columns, files.PoolFile]:
    """Give equal texts equal codes in the job and the file, which then merge as labels do."""
    if file.outputs is None:
        return old, file
    codes: dict[str, int] = {}

    def recoded(predictions: Array, texts: Iterable[str]) -> Array:
        table = [codes.setdefault(text, len(codes)) for text in texts]
        return np.asarray(np.array([*table, -1], np.int32)[predictions])

    stored = (output.text for output in outputs.first(source, job.id, job.outline.outputs))
    old = replace(old, predictions=recoded(old.predictions, stored))
    predictions = recoded(file.predictions, file.outputs)
    return old, replace(file, predictions=predictions, outputs=list(codes))


def numbered(coded: Array, texts: list[str], before: Array) -> tuple[Array, list[StoredOutput]]:
    """The job's predictions, and its new outputs. It had `before`: the first rows and columns."""
    written = coded >= 0
    if not written.any():
        raise Invalid(
            "The file has no outputs to grade. Name their columns pred:NAME, or send a long table "
            "with id, hypothesis and prediction, or map them with `columns`."
        )
    keys, distinct = np.unique(
        np.nonzero(written)[0] * len(texts) + coded[written], return_inverse=True
    )
    try:
        check_size(len(keys), coded.shape[1])
    except ValueError as error:
        raise TooLarge(f"The pool is too large: {error}.") from error
    predictions = np.full(coded.shape, -1, np.int32)
    predictions[written] = distinct
    position = np.full(len(keys) + 1, -1, np.int32)  # the last is for no output
    position[predictions[: len(before), : before.shape[1]]] = before
    new, first = np.flatnonzero(position[:-1] < 0), int(before.max(initial=-1)) + 1
    position[new] = first + np.arange(len(new))
    items, codes = (each.tolist() for each in np.divmod(keys[new], len(texts)))
    added = map(StoredOutput, count(first), items, map(texts.__getitem__, codes))
    return position[predictions], list(added)


def positions_of(
    source: Readable, job: JobRecord, wanted: set[tuple[int, str | None]]
) -> dict[tuple[int, str | None], int]:
    """Of those items' outputs that the job has."""
    stored = outputs.first(source, job.id, job.outline.outputs)
    return {(item, text): position for position, item, text in stored if (item, text) in wanted}
