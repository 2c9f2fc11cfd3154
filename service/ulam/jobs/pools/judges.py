"""A file's judges' scores, put on the outputs of a pool that has just taken the file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ulam import files
from ulam.files import TooLarge, folded, listed
from ulam.jobs.pools.columns import Columns
from ulam.search.race.judges import MOST_JUDGES, by_output
from ulam.store.outputs import StoredOutput


def with_facts(
    pool: Columns,
    before: Columns,
    new: list[StoredOutput],
    file: files.PoolFile,
    rows: Sequence[int],
) -> Columns:
    """`rows` are the file's that became the last items. With none, it has one for each item."""
    count = int(pool.predictions.max()) + 1
    lengths = np.append(before.lengths, np.zeros(count - len(new) - len(before.lengths), np.int32))
    lengths = np.append(lengths, [len(output.text) for output in new]).astype(np.int32)
    names = {folded(name): name for name in (*file.judges, *before.header.judges)}
    if len(names) > MOST_JUDGES:
        raise TooLarge(
            f"A job takes {MOST_JUDGES} judges, not {len(names)}: {listed(names.values())}."
        )
    scores = {name: np.full(count, np.nan, np.float32) for name in names}
    for name, known in zip(before.header.judges, before.scores, strict=True):
        scores[folded(name)][: len(known)] = known
    places = {folded(name): place for place, name in enumerate(pool.header.hypotheses)}
    row_of = pool.predictions[-len(rows) :, [places[folded(name)] for name in file.hypotheses]]
    for name, table in file.judges.items():
        given = by_output((table[list(rows)] if rows else table).astype(float), row_of, count)
        np.copyto(scores[folded(name)], given, where=np.isfinite(given))
    header = pool.header.model_copy(update={"judges": list(names.values())})
    return replace(
        pool,
        header=header,
        scores=np.array([*scores.values()], np.float32).reshape(-1, count),
        lengths=lengths,
    )
