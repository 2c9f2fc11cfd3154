"""What the posterior says of each hypothesis, as records that can be stored or shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Indices
from ulam.schemas.reports import Hypothesis
from ulam.search.engine import Engine
from ulam.search.posterior import Estimate

Records = NDArray[Any]  # best first: `column`, and the figures of a `Hypothesis`


def top_columns(engine: Engine, count: int) -> Indices | None:
    """The columns that head the ranking, if the pool is too wide to rank whole in every round."""
    if (rough := engine.posterior.shortlist()) is None:
        return None
    others = np.arange(engine.pool.n_columns) != engine.leader
    keys = -rough[engine.pool.hypothesis_of], -engine.p_best, ~engine.in_the_running, others
    return np.lexsort(keys)[:count]


def records_of(engine: Engine, columns: Indices, unread: Floats) -> Records:
    """`unread` has each column's share of abstentions."""
    (score, gaps), scale = _estimates(engine, columns), engine.kind.scale
    score = Estimate(*(scale.low + scale.span * each for each in score))
    gaps = gaps and Estimate(*(scale.span * each for each in gaps))
    running = engine.in_the_running[columns]
    figures: dict[str, NDArray[Any]] = {
        "column": columns.astype(np.int32),
        "p_best": engine.p_best[columns],
        "contender": np.isin(columns, engine.contenders) & running,
        "retired": ~running,
        "unread": unread[columns],
    }
    for name, estimate in (("estimated_score", score), ("gap", gaps)):
        figures |= zip((name, f"{name}_low", f"{name}_high"), estimate or (), strict=False)
    fields = [(name, values.dtype) for name, values in figures.items()]
    records = np.rec.fromarrays(list(figures.values()), fields)
    order = (-score.mean, -figures["p_best"], figures["retired"], columns != engine.leader)
    return records[np.lexsort(order)]


def _estimates(engine: Engine, columns: Indices) -> tuple[Estimate, Estimate | None]:
    """The scores, and the gaps to the leader."""
    if (leader := engine.leader) is None:
        return engine.posterior.scores(columns), None
    by = engine.requirements.confidence.estimator(engine.lead.leader)
    hypotheses = by.pool.hypothesis_of[columns]
    scores, gaps = by.posterior.scores(hypotheses), by.gaps(columns, behind=leader)
    if not engine.goal.on_traffic or engine.kind.realizable:
        return scores, gaps
    gaps = gaps and by.sampling.gaps(gaps, hypotheses, by.pool.hypothesis_of[leader])
    return by.sampling.scores(scores, hypotheses), gaps


def ranking(records: Records, names: Sequence[str], costs: Floats | None) -> list[Hypothesis]:
    fields, ranked = records.dtype.names or (), []
    for row in records.tolist():
        figures = dict(zip(fields, row, strict=True))
        column = figures.pop("column")
        if costs is not None and not np.isnan(costs[column]):
            figures["cost"] = costs[column]
        ranked.append(Hypothesis(name=names[column], **figures))
    return ranked


def head_to_head(engine: Engine, columns: Indices) -> Estimate:
    """Each one's lead over each, or its win rate, by the answers that the ranking rests on."""
    by = engine.requirements.confidence.estimator(engine.lead.leader)
    rows = [by.gaps(columns, behind=column) for column in columns.tolist()]
    leads, scale = np.array(rows).transpose(1, 0, 2), engine.kind.scale
    return Estimate(*((0.5 + leads).clip(0, 1) if scale.head_to_head else scale.span * leads))
