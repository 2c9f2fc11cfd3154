import numpy as np
import pytest

from ulam.learn.teaching import Shortfall, choose_lesson, shortfall


def short(labelled, expected, n_items=1000, train_after=100):
    return shortfall(np.array(labelled), np.array(expected), n_items, train_after)


@pytest.mark.parametrize(
    ("arguments", "items", "classes"),
    [
        (([50, 50], [500, 500]), 0, {}),
        (([20, 10], [500, 500]), 70, {}),
        (([98, 2], [900, 100]), 0, {1: 3}),
        (([98, 2], [998, 2]), 0, {}),  # The pool holds no more of it.
        (([60, 40, 0], [600, 400, 0]), 0, {}),
        (([60, 40, 0], [60, 40, 0]), 0, {2: 5}),  # No hypotheses, so it may be anywhere.
        (([120, 80, 0], [120, 80, 0]), 0, {}),  # Patience has run out.
        (([1, 1], [500, 500], 1000, 2), 0, {}),
        (([9, 1], [9, 1], 10), 0, {}),
        (([0, 900, 0], [0, 990, 10]), 0, {2: 1}),
        (([10, 0], [10, 0], 10), 0, {1: 1}),
        (([0, 0], [5, 5], 10, 1), 1, {0: 1, 1: 1}),
    ],
)
def test_the_rule(arguments, items, classes):
    result = short(*arguments)
    assert result == Shortfall(items, classes)
    assert result.suffices == (not items and not classes)


def teach(truth, believed, n_classes, train_after):
    rng, asked, lessons = np.random.default_rng(0), np.zeros(len(truth), bool), []
    while True:
        labels = np.where(asked, truth, believed)
        counts = (np.bincount(a, minlength=n_classes) for a in (truth[asked], labels[labels >= 0]))
        missing = shortfall(*counts, len(truth), train_after)
        if missing.suffices:
            return lessons
        lessons.append(choose_lesson(~asked, labels, np.full(len(truth), 0.8), missing, rng))
        assert not asked[lessons[-1][0]]
        asked[lessons[-1][0]] = True


def test_a_rare_class_is_found_within_train_after():
    truth = (np.arange(5000) < 25).astype(int)
    lessons = teach(truth, truth, 2, 100)
    assert len(lessons) == 100
    assert sum(truth[item] for item, _ in lessons) >= 5
    assert 35 <= sum(at_random for _, at_random in lessons) <= 65


def test_a_thousand_classes_need_no_more_than_train_after():
    truth = np.arange(10_000) % 1000
    assert len(teach(truth, truth, 1000, 100)) == 100


def test_a_class_that_the_hypotheses_imagine_is_given_up():
    truth = np.arange(3000) % 2
    assert len(teach(truth, np.arange(3000) % 3, 3, 50)) == 100


def test_without_hypotheses_every_lesson_is_random():
    lessons = teach(np.arange(500) % 2, np.full(500, -1), 2, 40)
    assert [at_random for _, at_random in lessons] == [True] * 40


def test_random_lessons_ignore_the_posterior_and_the_others_follow_doubt():
    rng, certainty = np.random.default_rng(0), np.array([0.5, 0.99, 1.0, 0.5])
    arguments = np.array([True, True, True, False]), np.zeros(4, int), certainty, Shortfall(5, {})
    items, at_random = np.transpose([choose_lesson(*arguments, rng) for _ in range(3000)])
    assert np.bincount(items[at_random == 1]) / at_random.sum() == pytest.approx(
        [1 / 3] * 3, abs=0.04
    )
    assert np.mean(items[at_random == 0] == 0) > 0.95


def test_no_lesson_when_nothing_is_available():
    nothing = np.zeros(3, bool), np.zeros(3, int), np.ones(3)
    assert choose_lesson(*nothing, Shortfall(1, {}), np.random.default_rng(0)) is None
