"""Whose labels a claim rests on."""

import numpy as np
import pytest

from tests.service.claims import expert_of, gate, mark, pool_of, tell, verified, votes_of
from tests.service.drivers import parity, refusal, table
from tests.support.jobs import CLASSES, checked

TRUTH = np.arange(400) % 2
VOTES = votes_of(400, new=0.08, old=0.25)
POOL = pool_of(VOTES)


def people(job):
    return {one["name"]: one for one in job.get("annotators")["annotators"]}


def test_experts_who_relabel_a_certified_job_withdraw_its_certificate(new_job):
    job = new_job(POOL, precision=0.1)
    tell(job, "crowd", VOTES["old"])
    before = job.get("convergence")
    assert before["certificate"]["leader"] == "old" and before["labels_by"] == "annotators"
    assert "mark-expert" in before["verdict"]["caveat"]
    tell(job, "a", TRUTH, expert=True)
    now = job.get("convergence")
    assert now["certificate"]["state"] == "certified" and now["certificate"]["leader"] == "new"
    assert now["certificate"]["attempt"] == 1 and "the experts" in now["verdict"]["text"]
    assert [
        w for w in now["warnings"] if "certificate of old was withdrawn" in w and "experts" in w
    ]
    score = now["measured"]
    assert score["value"] == pytest.approx(0.92) and score["low"] < 0.9 < 0.94 < score["high"]
    assert [row["label"] for row in job.lines("labels")] == [CLASSES[label] for label in TRUTH]
    assert people(job)["a"]["error"] == 0 and people(job)["a"]["expert"]
    listed = job.get("certificates")["certificates"]
    assert [(c["leader"], c["state"]) for c in listed] == [
        ("new", "standing"),
        ("old", "withdrawn"),
    ]
    assert verified(job, "certificates/1")["leader"] == "old"
    assert verified(job)["labels_by"] == "experts"


@pytest.mark.slow
def test_an_expert_alone_is_asked_for_the_claim_and_the_job_waits_for_them(new_sqlite_job):
    job = new_sqlite_job(POOL, on_converged="stop")
    expert, crowd = expert_of(job), job.annotator()
    answered, last = crowd.work(lambda item: CLASSES[VOTES["old"][int(item)]])
    now = job.get("convergence")
    assert answered and last["status"] == "done"
    assert now["state"] == "searching" and now["converged"] is None and now["confidence"] <= 0.5
    assert len(expert.work(parity)[0]) < 100
    assert job.get("convergence")["converged"]["leader"] == verified(job)["leader"] == "new"


def undecided_by_one_person(new_job, name, margin):
    """Between equals. A lucky shuffle passes them at the gate's risk, but not four times."""
    for _ in range(4):
        job = new_job(pool_of(votes_of(600, new=0.1, old=0.1)), certify=False)
        checked(job.change(gate={"candidate": "new", "baseline": "old", "margin": margin}))
        tell(job, name, np.arange(600) % 2)
        if gate(job, margin=margin)["outcome"] == "undecided":
            return job
    pytest.fail("One person's unchecked labels decided the gate.")


@pytest.mark.slow
def test_a_lone_annotator_is_told_how_to_become_the_expert_and_loses_no_draw(new_sqlite_job):
    job = undecided_by_one_person(new_sqlite_job, "me", 0.08)
    assert "mark-expert" in gate(job, margin=0.08)["text"]
    assert mark(job, "me", expert=True).is_success
    assert gate(job, margin=0.08)["outcome"] == "passed"
    assert mark(job, "me", expert=False).is_success
    assert gate(job, margin=0.08)["outcome"] == "undecided"


@pytest.mark.slow
def test_the_gate_asks_for_the_second_opinions_that_its_margin_needs(new_sqlite_job):
    job = undecided_by_one_person(new_sqlite_job, "first", 0.1)
    job.annotator("second").work(parity, most=36)
    assert gate(job, margin=0.1)["outcome"] == "passed"


