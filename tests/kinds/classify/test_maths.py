"""The parts of the `best` posterior against dense algebra, enumeration and sampling."""

import itertools

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

import ulam
from tests.search.best_pools import families, with_errors
from ulam.kinds.classify import chances, constants, draws, loops, prior, sample, weights
from ulam.kinds.classify.answers import AnswerModel
from ulam.kinds.classify.covariance import Covariance, cholesky
from ulam.kinds.classify.design import Design
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import SearchSettings


def design_of(predictions, n_classes):
    pool = Pool(predictions, n_classes, np.full(len(predictions), -1))
    return Design(
        pool, SearchSettings(None, 0.01, np.ones(1), False, None, 0), np.random.default_rng(0)
    )


def crowd_of(design, answers, noise):
    ledger = Ledger(design.pool)
    for item, label, name in answers:
        ledger.extend([(item, label, name)])
    return AnswerModel(design, ledger, noise)


@pytest.mark.parametrize(("n_classes", "lowest"), [(2, 0), (2, -1), (5, 0), (100, -1)])
def test_the_compiled_loops_match_dense_algebra(n_classes, lowest):
    rng = np.random.default_rng(0)
    votes = rng.integers(lowest, n_classes, (700, 7)).astype(np.int8)
    rows = design_of(votes, n_classes).of(np.arange(700))
    options, features = rows.options, rows.features.astype(float)
    assert (features[:, :7] == (votes[options.owner] == options.label[:, None])).all()
    w, p = rng.normal(size=features.shape[1]), options.softmax(rng.normal(size=len(features)))
    assert rows.scores(w) == pytest.approx(features @ w, abs=1e-4)
    assert options.credit(p) == pytest.approx(p @ features[:, :7], rel=1e-4)
    scale = rng.random(700) * (rng.random(700) < 0.7)
    expected = 0
    for item in np.flatnonzero(options.counts > 1):
        mine = options.owner == item
        expected += scale[item] * np.cov(features[mine].T, aweights=p[mine], ddof=0)
    root = rows.root(p, scale)
    assert root.T @ root == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize("n_rows", [0, 4, 30])
def test_both_forms_of_the_covariance_match_an_inverse(n_rows):
    rng = np.random.default_rng(0)
    variance, root = rng.uniform(0.2, 2, 9), rng.normal(size=(n_rows, 9)).astype(np.float32)
    spread, expected = (
        Covariance(variance, root),
        np.linalg.inv(np.diag(1 / variance) + root.T @ root),
    )
    assert spread.times(np.eye(9, dtype=np.float32)) == pytest.approx(expected, abs=1e-3)
    assert spread.diagonal() == pytest.approx(expected.diagonal(), abs=1e-3)
    assert np.cov(spread.draw(50_000, rng).T) == pytest.approx(expected, abs=0.04)


def test_a_matrix_that_rounding_left_indefinite_is_still_factored():
    matrix = np.array([[1, 1.001], [1.001, 1]])
    lower = cholesky(matrix, 0.0)
    assert lower @ lower.T == pytest.approx(matrix, abs=0.01)


@pytest.mark.parametrize("said", [[0], [3], [0, 0, 1], [3, 4, 4], [1, 1, 1, 1, 1, 1]])
def test_the_likelihood_of_answers_matches_an_enumeration_of_readings(said):
    design = design_of(np.array([[0, 1, 0], [2, 2, 1]], np.int8), 5)
    crowd = crowd_of(design, [(0, label, str(n)) for n, label in enumerate(said)], 0.2)
    slip, misleading = crowd.noise.slip[0], crowd.noise.misleading
    assert misleading * (1 - slip / 4) + (1 - misleading) * slip == pytest.approx(0.2)
    options, expected = [[0], [1], [2, 3, 4]], np.zeros(3)
    for true, shown in itertools.product(range(3), repeat=2):
        for reading in options[shown]:
            chance = (1 - misleading if true == shown else misleading / 2) / len(options[shown])
            expected[true] += chance * np.prod(
                [1 - slip if a == reading else slip / 4 for a in said]
            )
    assert crowd.likelihood / crowd.likelihood.sum() == pytest.approx(expected / expected.sum())


