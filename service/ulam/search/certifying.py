"""A search's audit: how far it has come, what the rest will cost, and the file that proves it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ulam.arrays import Indices
from ulam.claims.certificate import Sealed, committed
from ulam.claims.scoring import Names
from ulam.claims.shuffle import part_of_risk
from ulam.search.audit_cost import likely_answers
from ulam.search.engine import Engine
from ulam.search.population import ON_TIME
from ulam.search.proof import Proof
from ulam.search.requirements import BEFORE_AUDIT


class AuditProgress(NamedTuple):
    leader: int  # a column
    rivals_left: int  # 0 once it is certified
    answers: int  # units labelled since the shuffle
    skipped: int  # units that it still needs, which were skipped and count against the leader
    traffic_margin: float | None  # once it is certified


def audit_progress(engine: Engine) -> AuditProgress | None:
    """None until an audit has begun."""
    audit, leader = engine.requirements.audit, engine.lead.leader
    if audit is None or engine.shuffle is None:
        return None
    labelled = engine.ledger.consensus().current >= 0
    rivals = np.isin(engine.pool.hypothesis_of, audit.standing(leader).rivals)
    skipped = audit.needed(leader, np.flatnonzero(engine.eligibility.skipped & ~labelled))
    answers = int(labelled.sum() - labelled[engine.shuffle.known].sum())
    margin = audit.traffic_margin(leader) if audit.met(leader) else None
    return AuditProgress(engine.column(leader), int(rivals.sum()), answers, len(skipped), margin)


def answers_to_certify(engine: Engine, attempt: int) -> int | None:
    """About how many more answers a certificate takes, or None if it cannot be had.

    This reads the whole pool a few times. `attempt` counts if there is no shuffle yet.
    """
    if not engine.requirements.compares or "certify" in engine.refusals:
        return None
    if whole := engine.posterior.answers_to_certify(engine.goal.risk * part_of_risk(attempt)):
        progress = audit_progress(engine)
        if progress is None:
            search = min(BEFORE_AUDIT, whole // 2, engine.pool.n_units - whole)
            return whole + max(search - len(engine.ledger), 0)
        return max(whole - progress.answers, whole // 20, 1)
    if engine.pool.averages:
        return None
    audit = engine.requirements.audit_of(engine.shuffle or engine.new_shuffle("trial", attempt))
    assert isinstance(audit, Proof)
    return likely_answers(engine, partial(audit.units_needed, engine.lead.leader))


def proved_tolerance(engine: Engine) -> float | None:
    """The least tolerance at which the labels so far would certify the leader, if there is one."""
    requirements = engine.requirements
    if not requirements.compares or "certify" in engine.refusals:
        return None
    audit = requirements.audit
    if audit is None:  # with no draws, only what holds whatever the other labels are
        undrawn = replace(
            engine.new_shuffle("", 1), known=engine.pool.around(engine.lead.leader)[1]
        )
        audit = requirements.audit_of(undrawn)
    return audit.least_tolerance(engine.lead.leader)


def sealed(engine: Engine, names: Names) -> Sealed | None:
    """None while nothing is certified."""
    ledger, population, leader = engine.ledger, engine.population, engine.certified
    progress, shuffle, origins = audit_progress(engine), engine.shuffle, population.origins
    if leader is None or shuffle is None or progress is None:
        return None
    fields, hypotheses = committed(shuffle, engine.in_the_running, names.hypotheses)
    labels = ledger.consensus().current
    units = np.flatnonzero(labels >= 0) if engine.pool.paired else engine.pool.every_unit
    fields |= {"units": units.tolist()} if engine.pool.paired else {}
    fields |= {
        "job": names.job,
        "leader": names.hypotheses[leader],
        "tolerance": engine.settings.tolerance,
        "traffic_margin": progress.traffic_margin,
        "risk": engine.goal.risk,
        "classes": list(names.classes),
        "items": list(names.items),
        "labels": [None if label < 0 else label for label in labels[units].tolist()],
        "labels_by": ledger.labels_by,
        "labelled_by": _labelled_by(engine, units),
        **population.scoring.to_json(names),
    }
    for name, numbers in (("draws", shuffle.items), ("groups", origins.groups)):
        if (numbers != np.arange(len(numbers))).any():
            fields[name] = numbers.tolist()
    arrivals = population.arrivals[engine.pool.hypothesis_of[engine.in_the_running]]
    for hypothesis, arrival in zip(hypotheses, arrivals.tolist(), strict=True):
        if arrival != ON_TIME:
            hypothesis["late"], fields["seen_by"] = arrival, origins.seen_by.tolist()
    return Sealed(fields, hypotheses)


def _labelled_by(engine: Engine, units: Indices) -> list[str | None]:
    """For each unit without gold, the first of those who gave it its label, or had a say in it."""
    ledger, pool = engine.ledger, engine.pool
    agreeing = (ledger.labels == ledger.consensus().current[ledger.units]) | pool.averages
    answers = ledger.table[:, ledger.counted & agreeing & (pool.gold[ledger.units] < 0)]
    first = {unit: ledger.names[who] for unit, _, who in answers.T[::-1].tolist()}
    return list(map(first.get, units.tolist()))


def certificate(engine: Engine, names: Names) -> Iterator[bytes] | None:
    """The file that `ulam verify` checks, or None while nothing is certified."""
    found = sealed(engine, names)
    return found and file_of(found, engine, names.hypotheses)


def file_of(found: Sealed, engine: Engine, hypotheses: Sequence[str]) -> Iterator[bytes]:
    scoring, of_name = (
        engine.population.scoring,
        dict(zip(hypotheses, engine.pool.hypothesis_of, strict=True)),
    )
    return found.file(lambda name: scoring.predictions(of_name[name]))