@pytest.mark.slow
def test_a_judges_false_pass_rate_can_be_read_off_against_the_experts(new_sqlite_job):
    job = new_sqlite_job(POOL, spot_checks=80, certify=False, on_converged="stop")
    lenient = TRUTH | (np.arange(400) % 8 == 0)
    tell(job, "judge", lenient), tell(job, "person", TRUTH, range(200))
    assert mark(job, "judge", machine=True).is_success
    expert_of(job).work(parity)
    judge, person = (people(job)[name]["with_experts"] for name in ("judge", "person"))
    assert judge["fair"] and judge["items"] >= 80 and judge["by_class"]["pos"]["value"] == 1
    assert judge["by_class"]["neg"]["low"] < 0.75 < judge["by_class"]["neg"]["high"] < 1
    assert person["value"] == 1 and not person["fair"]


def test_review_sends_the_experts_the_disputed_items_and_no_others(new_sqlite_job):
    job = new_sqlite_job(pool_of({"only": TRUTH}), certify=False, on_converged="stop")
    tell(job, "a", TRUTH, range(20)), tell(job, "b", TRUTH ^ (np.arange(400) % 7 == 0), range(20))
    expert = expert_of(job)
    checked(job.change(review=True))
    answered, _ = expert.work(parity, most=3)
    assert sorted(query["item"]["id"] for query in answered) == ["0", "14", "7"]
    assert job.get("disputes")["disputes"][0]["probability"] == 1


def test_gold_is_added_to_items_that_the_job_has(new_job):
    job = new_job(POOL)
    gold = table(["id", "gold"], [(item, parity(item)) for item in range(400)])
    assert checked(job.upload("gold", gold, dry_run=True))["added_gold"] == 400
    assert job.get("convergence")["labelled_items"] == 0
    added = checked(job.upload("gold", gold))
    assert (added["added_gold"], added["warnings"]) == (400, [])
    assert checked(job.upload("gold", "item,label\n3,pos\n"))["added_gold"] == 0
    assert gate(job)["outcome"] == "passed" and verified(job)["labels_by"] == "experts"
    assert "cannot be changed" in refusal(job.upload("gold", "id,gold\n3,neg\n"), 409)
    assert "no item" in refusal(job.upload("gold", "id,gold\nnone,neg\n"), 422)


def test_the_mark_of_an_expert_travels_in_exports_and_archives(new_sqlite_job, server):
    job, other = new_sqlite_job(POOL), new_sqlite_job(POOL)
    rows = [(item, "a", parity(item), "yes") for item in range(400)] + [(0, "b", "pos", "")]
    checked(job.upload("answers", table(["item", "annotator", "label", "expert"], rows)))
    checked(other.upload("answers", job.admin.get(f"{job.path}/answers").content))
    copy = job.copy()
    for one in (job, other, copy):
        assert {name: each["expert"] for name, each in people(one).items()} == {"a": 1, "b": 0}
    assert copy.get("certificates") == job.get("certificates")
    assert verified(copy, "certificates/1") == verified(job, "certificates/1")


def test_a_machine_or_a_viewer_is_no_expert(new_sqlite_job, server):
    job = new_sqlite_job(POOL)
    for more in ({"role": "viewer"}, {"role": "annotator", "machine": True}):
        reply = server.admin.post("/v1/users", json={"name": "a", "expert": True, **more})
        assert "only a person" in refusal(reply, 422)
    mixed = "item,annotator,label,expert\n0,a,neg,1\n1,a,pos,0\n"
    assert "differ in `expert`" in refusal(job.upload("answers", mixed), 422)
    expert_of(job)
    assert "cannot be an expert" in refusal(mark(job, "expert", machine=True), 409)


def test_undoing_the_only_experts_import_makes_the_others_count_again(new_sqlite_job):
    job = new_sqlite_job(POOL)
    tell(job, "crowd", TRUTH)
    imported = tell(job, "a", TRUTH, range(5), expert=True)
    checked(job.admin.delete(f"{job.path}/imports/{imported['id']}"))
    now = job.get("convergence")
    assert (now["labels_by"], now["verdict"]["kind"]) == ("annotators", "certified")


@pytest.mark.slow
def test_a_lone_expert_gets_no_free_second_attempt_and_the_kept_file_follows(new_sqlite_job):
    job = new_sqlite_job(POOL, on_converged="stop")
    person = job.annotator("me")
    person.work(parity)
    for expert, whose in ((True, "experts"), (False, "annotators"), (True, "experts")):
        assert mark(job, "me", expert=expert).is_success
        [kept] = job.get("certificates")["certificates"]
        assert kept["labels_by"] == verified(job, "certificates/1")["labels_by"] == whose
    checked(job.change(tolerance=0.05))
    person.work(parity)
    assert verified(job)["attempt"] == 2


