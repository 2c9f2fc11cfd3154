"""Ratings: the model against dense algebra, and what raters and judges can do to a claim."""

import json

import numpy as np
import pytest

import ulam
from ulam import verify
from ulam.kinds.rate import model
from ulam.search.outputs import DistinctOutputs
from ulam.search.race import quality
from ulam.search.race.authors import Authors
from ulam.search.race.judges import Judges
from ulam.search.rubric import Rubric


def qualities(means, items, seed=0):
    rng = np.random.default_rng(seed)
    return (
        means
        + 0.3 * rng.standard_normal((items, 1))
        + 0.3 * rng.standard_normal((items, len(means)))
    )


def distinct(table):
    return np.tile(np.arange(table.shape[1]), (len(table), 1))


def run(search, table, leniency=(0,), most=5000):
    """Raters take turns. Returns each question with its rater."""
    asked = []
    while len(asked) < most and (question := search.ask(who := str(len(asked) % len(leniency)))):
        search.tell(*question, np.clip(table[question] + leniency[int(who)], 1, 5), who)
        asked.append((*question, who))
    return asked


def test_the_scores_are_those_of_one_dense_normal_model():
    rng = np.random.default_rng(0)
    outputs = DistinctOutputs.of(rng.integers(-1, 4, (9, 3)))
    authors, count = Authors(outputs.row_of, outputs.item), len(outputs.item)
    rated, raters, values = rng.integers(count, size=25), rng.integers(2, size=25), rng.random(25)
    panel = np.bincount(raters) / 25
    fit = model.RatingFit(
        authors, Judges.of([], authors), model.Ratings(rated, values, raters, 2, panel)
    )

    item, output, noise, by_rater = fit.variances
    shares, same_item = authors.shares(np.arange(count)), outputs.item[:, None] == outputs.item
    truth = (
        quality.APART**2 * shares @ shares.T
        + model.LEVEL**2
        + item * same_item
        + output * np.eye(count)
    )
    leniency, mean_of = np.diag(fit.leniency_widths**2), authors.of(np.arange(count)).T / 9
    given = truth[np.ix_(rated, rated)] + leniency[np.ix_(raters, raters)]
    given += np.diag(np.maximum(by_rater, noise)[raters])
    written = mean_of.sum(1)
    across = mean_of @ truth[:, rated] + np.outer(written, (panel @ leniency)[raters])
    prior = mean_of @ truth @ mean_of.T + panel @ leniency @ panel * np.outer(written, written)
    gain = across @ np.linalg.inv(given)
    assert fit.apart.mean == pytest.approx(fit.centre * written + gain @ (values - fit.centre))
    assert fit.apart.covariance == pytest.approx(fit.unit**2 * (prior - gain @ across.T))


def test_a_hypothesis_that_a_harsh_rater_happened_to_get_does_not_lose_by_it():
    table = qualities([3.3, 3.0], 120)
    search = ulam.RatedSearch(distinct(table))
    for item, column in np.ndindex(table.shape):
        harsh = (column == 0) == (item % 5 > 0)
        search.tell(item, column, table[item, column] + (-0.6 if harsh else 0.6), "ab"[harsh])
    assert search.leader == 0 and search.confidence > 0.99
    assert [one.leniency for one in search.annotators()] == pytest.approx([0.6, -0.6], abs=0.1)


def test_nothing_is_claimed_while_raters_and_hypotheses_cannot_be_told_apart():
    table = qualities([3.4, 3.0], 150)
    search = ulam.RatedSearch(distinct(table), certify=True)
    for item, column in np.ndindex(table.shape):
        search.tell(
            item, column, np.clip(table[item, column] + [-0.7, 0.7][column], 1, 5), str(column)
        )
    gate = search.gate(1, 0)
    assert (
        search.certified is None and gate.outcome == "undecided" and "second opinions" in gate.text
    )
    run(search, table, (-0.7, 0.7))
    assert search.certified != 1 and search.gate(1, 0).outcome != "passed"


