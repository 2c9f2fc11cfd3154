"""The three ways to deploy a model: what each would score, and where the model may be sure."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ulam.learn.cascade import Cascade
from ulam.learn.committee import Committee
from ulam.learn.cross_fitting import Folds, lessons_among, stack
from ulam.learn.estimates import Clue, Truths
from ulam.learn.examples import Array, Candidates, TrainingSet
from ulam.learn.labels import Labelled
from ulam.learn.model import ALONE, CASCADE, COMBINED, NEVER, WINNER, Calibration, Unseen
from ulam.learn.scores import USUAL_SHARPNESS, fit_sharpness
from ulam.learn.softmax import label_likelihood, softmax
from ulam.learn.stacking import Opinions, Teacher, distil, shortlist

# Scores are estimated on at most this many items, or this many items × classes.
MOST_ITEMS, MOST_LOGITS = 10_000, 2_000_000
MOST_CERTAINTY = 0.995
Z = 1.96


@dataclass(frozen=True)
class Uses:
    """`figures` goes into the report, and `said` has held-out labels for the labelled items."""

    alone: Calibration
    combined: tuple[Committee, Calibration] | None
    unseen: Unseen
    said: dict[str, Array]
    figures: dict[str, Any]


class _Sample:
    """The labelled items, and some of the others, each of which stands for several."""

    def __init__(
        self, examples: TrainingSet, rows: list[Labelled], folds: Folds, rng: np.random.Generator
    ) -> None:
        self.aim, self.n_classes, self._rng = examples.aim, len(examples.classes), rng
        self.labels = np.array([row.label for row in rows])
        self.certainty = np.minimum([row.certainty for row in rows], MOST_CERTAINTY)
        n, room = len(rows), min(MOST_ITEMS, MOST_LOGITS // self.n_classes)
        others = n + rng.permutation(len(folds.items) - n)[:room]
        self.places = np.append(np.arange(n), others)
        self.weights = np.ones(len(self.places))
        self.weights[n:] = (len(examples.gold) - n) / max(len(others), 1)
        groups = np.arange(len(examples.gold)) if examples.groups is None else examples.groups
        self.groups = np.unique(groups[folds.items[self.places]], return_inverse=True)[1]

    def calibrated(self, logits: Array, truths: Truths, winner: Array) -> tuple[float, Cascade]:
        said = logits.argmax(axis=1)
        sharpness = fit_sharpness(logits, truths.chances[np.arange(len(said)), said], self.weights)
        return sharpness, Cascade.of(said, softmax(sharpness * logits).max(axis=1), winner)

    def scores(self, truths: Truths, cascades: list[Cascade]) -> Array:
        """Cascades × draws × steps. Random weights (Rubin 1981) turn the pool into its traffic."""
        found = []
        for labels in truths.draws(self._rng):
            weights = self.weights * self._rng.exponential(size=self.groups.max() + 1)[self.groups]
            found.append(
                [one.scores(labels, weights, self.n_classes, self.aim) for one in cascades]
            )
        return np.array(found).transpose(1, 0, 2)


def weigh_uses(
    examples: TrainingSet, rows: list[Labelled], folds: Folds, own: Array, rng: np.random.Generator
) -> Uses:
    """`own` holds the SVM's held-out logits for the items of `folds`."""
    sample = _Sample(examples, rows, folds, rng)
    if examples.candidates is None:
        return _alone(sample, folds, own)
    some = folds.items[sample.places[-2000:]]
    candidates = shortlist(examples.candidates, some, examples.posterior_labels[some])
    return _beside_winner(sample, folds, own, candidates)


def _alone(sample: _Sample, folds: Folds, own: Array) -> Uses:
    logits, said = own[sample.places], own.argmax(axis=1)
    usual = USUAL_SHARPNESS + np.log(sample.n_classes - 1)
    clues = [Clue(logits, usual, usual / 2), Clue.of_said(said[sample.places], sample.n_classes)]
    truths = Truths(clues, sample.labels, sample.certainty)
    sharpness, cascade = sample.calibrated(logits, truths, np.full(len(logits), -1))
    estimate = _estimate(sample.scores(truths, [cascade])[0, :, -1], lowest=0)
    option = {"use": ALONE, "estimate": estimate, "over_winner": None, "calls": 0.0, "cost": None}
    unseen = Unseen(folds.items, {ALONE: said})
    figures = {"winner": None, "uses": [], "options": [option], "curve": []}
    return Uses(Calibration(sharpness, NEVER), None, unseen, {}, figures)