def elliptical_slice(log_likelihood, mean, deviation, count, rng):
    """Exact draws from a Gaussian prior times a likelihood (Murray, Adams and MacKay, 2010)."""
    here, chain = np.zeros(len(mean)), []
    level = log_likelihood(mean)
    for _ in range(count):
        other, floor = deviation * rng.normal(size=len(mean)), level + np.log(rng.random())
        angle = rng.uniform(0, 2 * np.pi)
        low, high = angle - 2 * np.pi, angle
        while True:
            there = here * np.cos(angle) + other * np.sin(angle)
            if (level := log_likelihood(mean + there)) > floor:
                break
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = rng.uniform(low, high)
        here = there
        chain.append(mean + here)
    return np.array(chain)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_posterior_matches_markov_chain_monte_carlo(monkeypatch, n_classes):
    """With the prior held fixed, and without the allowances that only widen the posterior."""
    monkeypatch.setattr(prior.Prior, "adapt", lambda *_: None)
    monkeypatch.setattr(constants, "VOTER_LEAN", 0)
    monkeypatch.setattr(constants, "CLASS_LEAN", 0)
    monkeypatch.setattr(constants, "DISTRUST", 0)
    predictions, truth = families(1, 120, n_classes, (2, 2, 1))
    rng = np.random.default_rng(0)
    said = with_errors(truth, 0.15, rng, n_classes)[:40]
    search = ulam.Search(predictions, n_classes, noise=0.15)
    for item, label in enumerate(said):
        search.tell(item, label)

    design = design_of(predictions, n_classes)
    rows, start = design.of(np.arange(120)), prior.Prior(design)
    slot = rows.options.owner, np.arange(len(rows.places)) - rows.options.start[rows.options.owner]
    features, exists = np.zeros((120, n_classes, design.width)), np.zeros((120, n_classes))
    features[slot], exists[slot] = rows.features, 1
    evidence = crowd_of(design, [(i, label, "") for i, label in enumerate(said)], 0.15).likelihood
    likelihood = exists.copy()
    likelihood[slot[0][: len(evidence)], slot[1][: len(evidence)]] = evidence

    def log_likelihood(w):
        odds = np.exp(features[:40] @ w) * exists[:40]
        return np.log((odds * likelihood[:40]).sum(1) / odds.sum(1)).sum()

    drawn = elliptical_slice(log_likelihood, start.mean, start.variance**0.5, 8000, rng)[500:]
    p = softmax(features @ drawn.T, axis=1) * likelihood[..., None]
    p /= p.sum(1, keepdims=True)
    labels = (p.cumsum(1) < rng.random((120, 1, len(drawn)))).sum(1).clip(0, n_classes - 1)
    sampled = features[np.arange(120)[:, None], labels, :5].mean(0)

    mean, low, high = search.accuracy()
    assert mean == pytest.approx(sampled.mean(0), abs=0.02)
    assert (high - low) / 2 == pytest.approx(1.96 * sampled.std(0), rel=0.25)
    close = sampled.max(1) - sampled[:, search.leader] <= 0.01
    assert search.confidence == pytest.approx(close.mean(), abs=0.1)
    jittered = sampled + rng.normal(0, 1e-6, sampled.shape)
    wins = np.bincount(jittered.argmax(1), minlength=5) / len(sampled)
    assert search.p_best == pytest.approx(wins, abs=0.1)


def told_at_random(predictions, truth, count, **settings):
    search = ulam.Search(predictions, **settings)
    for item, label in enumerate(with_errors(truth, 0.1, np.random.default_rng(0))[:count]):
        search.tell(item, label)
    search.refit()
    return search