def test_random_ratings_do_not_pass_a_gate_however_wide_its_margin():
    clicks = np.random.default_rng(0).integers(1, 6, (400, 2))
    outcomes = []
    for expert in (False, True):
        search = ulam.RatedSearch(distinct(clicks))
        for at in np.ndindex(clicks.shape):
            search.tell(*at, clicks[at], expert=expert)
        outcomes.append(search.gate(0, 1, margin=0.2).outcome)
    assert outcomes == ["undecided", "passed"]


def test_raters_who_take_turns_in_an_audit_do_not_each_get_one_hypothesis():
    table = qualities([3.0, 3.0], 400)
    search = ulam.RatedSearch(distinct(table), certify=True, tolerance=0.01)
    draws = run(search, table, (-0.5, 0.5), 350)[150:]
    assert 0.35 < np.mean([str(output) == who for _, output, who in draws]) < 0.65


def test_a_judge_points_at_the_winner_and_people_overrule_one_that_is_wrong():
    table = qualities([3.0, 3.5, 2.5, 2.9], 150)
    assert ulam.RatedSearch(distinct(table), judges=[table]).leader == 1
    assert ulam.RatedSearch(distinct(table), judges=[table]).confidence < 0.6
    search = ulam.RatedSearch(distinct(table), judges={"backwards": -table})
    assert search.leader == 2
    run(search, table, most=50)
    [report] = search.judges()
    assert search.leader == 1 and (report.pick, report.picks_leader) == (2, False)
    assert report.low < report.correlation < -0.9


def test_a_machine_is_a_judge_and_proves_nothing():
    table = qualities([3.0, 4.0, 2.5], 60)
    search = ulam.RatedSearch(distinct(table), certify=True)
    for item, column in np.ndindex(table.shape):
        search.tell(item, column, np.clip(table[item, column], 1, 5), "llm", machine=True)
    assert search.leader == 1 and search.certified is None and search.confidence < 0.7
    assert search.judges()[0][:3] == ("llm", True, 180)


def test_criteria_have_their_own_rankings_and_gates_and_a_certificate_of_their_mean(tmp_path):
    helpful, safe = qualities([4.2, 2.5], 150), qualities([3.0, 4.0], 150, 1)
    search = ulam.RatedSearch(
        distinct(safe), criteria=["helpful", "safe"], weights={"helpful": 3}, certify=True
    )
    for at in np.ndindex(safe.shape):
        search.tell(
            *at, {"safe": safe[at].clip(1, 5), "Helpful": helpful[at].clip(1, 5)}, expert=True
        )
    assert search.ranking("safe").name.tolist() == [1, 0] and search.certified == 0
    assert search.scores().mean == pytest.approx((3 * helpful + safe).mean(0) / 4, abs=0.03)
    gates = [search.gate(0, 1, criterion=name) for name in ("helpful", "safe")]
    assert [gate.outcome for gate in gates] == ["passed", "failed"]
    assert gates[1].difference == pytest.approx(-1, abs=0.1)
    search.save_certificate(tmp_path / "file")
    assert "0.2 ahead on the scale of 1 to 5" in verify.statement(
        verify.check((tmp_path / "file").read_bytes())
    )
    assert json.loads((tmp_path / "file").read_bytes())["rubric"]["weights"] == [0.75, 0.25]


def test_a_rater_who_clicks_at_random_is_flagged_and_honest_ones_are_not():
    table, rng = qualities([3.0, 3.4, 2.7], 60), np.random.default_rng(1)
    search = ulam.RatedSearch(distinct(table))
    for at in np.ndindex(table.shape):
        for who in "abc":
            honest = np.clip(table[at] + 0.4 * rng.standard_normal() + (who == "b"), 1, 5)
            search.tell(*at, rng.integers(1, 6) if who == "c" else honest, who)
    assert [one.flagged for one in search.annotators()] == [False, False, True]


@pytest.mark.parametrize("rating", [0.99, 6, np.nan, np.inf, None, "good", [3], {"a": 3}])
def test_a_rating_off_the_scale_is_refused_and_changes_nothing(rating):
    search = ulam.RatedSearch([[0, 1]])
    with pytest.raises(ValueError, match=r"from 1 to 5|no criterion"):
        search.tell(0, 0, rating)
    assert search.annotators() == []


