"""One hypothesis, class by class: its precision, its recall and what it confuses."""

import numpy as np

from ulam.kinds.classify.chances import LabelChances
from ulam.kinds.classify.scores import JointScores
from ulam.search.metrics.f_measure import PRECISION, RECALL, FMeasure
from ulam.search.posterior import ClassScores, Estimate


def class_scores(chances: LabelChances, hypothesis: int, most: int) -> ClassScores:
    predicted, labelled = chances.counts.predicted[:, hypothesis], chances.counts.labelled[:, 0]
    classes = np.sort(np.argsort(-predicted - labelled, kind="stable")[:most])

    def of_each(recall_weight: float) -> Estimate:
        metrics = (FMeasure(recall_weight, label) for label in classes.tolist())
        scores = (JointScores(chances, metric, np.array([hypothesis])) for metric in metrics)
        return Estimate(*np.hstack([each.levels(np.zeros(1, np.intp)) for each in scores]))

    confusion = chances.confusion(hypothesis, np.append(classes, -1))[classes]
    return ClassScores(classes, predicted[classes], of_each(PRECISION), of_each(RECALL), confusion)
