"""A search's audit: how far it has come, what the rest will cost, and the file that proves it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ulam.claims.certificate import Statement, certificate_file
from ulam.claims.scoring import Names
from ulam.search.audit_cost import likely_answers
from ulam.search.engine import Engine


class AuditProgress(NamedTuple):
    leader: int  # a column
    rivals_left: int  # 0 once it is certified
    answers: int  # units labelled since the shuffle
    skipped: int  # units that it still needs, which were skipped and count against the leader


def audit_progress(engine: Engine) -> AuditProgress | None:
    """None until an audit has begun."""
    audit, leader, labelled = engine.requirements.audit, engine.lead.leader, engine.ledger.labelled
    if audit is None or engine.shuffle is None:
        return None
    rivals = np.isin(engine.pool.hypothesis_of, audit.standing(leader).rivals)
    skipped = audit.needed(leader, np.flatnonzero(engine.eligibility.skipped & ~labelled))
    answers = int(labelled[engine.shuffle.order].sum())
    return AuditProgress(engine.column(leader), int(rivals.sum()), answers, len(skipped))


def answers_to_certify(engine: Engine, attempt: int) -> int | None:
    """About how many more answers a certificate takes, or None if it cannot be had.

    This reads the whole pool a few times. `attempt` counts if there is no shuffle yet.
    """
    if not engine.requirements.compares or "certify" in engine.refusals:
        return None
    audit = engine.requirements.audit_of(engine.shuffle or engine.new_shuffle("trial", attempt))
    return likely_answers(engine, partial(audit.units_needed, engine.lead.leader))


def certificate(engine: Engine, names: Names) -> Iterator[bytes] | None:
    """The file that `ulam verify` checks, or None while nothing is certified."""
    pool, ledger, leader = engine.pool, engine.ledger, engine.certified
    if leader is None or engine.shuffle is None:
        return None
    units, earliest = np.unique(ledger.units, return_index=True)
    labelled_by: list[str | None] = [None] * pool.n_units
    for unit, annotator in zip(units.tolist(), ledger.annotators[earliest].tolist(), strict=True):
        labelled_by[unit] = ledger.names[annotator] if pool.gold[unit] < 0 else None
    tolerance, risk = engine.settings.tolerance, engine.goal.risk
    statement = Statement(leader, engine.in_the_running, pool.hypothesis_of, tolerance, risk)
    scoring = engine.kind.scoring(pool, engine.settings.metric)
    return certificate_file(scoring, statement, engine.shuffle, ledger.first, labelled_by, names)
