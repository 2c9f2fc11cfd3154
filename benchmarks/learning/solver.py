"""SVMPlus against PIQP on the same dual, with SVC as the floor; and its memory at 10,000 rows.

python -m benchmarks.learning.solver [--rows 1000 2000] [--large 10000]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
import piqp
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import ulam
from benchmarks.learning.common import peak_gigabytes, timed, verdict

GAMMA = 0.1
SPEED_TARGETS = {1000: 30, 2000: 25}
# Two numbers a note give a kernel of low numerical rank, and twenty give one of full rank.
CASES = [(2, "hinge"), (2, "nonnegative"), (20, "hinge"), (20, "nonnegative")]


def draw(rows, note_width):
    """A noisy linear rule in ten dimensions. A note has the row's true margin, and then noise."""
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows + 500, 10))
    margin = X @ rng.normal(size=10) / 3
    y = np.sign(margin + rng.normal(scale=0.5, size=len(X)))
    notes = np.column_stack([y * margin, rng.normal(size=(len(X), note_width - 1))])
    return X[:rows], y[:rows], notes[:rows], X[rows:]


def by_piqp(X, y, notes, slack):
    """The dual's optimum, αy and b, at C = γ = 1."""
    n = len(y)
    K_star = rbf_kernel(notes, gamma=GAMMA)
    P = np.block(
        [[rbf_kernel(X, gamma=GAMMA) * np.outer(y, y) + K_star, -K_star], [-K_star, K_star]]
    )
    c = np.repeat([-1.0, 0.0], n)
    A = np.asfortranarray([np.append(y, np.zeros(n)), np.repeat([1.0, -1.0], n)])
    low = np.repeat([0.0, 0.0 if slack == "hinge" else -np.inf], n)
    solver = piqp.DenseSolver()
    # On low-rank notes PIQP can go on for minutes after it has the answer. This is in its favour.
    solver.settings.max_iter = 30
    solver.setup(P.T, c, A, np.zeros(2), x_l=low, x_u=np.repeat([np.inf, 1.0], n))
    solver.solve()
    x = solver.result.x
    return -(x @ P @ x / 2 + c @ x), x[:n] * y, solver.result.y[0]


def by_ulam(X, y, notes, slack):
    model = ulam.SVMPlus(slack=slack, gamma=GAMMA, privileged_gamma=GAMMA)
    return model.fit(X, y, privileged=notes)


def compare(rows, note_width, slack):
    X, y, notes, test = draw(rows, note_width)
    model, seconds = min((timed(by_ulam, X, y, notes, slack) for _ in range(3)), key=lambda r: r[1])
    floor = min(timed(SVC(gamma=GAMMA).fit, X, y)[1] for _ in range(3))
    (objective, coefficients, b), peer = timed(by_piqp, X, y, notes, slack)
    values = rbf_kernel(test, X, gamma=GAMMA) @ coefficients + b
    objective_error = abs(model.objective_[0] / objective - 1)
    value_error = np.abs(model.decision_function(test) - values).max() / np.abs(values).mean()
    target = SPEED_TARGETS.get(rows, 1)
    met = objective_error <= 1e-5 and value_error <= 0.01 and peer / seconds >= target
    print(
        f"{rows:6}{note_width:6} {slack:12}{seconds:7.3f}{peer:7.2f}{peer / seconds:8.0f}"
        f"{seconds / floor:7.1f}{objective_error:11.0e}{value_error:8.0e}"
        f"  ≥ {target} × {verdict(met)}",
        flush=True,
    )


def fit_large(rows, note_width):
    with threadpool_limits(1):
        model, seconds = timed(by_ulam, *draw(rows, note_width)[:3], "hinge")
    return seconds, model.duality_gap_, peak_gigabytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="*", default=[1000, 2000])
    parser.add_argument("--large", type=int, nargs="*", default=[10_000])
    options = parser.parse_args()
    by_ulam(*draw(500, 2)[:3], "hinge")  # Compiles.
    # These go first, each in a new process, so that PIQP's memory is not counted with theirs.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for rows, note_width in product(options.large, (2, 20)):
            seconds, gap, peak = fresh.submit(fit_large, rows, note_width).result()
            print(
                f"{rows:,} rows, notes of {note_width}: {seconds:.1f} s, gap {gap:.0e}, "
                f"peak {peak:.2f} GB (target < 2 GB {verdict(peak < 2 and gap <= 1e-5)})",
                flush=True,
            )
    print("Targets: objective within 1e-5, decision values within 1e-2. One thread each.")
    print("  rows notes slack        Ulam s PIQP s  faster  ÷ SVC  objective  values  target")
    with threadpool_limits(1):
        for rows, case in product(options.rows, CASES):
            compare(rows, *case)


if __name__ == "__main__":
    main()
