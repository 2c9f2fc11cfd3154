import numpy as np
import pytest
from scipy.special import expit

from tests.search.pools import engine_of
from ulam import GradedSearch
from ulam.search.dissent import OPPOSITE_SIDES


def numbers(skills, items=200, seed=0):
    """One output of an item is right, and the wrong ones scatter."""
    rng = np.random.default_rng(seed)
    right = rng.random((items, len(skills))) < expit(rng.normal(0, 1.5, (items, 1)) + skills)
    return np.where(right, 0, rng.integers(1, 6, right.shape)), right


def prose(skills, items=200, seed=0):
    """No two outputs are equal, and any number are right."""
    right = numbers(skills, items, seed)[1]
    return np.tile(np.arange(len(skills)), (items, 1)), right


def grade(search, outputs, right, verdicts, until=lambda: False):
    given = []
    while len(given) < verdicts and not until() and (question := search.ask()) is not None:
        item, output = question
        given.append((item, output, bool(right[item, (outputs[item] == output).argmax()])))
        search.tell(*given[-1])
    return given


def everything(outputs, right):
    pairs = np.ndindex(outputs.shape)
    return sorted({(i, outputs[i, h], right[i, h]) for i, h in pairs if outputs[i, h] >= 0})


@pytest.mark.parametrize("kind", [numbers, prose])
def test_it_finds_the_best_and_asks_nothing_twice(kind):
    outputs, right = kind([-1, 0, 2, 0.3, -0.5])
    search = GradedSearch(outputs)
    given = grade(search, outputs, right, 300, lambda: search.confidence >= 0.95)
    assert search.leader == 2
    assert search.confidence >= 0.95
    assert len(set(given)) == len(given)
    assert search.p_best.sum() == pytest.approx(1)
    assert search.answers_needed() == 0


def test_among_many_of_unlike_skill_the_intervals_hold_the_scores():
    outputs, right = numbers(np.linspace(-1, 4, 30), items=300)
    search = GradedSearch(outputs)
    grade(search, outputs, right, 20)
    mean, low, high = search.accuracy()
    assert ((low < right.mean(0)) & (right.mean(0) < high)).mean() > 0.8
    assert np.corrcoef(mean, right.mean(0))[0, 1] > 0.95


def test_a_majority_that_shares_its_mistakes_is_overruled():
    outputs, right = np.tile([1, 1, 1, 1, 0], (120, 1)), np.zeros((120, 5), bool)
    outputs[np.arange(20), np.arange(20) % 4] = 2
    right[:, 4] = True
    search = GradedSearch(outputs)
    assert search.confidence < 0.6
    grade(search, outputs, right, 60, lambda: search.confidence >= 0.95)
    assert search.leader == 4


def test_with_every_verdict_the_scores_are_the_shares_of_right_outputs():
    outputs, right = numbers([0, 1, 0.5], items=60)
    outputs[:20, 1], right[:20, 1] = -1, False
    search = GradedSearch(outputs, noise=0.001)
    for verdict in everything(outputs, right):
        search.tell(*verdict)
    assert search.accuracy().mean == pytest.approx(right.mean(0), abs=0.01)
    assert (search.labels()[0] == right).all()
    assert search.ask() is None


def test_the_order_of_items_columns_codes_and_verdicts_does_not_matter():
    outputs, right = numbers([0, 1, 0.5, -1], items=80)
    first, rng = GradedSearch(outputs), np.random.default_rng(0)
    given = grade(first, outputs, right, 25)
    rows, columns = rng.permutation(80), rng.permutation(4)
    second = GradedSearch(1000 - 7 * outputs[np.ix_(rows, columns)])
    for item, output, verdict in reversed(given):
        second.tell(rows.argsort()[item], 1000 - 7 * output, verdict)
    assert second.accuracy().mean == pytest.approx(first.accuracy().mean[columns])
    assert second.confidence == pytest.approx(first.confidence, abs=0.06)


