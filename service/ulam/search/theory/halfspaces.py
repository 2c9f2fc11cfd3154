"""Hypotheses of the form w·x + b > 0 (Nowak 2009, Theorem 3)."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ulam.arrays import Floats
from ulam.search import validation as check

MOST_DIMENSIONS = 3
MOST_VOTES = 500_000_000  # possible cells × halfspaces
NEARLY_ZERO = 1e-10  # boundaries nearer than this, in angle or relative distance, are one
BLOCK = 4_000_000  # numbers held at once


def halfspace_predictions(
    features: ArrayLike, weights: ArrayLike, biases: ArrayLike
) -> NDArray[np.int8]:
    """Predict class 1 where `weights[h] @ features[i] + biases[h] > 0`, and class 0 elsewhere.

    Args:
        features: Items × features.
        weights: Hypotheses × features.
        biases: One number for each hypothesis.

    Returns:
        Items × hypotheses, ready for `Search`.

    Example:
        >>> ulam.halfspace_predictions([[0.0], [2.0]], weights=[[1.0]], biases=[-1.0]).tolist()
        [[0], [1]]
    """
    normals, offsets = _halfspaces(weights, biases)
    points = _finite_matrix("features", features, "items × features")
    if points.shape[1] != normals.shape[1]:
        raise ValueError(
            f"the items have {points.shape[1]} features, but the weights {normals.shape[1]}"
        )
    predictions = np.empty((len(points), len(normals)), np.int8)
    for rows in _blocks(len(points), len(normals)):
        predictions[rows] = points[rows] @ normals.T + offsets > 0
    return predictions


def halfspace_cells(weights: ArrayLike, biases: ArrayLike) -> Floats:
    """One point strictly inside each region that the boundaries cut space into.

    As a pool, these points offer every query that all of space does.

    Args:
        weights: Hypotheses × features, with up to three features.
        biases: One number for each hypothesis.

    Returns:
        Cells × features.

    Example:
        >>> len(ulam.halfspace_cells([[1, 0], [0, 1]], [0, 0]))  # two axes make four quadrants
        4
    """
    normals, offsets = _halfspaces(weights, biases)
    count, dimensions = normals.shape
    if dimensions > MOST_DIMENSIONS:
        raise ValueError(f"cells are generated for up to 3 dimensions, not {dimensions}")
    cells = sum(math.comb(count, k) for k in range(dimensions + 1))
    if cells * count > MOST_VOTES:
        raise ValueError(
            f"{count} halfspaces in {dimensions} dimensions make up to {cells:,} cells, "
            f"and cells × halfspaces may be at most {MOST_VOTES:,}"
        )
    # Scale the features alike, so that a small angle does not come from their units.
    scale = np.abs(normals).max(0, initial=0)
    scale[scale == 0] = 1
    return np.asarray(_points_in_cells(normals / scale, offsets, 0.0) / scale)


def _points_in_cells(normals: Floats, offsets: Floats, flat: float = NEARLY_ZERO) -> Floats:
    """Add the boundaries in turn. Each cell that one cuts has a face on it: a cell of the earlier
    boundaries within it, one dimension down. Step off each face to both sides.
    """
    lengths = np.linalg.norm(normals, axis=1)
    real = lengths > flat
    normals, offsets = normals[real] / lengths[real, None], offsets[real] / lengths[real]
    if not len(normals):
        return np.zeros((1, normals.shape[1]))
    if normals.shape[1] == 1:
        return _points_between(-offsets * normals[:, 0])[:, None]
    # The last boundary to cut a cell gave it a point, and no later one passes near that point.
    found = [_beside(last, normals, offsets) for last in range(len(normals))]
    return _one_per_cell(np.concatenate(found), normals, offsets)


def _points_between(cuts: Floats) -> Floats:
    cuts = np.sort(cuts)
    size = np.maximum(np.abs(cuts[1:]), np.abs(cuts[:-1]))
    apart = np.diff(cuts) > NEARLY_ZERO * np.maximum(size, np.median(np.abs(cuts)))
    margin = float(np.abs(cuts).max()) or 1.0
    middles = (cuts[1:] + cuts[:-1])[apart] / 2
    return np.concatenate([[cuts[0] - margin], middles, [cuts[-1] + margin]])


def _beside(last: int, normals: Floats, offsets: Floats) -> Floats:
    """Points on both sides of each face that the earlier boundaries cut boundary `last` into."""
    normal, earlier, earlier_offsets = normals[last], normals[:last], offsets[:last]
    origin, basis = -offsets[last] * normal, np.linalg.svd(normal[None])[2][1:]
    faces = origin + _points_in_cells(earlier @ basis.T, earlier @ origin + earlier_offsets) @ basis
    room = np.abs(faces @ earlier.T + earlier_offsets).min(1, initial=np.inf)
    step = np.where(np.isfinite(room), room / 2, 1.0)[:, None] * normal
    return np.concatenate([faces + step, faces - step])


def _one_per_cell(points: Floats, normals: Floats, offsets: Floats) -> Floats:
    """Of the points in each cell, the one farthest from any boundary."""
    sides = np.empty((len(points), (len(normals) + 7) // 8), np.uint8)
    room = np.empty(len(points))
    for rows in _blocks(len(points), len(normals)):
        distances = points[rows] @ normals.T + offsets
        sides[rows], room[rows] = np.packbits(distances > 0, axis=1), np.abs(distances).min(1)
    size = np.maximum(np.abs(points).max(1), np.median(np.abs(offsets)))
    inside = np.flatnonzero(room > NEARLY_ZERO / 100 * size)
    inside = inside[np.argsort(-room[inside], kind="stable")]
    _, first = np.unique(sides[inside].view(f"V{sides.shape[1]}"), return_index=True)
    return points[inside[first]]


def _blocks(rows: int, columns: int) -> list[slice]:
    size = max(BLOCK // max(columns, 1), 1)
    return [slice(start, start + size) for start in range(0, rows, size)]


def _halfspaces(weights: ArrayLike, biases: ArrayLike) -> tuple[Floats, Floats]:
    normals = _finite_matrix("weights", weights, "hypotheses × features")
    offsets = check.numbers("biases", biases).astype(float)
    if offsets.shape != (len(normals),) or not np.isfinite(offsets).all():
        raise ValueError(f"biases must be one finite number for each of {len(normals)} hypotheses")
    return normals, offsets


def _finite_matrix(name: str, values: ArrayLike, layout: str) -> Floats:
    matrix = check.numbers(name, values).astype(float, copy=False)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise ValueError(f"{name} must be {layout}, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(f"{name}[{row}, {column}] is {matrix[row, column]}, not a finite number")
    return matrix
