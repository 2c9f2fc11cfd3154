"""Fitting a committee: a teacher reads every candidate, and a student imitates it with a few.

The teacher learns from the labels: Wolpert (1992), "Stacked Generalization". The student learns
from the teacher on the whole pool, so choosing its candidates spends no labels: Bucila, Caruana and
Niculescu-Mizil (2006), "Model Compression".
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ulam.learn.committee import Committee
from ulam.learn.examples import Aim, Array, Candidates
from ulam.learn.softmax import Features, answers_loss, fit_softmax, imitation_loss, softmax

MOST_USED = 6
MOST_CANDIDATES = 100
MOST_CLASSES_FOR_TABLES = 20
# The student imitates on at most this many items, or this many items × classes.
MOST_LESSONS, MOST_LOGITS = 1500, 300_000
# A cheaper set of candidates is preferred if it gives up no more than this part of the tolerance.
SLACK = 0.5

# The teacher's prior, as means and standard deviations in log odds.
OWN = 1.0, 1.0  # on the SVM's decision values
POPULARITY = 0.5, 0.5  # on the log of a class's share of all votes
CONSENSUS = 2.0, 1.5
WINNER = 0.3, 0.5
VOTER_SD, TABLE_SD, BIAS_SD = 0.55, 0.85, 0.3  # the first two shrink as the candidates grow
LIKENESS_RATE = 5.0  # near-copies share one voice in the consensus
STUDENT_SD, STUDENT_TABLE_SD = 2.0, 0.7


@dataclass(frozen=True)
class Opinions:
    """About some items: the SVM's logits, from models that did not see them, and the votes."""

    own: Array
    votes: Array

    def __getitem__(self, rows: Array | slice) -> "Opinions":
        return Opinions(self.own[rows], self.votes[rows])

    def of(self, candidates: list[int]) -> "Opinions":
        return Opinions(self.own, self.votes[:, candidates])


def shortlist(candidates: Candidates, items: Array, labels: Array) -> Candidates:
    """The winner, and those that agree most with these labels of these items."""
    if len(candidates.names) <= MOST_CANDIDATES:
        return candidates
    hits = (candidates.votes[items] == labels[:, None]).sum(axis=0)
    hits[candidates.winner] = len(items) + 1
    kept = np.argsort(-hits, kind="stable")[:MOST_CANDIDATES]
    costs = None if candidates.costs is None else candidates.costs[kept]
    return Candidates([candidates.names[h] for h in kept], candidates.votes[:, kept], 0, costs)


class Teacher:
    """Each label's chance given every candidate's vote. It is never deployed."""

    def __init__(self, pool: Opinions, labelled: Opinions, likelihood: Array, winner: int) -> None:
        n, n_classes = pool.votes.shape[1], likelihood.shape[1]
        self._habits = _habits(pool.votes, n_classes)
        vote_weights = _vote_weights(pool.votes)
        self._popularity = np.log(vote_weights @ self._habits + 0.1 / n_classes)
        # The shared weights: the SVM's, each candidate's, popularity's, and that of having a vote.
        is_winner, rivals = np.arange(n) == winner, np.log(n_classes - 1)
        any_vote = np.log(max(1, n_classes / 8))
        mean = np.r_[OWN[0], (CONSENSUS[0] + rivals / 3) * vote_weights, POPULARITY[0], any_vote]
        mean[1 + winner] += WINNER[0]
        spread = np.r_[OWN[1], np.full(n, VOTER_SD / n**0.25), POPULARITY[1], 0.3 + any_vote / 3]
        together = np.pad([CONSENSUS[1] * vote_weights, WINNER[1] * is_winner], ((0, 0), (1, 2)))
        root = np.hstack([np.diag(spread), together.T])
        features = self._features(labelled)
        table_sd = np.r_[BIAS_SD, np.full(features.free.shape[1] - 1, TABLE_SD / n**0.5)]
        self._weights = fit_softmax(features, answers_loss(likelihood), mean, root, table_sd)

    def logits(self, opinions: Opinions) -> Array:
        return self._features(opinions).logits(*self._weights)

    def _features(self, opinions: Opinions) -> Features:
        plain = _features(opinions)
        voted = sparse.csr_array(plain.shared[:, 1:].sum(axis=1)[:, None] > 0)
        shared = sparse.hstack([plain.shared, sparse.csr_array(voted.shape), voted], "csr")
        # A vote counts for as much as it departs from its candidate's habit.
        offsets = np.pad(np.column_stack([-self._habits.T, self._popularity]), ((0, 0), (1, 1)))
        free = plain.free.toarray()
        if free.shape[1] > 1:
            free[:, 1:] -= np.column_stack([self._habits, 1 - self._habits.sum(axis=1)]).ravel()
        return Features(shared, offsets, free)


@dataclass(frozen=True)
class _Student:
    used: list[int]
    committee: Committee
    chances: Array


