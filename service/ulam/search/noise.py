"""How often people err: each annotator's slips, and the items that mislead everybody."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, vector_kernel
from ulam.search.posterior import Estimate

# These were chosen by measurement: see docs/benchmarks/best.md.
TYPICAL_SLIP = 0.055  # with the misleading items, about the error of a careful crowd
BETWEEN_CROWDS = 0.7  # the standard deviation of the log of a crowd's rate
WITHIN_CROWD = 0.5  # and of a person's, around their crowd's
CARELESS = 0.05  # the share of annotators who are nothing like their crowd
MISLEADING = 0.04  # the share of items on which everybody errs alike, before any answer
MISLEADING_PER_SLIP = 1.2  # high, as people err most on the disputed items that a search asks about
MOST_MISLEADING_WITHOUT_GOLD = 0.12  # beyond this, a guess would discard most of each answer
MOST_MISLEADING = 0.2  # with gold to show it
SHARED_PART = 0.3  # the most that misleading items explain of a stated error

_EDGES = np.linspace(0, 1, 33) ** 1.5  # slip rates, as fractions of a random clicker's
_STEPS = np.linspace(-2.5, 2.5, 9)
_STEP_CHANCES = np.exp(-(_STEPS**2) / 2) / np.exp(-(_STEPS**2) / 2).sum()


class Noise(NamedTuple):
    slip: Floats  # per annotator, and last for a newcomer
    misleading: float


class NoiseGrid:
    """Bayesian estimates of the noise, on grids."""

    def __init__(self, n_classes: int, n_annotators: int) -> None:
        self._chance, self._rows = 1 - 1 / n_classes, n_annotators + 1
        self._slips, self._crowds = _slip_priors(n_classes)

    def expected(self, stated: float | None) -> Noise:
        """The noise before any answer, or the one whose total error is as stated."""
        if stated is None:
            slip, misleading = _STEP_CHANCES @ self._crowds @ self._slips, MISLEADING
        else:
            error = max(stated, 1e-4)
            misleading = min(SHARED_PART * error, MISLEADING)
            slip = (error - misleading) / (1 - misleading / self._chance)
        return Noise(np.full(self._rows, slip), misleading)

    def slip_posterior(self, annotators: Indices, right: Floats, wrong: Floats) -> Floats:
        """Each annotator's slip rate, from each answer's chance without a slip and with one."""
        fit = np.ones((self._rows, len(self._slips)))
        _multiply_on_grid(right, wrong - right, annotators, self._slips, fit)
        by_crowd = fit @ self._crowds.T
        evidence = np.log(by_crowd).sum(0)
        crowds = np.exp(evidence - evidence.max()) * _STEP_CHANCES
        posterior: Floats = fit * ((crowds / crowds.sum() / by_crowd) @ self._crowds)
        return posterior

    def mean_slip(self, posterior: Floats) -> Floats:
        return posterior @ self._slips

    def errors(self, posterior: Floats, misleading: float) -> Estimate:
        """Total error rates. Answers cannot reveal misleading items, so `low` assumes none."""
        below = np.hstack([np.zeros((len(posterior), 1)), posterior.cumsum(1)])
        bounds = [np.interp((0.025, 0.975), row, _EDGES * self._chance) for row in below]
        low, high = np.reshape(bounds, (-1, 2)).T
        rest = 1 - misleading / self._chance
        return Estimate(
            misleading + rest * self.mean_slip(posterior), low, misleading + rest * high
        )


def usual_misleading(slip: float) -> float:
    """A task on which people slip often is also one on which more items mislead them all."""
    return float(
        np.clip(
            MISLEADING_PER_SLIP * slip,
            MISLEADING / 2,
            MOST_MISLEADING_WITHOUT_GOLD,
        )
    )


def misleading_rate(usual: float, plain: Floats, misled: Floats) -> float:
    """The share of misleading items, from the chance of each gold item's answers either way."""
    grid = np.minimum(usual * np.exp(_STEPS * BETWEEN_CROWDS), MOST_MISLEADING)
    fit = _STEP_CHANCES[None].copy()
    _multiply_on_grid(plain, misled - plain, np.zeros(len(plain), np.intp), grid, fit)
    return float(fit[0] @ grid / fit.sum())


def clarity(top: Floats, hit: Floats | float, false_alarm: Floats | float) -> Floats:
    """The share of the variance that one noisy answer removes, for an option of chance `top`."""
    named = false_alarm + top * (hit - false_alarm)
    return (hit - false_alarm) ** 2 * top * (1 - top) / (named * (1 - named) + 1e-12)


@cache
def _slip_priors(n_classes: int) -> tuple[Floats, Floats]:
    """The grid of slip rates, and their distribution in crowds from careful to sloppy."""
    slips, widths = (_EDGES[1:] + _EDGES[:-1]) / 2 * (1 - 1 / n_classes), np.diff(_EDGES)
    centres = np.log(TYPICAL_SLIP) + BETWEEN_CROWDS * _STEPS
    crowds = (
        np.exp(-(((np.log(slips) - centres[:, None]) / WITHIN_CROWD) ** 2) / 2) * widths / slips
    )
    crowds *= (1 - CARELESS) / crowds.sum(1, keepdims=True)
    crowds += CARELESS / 2 * widths
    crowds[:, -1] += CARELESS / 2
    return slips, crowds


@vector_kernel
def _multiply_on_grid(base: Floats, slope: Floats, row: Indices, grid: Floats, out: Floats) -> None:
    """Multiply a row of `out` by each base + slope · grid, keeping it in range up to a factor."""
    for i in range(len(base)):
        products, total = out[row[i]], 0.0
        for g in range(len(grid)):
            products[g] *= base[i] + slope[i] * grid[g]
            total += products[g]
        if total < 1e-30:
            for g in range(len(grid)):
                products[g] = products[g] / total + 1e-200