def test_gold_whose_numbers_may_mean_other_items_is_refused(new_sqlite_job):
    job = new_sqlite_job(pool_of(VOTES, first=1))
    from_pandas = table(["", "gold"], [(row, parity(row)) for row in range(1, 50)])
    assert "count from 0" in refusal(job.upload("gold", from_pandas), 422)
    other = table(["id", "text", "gold"], [(n, f"another text {n}", "pos") for n in range(1, 50)])
    assert job.upload("gold", other).status_code == 422
    assert "two gold labels" in refusal(job.upload("gold", "id,gold\n3,neg\n3,pos\n"), 422)
    guessed = "item,annotator,label,machine\n3,llm,pos,true\n"
    assert "a machine's" in refusal(job.upload("gold", guessed), 422)


@pytest.mark.parametrize(
    ("name", "change", "is_another_try"),
    [
        ("b", {"expert": False}, True),
        ("b", {"excluded": True}, True),
        ("crowd", {"expert": True}, False),
        ("crowd", {"excluded": True}, False),
    ],
)
def test_setting_an_experts_answers_aside_is_another_try_at_a_gate(
    new_sqlite_job, name, change, is_another_try
):
    job = new_sqlite_job(POOL)
    checked(job.change(gate={"candidate": "new", "baseline": "old"}))
    tell(job, "crowd", TRUTH)
    for expert in "ab":
        tell(job, expert, TRUTH, expert=True)
    before = gate(job)["low"]
    assert mark(job, name, **change).is_success
    checked(job.change(tolerance=0.02))  # a new shuffle, which by itself is no try
    assert (gate(job)["low"] < before) == is_another_try


def width_of_the_gate(job):
    checked(job.change(gate={"candidate": "new", "baseline": "old"}))
    found = gate(job)
    return found["high"] - found["low"]


@pytest.mark.parametrize("invited", [False, True])
def test_undoing_one_expert_among_several_costs_the_gate_a_try(new_sqlite_job, invited):
    job = new_sqlite_job(POOL)
    if invited:
        expert_of(job, "tried")
    tell(job, "kept", TRUTH, expert=True)
    before = width_of_the_gate(job)
    tried = tell(job, "tried", TRUTH, expert=True)
    checked(job.admin.delete(f"{job.path}/imports/{tried['id']}"))
    assert width_of_the_gate(job) > before


def test_unmarking_an_expert_between_two_shuffles_costs_the_gate_a_try(new_sqlite_job):
    job = new_sqlite_job(POOL, certify=False)
    tell(job, "kept", TRUTH, expert=True)
    tell(job, "tried", TRUTH)
    before = width_of_the_gate(job)
    checked(job.change(gate=None))
    assert mark(job, "tried", expert=True).is_success
    assert mark(job, "tried", expert=False).is_success
    meanwhile = gate(job)
    assert gate(copy := job.copy().copy()) == meanwhile
    assert meanwhile["high"] - meanwhile["low"] == width_of_the_gate(job) > before
    assert width_of_the_gate(copy) == width_of_the_gate(job)


def test_the_copy_of_a_job_still_waits_for_its_expert(new_job):
    job = new_job(POOL)
    tell(job, "crowd", TRUTH)
    expert_of(job, "awaited")
    copy = job.copy()
    assert (gate(copy)["labels_by"], gate(copy)["outcome"]) == ("experts", "undecided")
    assert copy.get("convergence")["converged"] is None
    assert mark(copy, "awaited", expert=False).is_success
    assert gate(copy)["labels_by"] == "annotators"
    expert_of(other := job.copy(), "awaited").work(parity)
    assert verified(other)["labels_by"] == "experts"


def test_an_excluded_expert_is_still_an_expert_in_the_copy(new_sqlite_job):
    job = new_sqlite_job(POOL, certify=False)
    tell(job, "crowd", TRUTH)
    tell(job, "away", 1 - TRUTH, expert=True)
    assert mark(job, "away", excluded=True).is_success
    copy = job.copy()
    assert gate(copy)["labels_by"] == "annotators"
    assert mark(copy, "away", excluded=False).is_success
    assert gate(copy)["outcome"] == "failed"
