"""What holds for every requirement, and the kinds of input on which a confidence could mislead."""

import numpy as np
import pytest

import ulam
from tests.search.best_pools import accuracies, answer, families, with_errors
from tests.search.pools import classifiers, engine_of, unmet
from ulam.search.options import Goal

TARGETS = ["best", "exact"]
GOALS = {"search": Goal(), "audit": Goal(certify=True), "measurement": Goal(precision=0.08)}


@pytest.mark.parametrize("purpose", GOALS)
def test_a_requirement_is_met_by_the_items_that_it_asks_for_and_not_without_them(purpose):
    predictions, truth = families(0, sizes=(2, 1))
    search, asked = ulam.Search(np.column_stack([predictions, truth])), []
    engine = engine_of(search)
    engine.aim(GOALS[purpose], engine.new_shuffle("seed", 1))
    while purposes := unmet(engine):
        assert engine.converged is None
        held = engine.question("b").unit
        item, why = engine.question("a", [held])
        assert why == (purposes[0] if asked else purpose) and item != held
        assert why == "search" or item not in asked
        asked += [held, item]
        search.tell(held, truth[held], "b"), search.tell(item, truth[item], "a")
    assert engine.converged == 3
    for place, item in enumerate(asked):
        search.retract(item, truth[item], "ba"[place % 2])
    assert purpose in unmet(engine) and engine.converged is None


def lopsided(order):
    """B errs on 70 items of class 1, and A on 10 of class 0. They agree elsewhere."""
    truth = np.r_[np.ones(70, int), np.zeros(10, int), np.arange(320) % 2]
    rows = np.arange(400)
    predictions = np.column_stack([truth ^ ((rows >= 70) & (rows < 80)), truth ^ (rows < 70)])
    return predictions[order], truth[order]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["sorted", "reversed"])
@pytest.mark.parametrize("strategy", ["modified-ngbs", "ngbs", "random"])
def test_rows_sorted_by_a_models_errors_do_not_pick_the_winner(order, strategy):
    predictions, truth = lopsided(order)
    for seed in range(8):
        search = ulam.Search(predictions, strategy=strategy, seed=seed)
        answer(search, with_errors(truth, 0.1, np.random.default_rng(seed)), 80, until=0.95)
        assert search.leader == 0


@pytest.mark.parametrize("target", TARGETS)
def test_equal_items_are_asked_equally_often_wherever_they_stand(target):
    predictions = np.repeat([[0, 1], [1, 0]], 20, axis=0)
    asked = [ulam.Search(predictions, target=target, seed=seed).ask() for seed in range(200)]
    assert np.bincount(np.array(asked) // 10, minlength=4).min() > 30


@pytest.mark.parametrize("target", TARGETS)
def test_a_tie_falls_to_no_column_and_no_class_in_particular(target):
    searches = [ulam.Search([[0, 1], [1, 0]] * 5, target=target, seed=seed) for seed in range(60)]
    assert 15 < sum(search.leader for search in searches) < 45
    assert 15 < sum(search.labels()[0][0] for search in searches) < 45


def test_without_hypotheses_a_tie_between_people_falls_to_no_class_in_particular():
    search = ulam.Search(np.zeros((60, 0), int))
    for item in range(60):
        search.tell(item, item % 2, "a"), search.tell(item, 1 - item % 2, "b")
    assert 15 < search.labels()[0].sum() < 45


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(6))
def test_the_order_of_rows_columns_and_classes_changes_no_belief(target, seed):
    """Beyond what another seed changes."""
    rng, n_classes = np.random.default_rng(seed), 2 + seed % 3
    predictions, truth = families(seed, 300, n_classes)
    said = with_errors(truth, 0.1, rng, n_classes)
    rows, columns, names = np.argsort(truth), rng.permutation(12), np.arange(n_classes)[::-1]
    plain = ulam.Search(predictions, n_classes, target)
    moved = ulam.Search(names[predictions][rows][:, columns], n_classes, target)
    for item in range(80):
        plain.tell(item, said[item], "ab"[item % 2])
        moved.tell(np.argsort(rows)[item], names[said[item]], "ab"[item % 2])
    assert moved.p_best == pytest.approx(plain.p_best[columns], abs=0.12)
    assert moved.confidence == pytest.approx(plain.confidence, abs=0.1)
    assert moved.accuracy().mean == pytest.approx(plain.accuracy().mean[columns], abs=0.03)


def two_sides(first, second, **settings):
    """Two hypotheses that always differ, and one annotator who sides with each."""
    says = np.arange(200) % 2
    search = ulam.Search(np.column_stack([says, 1 - says]), **settings)
    for item in range(first + second):
        search.tell(item, says[item] ^ (item >= first), "ab"[item >= first])
    return search, says


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("counts", [(8, 9), (20, 20), (20, 21), (21, 20), (20, 60)])
def test_people_on_opposite_sides_leave_a_coin_toss_and_get_each_others_items(target, counts):
    search, _ = two_sides(*counts, target=target)
    assert search.confidence == pytest.approx(0.5, abs=0.1)
    assert search.p_best == pytest.approx([0.5, 0.5], abs=0.15) and len(search.contenders) == 2
    assert counts[0] <= search.ask("a") < sum(counts) and search.ask("b") < counts[0]
    assert any("second opinions" in warning for warning in search.warnings())


