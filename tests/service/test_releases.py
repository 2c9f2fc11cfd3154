"""A job that goes on from week to week: slices, new items, late candidates and old claims."""

import numpy as np
import pytest

from tests.service.claims import expert_of, gate, pool_of, tell, verified, votes_of
from tests.service.drivers import parity, refusal, table
from tests.support.jobs import checked
from ulam import verify

TRUTH = np.arange(2000) % 2
VOTES = votes_of(600, new=0.08, old=0.25)


def certified(job):
    audit = job.get("convergence")["certificate"]
    return audit["leader"] if audit and audit["state"] == "certified" else None


@pytest.mark.slow
def test_a_gate_on_the_newest_week_fails_what_the_old_weeks_would_pass(new_sqlite_job):
    weeks = votes_of(1500, new=0.05, old=0.3), votes_of(500, new=0.25, old=0.1)
    votes = {name: np.append(*(week[name] for week in weeks)) for name in ("new", "old")}
    job = new_sqlite_job(pool_of(votes, Week=["1"] * 1500 + ["2"] * 500), on_converged="stop")
    asked = {"candidate": "new", "baseline": "old", "where": "week=2"}
    checked(job.change(gate=asked))
    expert = expert_of(job)
    # It must be decided before any other week is asked about, which may take under ten draws.
    while int(item := (query := expert.query())["item"]["id"]) >= 1500:
        expert.answer(query, parity(item))
    assert gate(job, where="week=2")["outcome"] == "failed"
    expert.work(parity)
    found = gate(job, where="week=2")
    assert (found["outcome"], found["items"], found["where"]) == ("failed", 500, "week=2")
    tell(job, "expert", TRUTH)
    assert gate(job)["outcome"] == "passed"
    assert (
        job.get("compare", **asked)["high"]
        < 0
        < job.get("compare", **asked | {"where": "week=1"})["low"]
    )
    for where, cause in (("week=3", "only"), ("month=2", "no metadata column"), ("week", "where")):
        assert cause in refusal(
            job.admin.get(f"{job.path}/gate", params=asked | {"where": where}), 422
        )


@pytest.mark.slow
def test_a_candidate_that_memorised_the_labels_is_neither_sure_nor_passed_nor_certified(new_job):
    votes = votes_of(900, old=0.15, other=0.3, new=0.3)
    new = np.where(np.arange(900) < 550, TRUTH[:900], votes.pop("new"))
    job = new_job(pool_of(votes), on_converged="stop")
    tell(job, "expert", TRUTH, range(550), expert=True)
    added = checked(job.upload("hypotheses", pool_of({"new": new})))
    assert "550 items came first" in added["warnings"][0]
    now = job.get("convergence")
    assert now["leader"] == "new" and now["confidence"] <= 0.5 and certified(job) is None
    assert gate(job)["outcome"] == "undecided" and "untuned" in gate(job)["text"]
    checked(job.change(gate={"candidate": "new", "baseline": "old"}))
    expert_of(job).work(parity)
    assert gate(job)["outcome"] == "failed"
    assert certified(job) == verified(job)["leader"] == "old"
    assert "had not seen" in job.get("convergence")["verdict"]["text"]
    assert "had not seen" in verify.statement(verified(job))


@pytest.mark.slow
def test_old_labels_prove_a_late_candidate_only_if_it_is_untuned(new_sqlite_job):
    job = new_sqlite_job(pool_of({"old": VOTES["old"]}))
    tell(job, "expert", TRUTH[:600], expert=True)
    file, pair = pool_of({"new": VOTES["new"]}), {"candidate": "new", "baseline": "old"}
    outcomes = [
        checked(job.upload("gate", file, **pair, untuned=u))["outcome"] for u in (False, True)
    ]
    assert outcomes == ["undecided", "passed"]
    checked(job.upload("hypotheses", file))
    assert gate(job)["outcome"] == "undecided" and certified(job) is None
    assert "untuned" in job.get("convergence")["verdict"]["text"]
    checked(job.upload("hypotheses", file, untuned=True))
    assert gate(job)["outcome"] == "passed" and certified(job) == "new"


