"""Arguments, open queries and snapshots."""

import numpy as np
import pandas as pd
import pytest

import ulam
from tests.search.pools import classifiers, run, thresholds

POOL = thresholds(4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"predictions": [0, 1]}, "items × hypotheses"),
        ({"predictions": np.zeros((0, 3))}, "no items"),
        ({"predictions": [[0, 1], [0]]}, "differ in length"),
        ({"predictions": [["cat", "dog"]]}, "must hold numbers"),
        ({"predictions": [[0, 1], [2, 0]]}, r"predictions\[1, 0\] is 2.*n_classes is 2"),
        ({"predictions": [[0, -2]]}, r"predictions\[0, 1\] is -2"),
        ({"predictions": [[0, 256]]}, "is 256"),
        ({"predictions": [[0, 0.7]]}, "is 0.7"),
        ({"predictions": [[0, np.nan]]}, "is nan"),
        ({"n_classes": 1}, "n_classes must be from 2"),
        ({"target": "good"}, "best or exact"),
        ({"strategy": "smart"}, "modified-ngbs"),
        ({"strategy": "agnostic"}, "needs a budget"),
        *[({"noise": noise}, "noise must be") for noise in (0, 0.5, -0.1, np.nan, "0.1")],
        ({"tolerance": -0.01}, "tolerance"),
        ({"budget": 0}, "budget must be at least 1"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"prior": [1, 1]}, "each of 4 hypotheses"),
        ({"prior": [1, -1, 1, 1]}, "not negative"),
        ({"prior": [0, 0, 0, 0]}, "all be zero"),
        ({"gold": [0, 1]}, "each of 5 items"),
        ({"gold": [0, 1, 2, -1, -1]}, r"gold\[2\] is 2"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ulam.Search(**{"predictions": POOL} | arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.tell(5, 0), "item must be from 0 to 4"),
        (lambda s: s.tell(-1, 0), "item must be from 0 to 4"),
        (lambda s: s.tell(None, 0), "item must be a whole number"),
        (lambda s: s.tell(1, -1), "label must be from 0 to 1"),
        (lambda s: s.tell(1, "yes"), "label must be a whole number"),
        (lambda s: s.tell(1, 0, annotator=7), "annotator must be a string"),
        (lambda s: s.retract(1, 0), "no standing answer"),
        (lambda s: s.skip(9), "item"),
        (lambda s: s.ask(pending=[9]), "item"),
        (lambda s: s.accuracy([4]), "hypotheses"),
        (lambda s: s.answers_needed(95), "confidence"),
        (lambda s: s.report(0.5), "alpha"),
    ],
)
def test_a_bad_call_changes_nothing(call, message):
    search = ulam.Search(POOL, target="exact")
    search.tell(1, 1)
    before = search.to_bytes()
    with pytest.raises(ValueError, match=message):
        call(search)
    assert search.to_bytes() == before


@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, np.asfortranarray, pd.DataFrame, np.bool_, np.float32, np.uint8, np.int16],
)
def test_any_table_of_whole_numbers_gives_the_same_search(convert):
    pool = thresholds(20)
    plain, converted = (ulam.Search(p, target="exact") for p in (pool, convert(pool)))
    assert run(converted, pool[:, 7], 9) == run(plain, pool[:, 7], 9)


def test_a_thousand_classes():
    predictions, truth = classifiers([0.3, 0, 0.2], n_classes=1000)
    search = ulam.Search(predictions, 1000, "exact")
    run(search, truth, 20, until=0.95)
    assert search.leader == 1 and (search.labels()[0] == truth).all()


def test_an_open_query_is_held_until_it_is_answered_or_skipped():
    search = ulam.Search([[0, 1], [0, 0]], target="exact")
    assert [search.ask(name) for name in "aab"] == [0, 0, None]
    search.skip(0, "a")
    assert [search.ask(name) for name in "ab"] == [None, 0]
    search.tell(0, 1, "b")
    assert [search.ask(name) for name in "bc"] == [None, 0]
    assert search.ask("d", pending=[]) == 0
    assert [search.open_items(name).tolist() for name in "abc"] == [[0, 1], [0, 1], [1, 1]]


def test_without_hypotheses_labels_come_from_the_answers():
    search = ulam.Search(np.zeros((40, 0), int), 3, gold=[2] + [-1] * 39)
    for item in range(30):
        for name, label in [("a", 2), ("b", 2), ("clicker", item % 3)]:
            search.tell(item, label, name)
    search.tell(30, 1, "a")
    search.tell(30, 0, "clicker")
    label, probability = search.labels()
    assert label[:31].tolist() == [2] * 30 + [1]
    assert probability[0] == 1 and probability[30] > 0.9 and probability[39] == 1 / 3
    assert [report.flagged for report in search.annotators()] == [False, False, True]


@pytest.fixture
def saved():
    search = ulam.Search(POOL, target="exact")
    search.tell(2, 1, "zoë")
    search.skip(1, "b")
    return search.to_bytes()


def test_a_snapshot_keeps_who_answered_and_skipped_what(saved):
    search = ulam.Search(POOL, target="exact")
    search.restore(saved)
    assert not search.open_items("zoë")[2] and not search.open_items("b")[1]
    search.retract(2, 1, "zoë")
    assert search.p_best == pytest.approx(0.25)


def test_any_damage_to_a_snapshot_is_noticed(saved):
    search = ulam.Search(POOL, target="exact")
    for place in range(len(saved)):
        flipped = saved[:place] + bytes([saved[place] ^ 4]) + saved[place + 1 :]
        for damaged in (saved[:place], flipped):
            with pytest.raises(ValueError, match="snapshot"):
                search.restore(damaged)
    assert search.annotators() == []


@pytest.mark.parametrize(
    "other",
    [{"predictions": POOL[::-1]}, {"target": "best"}, {"noise": 0.1}, {"gold": [0] * 5}],
)
def test_a_snapshot_of_another_search_is_refused(saved, other):
    with pytest.raises(ValueError, match=f"other {next(iter(other))}"):
        ulam.Search(**{"predictions": POOL, "target": "exact"} | other).restore(saved)
