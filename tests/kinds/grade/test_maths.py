"""The models of free text, against sums over every way that an item's outputs could be."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit

from ulam.kinds.grade import peers
from ulam.kinds.grade.dense import correlated
from ulam.kinds.grade.features import Features
from ulam.kinds.grade.models import MODELS, OneRight
from ulam.kinds.grade.pool import GradedPool
from ulam.kinds.grade.scores import ItemSample, Scores
from ulam.kinds.grade.sparse import SparseRows
from ulam.kinds.grade.weights import FittedModel
from ulam.search.ledger import Ledger
from ulam.search.outputs import DistinctOutputs

CODES = np.array([[0, 0, 1, 2], [5, 3, 3, -1], [1, 1, 1, 1], [0, 1, 2, 3], [-1, -1, -1, -1]])
EVIDENCE = np.array([2.0, 0, -1.5, 0, 2.5, 0, 0, -2.0, 2.0, 0])
OUTPUTS = DistinctOutputs.of(CODES)


@pytest.fixture(scope="module")
def features():
    pool = GradedPool(OUTPUTS)
    features = Features(pool)
    features.add_machines(Ledger(pool).machines)
    return features


def weights_of(model):
    mean, width = model.prior.spelled_out(4, 0)
    return mean + width * np.random.default_rng(0).normal(size=len(mean)) / 3


def enumerated(model, scores):
    """Every pattern of right and wrong in the pool, with its chance before any verdict."""
    patterns = np.array(list(product([0, 1], repeat=len(scores))))
    chance = np.ones(len(patterns))
    for item in np.unique(OUTPUTS.item):
        right, own = patterns[:, OUTPUTS.item == item], scores[OUTPUTS.item == item]
        if isinstance(model, OneRight):
            chance *= (right.sum(1) <= 1) * np.exp(right @ own) / (1 + np.exp(own).sum())
        else:
            ease = np.linspace(-2.4, 2.4, 9)
            p = expit(own + model.spread * ease[:, None, None])
            given = np.where(right, p, 1 - p).prod(2)
            chance *= np.average(given, axis=0, weights=np.exp(-(ease**2) / 2))
    return patterns, chance


def posterior(model, scores):
    patterns, chance = enumerated(model, scores)
    joint = chance * np.exp(patterns @ EVIDENCE)
    return patterns, joint / joint.sum(), np.log(joint.sum())


def test_outputs_are_numbered_by_item_and_code():
    assert OUTPUTS.item.tolist() == [0, 0, 0, 1, 1, 2, 3, 3, 3, 3]
    assert OUTPUTS.code.tolist() == [0, 1, 2, 3, 5, 1, 0, 1, 2, 3]
    assert OUTPUTS.row_of[[1, 4]].tolist() == [[4, 3, 3, -1], [-1] * 4]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_chances_the_likelihood_and_its_gradient(model, features):
    block, weights = features.whole, weights_of(model)
    patterns, chance, log = posterior(model, block.x.dot(weights))
    found = model.likelihood(block, weights, EVIDENCE)
    right = model.chances(block, block.x.dot(weights), EVIDENCE).right
    assert right == pytest.approx(chance @ patterns)
    assert found.log == pytest.approx(log)
    steps = 1e-6 * np.eye(len(weights))
    slopes = [(posterior(model, block.x.dot(weights + step))[2] - log) / 1e-6 for step in steps]
    assert found.gradient == pytest.approx(slopes, abs=1e-4)
    assert np.linalg.eigvalsh(found.information).min() > -1e-9


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_joint_belief_in_the_scores(model, features):
    block, weights = features.whole, weights_of(model)
    sample = ItemSample(features, EVIDENCE != 0, np.arange(5))
    known = FittedModel(model, weights, np.zeros((len(weights),) * 2), 0)
    found = Scores(block, sample, known, EVIDENCE)
    patterns, chance, _ = posterior(model, block.x.dot(weights))
    totals = patterns @ OUTPUTS.authors()
    joint = np.cov(np.hstack([patterns, totals]).T, aweights=chance, bias=True)
    # Exact where one output is right. Otherwise the item's ease acts through a straight line.
    close = 1e-9 if isinstance(model, OneRight) else 0.04
    assert found.mean == pytest.approx(chance @ totals)
    assert found.covariance == pytest.approx(joint[10:, 10:], abs=close)
    assert found.with_contrasts(np.eye(4)) == pytest.approx(joint[:10, 10:], abs=close)


def test_drawing_together_is_bayes_rule_and_leaves_out_who_wrote_nothing(monkeypatch):
    monkeypatch.setattr(peers, "ROUNDS", 1)
    rng, written = np.random.default_rng(0), np.array([100.0, 100, 50, 0])
    root, mean = rng.normal(0, 2, (4, 4)) * (written > 0), np.array([60.0, 70, 30, 0])
    draws = mean + rng.normal(size=(400_000, 4)) @ root
    shares = draws[:, :3] / written[:3]
    weights = np.exp(-3 * shares.var(1) / peers.SPREAD**2 / 2)
    gain = peers.shrinkage(mean, root.T @ root, written, tolerance=0)
    assert gain @ mean == pytest.approx(np.average(draws, 0, weights), abs=0.1)
    assert gain @ root.T @ root == pytest.approx(np.cov(draws.T, aweights=weights), abs=0.3)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_quick_chances_are_those_without_verdicts(model, features):
    block = features.whole
    scores = block.x.dot(weights_of(model))
    assert model.ungraded(block, scores) == pytest.approx(
        model.chances(block, scores, 0 * scores).right
    )


@pytest.mark.parametrize("count", [5, 200])
def test_drawing_together_fits_the_spread_as_plain_expectation_maximisation_does(count):
    rng = np.random.default_rng(0)
    written, root = rng.uniform(50, 100, count), rng.normal(0, 10 / count**0.5, (count, count))
    mean, same = written * rng.uniform(0.2, 0.8, count), np.eye(count)
    covariance = root.T @ root + np.outer(written, written) / 25  # the level is in doubt too
    variances = np.full(count, spread := peers.SPREAD**2)
    for _ in range(peers.ROUNDS):
        from_level = (same - 1 / variances / (1 / variances).sum()) / written
        gain = np.linalg.inv(same + covariance @ (from_level.T / variances) @ from_level)
        moved = from_level @ gain
        squares = (moved @ mean) ** 2 + np.diag(moved @ covariance @ from_level.T)
        guess = peers.SPREAD_EVIDENCE * peers.SPREAD**2
        spread = (guess + spread * squares @ (1 / variances)) / (peers.SPREAD_EVIDENCE + count - 1)
        variances = (peers.TAIL * spread + squares) / (peers.TAIL + 1)
    assert peers.shrinkage(mean, covariance, written, tolerance=0) == pytest.approx(gain, abs=1e-4)


def test_products_of_long_and_short_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 100)) * (rng.random((30, 100)) < rng.choice([0.05, 0.9], (30, 1)))
    rows, weights, matrix = SparseRows.of(csr_array(x)), rng.random(30), x.T @ x
    other = SparseRows.of(csr_array(x[:, :7]))
    assert rows.cross(weights, other) == pytest.approx(x.T * weights @ x[:, :7])
    assert rows.quadratic(matrix) == pytest.approx(np.diag(x @ matrix @ x.T))


@pytest.mark.parametrize("hypotheses", [5, 100])
def test_draws_have_the_covariance_though_some_scores_are_known(hypotheses):
    root = np.random.default_rng(0).normal(size=(3, hypotheses)) * (np.arange(hypotheses) > 0)
    draws = correlated(np.eye(hypotheses), root.T @ root)
    assert draws.T @ draws == pytest.approx(root.T @ root, abs=1e-6)


def test_a_refit_samples_a_bounded_number_of_outputs_however_many_an_item_has():
    features = Features(GradedPool(DistinctOutputs.of(np.tile(np.arange(200), (600, 1)))))
    features.add_machines(Ledger(features.pool).machines)
    sample = ItemSample(features, np.zeros(features.pool.n_units, bool), np.arange(600))
    assert len(sample.block.rows) == 50_000
    assert sample.weights.sum() == pytest.approx(features.pool.n_units)