def test_a_stated_prior_multiplies_p_best():
    predictions, truth = families(2, sizes=(3,))
    plain, weight = told_at_random(predictions, truth, 90), np.array([3.0, 1, 0.5])
    expected = plain.p_best * weight / (plain.p_best @ weight)
    assert plain.p_best.max() < 0.9
    weighted = told_at_random(predictions, truth, 90, prior=weight)
    assert weighted.p_best == pytest.approx(expected, abs=0.01)


def test_two_hypotheses_give_the_normal_tail():
    predictions, truth = families(3, sizes=(1, 1))
    search = told_at_random(predictions, truth, 150, tolerance=0.02)
    gap = np.ptp(search.accuracy().mean)
    deviation = gap / norm.ppf(search.p_best.max())
    assert search.confidence == pytest.approx(norm.cdf((gap + 0.02) / deviation), abs=0.03)


def test_sampling_the_pool_and_the_curvature_changes_little(monkeypatch):
    predictions, truth = families(4, 12_000)
    monkeypatch.setattr(sample, "MOST_SWEPT_ITEMS", 2000)
    sampled = told_at_random(predictions, truth, 4000).accuracy()
    for module, name in [(sample, "MOST_SWEPT_ITEMS"), (chances, "COVARIANCE_ROWS")]:
        monkeypatch.setattr(module, name, 10**6)
    monkeypatch.setattr(weights, "FEWEST_ROWS", 10**6)
    unsampled = told_at_random(predictions, truth, 4000).accuracy()
    monkeypatch.setattr(weights, "ROUNDS", 12)
    whole = told_at_random(predictions, truth, 4000).accuracy()
    assert sampled.mean - sampled.mean.mean() == pytest.approx(
        whole.mean - whole.mean.mean(), abs=0.007
    )
    widths = sampled.high - sampled.low
    assert widths == pytest.approx(unsampled.high - unsampled.low, rel=0.35)
    # Few rounds can overrate the noise, which must only ever widen the intervals.
    assert ((ratio := widths / (whole.high - whole.low)) > 0.9).all() and (ratio < 2.2).all()


@pytest.mark.parametrize("metric", ["accuracy", "macro-f1"])
def test_the_samples_copy_changes_nothing_as_labels_come_and_go(monkeypatch, metric):
    monkeypatch.setattr(sample, "MOST_SWEPT_ITEMS", 300)
    monkeypatch.setattr(sample, "SPARE_ITEMS", 5)
    predictions, truth = families(4, 4000, n_classes=3)
    search, told = ulam.Search(predictions, 3, metric=metric), []
    for _ in range(30):
        told.append(item := search.ask())
        search.tell(item, truth[item])
    for item in told[:3]:
        search.retract(item, truth[item])

    def afresh():
        again = ulam.Search(predictions, 3, metric=metric)
        for item in told[3:]:
            again.tell(item, truth[item])
        return np.array(again.scores())

    assert np.array_equal(search.scores(), afresh())
    monkeypatch.setattr(sample._Copy, "of", lambda _, design, items: design.of(items))
    assert np.array(search.scores()) == pytest.approx(afresh(), abs=1e-4)


def test_drawing_only_the_finalists_changes_little(monkeypatch):
    predictions, truth = families(5, sizes=(40,) * 5)
    few = told_at_random(predictions, truth, 200)
    monkeypatch.setattr(draws, "FINALISTS", 200)
    everyone = told_at_random(predictions, truth, 200)
    assert few.leader == everyone.leader
    assert few.confidence == pytest.approx(everyone.confidence, abs=0.05)
    assert few.accuracy().high == pytest.approx(everyone.accuracy().high, abs=1e-4)


def test_differences_are_counted_across_tiles():
    votes = np.random.default_rng(0).integers(-1, 30, (300, 600)).astype(np.int8)
    counts = np.ones((300, 3), np.float32)
    loops.count_differences(votes, votes[:3], counts)
    assert (counts == (votes[:, None] != votes[:3]).sum(2)).all()
