"""Hold the code to Nowak's "Noisy Generalized Binary Search" (2009)."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

import ulam
from tests.search.pools import classifiers, halfplanes, run, thresholds
from ulam.search.strategies.gbs import repeats_for

ALPHA, BETA = 0.05, 0.19
GAIN = 1 - BETA * (1 - ALPHA) / (1 - BETA) - ALPHA * (1 - BETA) / BETA


def paper_search(pool, strategy="modified-ngbs", noise=BETA, **settings):
    return ulam.Search(pool, target="exact", strategy=strategy, noise=noise, reask=True, **settings)


def equation_1(p, signs, y, beta):
    z = signs * y
    p = p * beta ** ((1 - z) / 2) * (1 - beta) ** ((1 + z) / 2)
    return p / p.sum()


def are_neighbours(signs, a, b):
    differing = np.flatnonzero(signs[a] != signs[b])
    if len(differing) == 2:
        return (signs[:, differing[0]] == -signs[:, differing[1]]).all()
    return len(differing) == 1


def figure_2(signs, p, neighbour_step=True):
    """The chance of asking each row, and whether the neighbour step fired.

    Rows on which all hypotheses agree are left out, as their answers change nothing.
    """
    rows = np.flatnonzero(np.ptp(signs, axis=1))
    w = signs @ p
    b = np.abs(w[rows]).min() + 1e-9
    pairs = [(i, j) for i in rows[w[rows] > b] for j in rows[w[rows] < -b]]
    pairs = [pair for pair in pairs if neighbour_step and are_neighbours(signs, *pair)]
    options = list(itertools.chain(*pairs)) or list(rows[np.abs(w[rows]) <= b])
    return {row: count / len(options) for row, count in Counter(options).items()}, bool(pairs)


@pytest.mark.parametrize("seed", range(3))
def test_the_update_is_equation_1(seed):
    rng, pool = np.random.default_rng(seed), halfplanes(9, seed)
    p, equal = rng.dirichlet(np.ones(9)), np.ones(9)
    search = paper_search(pool, prior=7 * p)
    for item, label in zip(rng.integers(len(pool), size=40), rng.integers(2, size=40), strict=True):
        search.tell(item, label)
        p, equal = (equation_1(q, 2.0 * pool[item] - 1, 2 * label - 1, BETA) for q in (p, equal))
        assert search.p_best == pytest.approx(p, rel=1e-9)
        assert search.leader == p.argmax()
        assert search.confidence == pytest.approx(min(p.max(), equal[p.argmax()]))


def test_with_more_classes_a_disagreement_costs_beta_over_the_other_classes():
    search = ulam.Search([[0, 1, 2, -1]], 3, "exact", noise=0.2)
    search.tell(0, 1)
    assert search.p_best == pytest.approx(np.array([0.1, 0.8, 0.1, 0.1]) / 1.1)


@pytest.mark.parametrize("strategy", ["modified-ngbs", "ngbs"])
@pytest.mark.parametrize("complements", [0, 4])
def test_every_query_is_one_that_the_figure_allows(strategy, complements):
    fired = 0
    for seed in range(6):
        pool = halfplanes(10, seed)
        pool = np.column_stack([pool, 1 - pool[:, :complements]])
        search = paper_search(pool, strategy, 0.3, seed=seed)
        for step in range(25):
            allowed, bipolar = figure_2(2.0 * pool - 1, search.p_best, strategy != "ngbs")
            [(item, _)] = run(search, pool[:, seed], 1, error=0.2, seed=100 * seed + step)
            assert item in allowed
            fired += bipolar
    assert fired > 20 or strategy == "ngbs"


@pytest.mark.parametrize("heavy", [1, 30], ids=["ties", "neighbours"])
def test_queries_are_drawn_with_the_figures_probabilities(heavy):
    pool, prior = halfplanes(8), np.array([heavy] + [1] * 7)
    expected, bipolar = figure_2(2.0 * pool - 1, prior / prior.sum())
    assert bipolar == (heavy > 1) and len(expected) > 3
    search = paper_search(pool, prior=prior)
    drawn = Counter(search.ask(str(annotator), pending=[]) for annotator in range(2000))
    assert {row: n / 2000 for row, n in drawn.items()} == pytest.approx(expected, abs=0.03)


def posteriors_of_truth(pool, strategy, checkpoints, runs, **settings):
    """Runs × checkpoints: whether the leader is wrong, and the odds against the truth."""
    wrong, odds = np.zeros((2, runs, len(checkpoints)))
    for seed in range(runs):
        truth, search = seed % pool.shape[1], paper_search(pool, strategy, seed=seed, **settings)
        for stage, answers in enumerate(np.diff([0, *checkpoints])):
            run(search, pool[:, truth], answers, ALPHA, seed=1000 * stage + seed)
            wrong[seed, stage] = search.leader != truth
            odds[seed, stage] = 1 / search.p_best[truth] - 1
    return wrong, odds


@pytest.mark.parametrize("strategy", ["modified-ngbs", "ngbs"])
def test_theorem_1_error_stays_under_a_falling_sequence(strategy):
    """The proof's sequence is the expected odds against the true hypothesis."""
    wrong, odds = posteriors_of_truth(halfplanes(12), strategy, [0, 3, 6, 12, 24], 96)
    bound = odds.mean(0)
    assert bound[0] == pytest.approx(11) and (np.diff(bound) < 0).all() and bound[-1] < 0.05
    assert (wrong.mean(0) <= bound).all()


