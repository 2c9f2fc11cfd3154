"""One hypothesis, class by class: its precision, its recall and what it confuses."""

from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Floats, Indices
from ulam.search.metrics.f_measure import PRECISION, RECALL, FMeasure
from ulam.search.posteriors.base import Estimate
from ulam.search.posteriors.best.chances import LabelChances
from ulam.search.posteriors.best.scores import JointScores


class ClassScores(NamedTuple):
    classes: Indices
    predicted: Floats  # how many items it gives each
    precision: Estimate
    recall: Estimate
    confusion: Floats  # the items to expect: labels down; its predictions, then abstentions, across


def class_scores(chances: LabelChances, hypothesis: int, most: int) -> ClassScores:
    predicted, labelled = chances.counts.predicted[:, hypothesis], chances.counts.labelled[:, 0]
    classes = np.sort(np.argsort(-predicted - labelled, kind="stable")[:most])

    def of_each(recall_weight: float) -> Estimate:
        metrics = (FMeasure(recall_weight, label) for label in classes.tolist())
        scores = (JointScores(chances, metric, np.array([hypothesis])) for metric in metrics)
        return Estimate(*np.hstack([each.levels(np.zeros(1, np.intp)) for each in scores]))

    confusion = chances.confusion(hypothesis, np.append(classes, -1))[classes]
    return ClassScores(classes, predicted[classes], of_each(PRECISION), of_each(RECALL), confusion)
