import pytest

from tests.search.pools import classifiers
from ulam.notebook.simulation import simulate


@pytest.mark.slow
def test_curves_fall_to_no_regret():
    predictions, truth = classifiers([0.3, 0.35, 0.02, 0.25], 100, 3)
    curves = simulate(predictions, truth, 3, error=0.05, answers=45, runs=2)
    assert len(curves) == 6
    runs = curves["modified-ngbs"]
    assert runs.regret.shape == runs.confidence.shape == (2, 46)
    assert not runs.regret[:, -1].any() and runs.wrong_claims == 0
    first = runs.converged_at[0]
    assert runs.confidence[0, first] >= 0.95 > runs.confidence[0, :first].max(initial=0)


def test_wrong_claims_are_counted():
    predictions, truth = classifiers([0] + [0.4] * 15)
    runs = simulate(predictions, truth, error=0.4, runs=10, strategies=["gbs"], target="exact")
    assert runs["gbs"].wrong_claims == (runs["gbs"].regret[:, -1] > 0).sum() > 4


def test_the_truth_must_cover_every_item():
    with pytest.raises(ValueError, match=r"truth\[1\] is -1"):
        simulate([[0, 1], [1, 0]], [0, -1])
