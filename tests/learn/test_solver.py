"""SVMPlus reaches the optimum that a general solver finds for the primal."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels

from tests.learn.primal import solve_primal
from ulam import OracleSVM, SVMPlus
from ulam.learn.kernels import Kernel
from ulam.learn.solver import interior_point, solve
from ulam.learn.solver.gram import Gram

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
NOTES = {
    "full rank": lambda rng, n: rng.normal(size=(n, 8)),
    "low rank": lambda rng, n: rng.normal(size=(n, 1)),
    "repeated": lambda rng, n: np.eye(3)[rng.integers(3, size=n)],
    "constant": lambda rng, n: np.ones((n, 2)),
}


def draw(seed, n, notes="low rank", duplicates=False, blank_share=0.0):
    rng = np.random.default_rng(seed)
    X, privileged = rng.normal(size=(n, 3)), NOTES[notes](rng, n)
    y = np.where(X[:, 0] + rng.normal(scale=0.7, size=n) > 0, 1, -1)
    if duplicates:  # Some twins share their label and note, and some contradict each other.
        X[n // 2 :] = X[: n - n // 2]
        privileged[-n // 4 :] = privileged[n - n // 2 + -n // 4 : n - n // 2]
    y[:2] = 1, -1
    privileged[1:][rng.random(n - 1) < blank_share] = np.nan
    return X, y, privileged


def assert_optimal(model, X, y, privileged, weights=1.0):
    noted = ~np.isnan(privileged[:, 0])
    K, K_star = (
        pairwise_kernels(rows, metric=kernel, filter_params=True, gamma=0.3)
        for rows, kernel in [
            (X, model.kernel),
            (np.nan_to_num(privileged), model.privileged_kernel),
        ]
    )
    costs = model.C * weights * np.ones(len(y))
    optimum, values, _ = solve_primal(K, K_star, y, costs, model.slack_penalty, model.slack, noted)
    assert model.objective_[0] == pytest.approx(optimum, rel=1e-5)
    own = model.decision_function(X)
    assert own - model.intercept_ == pytest.approx(values, abs=0.01 * np.abs(values).max() + 1e-4)

    # The intercepts need not be unique, so they are judged by the primal value that they give.
    slacks = np.where(noted, model.slack_function(privileged), np.maximum(0, 1 - y * own))
    assert (y * own >= 1 - slacks - 1e-6).all()
    assert model.slack == "hinge" or slacks.min() >= -1e-6
    assert costs @ np.maximum(slacks, 0) <= optimum * (1 + 1e-5)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    data=st.builds(
        draw,
        st.integers(0, 10**6),
        st.integers(4, 60),
        st.sampled_from(list(NOTES)),
        st.booleans(),
        st.sampled_from([0.0, 0.0, 0.3, 0.9]),
    ),
    C=st.sampled_from([1.0, 1e-3, 0.1, 10.0, 1e3]),
    slack_penalty=st.sampled_from([1.0, 1e-3, 0.1, 10.0, 1e4]),
    slack=st.sampled_from(["hinge", "nonnegative"]),
    kernel=st.sampled_from(["rbf", "linear"]),
    privileged_kernel=st.sampled_from(["rbf", "linear"]),
    weighted=st.booleans(),
)
def test_it_agrees_with_the_primal(data, weighted, **parameters):
    X, y, privileged = data
    weights = np.linspace(0.1, 3, len(y)) if weighted else np.ones(len(y))
    model = SVMPlus(gamma=0.3, privileged_gamma=0.3, **parameters)
    assert_optimal(model.fit(X, y, weights, privileged=privileged), X, y, privileged, weights)


@pytest.mark.parametrize("slack", ["hinge", "nonnegative"])
@pytest.mark.parametrize("blank_share", [0.0, 0.4])
def test_the_fallback_finds_the_same_sparse_solution(slack, blank_share):
    X, y, privileged = draw(1, 80, blank_share=blank_share)
    smo = SVMPlus(slack=slack, gamma=0.3, privileged_gamma=0.3).fit(X, y, privileged=privileged)
    fallback = SVMPlus(**smo.get_params() | {"max_iter": 0}).fit(X, y, privileged=privileged)
    assert (smo.solver_, fallback.solver_) == (["smo"], ["interior-point"])
    assert_optimal(fallback, X, y, privileged)
    assert fallback.support_.tolist() == smo.support_.tolist()


def test_an_unconverged_model_is_never_silent(monkeypatch):
    monkeypatch.setattr(interior_point, "MOST_VARIABLES", 10)
    X, y, privileged = draw(2, 80)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        model = SVMPlus(max_iter=5).fit(X, y, privileged=privileged)
    assert not model.converged_
    optimum = SVMPlus().fit(X, y, privileged=privileged).objective_[0]
    assert model.objective_[0] < optimum <= model.objective_[0] * (1 + model.duality_gap_)


@pytest.mark.parametrize("notes", NOTES)
def test_small_blocks_and_a_small_cache_change_nothing(notes, monkeypatch):
    X, y, privileged = draw(3, 500, notes, blank_share=0.1)
    whole = SVMPlus().fit(X, y, privileged=privileged)
    monkeypatch.setattr(solve, "MOST_FREE_ROWS", 200)
    pieces = SVMPlus(cache_size=0.05).fit(X, y, privileged=privileged)
    assert whole.solver_ == pieces.solver_ == ["smo"]
    assert pieces.decision_function(X) == pytest.approx(whole.decision_function(X), abs=1e-2)


def test_the_cache_keeps_its_latest_rows_and_no_more():
    matrix, computed = np.arange(64.0 * 64).reshape(64, 64), []
    gram = Gram(
        lambda rows: computed.extend(rows) or matrix[rows], 64, megabytes=4 * 64 * 8 / 2**20
    )
    for rows in ([0, 1, 2], [0, 3], [4], [0, 3, 4], [1]):
        assert (gram.block(np.array(rows)) == matrix[np.ix_(rows, rows)]).all()
    assert computed == [0, 1, 2, 3, 4, 1]
    assert (gram.times(np.ones(64)) == matrix.sum(axis=0)).all()


def test_a_warm_start_saves_steps_and_ends_at_the_same_place():
    X, y, privileged = draw(4, 300, blank_share=0.2)
    warm = SVMPlus(warm_start=True).fit(X, y, privileged=privileged)
    warm.set_params(C=1.3, slack_penalty=0.8).fit(X, y, privileged=privileged)
    cold = SVMPlus(C=1.3, slack_penalty=0.8).fit(X, y, privileged=privileged)
    assert warm.n_iter_[0] < cold.n_iter_[0] / 2
    assert warm.objective_ == pytest.approx(cold.objective_, rel=1e-6)


@pytest.mark.parametrize("change", ["slack", "rows", "weights"])
def test_a_warm_start_survives_a_different_problem(change):
    X, y, privileged = draw(5, 60, blank_share=0.2)
    slack = "nonnegative" if change == "slack" else "hinge"
    model = SVMPlus(slack=slack, gamma=0.3, privileged_gamma=0.3, warm_start=True)
    model.fit(X, y, privileged=privileged)
    if change == "rows":
        X, y, privileged = draw(6, 60)
    weights = np.linspace(0.1, 2, 60) if change == "weights" else np.ones(60)
    model.set_params(slack="hinge").fit(X, y, weights, privileged=privileged)
    assert_optimal(model, X, y, privileged, weights)


def test_the_oracle_recovers_the_hyperplane_whose_slacks_it_is_given():
    X, y, _ = draw(7, 200)
    w, b = np.array([1.5, 0.2, -0.1]), 0.3
    oracle = OracleSVM(kernel="linear").fit(X, y, slacks=np.maximum(0, 1 - y * (X @ w + b)))
    assert oracle.coef_[0] == pytest.approx(w, abs=1e-4)
    assert oracle.intercept_[0] == pytest.approx(b, abs=1e-4)


def test_the_oracle_refuses_margins_that_nothing_meets():
    X, y, _ = draw(8, 60)
    with pytest.raises(ValueError, match="meets the margins"):
        OracleSVM(kernel="linear").fit(X, y, slacks=np.zeros(60))


@pytest.mark.parametrize("gamma", [1e-9, 0.1, 3, 500])
def test_the_solvers_rbf_kernel_is_scikit_learns(gamma):
    X = np.random.default_rng(0).normal(size=(300, 4))
    gram = Kernel.fit("rbf", gamma, X, np.ones(300)).gram(X, 100)
    expected = pairwise_kernels(X, metric="rbf", gamma=gamma)
    assert np.allclose(gram.block(np.arange(300)), expected, 1e-14 * (1 + 100 * gamma), 1e-300)