def distil(teacher: Teacher, pool: Opinions, candidates: Candidates, aim: Aim) -> Committee:
    """The cheapest committee that the teacher expects to score nearly as high as any."""
    pool = pool[: min(MOST_LESSONS, MOST_LOGITS // pool.own.shape[1])]
    wanted, equal = softmax(teacher.logits(pool)), np.ones(len(candidates.names))
    students = _grow(pool, wanted, candidates.names, equal)
    costs = equal if candidates.costs is None else candidates.costs
    costs = np.nan_to_num(costs, nan=np.nanmax(costs, initial=0))  # unknown is not cheap
    if np.ptp(costs):  # A call is never quite free, or useless free ones would fill every seat.
        students += _grow(pool, wanted, candidates.names, costs + 0.05 * costs.mean())
    scores = np.array([_expected_score(one.chances, wanted, aim) for one in students])
    good = [students[n] for n in np.flatnonzero(scores >= scores.max() - SLACK * aim.tolerance)]
    return min(good, key=lambda one: (costs[one.used].sum(), len(one.used))).committee


def _grow(pool: Opinions, wanted: Array, names: list[str], costs: Array) -> list[_Student]:
    """Add one candidate at a time: the one that explains most of what is left, for its cost."""
    students, student = [], _imitate(pool, wanted, names, [])
    while len(student.used) < min(MOST_USED, len(names)):
        worth = _explained(pool.votes, wanted - student.chances) / costs
        worth[student.used] = -1
        student = _imitate(pool, wanted, names, [*student.used, int(worth.argmax())])
        students.append(student)
    return students


def _imitate(pool: Opinions, wanted: Array, names: list[str], used: list[int]) -> _Student:
    features, n, k = _features(pool.of(used)), len(used), wanted.shape[1]
    table_sd = np.full(features.free.shape[1], STUDENT_TABLE_SD)
    weights, table = fit_softmax(
        features, imitation_loss(wanted), np.ones(1 + n), STUDENT_SD * np.eye(1 + n), table_sd
    )
    tables = table[1:].reshape(-1, k + 1, k)
    committee = Committee([names[h] for h in used], weights[0], table[0], weights[1:], tables)
    return _Student(used, committee, softmax(features.logits(weights, table)))


def _explained(votes: Array, residual: Array) -> Array:
    """For each candidate, about how much of the residual its votes would account for."""
    n_items, n_classes = residual.shape
    if n_classes > MOST_CLASSES_FOR_TABLES:
        return np.asarray((np.take_along_axis(residual, votes, 1) * (votes >= 0)).sum(axis=0) ** 2)
    hot = _one_hot(votes, n_classes)
    squares = ((hot.T @ residual) ** 2).sum(axis=1) / (hot.sum(axis=0) + n_items / 100)
    return np.asarray(squares.reshape(votes.shape[1], -1).sum(axis=1))


def _expected_score(chances: Array, truth: Array, aim: Aim) -> float:
    said, n_classes = chances.argmax(axis=1), truth.shape[1]
    hits = np.bincount(said, truth[np.arange(len(said)), said], n_classes)
    counts = hits, np.bincount(said, minlength=n_classes), truth.sum(axis=0)
    return float(aim.score(*(count[:, None] for count in counts))[0])


def _features(opinions: Opinions) -> Features:
    """Those of a `Committee`: the SVM's logit and each vote; a bias and, if any, the tables."""
    (n_items, n_classes), votes = opinions.own.shape, opinions.votes
    items, voters = np.nonzero(votes >= 0)
    places = items * n_classes + votes[items, voters], voters
    marks = sparse.csr_array((np.ones(len(items)), places), (n_items * n_classes, votes.shape[1]))
    shared = sparse.hstack([sparse.csr_array(opinions.own.reshape(-1, 1)), marks], "csr")
    free = [sparse.csr_array(np.ones((n_items, 1)))]
    if n_classes <= MOST_CLASSES_FOR_TABLES:
        free.append(_one_hot(votes, n_classes))
    return Features(shared, np.zeros((n_classes, shared.shape[1])), sparse.hstack(free, "csr"))


def _one_hot(votes: Array, n_classes: int) -> sparse.csr_array:
    n_items, n = votes.shape
    columns = votes.astype(int) % (n_classes + 1) + np.arange(n) * (n_classes + 1)
    layout = np.ones(votes.size), columns.ravel(), np.arange(n_items + 1) * n
    return sparse.csr_array(layout, (n_items, n * (n_classes + 1)))


def _habits(votes: Array, n_classes: int) -> Array:
    """Candidates × classes: the share of the items on which each votes for each."""
    return np.asarray(_one_hot(votes, n_classes).mean(axis=0).reshape(-1, n_classes + 1)[:, :-1])


def _vote_weights(votes: Array) -> Array:
    distance = np.array([(votes[:1000] != column[:, None]).mean(0) for column in votes[:1000].T])
    usual = np.quantile(distance, 0.9, axis=1, keepdims=True) + 1e-9
    vote_weights = 1 / np.exp(-LIKENESS_RATE * distance / usual).sum(axis=1)
    return np.asarray(vote_weights / vote_weights.sum())
