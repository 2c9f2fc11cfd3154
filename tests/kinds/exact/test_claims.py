"""What a claim under `exact` may not rest on: luck, a prior, or the order of the pool."""

import numpy as np
import pytest

import ulam
from tests.search.pools import classifiers, halfplanes, noisy, run, thresholds
from ulam.kinds.exact import agreement
from ulam.search import snapshot
from ulam.search.error_rates import CROWD_ODDS, CROWDS, SHARES
from ulam.search.strategies import pending
from ulam.search.theory import splitting

SEEDS = range(40)


def exact(predictions, n_classes=2, **settings):
    return ulam.Search(predictions, n_classes, "exact", **{"reask": True} | settings)


@pytest.mark.slow
def test_the_claims_of_a_small_sloppy_team_hold():
    pool, wrong = thresholds(32), 0
    for seed in range(160):
        rng, search, truth = np.random.default_rng(seed), exact(pool, seed=seed), seed % 32
        answers = 0
        while search.confidence < 0.95:
            who, answers = str(answers % 4), answers + 1
            item = search.ask(who)
            search.tell(item, noisy(pool[item, truth], 0.3, rng), who)
        wrong += search.leader != truth
    assert wrong <= 12  # 5 % of 160, and one and a half standard deviations


@pytest.mark.parametrize("n_classes", [2, 3])
def test_rivals_count_as_much_as_they_would_for_any_team_of_equals(n_classes):
    predictions, truth = classifiers([0, 0.4, 0.4, 0.4, 0.4], 30, n_classes)
    rng, search = np.random.default_rng(0), exact(predictions, n_classes)
    shares = np.append(SHARES, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    errors, likelihood, lowered = shares * (1 - 1 / n_classes), np.ones((3, 5, len(shares))), 0
    for item, who in rng.integers([30, 3], size=(20, 2)):
        label = noisy(truth[item], 0.2, rng, n_classes)
        search.tell(item, label, str(who))
        agrees = predictions[item, :, None] == label
        likelihood[who] *= np.where(agrees, 1 - errors, errors / (n_classes - 1))
        learned = (likelihood[..., :-6] @ CROWDS.T).prod(0) @ CROWD_ODDS
        weighings = np.column_stack([learned, likelihood[..., -6:].prod(0)])
        own, rivals = learned[search.leader], np.delete(weighings, search.leader, 0).sum(0)
        assert search.confidence == pytest.approx(own / (own + rivals.max()))
        lowered += rivals.argmax() > 0
    assert lowered


def test_learned_noise_asks_the_evenest_cell_and_not_its_neighbours():
    pool = halfplanes(10)
    modified, plain = exact(pool), exact(pool, strategy="ngbs")
    assert run(modified, pool[:, 3], 25, 0.2) == run(plain, pool[:, 3], 25, 0.2)


@pytest.mark.parametrize("settings", [{}, {"noise": 0.2}, {"strategy": "gbs"}], ids=str)
@pytest.mark.parametrize("weight", [200, 1e30])
@pytest.mark.parametrize("truth", [3, 11], ids=["favourite", "another"])
def test_a_prior_steers_but_buys_no_claim(settings, weight, truth):
    pool, prior = thresholds(16), np.ones(16)
    prior[[0, 3]] = 0, weight
    search, equal = exact(pool, prior=prior, **settings), exact(pool, prior=prior > 0, **settings)
    assert (search.leader, search.confidence) == (3, pytest.approx(1 / 15))
    assert search.p_best == pytest.approx(prior / prior.sum())
    for _ in range(300 if truth != 3 else 12):
        for answer in run(search, pool[:, truth], 1, until=0.95):
            equal.tell(*answer)
            assert search.confidence <= equal.confidence + 1e-12
    assert (search.leader, search.p_best[0]) == (truth, 0) and search.confidence >= 0.95


@pytest.mark.parametrize("settings", [{}, {"noise": 0.2}, {"strategy": "gbs"}], ids=str)
def test_the_seed_picks_among_tied_leaders(settings):
    assert {exact(thresholds(3), seed=seed, **settings).leader for seed in SEEDS} == {0, 1, 2}


@pytest.mark.parametrize(
    ("votes", "n_classes", "tied"),
    [([0, 1], 2, {0, 1}), ([-1, -1], 3, {0, 1, 2}), ([7, 2, -1], 9, {2, 7})],
)
def test_the_seed_picks_among_tied_labels(votes, n_classes, tied):
    pool = [votes, [0] + [1] * (len(votes) - 1)]
    searches = [exact(pool, n_classes, seed=seed) for seed in SEEDS]
    labels = [search.labels()[0][0] for search in searches]
    assert set(labels) == tied and labels == [search.labels()[0][0] for search in searches]


def test_the_seed_picks_among_cells_that_are_equally_far_from_a_majority():
    asked = set()
    for seed in SEEDS:
        search = exact(thresholds(8), strategy="repeated-gbs", seed=seed)
        search.tell(2, 0)
        search.tell(6, 1)
        asked.add(search.ask())
    assert asked == {2, 6}


def test_the_seed_picks_the_items_that_stand_for_a_large_pool(monkeypatch):
    monkeypatch.setattr(agreement, "VOTES_READ", 0)
    monkeypatch.setattr(agreement, "MIN_ITEMS", 20)
    pool = thresholds(200)
    sampled = [exact(pool, seed=seed).accuracy([0]).mean[0] for seed in SEEDS]
    assert np.mean(sampled) == pytest.approx((pool == pool[:, :1]).mean(), abs=0.03)
    assert len(set(sampled)) > 1


def test_the_shortlist_favours_no_column_among_equals(monkeypatch):
    monkeypatch.setattr(splitting, "VOTES_READ", 0)
    pool = 2 * np.eye(400, dtype=np.int8)  # each item singles out one hypothesis
    search = exact(pool, 3)
    asked = [search.ask(str(who), pending=[]) for who in range(600)]
    assert np.bincount(asked).max() < 10


def test_a_sample_of_hypotheses_follows_no_pattern_in_the_columns():
    kept, _ = pending._thin(np.ones(2 * pending.HYPOTHESES), np.random.default_rng(0))
    assert np.mean(kept % 2) == pytest.approx(0.5, abs=0.1)


def test_an_imagined_slip_favours_no_class():
    votes, rng = np.array([[-1, 0, 1, 2]], np.int8), np.random.default_rng(0)
    futures = pending._imagine(votes, np.array([0.97, 0.01, 0.01, 0.01]), 0.3, 3, rng)
    assert np.ptp(futures[1:].mean(1)) < 0.003


@pytest.mark.parametrize("noise", [None, 0.2])
def test_beliefs_follow_the_rows_columns_and_classes_when_they_are_shuffled(noise):
    rng, (predictions, truth) = np.random.default_rng(0), classifiers([0, 0.3, 0.3, 0.4], 40, 3)
    rows, columns, classes = rng.permutation(40), rng.permutation(4), np.array([2, 0, 1])
    search = exact(predictions, 3, noise=noise)
    shuffled = exact(classes[predictions[rows][:, columns]], 3, noise=noise)
    for row, who in rng.integers([40, 3], size=(20, 2)):
        label = noisy(truth[rows[row]], 0.2, rng, 3)
        search.tell(rows[row], label, str(who))
        shuffled.tell(row, classes[label], str(who))
        assert shuffled.p_best == pytest.approx(search.p_best[columns])
        assert shuffled.confidence == pytest.approx(search.confidence)


@pytest.mark.parametrize("noise", [None, 0.2])
def test_a_snapshot_with_a_likelihood_under_another_prior_is_recomputed(noise):
    pool = thresholds(16)
    search, restored = exact(pool, noise=noise), exact(pool, noise=noise)
    run(search, pool[:, 5], 9, error=0.2)
    facts, arrays = snapshot.unpack(search.to_bytes())
    restored.restore(snapshot.pack(facts, {**arrays, "fit.log_likelihood": np.zeros((3, 16))}))
    assert restored.confidence == search.confidence
    assert restored.p_best.tolist() == search.p_best.tolist()
    assert restored.annotators() == search.annotators()