@pytest.mark.parametrize("counts", [(3, 4), (5, 6), (7, 8), (6, 10), (4, 12)])
def test_a_few_answers_on_each_side_are_far_from_a_claim(counts):
    assert two_sides(*counts)[0].confidence < 0.92


def test_honest_people_are_not_taken_for_sides_among_many_level_rivals():
    for seed in range(6):
        predictions, truth = classifiers([0.2] * 120, 400, seed=seed)
        search = ulam.Search(predictions)
        for item in range(400):
            search.tell(item, truth[item], str(item % 8))
        assert not any("second opinions" in warning for warning in search.warnings())


def test_the_gap_between_the_sides_is_uncertain_until_a_third_person_or_gold_settles_it():
    search, says = two_sides(20, 21)
    assert engine_of(search).gaps(np.arange(2)).low[1 - search.leader] < 0
    for _ in range(60):
        search.tell(item := search.ask("c"), says[item], "c")
    assert search.leader == 0 and search.confidence > 0.95
    checked, _ = two_sides(20, 21, gold=np.where(np.arange(200) >= 190, says, -1))
    for item in range(190, 200):
        checked.tell(item, says[item], "a"), checked.tell(item, 1 - says[item], "b")
    assert checked.leader == 0 and checked.confidence > 0.95


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("weight", [20, 1e9])
def test_a_prior_buys_no_confidence(target, weight):
    predictions, truth = families(1, 600, sizes=(1, 1, 1))
    for favoured in range(3):
        prior = np.where(np.arange(3) == favoured, weight, 1)
        plain = ulam.Search(predictions, target=target, tolerance=0.02)
        biased = ulam.Search(predictions, target=target, tolerance=0.02, prior=prior)
        for _ in range(6):
            item = biased.ask()
            biased.tell(item, truth[item]), plain.tell(item, truth[item])
            assert biased.confidence <= plain.confidence + 0.02
        assert biased.p_best[favoured] >= plain.p_best[favoured]


@pytest.mark.parametrize("classes", [1, 2])
def test_answers_that_all_agree_never_lower_the_confidence(classes):
    says, seen = np.arange(400) % classes, []
    search = ulam.Search(np.column_stack([says, 1 - says]))
    for item in range(120):
        search.tell(item, says[item])
        seen.append(search.confidence)
    assert np.diff(seen).min() > -0.01 and min(seen[15:]) > 0.98


def test_a_claim_stands_without_a_break_and_goes_when_refuted():
    says, leaders = np.arange(400) % 2, []
    search = ulam.Search(np.column_stack([says, 1 - says]))
    for item in range(200):
        search.tell(item, says[item] ^ (item >= 25))
        if (claim := engine_of(search).converged) not in leaders[-1:]:
            leaders.append(claim)
    assert leaders == [None, 0, None, 1]


@pytest.mark.parametrize("votes", [[[0], [1]], [[0, 0], [1, 1]], [[-1, -1], [-1, -1]]])
def test_there_is_no_claim_where_there_is_nothing_to_compare(votes):
    engine = engine_of(ulam.Search(votes, certify=True))
    engine.tell([(0, 0, "a")])
    assert engine.converged is None and engine.certified is None
    assert not engine.requirements.compares and unmet(engine) == [] and not engine.shuffle_due


@pytest.mark.slow
def test_the_gaps_intervals_hold_the_true_gaps():
    covered = []
    for seed in range(15):
        predictions, truth = families(seed)
        search, true = ulam.Search(predictions, seed=seed), accuracies(predictions, truth)
        answer(search, with_errors(truth, 0.1, np.random.default_rng(seed)), 30)
        _, low, high = engine_of(search).gaps(np.arange(len(true)))
        gaps = true[search.leader] - true
        covered.append(np.mean((low <= gaps) & (gaps <= high)))
    assert np.mean(covered) >= 0.88


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("candidates", [5, 40])
def test_pools_of_rare_votes_give_finite_beliefs_and_no_warning(candidates):
    """Each row is an output that a few candidates wrote, as when free text is graded."""
    rng = np.random.default_rng(candidates)
    outputs = rng.geometric(0.3, (150, candidates))
    rows = [(row == code, code == 1) for row in outputs for code in np.unique(row)]
    search = ulam.Search([wrote for wrote, _ in rows], tolerance=0.002)
    for _ in range(40):
        for item in [search.ask(name) for name in "abc"]:
            search.tell(item, rows[item][1])
        assert np.isfinite([search.confidence, *search.p_best, *search.accuracy().high]).all()