@pytest.mark.slow
@pytest.mark.parametrize("pool", [thresholds(12), halfplanes(12)], ids=["thresholds", "halfplanes"])
def test_theorems_2_and_3_error_falls_exponentially(pool):
    report = paper_search(pool).report(ALPHA)
    assert (report.neighborly, report.c_star) == (True, 0)
    assert report.lambda_ == pytest.approx(GAIN / 4)
    checkpoints = np.array([10, 20, 30, report.guaranteed_answers])
    bound = 12 * (1 - GAIN / 4) ** checkpoints
    assert bound[-1] <= 0.05 < bound[-1] / (1 - GAIN / 4)
    wrong, odds = posteriors_of_truth(pool, "modified-ngbs", checkpoints, 96)
    assert (wrong.mean(0) <= bound).all() and (odds.mean(0) <= bound).all()


@pytest.mark.slow
def test_theorem_4_error_falls_exponentially_when_theorem_2_applies():
    pool, budget = halfplanes(8), 120
    bound = 8 * math.exp(-GAIN / 4 * budget / 3) + 2 * math.exp(-budget * (1 - 2 * ALPHA) ** 2 / 6)
    wrong, _ = posteriors_of_truth(pool, "agnostic", [budget], 64, budget=budget)
    assert wrong.mean() <= bound < 0.05


def test_theorem_4_risk_is_near_the_better_finalist_when_no_hypothesis_is_right():
    """A trap: the only even split is on one item, where the worst hypothesis is the right one."""
    predictions, truth = classifiers([0.05, 0.6, 0.6, 0.6], 200)
    even = np.flatnonzero(predictions.sum(1) == 2)
    predictions, truth = np.delete(predictions, even, 0), np.delete(truth, even)
    predictions = np.vstack([predictions, [[0, 1, 1, 0], [0, 1, 0, 1]] * 1])
    truth, budget = np.append(truth, [1, 1]), 90
    risk, risks = (predictions != truth[:, None]).mean(0), []
    for seed in range(20):
        search = paper_search(predictions, "agnostic", 0.45, budget=budget, seed=seed)
        run(search, truth, budget // 3)
        searched = search.leader
        items, labels = np.transpose(run(search, truth, budget // 3))
        sampled = (predictions[items] != labels[:, None]).sum(0).argmin()
        last, _ = np.transpose(run(search, truth, budget))
        assert len(last) == budget // 3 and "budget" in search.halted
        assert searched == sampled or np.ptp(predictions[last][:, [searched, sampled]], 1).all()
        risks.append(risk[[searched, sampled, search.leader]])
    searched, sampled, chosen = np.mean(risks, 0)
    assert chosen <= min(searched, sampled) + math.sqrt(3 / budget) < searched


def test_gbs_is_binary_search_on_thresholds():
    pool = thresholds(64)
    for truth in range(64):
        search = ulam.Search(pool, target="exact", strategy="gbs")
        assert len(run(search, pool[:, truth], 100)) == 6
        assert (search.leader, search.confidence, search.halted) == (truth, 1, None)


def test_gbs_says_when_answers_contradict_and_goes_on_after_a_correction():
    search = ulam.Search(thresholds(8), target="exact", strategy="gbs")
    search.tell(2, 1)
    search.tell(6, 0)
    assert "contradict" in search.halted and search.confidence < 0.5
    assert search.ask() is None and search.answers_needed() is None
    search.retract(6, 0)
    assert search.halted is None and search.ask() == 1


def test_gbs_tests_its_last_survivor_when_told_of_noise():
    pool = thresholds(16)
    search = paper_search(pool, "gbs", 0.2)
    run(search, pool[:, 5], 4)
    assert search.leader == 5 and search.confidence < 0.5
    run(search, pool[:, 5], 50, until=0.95)
    assert search.leader == 5 and search.confidence >= 0.95


def test_repeated_gbs_settles_each_query_by_majority():
    assert [repeats_for(0.1, failure) for failure in (0.11, 0.03, 0.009, 0.008)] == [1, 3, 5, 7]
    search = paper_search(thresholds(16), "repeated-gbs", 0.1)
    for label in (0, 1, 1, 0, 1):
        assert search.ask() == 8
        search.tell(8, label)
    assert search.ask() == 4


def test_repeating_costs_more_than_modified_ngbs():
    pool, used = thresholds(32), Counter()
    for strategy, seed in itertools.product(["repeated-gbs", "modified-ngbs"], range(16)):
        search = paper_search(pool, strategy, 0.2, seed=seed)
        used[strategy] += len(run(search, pool[:, 2 * seed], 500, 0.2, seed, until=0.95))
    assert used["repeated-gbs"] > 1.3 * used["modified-ngbs"]
