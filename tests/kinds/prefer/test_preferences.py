"""Preferences: sides, equal outputs, circles, memory, and the verifier's view of pairs."""

import json

import numpy as np
import pytest

import ulam
from ulam import verify
from ulam.claims.certificate import Sealed
from ulam.jobs.footprint import footprint
from ulam.search.sparse_units import sparse


def distinct(items, hypotheses):
    return np.tile(np.arange(hypotheses), (items, 1))


def run(search, chance, most=5000, seed=0):
    """`chance[a][b]` is that of a's output winning. Returns the questions."""
    asked, rng = [], np.random.default_rng(seed)
    while len(asked) < most and (question := search.ask("a")):
        won = rng.random() < chance[question[1]][question[2]]
        search.tell(*question, "first" if won else "second", "a")
        asked.append(question)
    return asked


def tell(search, item, one, other, chance, rng):
    """A vote that `one` wins by this chance, with the sides at random."""
    sides, winner = rng.permutation([one, other]), one if rng.random() < chance else other
    search.tell(item, *sides, "first" if sides[0] == winner else "second", "a")


def by_strength(*strengths):
    return 1 / (1 + np.exp(np.subtract.outer(strengths, strengths).T))


def test_sides_fall_at_random_and_stay_as_they_fell():
    search = ulam.PreferenceSearch(distinct(300, 2))
    assert 0.4 < np.mean([first for _, first, _ in run(search, by_strength(2, 0), 200)]) < 0.6
    assert search.ask("a", pending=[]) == search.ask("a", pending=[])


def test_equal_and_missing_outputs_are_never_asked_about_and_still_count():
    outputs = np.array([[0, 0, -1]] * 30 + [[0, 1, 1]] * 10)
    search = ulam.PreferenceSearch(outputs)
    asked = run(search, [[0, 1], [0, 0]])
    assert sorted(item for item, *_ in asked) == list(range(30, 40))
    assert search.head_to_head().mean[:2, 1:].ravel() == pytest.approx(
        [0.62, 1, 0.5, 0.875], abs=0.04
    )
    with pytest.raises(ValueError, match="same output"):
        search.tell(0, 0, 0, "tie")


def test_a_pair_is_one_question_in_either_order():
    search = ulam.PreferenceSearch([[3, 8]])
    item, first, second = search.ask("a")
    search.tell(item, second, first, "first", "a")
    assert search.ask("a") is None and search.ask("b") is not None
    assert search.leader == [3, 8].index(second)


def test_leans_to_the_first_and_the_longer_are_reported():
    texts = {"short": ["No."] * 100, "long": ["No, I am sorry."] * 100}
    for vote, lean in (
        (lambda first: "first", "first"),
        (lambda first: "second" if first == "No." else "first", "longer"),
    ):
        search = ulam.PreferenceSearch(texts)
        for _ in range(40):
            item, first, second = search.ask()
            search.tell(item, first, second, vote(first))
        assert [name for name, one in search.leans().items() if one.clear] == [lean]
        assert [f"chose the {lean}" in warning for warning in search.warnings()] == [True]


def test_preferences_that_go_round_are_said_to_and_certify_nobody():
    search, rng = ulam.PreferenceSearch(distinct(120, 3), certify=True), np.random.default_rng(0)
    for item, one in np.ndindex(120, 3):
        tell(search, item, one, (one + 1) % 3, 0.85, rng)
    assert search.certified is None and search.confidence < 0.05 and search.ask("a") is None
    assert any("circle" in warning for warning in search.warnings())


def test_one_that_beats_all_leads_though_another_wins_more_on_average():
    search, rng = ulam.PreferenceSearch(distinct(200, 3)), np.random.default_rng(0)
    for item in range(200):
        for first, second, chance in ((0, 1, 0.7), (0, 2, 0.55), (1, 2, 0.99)):
            tell(search, item, first, second, chance, rng)
    assert search.scores().mean.argmax() == 1 and search.leader == 0


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    outputs = distinct(250, 4)
    outputs[:40, 1], outputs[40:50, 2], outputs[50:53, 0] = 0, -1, -1
    search = ulam.PreferenceSearch(outputs, certify=True)
    asked = run(search, by_strength(0.8, 0.3, 0.5, 0))
    search.save_certificate(path := tmp_path_factory.mktemp("votes") / "file")
    return search, asked, json.loads(path.read_bytes())


def resealed(file, **changes):
    predictions = {one["name"]: one["predictions"] for one in file["hypotheses"]}
    fields = {
        name: one for name, one in (file | changes).items() if name not in ("hypotheses", "digest")
    }
    return b"".join(Sealed(fields, file["hypotheses"]).file(predictions.get))


def test_the_verifier_takes_a_certificate_and_not_one_with_its_votes_turned_or_lacking(certified):
    search, asked, file = certified
    assert search.certified == 0 and len(file["units"]) == len(asked) < 500
    assert "more than 60 % of the votes" in verify.statement(verify.check(resealed(file)))
    turned = [2 * verify.VOTE_STEPS - label for label in file["labels"]]
    for changes in (
        {"labels": turned},
        {"labels": [], "units": []},
        {"trust": [9] * len(file["trust"])},
    ):
        with pytest.raises(verify.NotCertified):
            verify.check(resealed(file, **changes))


@pytest.mark.slow
def test_memory_grows_with_the_outputs_and_not_with_the_pairs():
    def size(hypotheses):
        search = ulam.PreferenceSearch(distinct(400, hypotheses), certify=True)
        run(search, by_strength(3, *[0] * (hypotheses - 1)), 160)
        search.gate(0, 1, collect=True)
        return footprint(search._engine) - search._engine.pool.votes.nbytes

    assert size(40) < 5 * size(10)  # with 17 times the pairs


def test_a_sparse_array_does_what_a_dense_one_does():
    rng, dense, few = np.random.default_rng(0), np.full(50, -1), sparse(50, -1)
    other, more = np.zeros(50, bool), sparse(50, False)
    for _ in range(20):
        units, values = rng.permutation(50)[:3], rng.integers(5, size=3)
        dense[units] = few[units] = values
        other[units[0] // 2] = more[units[0] // 2] = True
        np.add.at(dense, units[[0, 0]], 1), np.add.at(few, units[[0, 0]], 1)
        for work in (
            lambda a, b: (a >= 2) & ~b,
            lambda a, b: np.where(b, a, 7),
            lambda a, b: (a < 0) | b,
        ):
            ours, theirs = work(few, more), work(dense, other)
            for wanted in np.arange(50), units, units[0]:
                assert np.array_equal(ours[wanted], theirs[wanted])
            assert (ours.sum(), ours.any(), ours.all()) == (
                theirs.sum(),
                theirs.any(),
                theirs.all(),
            )
    assert np.array_equal(np.flatnonzero(few >= 0), np.flatnonzero(dense >= 0))
    with pytest.raises(TypeError):
        np.asarray(few)
