"""Calibrates the probabilities that are stated for labels. No hypothesis's score depends on it.

The label model can be too sure or too modest in ways that its own posterior cannot show. So a
regression with three weights corrects its held-out predictions. The first is the temperature of Guo
et al. (2017), "On Calibration of Modern Neural Networks". The others are for the chance that every
hypothesis is wrong, which the label model is apt to blame on the annotators: one for all items, and
one that grows with their disagreement, so that disputed items say little about the unanimous.

Among fine classes, such as breeds of dog, many items fit several. The label then *lapses* to any
class that has a vote, however clear the majority.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ulam.arrays import Floats
from ulam.kinds.classify import constants
from ulam.kinds.classify.answers import AnswerModel
from ulam.kinds.classify.design import DesignRows
from ulam.kinds.classify.options import Options


class Calibration(NamedTuple):
    weights: Floats
    lapse: float  # the share of such items


def _features(rows: DesignRows, p: Floats) -> Floats:
    unvoted, outvoted = rows.share == 0, 1 - rows.options.max(rows.share)
    return np.stack([np.log(p), unvoted, unvoted * outvoted[rows.options.owner]])


def _by_votes(rows: DesignRows) -> Floats:
    """Each option's chance on an item that fits any class with a vote."""
    return rows.options.normalise(np.sqrt(rows.share) + 1e-12)


def calibrated(rows: DesignRows, p: Floats, calibration: Calibration) -> Floats:
    options, (weights, lapse) = rows.options, calibration
    p = options.softmax(weights @ _features(rows, p))
    lapsed = lapse * p * (rows.share > 0)
    return np.asarray(p - lapsed + options.sum(lapsed)[options.owner] * _by_votes(rows))


def calibrate(answers: AnswerModel, held_out: Floats) -> Calibration:
    """At the posterior's mode."""
    rows, options, design = answers.rows, answers.rows.options, answers.rows.design
    features = _features(rows, held_out)
    if_lapsed = options.dot(_by_votes(rows), answers.likelihood)
    by_lapse = (if_lapsed[options.owner] - answers.likelihood) * (rows.share > 0)
    usual_power = constants.POWER[0] * design.if_weak(constants.WEAK_POWER)
    usual_odds = constants.LAPSE[0] * np.log(design.pool.n_classes / 2) ** 3
    widths = np.array([constants.POWER[1], *constants.UNVOTED_WIDTHS, constants.LAPSE[1]])

    def at(normals: Floats) -> Calibration:
        values = widths * normals
        power, odds = usual_power * np.exp(values[0]), usual_odds * np.exp(values[3])
        return Calibration(np.append(power, values[1:3]), odds / (1 + odds))

    def loss(normals: Floats) -> tuple[float, Floats]:
        weights, lapse = at(normals)
        p, likelihood = options.softmax(weights @ features), answers.likelihood + lapse * by_lapse
        explained = options.dot(p, likelihood)
        scaled = p / explained[options.owner]
        slope = np.append(features @ (scaled * likelihood - p), scaled @ by_lapse)
        slope *= widths * [weights[0], 1, 1, lapse * (1 - lapse)]
        return normals @ normals / 2 - np.log(explained).sum(), normals - slope

    # From the prior's mean, it can stop at a lesser mode that blames the annotators after all.
    start = [0, 2, 0, 0]
    return at(scipy.optimize.minimize(loss, start, jac=True, bounds=[(-6, 6)] * 4, tol=1e-5).x)


def allow_for_ambiguity(chance: Floats, options: Options, answers: AnswerModel) -> Floats:
    """Where people disagree unusually often, some items could be settled on any of their options.

    Each answer to an item leaves less room for that.
    """
    share = np.interp(answers.disagreement(), (constants.USUAL_DISAGREEMENT, 1), (0, 1))
    n_answers = np.bincount(answers.rows.items[answers.item_of], minlength=len(chance))
    return np.asarray(chance - share / (1 + n_answers) * (chance - 1 / options.counts).clip(0))