@pytest.mark.parametrize(
    ("scale", "count"), [((1, 5), 1), ((1, 5), 20), ((0, 100), 9), ((-25, 0), 3)]
)
def test_an_answer_is_one_number_that_gives_its_ratings_back(scale, count):
    rubric = Rubric.of(scale, [f"c{n}" for n in range(count)])
    ratings = [scale[1], *np.random.default_rng(0).integers(scale[0], scale[1] + 1, count - 1)]
    label = rubric.label_of(ratings)
    assert label < 2**62 and rubric.spelled(label) == list(map(str, ratings))
    with pytest.raises(ValueError, match="room for 9, not 10"):
        Rubric.of((0, 100), list("abcdefghij"))


def test_the_cost_of_a_certificate_is_foreseen_within_a_factor_of_three():
    table = qualities([3.0, 3.1, 2.9, 2.7], 500)
    search = ulam.RatedSearch(distinct(table), certify=True)
    foreseen = search.answers_to_certify()
    assert foreseen / 3 < len(run(search, table)) < 3 * foreseen and search.certified is not None


@pytest.mark.slow
def test_a_gates_estimate_does_not_favour_the_one_with_more_ratings():
    search = ulam.RatedSearch([[0, 1]] * 200)
    for _ in range(24):
        search.gate(0, 1, margin=0, collect=True)
        search.tell(*search.ask("a"), 5, "a")
    for item in range(200):
        search.tell(item, 1, 5, "b")
    assert search.gate(0, 1).difference == pytest.approx(0, abs=0.01)


def test_an_item_stays_with_its_first_rater_whoever_wrote_the_output():
    table = qualities([3.0, 3.0, 3.0], 400)
    asked = run(ulam.RatedSearch(distinct(table)), table, (-0.5, 0, 0.5), 150)[30:]
    items = {item for item, _, _ in asked}
    assert len({(item, who) for item, _, who in asked}) < 1.05 * len(items) < 80
    for who in "012":
        assert {output for _, output, by in asked if by == who} == {0, 1, 2}


def test_of_two_hypotheses_each_gets_half_the_ratings():
    table = qualities([3.4, 3.0], 400)
    search = ulam.RatedSearch(distinct(table))
    run(search, table, most=20)
    asked = [search.ask(str(who), pending=()) for who in range(300)]
    assert np.mean([output for _, output in asked]) == pytest.approx(0.5, abs=0.08)


def test_people_who_give_one_rating_each_share_items():
    table = qualities([3.0, 3.0, 3.0], 400)
    asked = run(ulam.RatedSearch(distinct(table)), table, [0] * 45, 45)
    assert len({item for item, _, _ in asked}) < 25


def test_a_judge_that_reads_outputs_well_and_ranks_authors_backwards_is_seen_through():
    means = np.linspace(3.3, 2.7, 8)
    table = qualities(means, 100)
    search = ulam.RatedSearch(distinct(table), judges=[table - 2 * means])
    for item, column in np.ndindex(5, 7):
        search.tell(item, column + 1, table[item, column + 1])
    # The one that it likes least has no rating yet, and is not written off.
    assert search.p_best[0] > 1 / 8


def test_a_shuffle_with_the_searchs_own_seed_does_not_bring_back_a_sorted_order():
    was_at = np.random.default_rng(0).permutation(400)
    table = qualities([3.0, 3.0, 3.0], 400)
    asked = run(ulam.RatedSearch(distinct(table), seed=0), table, most=90)
    assert np.median([was_at[item] for item, _, _ in asked]) > 100


def test_a_rater_who_got_the_extreme_items_is_not_taken_for_careless():
    rng, search = np.random.default_rng(0), ulam.RatedSearch([range(4)] * 60, (0, 10))
    for item, output in np.ndindex(60, 4):
        level = 5 + (-1) ** item * (3 if item < 30 else 0.5)
        search.tell(item, output, level + rng.uniform(-1, 1), "extreme" if item < 30 else "usual")
    errors = [report.error for report in search.annotators()]
    assert max(errors) < 1.4 * min(errors)
