"""The label model on pools that it does not fit."""

from itertools import permutations

import numpy as np
import pytest

import ulam
from tests.search.best_pools import families, with_errors
from ulam.kinds.classify.design import _kappa


def excess(predictions, truth, n_classes, seed, error=0.1):
    """How far labels' stated chance is above their accuracy, without answers and with them."""
    rng, search = np.random.default_rng(seed), ulam.Search(predictions, n_classes, seed=seed)
    for item, label in enumerate(with_errors(truth, error, rng, n_classes)[:150]):
        search.tell(item, label)
    labels, chance = search.labels()
    return [(chance - (labels == truth))[part].mean() for part in (np.s_[150:], np.s_[:150])]


def test_kappa_is_agreement_beyond_each_pairs_habits():
    votes = families(0, n_classes=3)[0]
    votes[::7, 0] = -1
    pairs = list(permutations(votes.T, 2))
    agree = np.mean([(a == b) & (a >= 0) for a, b in pairs])
    chance = np.mean([sum(np.mean(a == c) * np.mean(b == c) for c in range(3)) for a, b in pairs])
    assert _kappa(votes, 3) == pytest.approx((agree - chance) / (1 - chance))


def test_prompts_that_guess_and_lean_are_not_believed():
    found = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        predictions = (rng.random((600, 9)) < rng.uniform(0.2, 0.8, 9)).astype(int)
        found.append(excess(predictions, rng.integers(2, size=600), 2, seed))
    not_asked, asked = np.mean(found, axis=0)
    assert not_asked < 0.1 and abs(asked) < 0.04


def test_a_mistake_that_all_share_is_not_blamed_on_the_annotator():
    found = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        truth = rng.integers(300, size=600)
        shared = with_errors(truth, 0.3, rng, 300)
        columns = [with_errors(shared, 0.2, rng, 300) for _ in range(8)]
        found.append(excess(np.stack(columns, 1), truth, 300, seed))
    assert np.abs(np.mean(found, axis=0)).max() < 0.05


def test_a_clear_majority_is_not_certainty_among_classes_that_overlap():
    found = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        fits = rng.dirichlet([0.25] * 4, 1500).cumsum(1)  # how well each of four near classes does
        draws = (rng.random((1500, 31, 1)) > fits[:, None]).sum(2) + rng.integers(
            996, size=(1500, 1)
        )
        search, truth = ulam.Search(draws[:, 1:], 1000, seed=seed), draws[:, 0]
        for _ in range(60):
            search.tell(item := search.ask(), truth[item])
        labels, chance = search.labels()
        found.append(chance.mean() - (labels == truth).mean())
    assert abs(np.mean(found)) < 0.05


def test_a_rare_class_does_not_make_a_pool_seem_weak():
    predictions = (np.random.default_rng(0).random((600, 9)) < 0.04).astype(int)
    labels, chance = ulam.Search(predictions, 2).labels()
    assert not labels.any() and chance.mean() > 0.7


def test_poor_hypotheses_do_not_make_labels_modest_where_the_good_ones_agree():
    found = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        truth = rng.integers(10, size=600)
        columns = [with_errors(truth, error, rng, 10) for error in [0.05] * 8 + [0.8] * 8]
        found.append(excess(np.stack(columns, 1), truth, 10, seed)[0])
    assert abs(np.mean(found)) < 0.04


def stated_after(people, **settings):
    """The mean probability of the other items' labels, once these people have answered 40."""
    predictions, truth = families(0, n_classes=4)
    search = ulam.Search(predictions, 4, **settings)
    for name, answers in enumerate(people(truth, np.random.default_rng(0))):
        for item in range(40):
            search.tell(item, answers[item], str(name))
    return search.labels()[1][40:].mean()


def test_labels_are_less_certain_where_people_often_disagree():
    def divided(truth, rng):
        return [with_errors(truth, 0.35, rng, 4) for _ in range(3)]

    assert stated_after(divided) < stated_after(lambda truth, _: [truth] * 3) - 0.1
    assert stated_after(divided, noise=0.35) > 0.8  # the disagreement is then known to be slips


def test_one_who_clicks_at_random_does_not_make_the_task_seem_ambiguous():
    careful = stated_after(lambda truth, _: [truth] * 2)
    assert (
        stated_after(lambda truth, rng: [truth, truth, rng.integers(4, size=40)]) > careful - 0.03
    )
