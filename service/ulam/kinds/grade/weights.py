"""Each model's weights given the verdicts, and how well it explains them, by Laplace's method."""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats
from ulam.kinds.grade.dense import Factored
from ulam.kinds.grade.features import Block, Features
from ulam.kinds.grade.models import MODELS, ItemModel, Likelihood
from ulam.kinds.grade.verdicts import Verdicts

NEGLIGIBLE = 0.02  # a model with less of the belief is left out
STEPS, CLOSE_ENOUGH = 30, 0.01  # the latter in nats


class FittedModel(NamedTuple):
    model: ItemModel
    weights: Floats
    covariance: Floats
    log_evidence: float


class _Mode(NamedTuple):
    """A fit whose covariance is not yet worked out, as the model may prove negligible."""

    model: ItemModel
    weights: Floats
    information: Factored
    log_evidence: float


def fit_models(features: Features, verdicts: Verdicts) -> list[tuple[float, FittedModel]]:
    """The models that are still plausible, each with its probability.

    The annotators' noise is learned between a first fit and a second.
    """
    block = _graded_items(features, verdicts)
    blocks = {model: model.relevant(block, verdicts.graded) for model in MODELS}
    fits = _standing([_fit(features, model, blocks[model], verdicts, None) for model in MODELS])
    right = np.zeros(features.pool.n_units)
    for belief, (model, weights, covariance, _) in fits:
        part = blocks[model]
        scores, _ = model.moderated(part, weights, covariance)
        right[part.rows] += belief * model.chances(part, scores, verdicts.evidence[part.rows]).right
    verdicts.learn(right)
    return _standing(
        [_fit(features, f.model, blocks[f.model], verdicts, f.weights) for _, f in fits]
    )


def _standing(fits: list[_Mode]) -> list[tuple[float, FittedModel]]:
    logs = np.array([fit.log_evidence for fit in fits])
    odds = np.exp(logs - logs.max())
    odds[odds < NEGLIGIBLE] = 0
    return [
        (p, FittedModel(model, weights, information.inverse(), log))
        for p, (model, weights, information, log) in zip(
            (odds / odds.sum()).tolist(), fits, strict=True
        )
        if p
    ]


def expanded_at(
    weights: Floats, fit: FittedModel, features: Features, verdicts: Verdicts
) -> tuple[FittedModel, Floats]:
    """Laplace's approximation around other weights, and the offset from those to its mean."""
    block = fit.model.relevant(_graded_items(features, verdicts), verdicts.graded)
    _, gradient, information = _log_posterior(weights, features, fit.model, block, verdicts)
    covariance = Factored(information).inverse()
    return fit._replace(weights=weights, covariance=covariance), covariance @ gradient


def _graded_items(features: Features, verdicts: Verdicts) -> Block:
    items = np.zeros(features.pool.n_items, bool)
    items[features.pool.item_of[verdicts.graded]] = True
    return features.of_items(items)


def _log_posterior(
    weights: Floats, features: Features, model: ItemModel, block: Block, verdicts: Verdicts
) -> Likelihood:
    mean, width = model.prior.spelled_out(features.pool.n_hypotheses, features.n_machines)
    log, gradient, information = model.likelihood(block, weights, verdicts.evidence[block.rows])
    pull = (weights - mean) / width**2
    return Likelihood(
        log - float(pull @ (weights - mean)) / 2, gradient - pull, information + np.diag(width**-2)
    )


def _fit(
    features: Features, model: ItemModel, block: Block, verdicts: Verdicts, start: Floats | None
) -> _Mode:
    """Fisher scoring, with a step that is halved until it helps."""
    mean, width = model.prior.spelled_out(features.pool.n_hypotheses, features.n_machines)
    weights, given = mean if start is None else start, (features, model, block, verdicts)
    here, length = _log_posterior(weights, *given), 1.0
    information = Factored(here.information)
    for _ in range(STEPS):
        step = length * information.solve(here.gradient)
        if step @ here.gradient < 2 * CLOSE_ENOUGH:
            break
        if (there := _log_posterior(weights + step, *given)).log > here.log:
            weights, here, length = weights + step, there, 1.0
            information = Factored(here.information)
        else:
            length /= 2
    log_evidence = here.log - information.log_determinant() / 2 - np.log(width).sum()
    return _Mode(model, weights, information, float(log_evidence))
