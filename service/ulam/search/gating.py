"""Two columns against each other: the estimated difference, and the gate."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from ulam.claims.gate import GateAudit, Outcome, Pair
from ulam.claims.shuffle import Shuffle
from ulam.schemas.decisions import Comparison, GateResult
from ulam.search import slices
from ulam.search.audit_cost import likely_answers
from ulam.search.engine import Engine
from ulam.wording import counted, in_points


class PairNames(NamedTuple):
    candidate: str
    baseline: str
    metric: str


def compare(engine: Engine, pair: Pair, names: PairNames) -> Comparison:
    if engine.kind.ranking_kind() is not engine.kind:
        engine = slices.with_answers(slices.of_pool(engine), engine.ledger)
    gaps = engine.gaps(np.array([pair.baseline]), behind=pair.candidate)
    assert gaps is not None
    difference, low, high = (float(each[0]) for each in gaps)
    deviation = max(high - difference, difference - low) / 1.96
    probability = scipy.special.ndtr((difference + pair.margin + 1e-9) / (deviation + 1e-12))
    return Comparison(
        **names._asdict(),
        margin=pair.margin,
        probability=float(probability),
        difference=difference,
        low=low,
        high=high,
    )


def gate_audit(engine: Engine, pair: Pair, shuffle: Shuffle | None) -> GateAudit:
    """With no shuffle, only labels that leave no doubt at all can decide."""
    pool = engine.pool
    if shuffle is None:
        shuffle = replace(engine.new_shuffle("", 1), known=np.arange(pool.n_units))
    candidate, baseline = pool.hypothesis_of[[pair.candidate, pair.baseline]].tolist()
    risk = shuffle.risk_of_pair(pair.candidate, pair.baseline, engine.goal.risk)
    scoring = engine.kind.scoring(pool, engine.settings.metric)
    audit_of = partial(engine.kind.audit, scoring, engine.ledger, shuffle)
    return GateAudit(audit_of, pool.n_hypotheses, Pair(candidate, baseline, pair.margin), risk)


def gate(engine: Engine, pair: Pair, names: PairNames, shuffle: Shuffle | None) -> GateResult:
    engine.require("gate")
    comparison, needed = compare(engine, pair, names), None
    outcome = gate_audit(engine, pair, shuffle).outcome()
    if outcome == "undecided":
        trial = gate_audit(engine, pair, shuffle or engine.new_shuffle("trial", 1))
        needed = max(likely_answers(engine, trial.units_needed), 1)
    return GateResult(
        **comparison.model_dump(),
        outcome=outcome,
        risk=engine.goal.risk,
        answers_needed=needed,
        collecting=False,
        text=_in_words(comparison, outcome, engine.goal.risk, needed or 0),
    )


def _in_words(found: Comparison, outcome: Outcome, risk: float, needed: int) -> str:
    behind = f"more than {in_points(found.margin)} behind" if found.margin else "behind"
    claim = f"{behind} {found.baseline} in {found.metric}"
    if outcome == "undecided":
        return (
            f"Undecided: the labels do not yet show whether {found.candidate} is {claim}. "
            f"That should take about {counted(needed, 'more answer')}."
        )
    said = (
        f"Passed: {found.candidate} is not"
        if outcome == "passed"
        else f"Failed: {found.candidate} is"
    )
    return f"{said} {claim}, by these people's labels, at a risk of {100 * risk:.4g} %."
