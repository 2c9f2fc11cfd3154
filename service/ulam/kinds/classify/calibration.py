"""How far to believe the label model about single items, judged by its held-out predictions.

The regression can be wrong in two ways that its own posterior cannot show. Its scores may be too
sharp, and some items have nothing to do with their votes. Both are measured here. This changes the
probabilities that are stated for labels, and no score of a hypothesis.
"""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats
from ulam.kinds.classify import constants
from ulam.kinds.classify.answers import AnswerModel
from ulam.kinds.classify.options import Options

_STEPS = np.linspace(-2.5, 2.5, 9)  # in standard deviations of the prior
MOST_ITEMS = 2000


class Calibration(NamedTuple):
    power: float
    lapse: float  # the share of items whose class is as good as random

    def of(self, options: Options, p: Floats) -> Floats:
        flatter = options.normalise(p**self.power)
        return (1 - self.lapse) * flatter + self.lapse * options.by_chance


def calibrate(answers: AnswerModel, held_out: Floats) -> Calibration:
    """The posterior mean, on a grid. The more the votes scatter, the more lapses are expected."""
    every, design = answers.rows.options, answers.rows.design
    options, places = every.take(np.arange(0, len(every), 1 + len(every) // MOST_ITEMS))
    p, likelihood = held_out[places], answers.likelihood[places]
    powers = constants.POWER[0] * np.exp(constants.POWER[1] * _STEPS)
    odds = constants.LAPSE[0] * design.scatter * np.exp(constants.LAPSE[1] * _STEPS)
    lapses = odds / (1 + odds)
    explained = np.array([options.dot(options.normalise(p**t), likelihood) for t in powers])
    by_chance = options.dot(options.by_chance, likelihood)
    chances = explained[:, None] + lapses[:, None] * (by_chance - explained[:, None])
    evidence = np.log(chances + 1e-300).sum(2) - (_STEPS[:, None] ** 2 + _STEPS**2) / 2
    weights = np.exp(evidence - evidence.max())
    weights /= weights.sum()
    return Calibration(float(weights.sum(1) @ powers), float(weights.sum(0) @ lapses))
