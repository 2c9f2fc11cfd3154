"""Vapnik's illustration: SVM, SVM+ and Oracle SVM on two Gaussian classes with 12 % Bayes error.

python -m benchmarks.learning.oracle [--runs 150] [--picture docs/images/oracle-svm.png]

The true slacks are those of the best hyperplane. The Oracle SVM is given them as slacks, and SVM+
as its privileged input. Each size's settings are the best on training sets that are not reported.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import norm

import ulam

BAYES_ERROR = 0.12
CENTRE = norm.isf(BAYES_ERROR)
DIRECTION = np.array([1.0, 1.0]) / np.sqrt(2)
SIZES = (6, 10, 15, 20, 25, 30, 35, 40, 45)
TUNING_RUNS = 30
COSTS = (0.1, 1, 10)
GRIDS = {
    "SVM": [{"C": C} for C in (*COSTS, 0.3, 3)],
    "SVM+": [{"C": C, "slack_penalty": p * C} for C, p in product(COSTS, (0.01, 1))],
    "Oracle SVM": [{}],
}


def best_slope():
    """The w of least expected hinge loss, where y·x is normal about CENTRE."""
    w = np.linspace(0.1, 5, 2000)
    z = 1 / w - CENTRE
    return w[np.argmin(w * (z * norm.cdf(z) + norm.pdf(z)))]


def draw(size, rng):
    y = np.resize([1, -1], size)
    X = rng.normal(size=(size, 2)) + np.outer(y, CENTRE * DIRECTION)
    return X, y, np.maximum(0, 1 - best_slope() * y * (X @ DIRECTION))


def error(method, settings, sample):
    """The exact error of the learned hyperplane, in percent."""
    X, y, slacks = sample
    if method == "Oracle SVM":
        model = ulam.OracleSVM(kernel="linear").fit(X, y, slacks=slacks)
    else:
        model = ulam.SVMPlus(kernel="linear", privileged_kernel="linear", **settings)
        model.fit(X, y, privileged=slacks if method == "SVM+" else None)
    w, b = model.coef_[0], model.intercept_[0]
    reach, length = CENTRE * w @ DIRECTION, max(np.linalg.norm(w), 1e-12)
    return 50 * (norm.sf((reach + b) / length) + norm.sf((reach - b) / length))


def mean_errors(size, runs):
    rng = np.random.default_rng(size)
    tuning, judged = ([draw(size, rng) for _ in range(n)] for n in (TUNING_RUNS, runs))
    for method, grid in GRIDS.items():
        best = min(grid, key=lambda settings: sum(error(method, settings, s) for s in tuning))
        yield np.mean([error(method, best, sample) for sample in judged])


def redraw(table, path):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    X, y, _ = draw(200, np.random.default_rng(0))
    for sign, marker, colour in [(1, "o", "black"), (-1, "x", "grey")]:
        left.scatter(*X[y == sign].T, marker=marker, color=colour, s=14)
    left.set(title="The two classes", xlabel="x₁", ylabel="x₂", aspect="equal")
    for method, errors, marker in zip(GRIDS, np.transpose(table), "os^", strict=True):
        right.plot(SIZES, errors, marker=marker, label=method)
    right.axhline(100 * BAYES_ERROR, color="grey", linestyle="--", label="Bayes error")
    right.set(title="Linear kernel", xlabel="Training rows", ylabel="Test error, %")
    right.legend()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=150)
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    print("rows" + "".join(f"{method:>12}" for method in GRIDS))
    table = []
    for size in SIZES:
        table.append(list(mean_errors(size, options.runs)))
        print(f"{size:4}" + "".join(f"{error:12.1f}" for error in table[-1]), flush=True)
    if options.picture:
        redraw(table, options.picture)


if __name__ == "__main__":
    main()