def test_a_retracted_verdict_leaves_no_trace_and_a_snapshot_goes_on_alike():
    outputs, right = prose([0, 1, 0.5], items=60)
    search, restored = GradedSearch(outputs, certify=True), GradedSearch(outputs, certify=True)
    grade(search, outputs, right, 15)
    search.tell(4, 2, True, "judge", machine=True)
    before = search.p_best
    search.tell(3, 1, False, "b")
    assert search.p_best.tolist() != before.tolist()
    search.retract(3, 1, False, "b")
    assert search.p_best == pytest.approx(before)
    restored.restore(search.to_bytes())
    assert grade(restored, outputs, right, 10) == grade(search, outputs, right, 10)
    with pytest.raises(ValueError, match="other predictions"):
        GradedSearch(outputs[1:]).restore(search.to_bytes())


def test_people_hold_different_outputs_and_skips_are_kept():
    search = GradedSearch(prose([0, 1], items=3)[0])
    held = [search.ask(name) for name in "abcdef"]
    assert len(set(held)) == 6
    assert search.ask("g") is None
    search.skip(*held[0], "a")
    assert (search.ask("a"), search.ask("g")) == (None, held[0])


def test_a_guesser_is_told_from_careful_people():
    outputs, right = numbers([0, 1, 0.5], items=40)
    search, rng = GradedSearch(outputs), np.random.default_rng(0)
    for item, output, verdict in everything(outputs, right):
        for name, said in ("a", verdict), ("b", verdict), ("guesser", rng.random() < 0.5):
            search.tell(item, output, said, name)
    a, _, guesser = search.annotators()
    assert a.error < 0.1 < 0.3 < guesser.error


def test_a_prior_cannot_raise_the_confidence_and_zero_rules_out():
    outputs, right = prose([0, 0, 3], items=60)
    plain, partial = GradedSearch(outputs), GradedSearch(outputs, prior=[50, 1, 1])
    assert partial.confidence < plain.confidence + 0.05
    without = GradedSearch(outputs, prior=[1, 1, 0])
    grade(without, outputs, right, 20)
    assert without.leader != 2


def test_a_good_machine_finds_the_leader_but_settles_nothing():
    outputs, right = prose([0, 0.2, 2, 0.1], items=100)
    search = GradedSearch(outputs, certify=True)
    for verdict in everything(outputs, right):
        search.tell(*verdict, "judge", machine=True)
    assert (search.leader, search.certified, search.annotators()) == (2, None, [])
    assert search.confidence < 0.7


def test_people_overturn_a_machine_that_passes_only_its_own_outputs():
    outputs, right = numbers([-1, 0, 2, 0.3], items=150)
    search = GradedSearch(outputs)
    for item, output, _ in everything(outputs, right):
        search.tell(item, output, output == outputs[item, 0], "judge", machine=True)
    grade(search, outputs, right, 100, lambda: search.confidence >= 0.95)
    assert search.leader == 2


def test_an_annotator_who_passes_only_one_authors_outputs_is_pointed_out():
    outputs, _ = prose([0, 0, 0], items=10)
    search = GradedSearch(outputs)
    for item, output in np.ndindex(10, 3):
        search.tell(item, output, output == 1, "partial")
        if output:
            search.tell(item, output, False, "harsh")
    assert [warning.split("'")[1] for warning in search.warnings()] == ["partial"]


