"""What holds for every metric."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score

from tests.search.pools import classifiers
from ulam.search.metrics import METRICS

ORACLES = {"accuracy": accuracy_score}


@pytest.mark.parametrize("name", METRICS)
def test_a_metric_agrees_with_scikit_learn_and_spans_zero_to_one(name):
    predictions, truth = classifiers([0, 0.1, 0.4], n_classes=4, abstain=0.1)
    predictions = np.column_stack([predictions, np.full(len(truth), -1)])
    scores = METRICS[name].scores(predictions, truth)
    assert scores == pytest.approx([ORACLES[name](truth, column) for column in predictions.T])
    assert scores[0] == 1 > scores[1] > scores[2] > scores[3] == 0
