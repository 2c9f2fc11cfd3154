"""The exact posterior beyond the paper: learned noise, gold, open queries and estimates."""

import krippendorff
import numpy as np
import pytest

import ulam
from tests.search.pools import classifiers, halfplanes, noisy, run, thresholds
from ulam.search.error_rates import CROWD_ODDS, CROWDS, SHARES


def exact(predictions, n_classes=2, **settings):
    return ulam.Search(predictions, n_classes, "exact", **{"reask": True} | settings)


def test_learned_noise_is_the_sum_over_every_error_rate():
    rng, (predictions, _) = np.random.default_rng(0), classifiers([0.4] * 5, 30, 3, abstain=0.1)
    search, grid = exact(predictions, 3), SHARES * 2 / 3
    likelihood = np.ones((2, 5, len(grid)))
    for item, label, who in rng.integers([30, 3, 2], size=(25, 3)):
        search.tell(item, label, str(who))
        likelihood[who] *= np.where(predictions[item, :, None] == label, 1 - grid, grid / 2)
        expected = (likelihood @ CROWDS.T).prod(0) @ CROWD_ODDS
        assert search.p_best == pytest.approx(expected / expected.sum())


@pytest.mark.slow
@pytest.mark.parametrize("error", [0.1, 0.3])
def test_claims_hold_when_the_noise_is_not_given(error):
    pool, wrong = thresholds(16), 0
    for seed in range(96):
        search = exact(pool, seed=seed)
        run(search, pool[:, seed % 16], 1000, error, seed, until=0.95)
        wrong += search.leader != seed % 16
    assert wrong <= 10  # 5 % of 96, and two and a half standard deviations


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_clicker_is_flagged_and_carries_next_to_no_weight(n_classes):
    rng, (predictions, truth) = np.random.default_rng(1), classifiers([0, 0, 0.3], 200, n_classes)
    predictions[0, 1] = (truth[0] + 1) % n_classes
    errors = {"careful": 0.05, "clicker": 1 - 1 / n_classes, "hasty": 0.2}
    search = exact(predictions, n_classes)
    for name, error in errors.items():
        for item in range(1, 200):
            search.tell(item, noisy(truth[item], error, rng, n_classes), name)
    for report in search.annotators():
        assert report.error_low <= errors[report.name] <= report.error_high
        assert report.error_high - report.error_low < 0.15
        assert (report.flagged, report.answers) == (report.name == "clicker", 199)
    search.tell(0, truth[0], "clicker")
    assert search.confidence < 0.55
    search.tell(0, truth[0], "careful")
    assert search.confidence > 0.9


def test_agreement_is_krippendorffs_alpha_over_pairs_with_the_others():
    rng, (predictions, truth) = np.random.default_rng(0), classifiers([0, 0.3], 40, 3)
    search, answers = exact(predictions, 3), []
    for item, who in rng.integers([39, 4], size=(120, 2)):
        answers.append((item, noisy(truth[item], 0.3, rng, 3), str(who)))
        search.tell(*answers[-1])
    search.tell(39, 0, "alone")
    *reports, alone = search.annotators()
    assert alone.agreement is None and len(reports) == 4
    for report in reports:
        mine = [answer for answer in answers if answer[2] == report.name]
        pairs = [(a[1], b[1]) for a in mine for b in answers if a[0] == b[0] and a[2] != b[2]]
        oracle = krippendorff.alpha(np.transpose(pairs), level_of_measurement="nominal")
        assert report.agreement == pytest.approx(oracle)


def test_gold_rules_hypotheses_out_and_is_asked_now_and_then():
    pool = thresholds(32)
    gold = np.where(np.isin(np.arange(33), [4, 8, 12, 28]), pool[:, 20], -1)
    search = exact(pool, gold=gold)
    assert search.contenders.tolist() == list(range(12, 28))
    assert (search.labels()[1][gold >= 0] == 1).all()
    asked = [item for item, _ in run(search, pool[:, 20], 30)]
    assert np.flatnonzero(gold[asked] >= 0).tolist() == [4, 14, 24]


def test_answers_on_gold_gauge_the_annotator_alone():
    search = exact(thresholds(4), gold=[0, -1, -1, -1, 1])
    for label in [0, 1] * 20:
        search.tell(0, label, "clicker")
    assert search.annotators()[0].flagged and search.p_best == pytest.approx(0.25)


def test_gold_that_fits_no_hypothesis_draws_a_warning():
    assert "none is exactly right" in exact(thresholds(4), gold=[1, -1, -1, -1, 1]).warnings()[0]


def test_open_queries_spread_out_over_the_posterior():
    search = exact(thresholds(240), noise=0.01)
    items = sorted(search.ask(name) for name in "abc")
    assert items == pytest.approx([60, 120, 180], abs=15)


def test_accuracy_and_labels_average_over_the_possible_truths():
    pool = halfplanes(7).repeat(np.arange(29) % 3 + 1, axis=0)
    search = exact(pool, noise=0.3)
    run(search, pool[:, 2], 3)
    agreement = (pool[:, :, None] == pool[:, None, :]).mean(0)
    mean, low, high = search.accuracy()
    assert mean == pytest.approx(agreement @ search.p_best)
    inside = (agreement >= low[:, None] - 1e-9) & (agreement <= high[:, None] + 1e-9)
    assert (inside @ search.p_best >= 0.95).all()
    label, probability = search.labels()
    assert np.where(label, probability, 1 - probability) == pytest.approx(pool @ search.p_best)


@pytest.mark.parametrize(("noise", "error"), [(0.1, 0.1), (0.3, 0.3), (None, 0.2)])
def test_answers_needed_is_about_right_on_average(noise, error):
    pool, estimates, used = thresholds(32), [], []
    for seed in range(48):
        search = exact(pool, noise=noise, seed=seed)
        run(search, pool[:, seed % 32], 4, error, seed + 100)
        estimates.append(search.answers_needed())
        used.append(len(run(search, pool[:, seed % 32], 1000, error, seed, until=0.95)))
    assert np.mean(estimates) == pytest.approx(np.mean(used), rel=0.3)