@pytest.mark.parametrize("both", [True, False])
def test_people_take_sides_only_if_they_treat_the_authors_differently(both):
    search = GradedSearch(prose([0, 0], items=40)[0])
    for item in range(20):
        search.tell(item, item // 10, True, "ab"[item // 10])
        if both:
            search.tell(item, 1 - item // 10, False, "ab"[item // 10])
    assert (OPPOSITE_SIDES in search.warnings()) == both


@pytest.mark.slow
def test_it_certifies_and_measures_a_leader_with_missing_outputs():
    outputs, right = numbers([2.5, 0, -0.5], items=400)
    outputs[:40, 0], right[:40, 0] = -1, False
    search = GradedSearch(outputs, certify=True, precision=0.06)
    given = grade(search, outputs, right, 600)
    assert len(given) < 400
    assert search.certified == search.measured.hypothesis == 0
    assert search.measured.low < right[:, 0].mean() < search.measured.high
    assert search.measured.high - search.measured.low <= 0.12


@pytest.mark.parametrize(("lead", "certified"), [(2, {0, 1}), (3, {1})])
def test_the_tolerance_is_a_share_of_items_however_many_outputs_each_wrote(lead, certified):
    """Column 1 wrote 30 more outputs, `lead` of them right, and the tolerance is two items."""
    outputs = np.column_stack([np.where(np.arange(40) < 10, 0, -1), np.zeros(40, int)])
    engine = engine_of(GradedSearch(outputs, tolerance=0.05, confidence=1 - 1e-12))
    audit = engine.requirements.audit_of(engine.new_shuffle("s", 1))
    engine.tell((row, int(row < 10 + lead), "a") for row in range(40))
    assert {leader for leader in (0, 1) if audit.met(leader)} == certified
    assert audit.candidate(0) == min(certified)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GradedSearch([1, 2]), "items × hypotheses"),
        (lambda: GradedSearch([["a", "b"]]), "must hold numbers"),
        (lambda: GradedSearch([[0, -2]]), "-1 is none"),
        (lambda: GradedSearch([[-1, -1]]), "nothing to grade"),
        (lambda: GradedSearch(np.zeros((1, 501))), "limited to 500 hypotheses"),
        (lambda: GradedSearch([[1, 1]], gold=[[0, 1]]), "gold differs"),
        (lambda: GradedSearch([[1, 2]]).tell(0, 3, True), "no hypothesis wrote"),
        (lambda: GradedSearch([[1, 2]]).tell(1, 1, True), "item must be"),
        (lambda: GradedSearch([[1, 2]]).tell(0, 1, "right"), "right must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_hypothesis_that_words_things_its_own_way_is_not_written_off():
    outputs, right = prose([0] * 8, items=200)
    # All but the first two agree when they are right, so that what one alone wrote is mostly wrong.
    outputs[:, 2:] = np.where(right[:, 2:], 2, outputs[:, 2:] + 1)
    search = GradedSearch(outputs)
    for item, output, verdict in everything(outputs[:50], right[:50]):
        if output >= 2 or item < 20:
            search.tell(item, output, verdict)
    mean = search.accuracy().mean
    assert mean[:2] == pytest.approx(mean[2:].mean(), abs=0.08)


def test_the_intervals_hold_prose_of_very_unlike_quality():
    outputs, right = prose([-3, -1, 0, 3], items=200)
    search = GradedSearch(outputs)
    grade(search, outputs, right, 60)
    _, low, high = search.accuracy()
    assert search.leader == 3
    assert ((low < right.mean(0)) & (right.mean(0) < high)).all()


@pytest.mark.slow
def test_a_wide_tolerance_is_not_met_by_expecting_like_quality():
    outputs, right = prose([0, 0, 0, 1], items=300)
    behind, wrong = right.mean(0).max() - right.mean(0), 0
    for seed in range(10):
        search = GradedSearch(outputs, tolerance=0.1, seed=seed)
        grade(search, outputs, right, 40, lambda search=search: search.confidence >= 0.95)
        wrong += search.confidence >= 0.95 and behind[search.leader] > 0.1
    assert wrong <= 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", [numbers, prose])
def test_a_pool_too_large_to_look_at_whole_finds_its_best(kind):
    outputs, right = kind([-1, 0, 2, 0.3, -0.5], items=6000)
    search = GradedSearch(outputs)
    grade(search, outputs, right, 80)
    _, low, high = search.accuracy()
    assert search.leader == 2
    assert low[2] < right[:, 2].mean() < high[2]


@pytest.mark.slow
def test_on_prose_an_items_verdict_does_not_decide_whether_it_is_followed_up():
    outputs, right = prose([0, 0, 0])
    search = GradedSearch(outputs)
    early = {item for item, _, _ in grade(search, outputs, right, 30)}  # to choose a model
    given = [one for one in grade(search, outputs, right, 200) if one[0] not in early]
    firsts = {item: verdict for item, _, verdict in reversed(given)}
    counts = np.bincount([item for item, _, _ in given])
    after = [[counts[item] for item in firsts if firsts[item] == said] for said in (False, True)]
    assert np.mean(after[0]) == pytest.approx(np.mean(after[1]), abs=0.3)


def test_a_lucky_start_on_prose_is_drawn_back():
    outputs, _ = prose([0, 0, 0])
    search = GradedSearch(outputs)
    for item in range(60):
        search.tell(item, 1 + item % 2, item % 10 < 7)
    for item in range(60, 80):
        search.tell(item, 0, True)
    assert search.leader == 0
    assert search.confidence < 0.75
