"""What Theorem 2 of Nowak (2009) promises about a pool."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from ulam.search.engine import Engine
from ulam.search.pool import Pool
from ulam.search.theory.coherence import coherence

GRAPH_ENTRIES = 200_000_000


@dataclass(frozen=True)
class TheoryReport:
    """What `Search.report` finds. docs/explanation/search.md explains each field."""

    cells: int
    duplicates: list[list[int]]  # groups of columns that are equal on every item
    complements: list[tuple[int, int]]
    neighborly: bool | None
    c_star: float | None
    lambda_: float | None
    guaranteed_answers: int | None
    notes: list[str]  # why anything above is None


def pool_report(engine: Engine, alpha: float | None, goal: float) -> TheoryReport:
    """It reads only the pool and the settings, which never change."""
    pool, settings = engine.pool, engine.settings
    notes: list[str] = []
    neighborly, c_star = _neighborly(pool, notes), _c_star(pool, notes)
    obstacles = _obstacles(engine, alpha)
    if neighborly is False:
        obstacles.append("the pool is not neighborly")
    if c_star is not None and c_star > 1 - 1e-9:
        obstacles.append("c* is 1, as when a hypothesis gives every item the same label")
    if obstacles:
        notes.append(f"Theorem 2 does not apply: {'; '.join(obstacles)}.")
    rate = answers = None
    if not obstacles and neighborly and c_star is not None and alpha is not None:
        beta = settings.noise or best_beta(alpha)
        rate = convergence_rate(c_star, alpha, beta)
        # The proof starts from the odds against the true hypothesis, under 1 / its prior.
        worst_odds = 1 / settings.prior[settings.prior > 0].min()
        answers = math.ceil(math.log(worst_odds / (1 - goal)) / -math.log1p(-rate))
        if settings.noise is None:
            notes.append(f"The guarantee holds with noise fixed at {beta:.3g}, not learned.")
    return TheoryReport(
        cells=pool.n_cells,
        duplicates=duplicate_groups(pool),
        complements=[(int(pool.columns[a]), int(pool.columns[b])) for a, b in pool.complements],
        neighborly=neighborly,
        c_star=c_star,
        lambda_=rate,
        guaranteed_answers=answers,
        notes=notes,
    )


def convergence_rate(c_star: float, alpha: float, beta: float) -> float:
    """λ of Theorem 2."""
    gain = 1 - beta * (1 - alpha) / (1 - beta) - alpha * (1 - beta) / beta
    return min((1 - c_star) / 2, 1 / 4) * gain


def best_beta(alpha: float) -> float:
    """The β that makes λ greatest, kept off zero when there is no noise."""
    return max(math.sqrt(alpha) / (math.sqrt(alpha) + math.sqrt(1 - alpha)), 1e-3)


def duplicate_groups(pool: Pool) -> list[list[int]]:
    repeated = np.flatnonzero(np.bincount(pool.hypothesis_of) > 1)
    return [np.flatnonzero(pool.hypothesis_of == h).tolist() for h in repeated]


def _obstacles(engine: Engine, alpha: float | None) -> list[str]:
    pool, settings, strategy = engine.pool, engine.settings, engine.options.strategy
    noise, realizable = settings.noise, engine.kind.realizable
    conditions = {
        "it assumes that one hypothesis is exactly right, and the target is best": not realizable,
        f"it is about modified-ngbs, and the strategy is {strategy}": strategy != "modified-ngbs",
        "it needs unlimited repeats, and reask is off": not settings.reask,
        "it is about two classes": pool.n_classes != 2,
        "it does not allow hypotheses to abstain": pool.abstains,
        "there are fewer than two distinct hypotheses": pool.n_hypotheses < 2,
        "it needs alpha, a bound on the chance that an answer is wrong": alpha is None,
        f"it needs noise ({noise}) to be above alpha ({alpha})": bool(
            noise and alpha and noise <= alpha
        ),
    }
    return [obstacle for obstacle, holds in conditions.items() if holds]


def _neighborly(pool: Pool, notes: list[str]) -> bool | None:
    if pool.votes.size > GRAPH_ENTRIES:
        notes.append("The pool is too large to check whether it is neighborly.")
        return None
    a, b = pool.neighbours.T
    graph = scipy.sparse.coo_array(
        (np.ones(len(a), bool), (a, b)), shape=(pool.n_cells, pool.n_cells)
    )
    return bool(
        scipy.sparse.csgraph.connected_components(graph, directed=False, return_labels=False) == 1
    )


def _c_star(pool: Pool, notes: list[str]) -> float | None:
    if pool.n_classes != 2 or pool.abstains or not pool.n_hypotheses:
        notes.append("c* is defined for two-class hypotheses that never abstain.")
        return None
    c_star = 0.0 if pool.has_opposite_cells() else coherence(pool.votes)
    if c_star is None:
        notes.append("The pool is too large to solve for c*.")
    return c_star