@pytest.mark.slow
def test_an_honest_late_candidate_is_certified_on_later_labels(new_sqlite_job):
    job = new_sqlite_job(pool_of({"old": VOTES["old"]}), on_converged="stop")
    tell(job, "expert", TRUTH, range(200), expert=True)
    checked(job.upload("hypotheses", pool_of({"new": VOTES["new"]})))
    copy = job.copy()
    assert certified(copy) is None
    assert expert_of(copy).work(parity)[0]
    file = verified(copy)
    assert file["leader"] == "new" and file["hypotheses"][1]["late"] == 1


@pytest.mark.slow
def test_a_retired_hypothesis_needs_no_column_and_a_new_one_only_the_new_items(new_sqlite_job):
    job = new_sqlite_job(pool_of({"v1": VOTES["old"], "v2": VOTES["new"]}))
    tell(job, "expert", TRUTH[:600], expert=True)
    week = votes_of(400, seed=1, v2=0.2, v3=0.05)
    items = pool_of({"v2": week["v2"]}, first=600)
    assert "Retire those" in refusal(job.upload("items", items), 422)
    checked(job.change(retired=["v1"]))
    assert checked(job.upload("items", items))["added_items"] == 400
    assert gate(job, "v2", "v1")["items"] == 600 and gate(job, "v2", "v1")["outcome"] == "passed"
    cut_short = pool_of({"v3": week["v3"][:-1]}, first=600)
    assert "no rows" in refusal(job.upload("hypotheses", cut_short), 422)
    checked(job.upload("hypotheses", pool_of({"v3": week["v3"]}, first=600)))
    tell(job, "expert", TRUTH, range(600, 1000))
    found = gate(job, "v3", "v2")
    assert (found["outcome"], found["items"]) == ("passed", 400)
    assert found["difference"] == pytest.approx(0.15)
    reply = job.admin.get(f"{job.path}/gate", params={"candidate": "v3", "baseline": "v1"})
    assert "from both" in refusal(reply, 422)


def test_three_new_items_keep_the_shuffle_and_the_earlier_certificate(new_job):
    job = new_job(pool_of(VOTES), on_converged="stop")
    person = job.annotator()
    person.work(parity)
    before = job.get("convergence")["certificate"]
    checked(job.upload("items", pool_of(votes_of(3, new=0, old=1), first=600)))
    assert len(person.work(parity)[0]) <= 8
    after = job.get("convergence")["certificate"]
    assert (after["state"], after["attempt"]) == ("certified", 1)
    assert len(verified(job, commitment=before["commitment"])["items"]) == 603
    assert len(verified(job, "certificates/1", before["commitment"])["items"]) == 600
    assert job.get("certificates")["certificates"][-1]["state"] == "superseded"
    with pytest.raises(verify.NotCertified, match="committed to"):
        verified(job, commitment="0" * 64)


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"tolerance": 0.05}, {"metric": "f1:pos"}])
def test_other_terms_are_a_new_attempt(new_sqlite_job, change):
    job = new_sqlite_job(pool_of(VOTES), on_converged="stop")
    job.annotator().work(parity)
    checked(job.change(**change))
    job.annotator("second").work(parity)
    assert job.get("convergence")["certificate"]["attempt"] == 2 == verified(job)["attempt"]


def test_later_labels_that_contradict_a_certificate_withdraw_it(new_sqlite_job):
    job = new_sqlite_job(pool_of(VOTES), on_converged="stop")
    job.annotator().work(parity)
    assert certified(job) == "new"
    tell(job, "a", VOTES["old"]), tell(job, "b", VOTES["old"])
    assert certified(job) != "new"
    assert [w for w in job.get("convergence")["warnings"] if "of new was withdrawn" in w]


def test_certify_is_on_wherever_it_can_be_until_someone_chooses(new_sqlite_job):
    job = new_sqlite_job(None)
    assert job.get()["certify"] and job.get()["scope"] == "traffic"
    assert not checked(job.change(metric="macro-f1"))["certify"]
    assert checked(job.change(metric="accuracy"))["certify"]
    assert not new_sqlite_job(None, target="exact").get()["certify"]
    checked(job.change(certify=True))
    assert "cannot go with" in refusal(job.change(metric="macro-f1"), 422)


