"""Cells, neighbours, splits and the pool report, against brute force."""

import itertools
import math

import numpy as np
import pytest

import ulam
from tests.search.pools import classifiers, halfplanes, run, thresholds
from ulam.search.pool import Pool
from ulam.search.theory import bounds, coherence, splitting


def pool_of(predictions, n_classes):
    return Pool(predictions.astype(np.int8), n_classes, np.full(len(predictions), -1))


def exact(predictions, **settings):
    return ulam.Search(predictions, **{"target": "exact", "reask": True} | settings)


@pytest.mark.parametrize(("lowest", "n_classes"), [(0, 2), (-1, 2), (0, 4)])
@pytest.mark.parametrize("seed", range(4))
def test_cells_and_neighbours_match_a_comparison_of_all_pairs(lowest, n_classes, seed):
    rng = np.random.default_rng(seed)
    predictions = rng.integers(lowest, n_classes, (60, 5))[:, [0, 1, 0, 2, 3, 4, 3]]
    pool = pool_of(predictions, n_classes)
    assert (pool.votes[pool.cell_of][:, pool.hypothesis_of] == predictions).all()
    assert pool.votes.shape == (len(np.unique(predictions, axis=0)), 5)
    pairs = itertools.combinations(range(pool.n_cells), 2)
    expected = [[a, b] for a, b in pairs if (pool.votes[a] != pool.votes[b]).sum() == 1]
    assert sorted(np.sort(pool.neighbours).tolist()) == expected != []


@pytest.mark.parametrize(("n_classes", "abstain"), [(2, 0), (2, 0.2), (5, 0.1), (100, 0.1)])
def test_lopsidedness_is_the_weight_of_the_heaviest_side(n_classes, abstain):
    rng = np.random.default_rng(0)
    pool = pool_of(classifiers([0.4] * 21, 3000, n_classes, abstain)[0], n_classes)
    weights, open_cells = rng.dirichlet(np.ones(21)), rng.random(pool.n_cells) < 0.8
    mass = np.array([(pool.votes == side) @ weights for side in range(-1, n_classes)])
    lopsided, side = splitting.Splitter(pool).lopsidedness(weights, open_cells, rng)
    assert lopsided == pytest.approx(np.where(open_cells, mass.max(0), np.inf))
    assert (side == mass.argmax(0) - 1)[open_cells].all()


def test_a_sampled_pool_still_finds_the_one_item_that_decides(monkeypatch):
    monkeypatch.setattr(splitting, "VOTES_READ", 1)
    predictions, truth = classifiers([0, 0] + [0.5] * 10, 5000, 3)
    predictions[4321, 1] = (truth[4321] + 1) % 3
    search = exact(predictions, n_classes=3, noise=0.1)
    assert len(run(search, truth, 30, until=0.95)) < 15 and search.leader == 0


def test_a_compact_matrix_is_not_copied():
    predictions = thresholds(8)
    assert np.shares_memory(Pool(predictions, 2, np.full(9, -1)).votes, predictions)


def test_the_report_names_duplicates_and_complements_by_column():
    base = thresholds(3, items_per_cell=2)
    found = exact(np.column_stack([base[:, 0], base, 1 - base[:, 2], base[:, 0]])).report()
    assert (found.cells, found.duplicates, found.complements) == (4, [[0, 1, 5]], [(3, 4)])
    assert found.neighborly


@pytest.mark.parametrize("count", [3, 5, 10])
def test_c_star_of_hypotheses_that_each_pick_out_one_item(count):
    found = exact(np.vstack([np.eye(count), np.zeros(count)]), noise=0.25).report(0.1, 0.99)
    assert found.c_star == pytest.approx(1 - 2 / count)
    assert found.lambda_ == pytest.approx(min(1 / count, 1 / 4) * (1 - 0.3 - 0.3))
    enough = found.guaranteed_answers
    assert (
        count * (1 - found.lambda_) ** enough <= 0.01 < count * (1 - found.lambda_) ** (enough - 1)
    )
    assert found.notes == []


def test_c_star_from_a_few_cells_at_a_time_is_that_of_all_cells(monkeypatch):
    predictions = np.random.default_rng(0).random((150, 20)) < 0.85
    at_once = exact(predictions).report().c_star
    monkeypatch.setattr(coherence, "CELLS_A_ROUND", 4)
    assert 0.1 < at_once == pytest.approx(exact(predictions).report().c_star)


def test_with_learned_noise_the_guarantee_names_the_best_beta():
    found = exact(halfplanes(6)).report(0.1)
    rates = [bounds.convergence_rate(0, 0.1, beta) for beta in np.linspace(0.1, 0.5, 401)]
    assert found.lambda_ == pytest.approx(max(rates)) and "0.25" in found.notes[0]


def test_a_small_prior_weight_lengthens_the_guarantee():
    even = exact(thresholds(4), noise=0.25).report(0.1)
    skewed = exact(thresholds(4), noise=0.25, prior=[1, 333, 333, 333]).report(0.1)
    extra = math.log(250) / -math.log(1 - even.lambda_)
    assert skewed.guaranteed_answers - even.guaranteed_answers == pytest.approx(extra, abs=1)


@pytest.mark.parametrize(
    ("predictions", "settings", "reason"),
    [
        (np.eye(4), {}, "not neighborly"),
        (thresholds(4), {"target": "best"}, "target is best"),
        (thresholds(4), {"reask": False}, "repeats"),
        (thresholds(4), {"noise": 0.1}, "above alpha"),
        (thresholds(4), {"strategy": "ngbs"}, "strategy is ngbs"),
        (thresholds(4), {"n_classes": 3}, "two classes"),
        (thresholds(4)[1:], {}, "c* is 1"),
        (thresholds(4) - 1, {}, "abstain"),
    ],
)
def test_the_report_says_why_theorem_2_does_not_apply(predictions, settings, reason):
    found = exact(predictions, **settings).report(0.1)
    assert found.lambda_ is None and found.guaranteed_answers is None
    assert any(reason in note for note in found.notes)


def test_the_report_says_what_was_too_large(monkeypatch):
    monkeypatch.setattr(coherence, "MOST_HYPOTHESES", 5)
    monkeypatch.setattr(bounds, "GRAPH_ENTRIES", 10)
    found = exact(np.eye(6)).report(0.1)
    assert (found.neighborly, found.c_star, found.lambda_) == (None, None, None)
    assert sum("too large" in note for note in found.notes) == 2


def test_exact_warns_of_too_few_repeats():
    assert "too few repeats" in exact(thresholds(8), reask=False).warnings(2)[0]
    assert exact(thresholds(8), reask=False).warnings(6) == []
    assert exact(thresholds(8, items_per_cell=6), reask=False).warnings(1) == []
    assert exact(thresholds(8)).warnings(1) == []


def test_votes_written_as_plus_and_minus_one_draw_a_warning():
    assert "-1 means abstain" in ulam.Search(2 * thresholds(8) - 1, 2).warnings()[0]
