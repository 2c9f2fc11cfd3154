import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

import ulam


def patterns(weights, biases):
    points = ulam.halfspace_cells(weights, biases)
    return sorted(map(tuple, ulam.halfspace_predictions(points, weights, biases).tolist()))


def has_interior(weights, biases, pattern):
    """A linear program looks for a point with a margin on the wanted side of every boundary."""
    real = weights.any(1)
    if ((biases > 0) != pattern)[~real].any():
        return False
    signs, dimensions = (2 * np.array(pattern) - 1)[real], weights.shape[1]
    rows = np.column_stack([-signs[:, None] * weights[real], np.ones(len(signs))])
    bounds = [(None, None)] * dimensions + [(None, 1)]
    return -linprog([0] * dimensions + [-1], rows, signs * biases[real], bounds=bounds).fun > 1e-7


def test_a_point_on_the_boundary_is_class_0():
    found = ulam.halfspace_predictions([[1, 1], [2, 1], [0, 0]], [[1, -1], [0, 1]], [0, -0.5])
    assert found.tolist() == [[0, 1], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("count", "dimensions"), [(1, 1), (1, 3), (2, 3), (50, 1), (90, 2), (30, 3)]
)
@pytest.mark.parametrize("units", [(1, 1, 1), (1e-6, 1e5, 1)])
def test_boundaries_in_general_position_make_the_known_number_of_cells(count, dimensions, units):
    rng = np.random.default_rng(count)
    weights = rng.standard_normal((count, dimensions)) * units[:dimensions]
    found = patterns(weights, rng.standard_normal(count))
    assert len(found) == len(set(found)) == sum(math.comb(count, k) for k in range(dimensions + 1))


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_parallel_equal_and_concurrent_boundaries(dimensions, seed):
    rng = np.random.default_rng(seed)
    weights, biases = rng.integers(-1, 2, (6, dimensions)), rng.integers(-1, 2, 6) * (seed % 3)
    every = itertools.product([0, 1], repeat=6)
    assert patterns(weights, biases) == [p for p in every if has_interior(weights, biases, p)]


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("centre", [0, 0.1, 1e4])
def test_boundaries_through_one_point(dimensions, centre):
    weights = np.random.default_rng(0).standard_normal((12, dimensions))
    expected = 2 * sum(math.comb(11, k) for k in range(dimensions))
    assert len(patterns(weights, -weights.sum(1) * centre)) == expected


def test_theorem_3_halfspaces_are_neighborly_with_c_star_0():
    rng = np.random.default_rng(0)
    weights, biases = rng.standard_normal((12, 3)), rng.standard_normal(12)
    found = ulam.Search(patterns(weights, biases)).report()
    assert (found.neighborly, found.c_star) == (True, 0)


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        (np.ones((2, 4)), [0, 0], "up to 3 dimensions"),
        (np.ones((2000, 3)), np.zeros(2000), "may be at most"),
        ([[1, np.nan]], [0], r"weights\[0, 1\] is nan"),
        ([[1, 2]], [0, 1], "biases"),
        ([1, 2], [0, 1], "hypotheses × features"),
    ],
)
def test_bad_halfspaces_are_refused(weights, biases, message):
    with pytest.raises(ValueError, match=message):
        ulam.halfspace_cells(weights, biases)


def test_features_must_match_the_weights():
    with pytest.raises(ValueError, match="3 features, but the weights 2"):
        ulam.halfspace_predictions(np.ones((4, 3)), [[1, 2]], [0])
