"""Programs that annotate: what to ask them, and who may be one unmarked."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import scipy

from ulam.arrays import Indices

if TYPE_CHECKING:
    from ulam.search.engine import Engine

FEWEST_COPIED, COPIED_SHARE = 12, 0.95
# An honest person agrees with a good hypothesis on this share of disputed units, or as often as
# other people, gold or the plurality of enough hypotheses do.
HONEST_SHARE, FEWEST_VOTERS = 0.75, 5
FALSE_ALARMS = 0.01  # the chance that anyone in a job is named wrongly
COPIER = (
    "The answers of {!r} copy one hypothesis. If a program gave them, mark it as a machine: "
    "otherwise it is judging itself."
)


def machine_question(engine: "Engine", name: str, skipped: Iterable[int] = ()) -> int | None:
    """One that this program has neither answered nor skipped, a disputed one if it can."""
    units, machines = engine.eligibility.open_units(name), engine.ledger.machines
    units[machines.units_of(name)] = units[engine.units_of(skipped)] = False
    if (units & engine.pool.decisive).any():
        units &= engine.pool.decisive
    rng = np.random.default_rng([engine.settings.seed, len(machines)])
    unit = engine.pool.any_of(units, rng)
    return None if unit is None else engine.posed(unit, name)


def copiers(engine: "Engine") -> list[str]:
    """Those who give one hypothesis's answers more often than an honest person could by chance."""
    pool, ledger, found = engine.pool, engine.ledger, []
    if pool.averages:  # a hypothesis has no answers to copy
        return []
    answers = ledger.table[:, pool.decisive[ledger.units]]
    suspects = np.flatnonzero(np.bincount(answers[2]) >= FEWEST_COPIED)
    limit = FALSE_ALARMS / max(len(suspects) * pool.n_hypotheses, 1)
    for person in (who for who in suspects.tolist() if ledger.names[who] not in ledger.experts):
        own, others = answers[:2, answers[2] == person][:, -200:], answers[:2, answers[2] != person]
        copied = np.flatnonzero(engine.kind.copied(pool, *own)).tolist()
        if any(_by_chance(engine, hypothesis, own, others) < limit for hypothesis in copied):
            found.append(ledger.names[person])
    return sorted(found)


def _by_chance(engine: "Engine", hypothesis: int, own: Indices, others: Indices) -> float:
    """The chance of agreeing this often with a hypothesis that is simply good."""
    pool, gold = engine.pool, engine.ledger.gold
    # Nobody can have copied a hypothesis that came after their answer.
    own = own[:, engine.population.origins.seen_by[pool.item_of[own[0]]] > pool.columns[hypothesis]]
    known = np.flatnonzero(gold >= 0)

    def agreeing(units: Indices, labels: Indices) -> int:
        return int((pool.votes[pool.cell_of[units], hypothesis] == labels).sum())

    witnesses = [(others[0], others[1]), (known, gold[known])]
    if len(others[0]) + len(known) < FEWEST_COPIED and agreeing(*own) < own.shape[1]:
        return 1.0  # with nobody to gainsay it, the hypothesis may be this good
    plurality = scipy.stats.mode(pool.votes_on(own[0]), axis=1).mode if own.size else own[1]
    witnesses += [(own[0], plurality)] * (pool.n_hypotheses >= FEWEST_VOTERS)
    honest = max(HONEST_SHARE, *((agreeing(*w) + 1) / (len(w[0]) + 2) for w in witnesses))
    return float(scipy.special.bdtrc(agreeing(*own) - 1, own.shape[1], honest))
