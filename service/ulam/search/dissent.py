"""Less confidence when annotators take opposite sides on different items.

A posterior can explain that only by calling one side careless, and it picks whichever answered
less. Here, without any label model, each side may be the one that reads the task as it was meant.
Only gold, or more people, can say which.
"""

import math

import numpy as np
import scipy

from ulam.arrays import Floats
from ulam.search.strategies import Lead, Strategy

OPPOSITE_SIDES = (
    "Annotators side with different hypotheses, so the search asks for second opinions. "
    "Gold labels or another annotator can settle who is right."
)
# In standard deviations from an even split: four answers that all go one way are 2, and nine are 3.
SIDES_WITH, APART = 2.0, 5.0
CONTRARY = 0.025  # the share of people who read a task backwards: two outvote one


def allow_for_dissent(lead: Lead, strategy: Strategy) -> Lead:
    """Move belief from the leader to a rival that someone clearly sides with."""
    pool, ledger = strategy.pool, strategy.ledger
    if len(ledger.names) < 2 or pool.averages:
        return lead
    answers = ledger.table[:, ledger.gold[ledger.units] < 0]
    (units, _, people), cells = answers, pool.cell_of[answers[0]]
    leaning = strategy.kind.leanings(pool, answers, len(ledger.names), lead.leader)
    split = (leaning.min(0) <= -SIDES_WITH) & (leaning.max(0) >= SIDES_WITH)
    # Among many people and rivals, some are far apart by chance.
    comparisons = math.comb(len(ledger.names), 2) * max(pool.n_hypotheses - 1, 1)
    split &= np.ptp(leaning, axis=0) ** 2 >= APART**2 + 4 * math.log(comparisons)
    rivals = np.flatnonzero(split & (strategy.settings.prior > 0))
    if not len(rivals):
        return lead
    differing = pool.cell_sizes @ (pool.votes[:, rivals] != pool.votes[:, [lead.leader]])
    matters = (differing > strategy.settings.tolerance * pool.n_items) | strategy.settings.by_class
    chances = matters * np.minimum(_chance_of_rival(leaning[:, rivals], _contrary(strategy)), 0.5)
    rival, chance = rivals[chances.argmax()], float(chances.max())
    p_best = lead.p_best.copy()
    moved = max(p_best[lead.leader] - (1 - chance), 0)
    p_best[[lead.leader, rival]] += -moved, moved
    lead = lead._replace(confidence=min(lead.confidence, 1 - chance), p_best=p_best)
    if chance < 2 * CONTRARY:
        return lead
    partisan = np.abs(leaning[people, rival]) >= SIDES_WITH
    differs = pool.votes[cells, rival] != pool.votes[cells, lead.leader]
    contested = units[partisan & differs & (ledger.answers_on[units] < 3)]
    return lead._replace(contested_by=rivals[chances >= 2 * CONTRARY], contested=contested)


def _chance_of_rival(leaning: Floats, contrary: Floats) -> Floats:
    """The chance that each rival's side is the true one, if a person is contrary by this chance."""
    ours, theirs = scipy.special.log_ndtr(leaning), scipy.special.log_ndtr(-leaning)
    backwards, forwards = np.log(contrary)[:, None], np.log1p(-contrary)[:, None]
    if_rival = np.logaddexp(forwards + theirs, backwards + ours).sum(0)
    if_leader = np.logaddexp(forwards + ours, backwards + theirs).sum(0)
    return np.asarray(scipy.special.expit(if_rival - if_leader))


def _contrary(strategy: Strategy) -> Floats:
    """Per person: the chance that they read the task backwards, given their answers to gold."""
    ledger, gold = strategy.ledger, strategy.ledger.gold[strategy.ledger.units]
    marks = np.where(ledger.labels == gold, 1, -1) * (gold >= 0)
    score, count = (np.bincount(ledger.annotators, w, len(ledger.names)) for w in (marks, marks**2))
    z = score / np.sqrt(np.maximum(count, 1))
    against = scipy.special.log_ndtr(-z) - scipy.special.log_ndtr(z)
    return np.asarray(scipy.special.expit(scipy.special.logit(CONTRARY) + against).clip(1e-12, 0.5))
