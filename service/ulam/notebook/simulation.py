"""Try each strategy on a pool whose true labels are known, to plan a budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ulam.arrays import Floats, Indices
from ulam.kinds import kind_of
from ulam.notebook.search import Search
from ulam.search import validation as check
from ulam.search.metrics import ACCURACY
from ulam.search.metrics.base import Counts
from ulam.search.strategies import STRATEGIES


@dataclass(frozen=True)
class Curves:
    """One strategy's runs. Column n is the state after n answers; a run that ends stays level."""

    regret: Floats  # runs × (answers + 1): the best accuracy minus the leader's
    confidence: Floats  # runs × (answers + 1)
    converged_at: list[int | None]  # per run: the answers at its first claim
    wrong_claims: int  # runs whose first claim had a regret over the tolerance


def simulate(
    predictions: ArrayLike,
    truth: ArrayLike,
    n_classes: int = 2,
    *,
    error: float = 0.1,
    answers: int = 200,
    runs: int = 20,
    strategies: Sequence[str] = tuple(STRATEGIES),
    target: str = "best",
    tolerance: float = 0.01,
    confidence: float = 0.95,
    reask: bool = False,
    seed: int = 0,
    on_run: Callable[[], None] = lambda: None,
) -> dict[str, Curves]:
    """Search with one simulated annotator, wrong with probability `error`, which is not given."""
    n_classes = check.whole("n_classes", n_classes, 2, check.MOST_CLASSES)
    matrix = check.prediction_matrix(predictions, n_classes)
    labels = check.item_labels("truth", truth, len(matrix), n_classes, 0)
    if matrix.shape[1] < 2:
        raise ValueError("a simulation needs at least two hypotheses")
    error = check.fraction("error", error, 1, zero=True)
    goal = check.fraction("confidence", confidence, 1)
    answers, seed = check.whole("answers", answers, 1), check.seed(seed)
    accuracy = ACCURACY.scores(Counts.of(matrix, labels, n_classes))
    allowed, curves = 0 if kind_of("classify", target).realizable else tolerance, {}
    for strategy in [check.one_of("strategy", name, STRATEGIES) for name in strategies]:
        histories = []
        for run in range(check.whole("runs", runs, 1)):
            search = Search(
                matrix, n_classes, target, strategy, None, tolerance, reask, seed + run,
                budget=answers,
            )  # fmt: skip
            annotator = _annotator(labels, n_classes, error, seed + run)
            histories.append(_history(search, annotator, accuracy.max() - accuracy, answers))
            on_run()
        regret, stated = np.stack(histories, axis=1)
        curves[strategy] = curves_of(regret, stated, goal, allowed)
    return curves


def _annotator(truth: Indices, n_classes: int, error: float, seed: int) -> Callable[[int], int]:
    """Its nth answer to an item depends on the seed alone, so strategies meet the same errors."""
    asked = np.zeros(len(truth), int)

    def answer(item: int) -> int:
        asked[item] += 1
        rng = np.random.default_rng([seed, item, asked[item]])
        shift = rng.integers(1, n_classes) if rng.random() < error else 0
        return int(truth[item] + shift) % n_classes

    return answer


def _history(search: Search, answer: Callable[[int], int], regrets: Floats, answers: int) -> Floats:
    history = np.empty((2, answers + 1))
    for given in range(answers + 1):
        history[0, given:], history[1, given:] = regrets[search.leader], search.confidence
        item = search.ask()
        if item is None:
            break
        search.tell(item, answer(item))
    return history


def curves_of(regret: Floats, confidence: Floats, goal: float, tolerance: float) -> Curves:
    claims = [int(run.argmax()) if run.any() else None for run in confidence >= goal]
    wrong = [regret[run, n] > tolerance + 1e-9 for run, n in enumerate(claims) if n is not None]
    return Curves(regret, confidence, claims, int(sum(wrong)))
