"""What holds for every strategy, under each target."""

import numpy as np
import pytest

import ulam
from tests.search.pools import classifiers, run
from ulam.search.strategies import STRATEGIES

ERRORS, PERFECT, BUDGET = [0.3, 0.25, 0.0, 0.35, 0.2, 0.3], 2, 90


class Case:
    def __init__(self, strategy, target, n_classes, abstain):
        self.strategy, self.target, self.n_classes = strategy, target, n_classes
        self.predictions, self.truth = classifiers(ERRORS, 150, n_classes, abstain)

    def search(self, predictions=None, **settings):
        predictions = self.predictions if predictions is None else predictions
        settings = {"budget": BUDGET} | settings
        return ulam.Search(predictions, self.n_classes, self.target, self.strategy, **settings)


@pytest.fixture(params=[(2, 0.0), (4, 0.1)], ids=["binary", "four-classes-abstaining"])
def kind(request):
    return request.param


@pytest.fixture(params=[(s, t) for s in STRATEGIES for t in ("exact", "best")], ids="-".join)
def case(request, kind):
    return Case(*request.param, *kind)


def test_finds_the_perfect_hypothesis_without_asking_twice(case):
    search = case.search()
    asked = [item for item, _ in run(search, case.truth, 200, until=0.95)]
    assert (search.leader, search.confidence >= 0.95) == (PERFECT, True)
    assert len(asked) == len(set(asked)) <= BUDGET
    assert np.ptp(case.predictions[asked], axis=1).all()
    assert search.answers_needed() == 0
    assert PERFECT in search.contenders


def test_reads_are_well_formed_before_and_after_noisy_answers(case):
    search = case.search()
    for answers in (0, 12):
        run(search, case.truth, answers, error=0.2)
        mean, low, high = search.accuracy()
        label, probability = search.labels()
        assert search.p_best.sum() == pytest.approx(1) and search.p_best.min() >= 0
        assert 0 <= search.confidence <= 1 and isinstance(search.leader, int)
        assert ((low >= 0) & (low <= mean) & (mean <= high) & (high <= 1)).all()
        assert search.accuracy([4, 1])[0] == pytest.approx(mean[[4, 1]])
        assert label.shape == (150,) and set(label) <= set(range(case.n_classes))
        assert ((probability > 0) & (probability <= 1)).all()


def test_a_seed_fixes_the_questions(case):
    assert run(case.search(seed=5), case.truth, 8) == run(case.search(seed=5), case.truth, 8)


def test_open_queries_are_never_shared(case):
    search = case.search()
    items = [search.ask(name) for name in "abcdefgh"]
    assert None not in items and len(set(items)) == 8
    assert search.ask("z", pending=items) not in items


def test_skipped_items_are_not_asked(case):
    search = case.search()
    last = int(np.flatnonzero(np.ptp(case.predictions, axis=1))[0])
    for item in set(range(150)) - {last}:
        search.skip(item)
    search.skip(last, "a")
    assert (search.ask("a"), search.ask("b")) == (None, last)


def test_a_retraction_leaves_no_trace(case):
    search, untouched = case.search(), case.search()
    for answer in run(search, case.truth, 1):
        untouched.tell(*answer)
    item = search.ask()
    mistake = (item, (case.truth[item] + 1) % case.n_classes)
    search.tell(*mistake)
    assert search.p_best != pytest.approx(untouched.p_best, abs=1e-4)
    search.retract(*mistake)
    assert search.p_best == pytest.approx(untouched.p_best, abs=0.02)
    assert search.open_items()[item]


def test_the_order_of_answers_does_not_matter(case):
    search, rebuilt = case.search(), case.search()
    for answer in reversed(run(search, case.truth, 15, error=0.1)):
        rebuilt.tell(*answer)
    assert rebuilt.p_best == pytest.approx(search.p_best, abs=0.02)


def test_a_restored_search_goes_on_the_same_way(case):
    search, restored = case.search(budget=12), case.search(budget=12)
    run(search, case.truth, 1)
    search.skip(search.ask())
    restored.restore(search.to_bytes())
    assert (restored.leader, restored.confidence) == (search.leader, search.confidence)
    assert run(restored, case.truth, 10) == run(search, case.truth, 10)


def test_the_budget_counts_open_queries_and_ends_the_search(case):
    search = case.search(budget=2)
    first, second = search.ask("a"), search.ask("b")
    assert search.ask("c") is None and search.halted is None
    search.tell(first, case.truth[first], "a")
    search.tell(second, case.truth[second], "b")
    assert search.ask("c") is None and "budget" in search.halted


def test_duplicates_share_their_probability(case):
    search = case.search(case.predictions[:, [0, 1, 2, 3, 2, 4, 5]])
    run(search, case.truth, BUDGET, until=0.95)
    assert search.leader == 2 and search.confidence >= 0.95
    assert search.p_best[2] == search.p_best[4] > 0.4


@pytest.mark.parametrize("columns", [[], [0], [0, 0, 0]], ids=["none", "one", "all-agree"])
def test_a_pool_with_nothing_to_decide(case, columns):
    search = case.search(case.predictions[:, columns])
    assert search.ask() is None and len(search.warnings()) == 1
    search.tell(3, case.truth[3], "a")
    assert search.leader == (0 if columns else None)
    assert len(search.p_best) == len(search.accuracy()[0]) == len(columns)
    assert [report.answers for report in search.annotators()] == [1]
    assert len(search.labels()[0]) == 150 and search.report().lambda_ is None
    restored = case.search(case.predictions[:, columns])
    restored.restore(search.to_bytes())
    assert not restored.open_items("a")[3]


def test_a_prior_of_zero_rules_a_hypothesis_out(case):
    search = case.search(prior=np.arange(6) != PERFECT, budget=15)
    run(search, case.truth, 15)
    assert search.leader != PERFECT and search.p_best[PERFECT] == 0


def test_gold_labels_count_without_being_asked(case):
    search = case.search(gold=np.where(np.arange(150) < 100, case.truth, -1))
    label, probability = search.labels()
    assert search.leader == PERFECT and search.confidence >= 0.95
    assert (label[:100] == case.truth[:100]).all() and probability[:100].min() > 0.99