def _beside_winner(sample: _Sample, folds: Folds, own: Array, candidates: Candidates) -> Uses:
    aim, places, n = sample.aim, sample.places, len(sample.labels)
    opinions = Opinions(own, candidates.votes[folds.items])
    winner = opinions.votes[:, candidates.winner].astype(int)
    likelihood = label_likelihood(sample.labels, sample.certainty, sample.n_classes)
    stacked = stack(opinions, folds.folds, places, likelihood, candidates, aim)
    lessons = opinions[lessons_among(places)]
    teacher = Teacher(lessons, opinions[:n], likelihood, candidates.winner)
    committee = distil(teacher, lessons, candidates, aim)

    said = {WINNER: winner, ALONE: own.argmax(axis=1), COMBINED: stacked.said}
    clues = [Clue(stacked.teacher_logits, 0.85, 0.25), Clue(own[places], 0, 0.7)]
    clues += [Clue.of_said(labels[places], sample.n_classes) for labels in said.values()]
    truths = Truths(clues, sample.labels, sample.certainty)
    own_sharpness, alone = sample.calibrated(own[places], truths, winner[places])
    sharpness, combined = sample.calibrated(stacked.logits, truths, winner[places])
    of_alone, of_combined = sample.scores(truths, [alone, combined])
    by_agreement = alone.step_by_agreement(sample.weights, sample.groups, aim)
    step = max(alone.step_by_labels(of_alone, sample.weights, aim), by_agreement)
    combined_step = combined.step_by_labels(of_combined, sample.weights, aim)
    threshold = alone.threshold(step)
    sure = softmax(own_sharpness * own).max(axis=1) >= threshold
    said[CASCADE] = np.where(sure, said[ALONE], winner)

    calls, used = (
        1 - alone.saved(sample.weights),
        [candidates.names.index(u) for u in committee.uses],
    )

    def option(use: str, scores: Array, share: float, called: list[int]) -> dict[str, Any]:
        return {
            "use": use,
            "estimate": _estimate(scores, lowest=0),
            "over_winner": _estimate(scores - of_alone[:, 0], lowest=-1),
            "calls": float(share * len(called)),
            "cost": _relative_cost(candidates, called, share),
        }

    figures = {
        "winner": candidates.names[candidates.winner],
        "uses": committee.uses,
        "options": [
            option(WINNER, of_alone[:, 0], 1, [candidates.winner]),
            option(ALONE, of_alone[:, -1], 0, []),
            option(CASCADE, of_alone[:, step], calls[step], [candidates.winner]),
            option(COMBINED, of_combined[:, -1], 1, used),
        ],
        "curve": [
            {"calls": float(calls[s])} | _estimate(of_alone[:, s], lowest=0)
            for s in np.unique(calls, return_index=True)[1]
        ],
        "by_agreement": {
            "calls": float(calls[by_agreement]),
            "threshold": alone.threshold(by_agreement),
        },
    }
    return Uses(
        Calibration(own_sharpness, threshold),
        (committee, Calibration(sharpness, combined.threshold(combined_step))),
        Unseen(folds.items, {u: said[u] for u in (ALONE, COMBINED, CASCADE)}),
        {use: said[use][:n] for use in (WINNER, COMBINED, CASCADE)},
        figures,
    )


def _relative_cost(candidates: Candidates, called: list[int], share: float) -> float | None:
    """As a multiple of the winner's, where the costs are known and the winner has one."""
    if (costs := candidates.costs) is None or not costs[candidates.winner] > 0:
        return None
    cost = float(share * costs[called].sum() / costs[candidates.winner])
    return None if np.isnan(cost) else cost


def _estimate(draws: Array, lowest: int) -> dict[str, float]:
    mean, margin = float(draws.mean()), Z * float(draws.std())
    return {"mean": mean, "low": max(mean - margin, lowest), "high": min(mean + margin, 1)}