@pytest.mark.slow
def test_a_job_that_runs_out_of_budget_says_what_it_could_prove(new_sqlite_job):
    votes = votes_of(600, new=0.1, old=0.11)
    job = new_sqlite_job(pool_of(votes), budget=70)
    job.annotator().work(parity)
    now = job.get("convergence")
    assert (
        0.01 < now["proved_tolerance"] < 0.15 and "no rival is more than" in now["verdict"]["text"]
    )


def test_labelling_on_narrows_the_margin_on_traffic(new_sqlite_job):
    job = new_sqlite_job(pool_of(votes_of(600, new=0.08, old=0.14)), on_converged="stop")
    person = job.annotator()
    person.work(parity)
    wide = verified(job)["traffic_margin"]
    checked(job.change(traffic_margin=round(wide / 2, 3)))
    assert person.work(parity)[0] or wide == 0
    assert verified(job)["traffic_margin"] <= round(wide / 2, 3)


def test_a_group_is_one_draw_and_a_pool_that_is_too_small_says_so(new_sqlite_job):
    votes = {
        name: own.repeat(30) ^ (np.arange(20).repeat(30) + np.arange(600)) % 2
        for name, own in votes_of(20, new=0.1, old=0.3).items()
    }
    pool = pool_of(votes, chat=np.arange(20).repeat(30))
    job = new_sqlite_job(pool, certify=False)
    tell(job, "expert", TRUTH[:600], expert=True)
    assert gate(job)["outcome"] == "passed"
    assert any("chat" in warning for warning in gate(job)["warnings"])
    checked(job.change(group="chat"))
    found = gate(job)
    assert not any("chat" in warning for warning in found["warnings"])
    assert found["outcome"] == "undecided" and found["items_needed"] > 60
    assert "too small" in found["text"]
    assert "no metadata column" in refusal(job.change(group="thread"), 422)
    assert "no metadata column" in refusal(job.upload("items", pool_of(votes, first=600)), 422)


