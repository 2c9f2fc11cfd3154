"""Doubt when annotators take opposite sides on different items.

A posterior can explain that only by calling one side careless, and it picks whichever answered
less. Here, without any label model, each side may be the one that reads the task as it was meant.
Only gold, or more people, can say which.
"""

import math

import numpy as np
import scipy

from ulam.search.arrays import Floats, Indices, Votes, kernel
from ulam.search.outputs import RIGHT, GradedPool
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
    if len(ledger.names) < 2:
        return lead
    items, labels, people = ledger.table[:, pool.gold[ledger.items] < 0]
    cells = pool.cell_of[items]
    leanings = _leanings_in_verdicts if isinstance(pool, GradedPool) else _leanings
    leaning = leanings(pool.votes, cells, labels, people, len(ledger.names), lead.leader)
    split = (leaning.min(0) <= -SIDES_WITH) & (leaning.max(0) >= SIDES_WITH)
    # Among many people and rivals, some are far apart by chance.
    chances = math.comb(len(ledger.names), 2) * max(pool.n_hypotheses - 1, 1)
    split &= np.ptp(leaning, axis=0) ** 2 >= APART**2 + 4 * math.log(chances)
    rivals = np.flatnonzero(split & (strategy.settings.prior > 0))
    if not len(rivals):
        return lead
    differing = pool.cell_sizes @ (pool.votes[:, rivals] != pool.votes[:, [lead.leader]])
    matters = (differing > strategy.settings.tolerance * pool.n_scored) | strategy.settings.by_class
    doubts = matters * np.minimum(_chance_of_rival(leaning[:, rivals], _contrary(strategy)), 0.5)
    rival, doubt = rivals[doubts.argmax()], float(doubts.max())
    p_best = lead.p_best.copy()
    moved = max(p_best[lead.leader] - (1 - doubt), 0)
    p_best[[lead.leader, rival]] += -moved, moved
    lead = lead._replace(confidence=min(lead.confidence, 1 - doubt), p_best=p_best)
    if doubt < 2 * CONTRARY:
        return lead
    partisan = np.abs(leaning[people, rival]) >= SIDES_WITH
    differs = pool.votes[cells, rival] != pool.votes[cells, lead.leader]
    contested = items[partisan & differs & (ledger.answers_on[items] < 3)]
    return lead._replace(contested_by=rivals[doubts >= 2 * CONTRARY], contested=contested)


def _chance_of_rival(leaning: Floats, contrary: Floats) -> Floats:
    """The chance that each rival's side is the true one, if a person is contrary by this chance."""
    ours, theirs = scipy.special.log_ndtr(leaning), scipy.special.log_ndtr(-leaning)
    backwards, forwards = np.log(contrary)[:, None], np.log1p(-contrary)[:, None]
    if_rival = np.logaddexp(forwards + theirs, backwards + ours).sum(0)
    if_leader = np.logaddexp(forwards + ours, backwards + theirs).sum(0)
    return np.asarray(scipy.special.expit(if_rival - if_leader))


def _contrary(strategy: Strategy) -> Floats:
    """Per person: the chance that they read the task backwards, given their answers to gold."""
    ledger, gold = strategy.ledger, strategy.pool.gold[strategy.ledger.items]
    marks = np.where(ledger.labels == gold, 1, -1) * (gold >= 0)
    score, count = (np.bincount(ledger.annotators, w, len(ledger.names)) for w in (marks, marks**2))
    z = score / np.sqrt(np.maximum(count, 1))
    against = scipy.special.log_ndtr(-z) - scipy.special.log_ndtr(z)
    return np.asarray(scipy.special.expit(scipy.special.logit(CONTRARY) + against).clip(1e-12, 0.5))


@kernel
def _leanings(
    votes: Votes, cells: Indices, labels: Indices, people: Indices, n_people: int, leader: int
) -> Floats:
    """People × rivals: how far their answers favour the leader, in standard deviations."""
    net = np.zeros((n_people, votes.shape[1]), np.int32)
    count = np.zeros((n_people, votes.shape[1]), np.int32)
    for answer in range(len(cells)):
        row, label, person = votes[cells[answer]], labels[answer], people[answer]
        ours = np.int32(row[leader] == label)
        for rival in range(len(row)):
            side = ours - np.int32(row[rival] == label)
            net[person, rival] += side
            count[person, rival] += side * side
    return np.asarray(net / np.sqrt(np.maximum(count, 1)))


@kernel
def _leanings_in_verdicts(
    votes: Votes, cells: Indices, labels: Indices, people: Indices, n_people: int, leader: int
) -> Floats:
    """The same, from the share that they pass of each one's outputs: they may see more of one."""
    seen, passed = np.zeros((2, n_people, votes.shape[1])), np.zeros((2, n_people, votes.shape[1]))
    for answer in range(len(cells)):
        row, person = votes[cells[answer]], people[answer]
        for rival in range(len(row)):
            if row[rival] != row[leader]:
                seen[row[leader], person, rival] += 1
                passed[row[leader], person, rival] += labels[answer] == RIGHT
    total = np.maximum(seen[0] + seen[1], 1)
    share = (passed[0] + passed[1]) / total
    variance = share * (1 - share) * seen[0] * seen[1] / total
    return np.asarray((passed[RIGHT] - share * seen[RIGHT]) / np.sqrt(variance + 1e-9))
