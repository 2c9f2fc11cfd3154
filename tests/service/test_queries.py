import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.drivers import TINY, refusal
from tests.support.jobs import checked


def positive(_):
    return "pos"


def test_asking_again_returns_the_open_query(new_job):
    annotator = new_job().annotator()
    assert annotator.ask() == annotator.ask()


def test_annotators_who_ask_at_once_get_different_items(new_job):
    job = new_job()
    annotators = [job.annotator(f"number-{n}") for n in range(8)]
    with ThreadPoolExecutor(8) as threads:
        queries = list(threads.map(lambda annotator: annotator.query(), annotators))
    assert len({query["item"]["id"] for query in queries}) == 8


def test_a_retry_changes_nothing_and_another_body_corrects(new_job):
    job = new_job()
    annotator = job.annotator()
    query = annotator.query()
    following = annotator.answer(query, " POS ", note="warm")
    etag = job.admin.get(f"{job.path}/convergence").headers["etag"]
    assert annotator.answer(query, "pos", note="warm") == following
    assert job.admin.get(f"{job.path}/convergence").headers["etag"] == etag

    assert annotator.answer(query, "neg") == following
    (standing,) = job.lines("answers")
    assert (standing["query"], standing["label"], standing["note"]) == (query["id"], "neg", None)
    assert job.get("convergence")["answers"] == 1


def test_undo_leaves_the_job_as_it_was(new_job):
    job = new_job()
    before = job.get("convergence")
    annotator = job.annotator()
    query = annotator.query()
    annotator.answer(query, "pos")
    assert annotator.undo(query) == annotator.undo(query)
    after = job.get("convergence")
    assert (after["answers"], after["leader"]) == (0, before["leader"])
    assert after["confidence"] == pytest.approx(before["confidence"], abs=0.02)
    annotator.answer(query, "neg")
    own = checked(annotator.client.get(f"{job.path}/my-answers"))
    assert (own["count"], own["recent"][0]["label"]) == (1, "neg")


def test_a_skipped_item_goes_to_others_but_not_back(new_job):
    job = new_job(TINY, on_converged="continue")
    first, second = job.annotator("first"), job.annotator("second")
    skipped = first.query()
    assert first.skip(skipped) == first.skip(skipped)
    answered, _ = first.work(positive)
    assert skipped["item"] not in [query["item"] for query in answered]
    assert "Undo" in refusal(first.client.post(f"/v1/queries/{answered[0]['id']}/skip"), 409)
    assert skipped["item"] in [query["item"] for query in second.work(positive)[0]]


@pytest.mark.slow
def test_wait_is_not_done_and_an_expired_lease_returns_to_the_pool(new_job):
    job = new_job(TINY, lease_seconds=600)
    first, second, third = (job.annotator(name) for name in "abc")
    first.query()
    checked(job.change(lease_seconds=3))
    lapsing = second.query()
    waiting = third.ask()
    assert waiting["status"] == "wait"
    assert waiting["retry_after"] > 0
    time.sleep(3.1)
    assert third.query()["item"] == lapsing["item"]
    second.answer(lapsing, "pos")
    assert [answer["annotator"] for answer in job.lines("answers")] == ["b"]


def test_nobody_gets_an_item_twice_unless_reask_is_set(new_job):
    settings = {"target": "exact", "noise": 0.4, "on_converged": "continue", "budget": 9}
    once, _ = new_job(TINY, **settings).annotator().work(positive)
    assert sorted(query["item"]["id"] for query in once) == ["b", "c"]
    repeated, _ = new_job(TINY, reask=True, **settings).annotator().work(positive)
    assert len({query["id"] for query in repeated}) == 9


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"label": "maybe"}, '\'maybe\' is not one of this job\'s classes: "neg", "pos"'),
        ({"label": "pos", "note": "a\x00b"}, "note: text cannot hold the NUL"),
        ({"label": "pos", "note": "x" * 20_001}, "note"),
        ({"label": "pos", "notes": "typo"}, "notes: there is no such field"),
        ({}, "label"),
    ],
)
def test_a_bad_answer_is_refused_and_keeps_the_lease(new_job, body, named):
    job = new_job(TINY)
    annotator = job.annotator()
    query = annotator.query()
    assert named in refusal(
        annotator.client.put(f"/v1/queries/{query['id']}/answer", json=body), 422
    )
    assert job.lines("answers") == []
    assert annotator.query() == query


def test_note_vectors_have_one_length_in_a_job(new_job):
    job = new_job()
    annotator = job.annotator()
    query = annotator.answer(annotator.query(), "pos", note_vector=[0.5, 2])["query"]
    assert "others have 2" in refusal(annotator.put(query, "pos", note_vector=[1]), 422)
    assert [answer["note_vector"] for answer in job.lines("answers")] == [[0.5, 2.0]]


def test_a_paused_job_keeps_answers_but_asks_nothing(new_job):
    job = new_job()
    annotator = job.annotator()
    query = annotator.query()
    assert checked(job.admin.post(f"{job.path}/pause"))["state"] == "paused"
    turn = annotator.answer(query, "pos")
    assert (turn["status"], turn["paused"]) == ("wait", True)
    assert (job.get("convergence")["state"], job.get("convergence")["answers"]) == ("paused", 1)
    assert checked(job.admin.post(f"{job.path}/resume"))["state"] == "searching"
    assert annotator.query() != query


def test_a_draft_tells_annotators_to_wait(new_job):
    job = new_job(None)
    assert job.annotator().ask()["status"] == "wait"
    assert job.get("convergence")["state"] == "draft"
    assert job.get("items") == {"items": [], "next_cursor": None}


def test_keep_note_adds_to_the_note_of_a_standing_answer_once(new_job):
    job = new_job()
    annotator = job.annotator()
    query = annotator.query()
    for note, stored in ("cold", "cold"), (None, "cold"), *[("slow", "cold\nslow")] * 2:
        annotator.answer(query, "pos", note=note, keep_note=True)
        assert [answer["note"] for answer in job.lines("answers")] == [stored]


def test_without_overwrite_an_answer_can_be_repeated_but_not_changed(new_job):
    job = new_job()
    annotator = job.annotator()
    query, other = annotator.query(), job.annotator("other")
    for _ in range(2):
        annotator.answer(query, "pos", note="warm", overwrite=False)
    change = {"label": "neg", "overwrite": False}
    assert annotator.client.put(f"/v1/queries/{query['id']}/answer", json=change).status_code == 409
    annotator.answer(annotator.query(), "neg")

    def listed(who):
        own = checked(who.client.get(f"{job.path}/my-answers", params={"query": query["id"]}))
        return own["count"], [(answer["label"], answer["note"]) for answer in own["recent"]]

    assert listed(annotator) == (2, [("pos", "warm")])
    assert listed(other) == (0, [])
