"""How well each judge tracks people, and whom it would have picked by itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.engine import Engine
from ulam.search.outputs import OutputPool

FEWEST_COMPARED = 10


class JudgeReport(NamedTuple):
    name: str
    machine: bool  # whether it answered as an annotator, or its scores came with the pool
    outputs: int  # that it scored
    compared: int  # the questions that people have answered about those
    correlation: float | None  # Pearson's, with their answers
    low: float | None  # of its 95 % interval
    high: float | None
    pick: Any  # the column with its highest mean score
    picks_leader: bool | None  # None before anyone has answered


def judge_reports(engine: Engine, names: Sequence[str]) -> list[JudgeReport]:
    """`names` are those of the pool's judges."""
    pool, machines = engine.pool, engine.ledger.machines
    if not isinstance(pool, OutputPool):
        return []
    reports = [
        _report(engine, pool, *one, False) for one in zip(names, pool.facts.scores, strict=True)
    ]
    for name, number in sorted(machines.numbers.items()):
        if (own := machines.annotators == number).any():
            reports.append(
                _report(engine, pool, name, pool.scores_by(*machines.table[:2, own]), True)
            )
    return reports


def _report(
    engine: Engine, pool: OutputPool, name: str, scores: Floats, machine: bool
) -> JudgeReport:
    labels = engine.ledger.consensus().current
    units = np.flatnonzero(labels >= 0)
    said, values = pool.expected_by(scores, units).astype(float), pool.values(labels[units])
    both, pick = np.isfinite(said), _pick(engine, pool.authors.row_of, scores)
    agrees = None if pick is None or not len(units) else pick == engine.lead.leader
    return JudgeReport(
        *(name, machine, int(np.isfinite(scores).sum()), int(both.sum())),
        *_correlation(said[both], values[both], pool.paired),
        *(None if pick is None else engine.column(pick), agrees),
    )


def _pick(engine: Engine, row_of: Indices, scores: Floats) -> int | None:
    """By each score's distance from its item's mean, as it may have scored each on other items."""
    table = np.ma.masked_invalid(np.append(scores, np.nan)[row_of])
    table = table[table.count(axis=1) > 1]
    means = (table - table.mean(axis=1)[:, None]).mean(axis=0)
    means = np.where(engine.settings.prior > 0, np.ma.filled(means, -np.inf), -np.inf)
    return int(means.argmax()) if np.count_nonzero(means == means.max()) == 1 else None


def _correlation(
    said: Floats, values: Floats, paired: bool
) -> tuple[float | None, float | None, float | None]:
    """With Fisher's (1921) interval."""
    count = len(said)
    if paired:  # Which of two outputs is called the first must not matter.
        said, values = np.append(said, -said), np.append(values, 1 - values)
    if count < FEWEST_COMPARED or not np.ptp(said) or not np.ptp(values):
        return None, None, None
    found = float(np.corrcoef(said, values)[0, 1])
    reach = np.array([-1.96, 1.96]) / np.sqrt(count - 3)
    low, high = np.tanh(np.arctanh(np.clip(found, -1 + 1e-9, 1 - 1e-9)) + reach).tolist()
    return found, min(low, found), max(high, found)
