"""SVM+ solved as its primal by a general QP solver: no step is shared with the one under test."""

import numpy as np
import piqp


def coordinates(kernel):
    values, vectors = np.linalg.eigh(kernel)
    kept = values > 1e-13 * max(values.max(), 1e-300)
    return vectors[:, kept] * np.sqrt(values[kept])


def solve_primal(K, K_star, y, costs, slack_penalty, slack, noted):
    """The optimum, and w·z and the slacks at the training rows.

    The variables are w, b, w*, b*, each row's charge t, and nothing else: a row with no note uses
    its charge as its slack.
    """
    n = len(y)
    Z = np.column_stack([coordinates(K), np.ones(n)])
    Z_star = np.column_stack([coordinates(K_star) / np.sqrt(slack_penalty), np.ones(n)])
    Z_star *= noted[:, None]
    d, d_star = Z.shape[1], Z_star.shape[1]
    curvature = np.r_[np.ones(d - 1), 0, np.ones(d_star - 1), 0, np.zeros(n)]
    slacks = np.hstack([np.zeros((n, d)), Z_star, np.diag(~noted)])
    charges = np.hstack([np.zeros((n, d + d_star)), np.eye(n)])
    margins = np.hstack([y[:, None] * Z, np.zeros((n, d_star + n))]) + slacks
    rows = [margins, (charges - slacks)[noted], charges if slack == "hinge" else slacks]
    G = np.asfortranarray(np.vstack(rows))
    linear = costs @ charges
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_duality_gap_abs = 1e-10
    solver.setup(
        np.asfortranarray(np.diag(curvature)),
        linear,
        G=G,
        h_l=np.r_[np.ones(n), np.zeros(len(G) - n)],
        h_u=np.full(len(G), np.inf),
    )
    solver.solve()
    x = solver.result.x
    return x @ (curvature * x) / 2 + linear @ x, Z[:, :-1] @ x[: d - 1], slacks @ x
