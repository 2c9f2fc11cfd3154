"""What users of the target `best` can rely on."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ulam
from tests.search.best_pools import accuracies, answer, families, with_errors
from tests.support.jobs import made_up_pool
from ulam.search.threads import one_thread


@pytest.mark.slow
def test_confidence_intervals_and_labels_are_calibrated():
    stated, right, claims, covered, labelled = [], [], [], [], []
    for seed in range(100):
        n_classes = 2 + seed % 3
        predictions, truth = families(seed, n_classes=n_classes)
        true = accuracies(predictions, truth)
        said = with_errors(truth, 0.1, np.random.default_rng(seed + 1000), n_classes)
        search, claimed = ulam.Search(predictions, n_classes, seed=seed), False
        for _ in range(10):
            for item in [search.ask(str(person)) for person in range(8)]:
                search.tell(item, said[item])
                search.skip(item)
            stated.append(search.confidence)
            right.append(true.max() - true[search.leader] <= 0.01 + 1e-9)
            if search.confidence >= 0.95 and not claimed:
                claims.append(right[-1])
                claimed = True
        _, low, high = search.accuracy()
        covered.append(np.mean((low <= true) & (true <= high)))
        labels, chance = search.labels()
        labelled.append(np.mean(labels == truth) - chance.mean())
    # These annotators err independently, so the allowance for leaning makes it somewhat modest.
    assert -0.15 < np.mean(stated) - np.mean(right) < 0.03
    assert len(claims) >= 20 and np.mean(claims) >= 0.9
    assert np.mean(covered) >= 0.85
    assert abs(np.mean(labelled)) < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_answers_overrule_a_family_that_outvotes_the_one_good_hypothesis(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=500)
    shared = with_errors(truth, 0.4, rng)
    columns = [with_errors(shared, 0.05, rng) for _ in range(20)] + [with_errors(truth, 0.1, rng)]
    search = ulam.Search(np.stack(columns, 1), seed=seed)
    assert answer(search, with_errors(truth, 0.1, rng), 80, until=0.95) < 80
    assert search.leader == 20 and 20 in search.contenders and len(search.contenders) <= 3


def test_a_perfect_hypothesis_is_found_in_a_few_dozen_answers():
    predictions, truth = families(0)
    search = ulam.Search(np.column_stack([predictions, truth]))
    assert answer(search, truth, 60, until=0.95) < 45
    assert search.leader == 12


def test_the_consensus_alone_never_settles_the_search():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    predictions = np.stack([with_errors(truth, error, rng) for error in (0.02, 0.25, 0.4)], 1)
    search = ulam.Search(predictions, prior=[2, 1, 1])
    assert search.answers_needed() is None
    assert 5 <= answer(search, truth, 30, until=0.95) < 30


def test_hypotheses_closer_than_the_tolerance_need_no_answers():
    predictions = np.zeros((300, 2), np.int8)
    predictions[0, 1] = 1
    assert ulam.Search(predictions).confidence == 1


def test_repeating_one_item_never_adds_up_to_certainty():
    predictions, _ = families(1, sizes=(1, 1))
    item = int(np.flatnonzero(predictions[:, 0] != predictions[:, 1])[0])
    search, seen = ulam.Search(predictions, reask=True), {}
    for count in range(1, 2001):
        search.tell(item, predictions[item, 0], f"person {count % 40}")
        if count in (10, 2000):
            seen[count] = search.p_best[0]
    assert seen[2000] == pytest.approx(seen[10], abs=0.05) and search.confidence < 0.8
    assert 0.9 < search.labels()[1][item] < 0.995


def test_the_order_and_history_of_answers_leave_no_trace():
    predictions, truth = families(2, n_classes=3)
    rng = np.random.default_rng(0)
    said = with_errors(truth, 0.3, rng, 3)
    answers = [(item, said[item], "abc"[item % 3]) for item in range(90)]
    first, second = ulam.Search(predictions, 3), ulam.Search(predictions, 3)
    for told in answers:
        first.tell(*told)
    second.tell(200, 0, "d")
    for place in rng.permutation(90):
        second.tell(*answers[place])
        second.refit()
    second.retract(200, 0, "d")
    assert second.accuracy().mean == pytest.approx(first.accuracy().mean, abs=1e-5)
    assert second.p_best == pytest.approx(first.p_best, abs=0.002)


def test_each_annotator_is_measured_and_a_clicker_counts_for_nothing():
    predictions, truth = families(3, 400)
    rng, errors = np.random.default_rng(0), {"a": 0.05, "b": 0.1, "c": 0.25, "d": 0.5}
    everyone, careful = ulam.Search(predictions), ulam.Search(predictions)
    for name, error in errors.items():
        for item, label in enumerate(with_errors(truth, error, rng)[:200]):
            for search in (everyone,) if name == "d" else (everyone, careful):
                search.tell(item, label, name)
    for report, error in zip(everyone.annotators(), errors.values(), strict=True):
        assert report.error_low <= error + 0.02 and error - 0.02 <= report.error_high
        assert report.error == pytest.approx(error, abs=0.08)
        assert report.flagged == (error == 0.5)
    assert everyone.accuracy().mean == pytest.approx(careful.accuracy().mean, abs=0.01)


def test_a_clicker_who_takes_turns_with_others_is_flagged_without_gold():
    predictions, truth = families(4, 400)
    rng = np.random.default_rng(0)
    said = {str(n): with_errors(truth, e, rng) for n, e in enumerate((0.05, 0.05, 0.1, 0.5))}
    search = ulam.Search(predictions)
    for _ in range(90):
        for name, item in [(name, search.ask(name)) for name in said]:
            search.tell(item, said[name][item], name)
    assert [report.flagged for report in search.annotators()] == [False, False, False, True]


def test_gold_is_certain_and_measures_a_lone_annotator():
    predictions, truth = families(5)
    for error in (0.0, 0.3):
        search = ulam.Search(predictions, gold=np.where(np.arange(300) < 150, truth, -1))
        for item, label in enumerate(with_errors(truth, error, np.random.default_rng(1))[:150]):
            search.tell(item, label)
        labels, chance = search.labels()
        assert (labels[:150] == truth[:150]).all() and chance[:150] == pytest.approx(1)
        assert search.annotators()[0].error == pytest.approx(error, abs=0.06)


def test_a_pool_of_gold_gives_the_true_accuracies():
    predictions, truth = families(6, n_classes=4)
    predictions[::3, 0] = -1
    search = ulam.Search(predictions, 4, gold=truth)
    for bound in search.accuracy():
        assert bound == pytest.approx(accuracies(predictions, truth), abs=1e-3)
    assert search.confidence > 0.99


def test_a_stated_noise_sets_how_far_answers_are_believed():
    predictions, truth = families(7)
    widths = []
    for noise in (0.01, 0.3):
        search = ulam.Search(predictions, noise=noise)
        for item in range(300):
            search.tell(item, truth[item])
        widths.append(np.mean(search.accuracy().high - search.accuracy().low))
    assert widths[1] > 3 * widths[0]


@pytest.mark.parametrize("n_classes", [2, 6, 1000])
def test_people_who_agree_overrule_every_hypothesis(n_classes):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=200)
    predictions = np.stack([with_errors(truth, 0.1, rng, n_classes) for _ in range(8)], 1)
    predictions[0] = (truth[0] + 1) % n_classes
    search = ulam.Search(predictions, n_classes)
    for name in "abc":
        for item in range(100):
            search.tell(item, truth[item], name)
    assert (search.labels()[0][:100] == truth[:100]).all()


def test_a_second_opinion_is_asked_where_people_differ_and_not_where_they_agree():
    predictions, truth = families(8, 60, sizes=(1, 1))
    disputed = np.flatnonzero(predictions[:, 0] != predictions[:, 1])
    search = ulam.Search(predictions, noise=0.15)
    for item in disputed:
        search.tell(item, truth[item], "a")
        search.tell(item, truth[item] ^ (item == disputed[3]), "b")
    assert search.ask("c") == disputed[3]


def test_new_items_come_before_second_opinions_of_a_careful_annotator():
    predictions, truth = families(9, 1000)
    search, asked = ulam.Search(predictions, noise=0.03), []
    for turn in range(30):
        asked.append(search.ask(str(turn % 3)))
        search.tell(asked[-1], truth[asked[-1]], str(turn % 3))
    assert len(set(asked)) == 30


def test_open_leases_are_not_copies_of_one_another():
    predictions = families(10, 60)[0].repeat(8, axis=0)
    search = ulam.Search(predictions)
    together = {predictions[search.ask(name)].tobytes() for name in "abcdefgh"}
    assert len(together) >= 4


def test_a_few_disputed_items_in_a_large_pool_are_all_found():
    predictions = np.zeros((100_000, 2), np.int8)
    predictions[::5000, 1] = 1
    search = ulam.Search(predictions, tolerance=0)
    assert answer(search, predictions[:, 1], 30) == 20
    assert search.leader == 1 and search.confidence > 0.95


def test_abstentions_count_as_wrong_and_a_zero_prior_rules_out():
    predictions, truth = families(11, sizes=(2,))
    shy = np.where(np.arange(300) % 2, truth, -1)
    search = ulam.Search(np.column_stack([predictions, shy, truth]), prior=[1, 1, 1, 0])
    answer(search, truth, 60)
    assert search.leader < 2 and search.p_best[3] == 0
    assert search.accuracy().mean[2] <= 0.5


def test_rows_where_everyone_abstains_take_the_answer_given():
    predictions = np.array([[-1, -1], [-1, -1], [0, 1], [2, 2]], np.int8)
    search = ulam.Search(predictions, 4)
    search.tell(0, 3)
    labels, chance = search.labels()
    assert labels[0] == 3 and 0.7 < chance[0] < 1 and chance[1] == pytest.approx(0.25)


@pytest.mark.slow
def test_the_forecast_waits_for_evidence_and_is_then_of_the_right_size():
    ratios = []
    for seed in range(16):
        predictions, truth = families(seed, 600)
        said = with_errors(truth, 0.1, np.random.default_rng(seed + 1000))
        search = ulam.Search(predictions, seed=seed)
        answer(search, said, 15)
        assert not search.answers_needed(0.999)
        answer(search, said, 25)
        if needed := search.answers_needed(0.9):
            assert (search.answers_needed(0.99) or np.inf) >= needed
            ratios.append(answer(search, said, 4 * needed, until=0.9) / needed)
    assert len(ratios) >= 5 and 1 / 4 < np.median(ratios) < 4


@pytest.mark.slow
def test_a_clustered_pool_is_searched_across_its_clusters():
    clusters_asked, regrets = [], []
    for seed in range(20):
        predictions, truth = families(seed, 40, 4, sizes=(3, 3, 2))
        cluster = np.random.default_rng(seed).integers(40, size=600)
        predictions, truth = predictions[cluster], truth[cluster]
        search, asked = ulam.Search(predictions, 4, seed=seed), set()
        for _ in range(20):
            item = search.ask()
            search.tell(item, truth[item])
            asked.add(cluster[item])
        true = accuracies(predictions, truth)
        clusters_asked.append(len(asked))
        regrets.append(true.max() - true[search.leader])
    assert np.mean(clusters_asked) > 13 and np.mean(regrets) < 0.015


def test_blas_threads_come_back_when_the_last_refit_ends():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        with one_thread:
            ulam.Search(families(0)[0]).ask()
            assert threads() == {1}
        assert threads() == {2}


def test_the_figures_do_not_depend_on_the_number_of_blas_threads():
    pool, figures = made_up_pool(300, 8), []
    for threads in 1, 2:
        with threadpool_limits(threads, "blas"):
            search = ulam.Search(pool.predictions)
            for item in range(30):
                search.tell(item, pool.truth[item])
            figures.append(np.array([*search.accuracy(), search.p_best]))
    assert np.array_equal(*figures)
