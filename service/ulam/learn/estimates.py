"""What the true labels may be, for scoring a model when few of its labels were drawn at random.

The search picks items by their votes, so the chance of a label *given* the votes and the input can
be learned from its items and applied to the rest. A small regression learns it from what each
contender said of the labelled items while they were held out. Every contender has a weight of its
own there, so its estimate follows how often it really was right.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, logit

from ulam.learn.examples import Array
from ulam.learn.softmax import answers_loss, label_likelihood, softmax

DRAWS = 300
SAID_SD = 0.4  # of the log odds that a contender is right, beyond what the logits say
NOISE_SD = 0.4  # of the log odds that a label is wrong, around the annotators' estimated rates
# The search never asks where all agree, so it cannot see how often they are all wrong. This part of
# the items' mean uncertainty is taken to be spread over every item, however plain it seems.
LAPSE = 0.25


@dataclass(frozen=True)
class Clue:
    """Items × classes, and the mean and standard deviation of its weight before any label."""

    values: Array
    mean: float
    sd: float

    @classmethod
    def of_said(cls, said: Array, n_classes: int) -> "Clue":
        return cls(said[:, None] == np.arange(n_classes), 0, SAID_SD)


class Truths:
    """A posterior over the labels of some items, of which the first have answers."""

    def __init__(self, clues: list[Clue], labels: Array, certainty: Array) -> None:
        self._clues = np.stack([clue.values for clue in clues], axis=2, dtype=np.float32)
        self._labels, self._log_odds = labels, logit(certainty.clip(1e-3, 1 - 1e-3))
        self._mean = np.array([clue.mean for clue in clues])
        self._sd = np.array([clue.sd for clue in clues])
        self._lapse = LAPSE * float(1 - self._regression(np.zeros(len(clues) + 1)).max(1).mean())
        start = np.zeros(len(clues) + 1)
        self._mode = minimize(self._objective, start, jac=True, method="L-BFGS-B").x
        # Laplace's approximation. Answers that surprise must not widen it beyond the prior.
        curvature = approx_fprime(self._mode, lambda at: self._objective(at)[1], 1e-3)
        values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
        self._root = vectors / np.sqrt(np.maximum(values, 1))

    @property
    def chances(self) -> Array:
        """Items × classes."""
        return self._chances(self._mode)

    def draws(self, rng: np.random.Generator) -> Iterator[Array]:
        """Labels for all the items, many times over."""
        half = rng.standard_normal((DRAWS // 2, len(self._mode))) @ self._root.T
        for step in np.vstack([half, -half]):
            below = self._chances(self._mode + step).cumsum(axis=1)[:, :-1]
            yield (below < rng.random((len(below), 1))).sum(axis=1)

    def _regression(self, normals: Array) -> Array:
        weights = (self._mean + self._sd * normals[:-1]).astype(np.float32)
        return softmax(self._clues @ weights)

    def _with_lapses(self, p: Array) -> Array:
        return np.asarray((1 - self._lapse) * p + self._lapse / self._clues.shape[1])

    def _certainty(self, normals: Array) -> Array:
        return np.asarray(expit(self._log_odds + NOISE_SD * normals[-1]))

    def _chances(self, normals: Array) -> Array:
        p, n = self._with_lapses(self._regression(normals)), len(self._labels)
        likelihood = label_likelihood(self._labels, self._certainty(normals), p.shape[1])
        p[:n] = answers_loss(likelihood)(p[:n])[1]
        return p

    def _objective(self, normals: Array) -> tuple[float, Array]:
        clues, certainty = self._clues[: len(self._labels)], self._certainty(normals)
        p = softmax(clues @ (self._mean + self._sd * normals[:-1]))
        hit = self._with_lapses(certainty)  # a lapse acts as one more mistake
        value, after = answers_loss(label_likelihood(self._labels, hit, p.shape[1]))(p)
        excess = (hit - after[np.arange(len(p)), self._labels]) / (hit * (1 - hit))
        on_noise = NOISE_SD * (1 - self._lapse) * excess @ (certainty * (1 - certainty))
        slope = np.append(self._sd * np.tensordot(p - after, clues, 2), on_noise)
        return value + normals @ normals / 2, slope + normals