def test_a_late_candidate_is_not_proved_on_the_other_turns_of_chats_it_saw(new_sqlite_job):
    job = new_sqlite_job(pool_of({"old": VOTES["old"]}, chat=np.arange(600) // 2), certify=False)
    tell(job, "expert", TRUTH, range(0, 600, 2), expert=True)
    checked(job.upload("hypotheses", pool_of({"new": VOTES["new"]})))
    tell(job, "expert", TRUTH, range(1, 600, 2))
    assert gate(job)["outcome"] == "passed"
    checked(job.change(group="chat"))
    assert gate(job)["outcome"] == "undecided"


def test_a_late_candidate_that_has_seen_every_group_is_sent_for_items_at_once(new_sqlite_job):
    pool = pool_of({"old": VOTES["old"]}, chat=np.arange(600) // 30)
    job = new_sqlite_job(pool, certify=False, group="chat")
    tell(job, "expert", TRUTH, range(0, 600, 30), expert=True)
    checked(job.upload("hypotheses", pool_of({"new": VOTES["new"]})))
    assert gate(job)["items_needed"]


def test_preferences_go_on_to_a_gate_and_a_margin_after_items_are_added(new_sqlite_job):
    def pool(ids):
        rows = [(id, f"question {id}", f"bad {id}", f"good {id}") for id in ids]
        return table(["id", "text", "pred:old", "pred:new"], rows)

    def good_side(query):
        return "first" if "good" in query["outputs"][0]["text"] else "second"

    job = new_sqlite_job(pool(range(40)), task="prefer", traffic_margin=0.1)
    checked(job.change(gate={"candidate": "new", "baseline": "old"}))
    checked(job.upload("items", pool(range(40, 80))))
    expert = expert_of(job)
    while query := expert.ask().get("query"):
        checked(expert.put(query, good_side(query)))
    assert gate(job)["outcome"] == "passed" and verified(job)["traffic_margin"] <= 0.1


@pytest.mark.parametrize(
    ("column", "size", "warns"),
    [
        ("Conversation ID", 5, True),
        ("sessionId", 2, True),
        ("doc_id", 1, False),
        ("topic", 5, False),
    ],
)
def test_an_upload_points_out_groups_that_were_not_declared(new_sqlite_job, column, size, warns):
    pool = pool_of(VOTES, **{column: np.arange(600) // size})
    change = checked(new_sqlite_job(pool_of(VOTES)).upload("pool", pool))
    assert any("set `group`" in warning for warning in change["warnings"]) == warns


@pytest.mark.slow
def test_a_later_baseline_does_not_let_memorised_labels_count(new_sqlite_job):
    votes = votes_of(900, old=0.15, tuned=0.3, honest=0.2)
    tuned = np.where(np.arange(900) < 550, TRUTH[:900], votes["tuned"])
    job = new_sqlite_job(pool_of({"old": votes["old"]}), certify=False)
    tell(job, "expert", TRUTH, range(550), expert=True)
    checked(job.upload("hypotheses", pool_of({"tuned": tuned})))
    tell(job, "expert", TRUTH, range(550, 560))
    checked(job.upload("hypotheses", pool_of({"honest": votes["honest"]})))
    tell(job, "expert", TRUTH, range(560, 900))
    assert gate(job, "tuned", "honest")["outcome"] != "passed"
    assert gate(job, "honest", "tuned")["outcome"] != "failed"


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["accuracy", "f1:pos"])
@pytest.mark.parametrize("left", [0, 8])
def test_memorising_the_disputed_items_proves_no_margin_on_traffic(new_sqlite_job, left, metric):
    """The other items are the easy ones, on which any two hypotheses are close."""
    rng = np.random.default_rng(0)
    old, rest = (TRUTH ^ (rng.random(2000) < error) for error in (0.03, 0.1))
    seen = np.flatnonzero(old != rest)[left:]
    job = new_sqlite_job(pool_of({"old": old}), metric=metric, on_converged="stop")
    tell(job, "expert", TRUTH, seen, expert=True)
    rest[seen] = TRUTH[seen]
    checked(job.upload("hypotheses", pool_of({"new": rest})))
    tell(job, "expert", TRUTH)
    assert certified(job) == ("new" if left else None)
    if left:
        assert verified(job)["traffic_margin"] > 0.07


@pytest.mark.slow
def test_a_job_goes_on_at_the_usual_cost_after_a_whole_import_is_undone(new_sqlite_job):
    job = new_sqlite_job(pool_of(VOTES), precision=0.1, on_converged="stop")
    wrong = tell(job, "wrong file", 1 - TRUTH[:600])
    checked(job.admin.delete(f"{job.path}/imports/{wrong['id']}"))
    answered, _ = job.annotator().work(parity)
    now = job.get("convergence")
    assert now["measured"] and now["converged"]["leader"] == "new" and len(answered) < 200


def test_one_unseen_item_does_not_beat_a_late_rival_that_is_far_ahead(new_sqlite_job):
    votes = votes_of(420, new=0.03, old=0.2)
    votes["old"][400:], votes["new"][400:] = TRUTH[400:420], TRUTH[400:420] ^ (np.arange(20) == 0)
    job = new_sqlite_job(pool_of({"old": votes["old"]}), scope="pool")
    tell(job, "expert", TRUTH, range(400), expert=True)
    checked(job.upload("hypotheses", pool_of({"new": votes["new"]})))
    tell(job, "expert", TRUTH, range(400, 420))
    found = job.get("gate", candidate="new", baseline="old")
    assert (certified(job), found["outcome"]) == (None, "undecided")


def test_a_measurement_asks_again_for_a_known_label_that_was_undone(new_sqlite_job):
    job = new_sqlite_job(pool_of(VOTES), precision=0.1, on_converged="stop")
    few = tell(job, "a", TRUTH, range(1))
    tell(job, "b", TRUTH, range(1, 600))
    checked(job.admin.delete(f"{job.path}/imports/{few['id']}"))
    assert len(job.annotator().work(parity)[0]) == 1
    assert job.get("convergence")["converged"]
    assert "measured on every item." in job.admin.get(f"{job.path}/summary").text
