import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ulam
from tests.service.drivers import POOL, TINY, Driver, one_clear_winner, parity, refusal, table
from tests.support import Server, wait_until
from tests.support.jobs import CLASSES, checked


def truth(item):
    return CLASSES[POOL.truth[int(item)]]


def test_a_job_converges_and_stops(new_job):
    job = new_job(one_clear_winner(), on_converged="stop", certify=False)
    answered, turn = job.annotator().work(parity)
    status = job.get("convergence")
    assert status["converged"] == {"leader": "good", "answers": len(answered)}
    assert (status["state"], status["hypotheses"][0]["name"]) == ("done", "good")
    assert status["confidence"] >= 0.95
    assert turn["status"] == "done"
    assert "converged" in turn["reason"]
    assert "good" not in turn["reason"]
    points = job.get("history")["points"]
    assert [point["answers"] for point in points] == list(range(len(answered) + 1))
    assert all(point["confidence"] < 0.95 for point in points[:-1])


def test_undoing_the_deciding_answer_withdraws_the_claim(new_job):
    job = new_job(one_clear_winner(), on_converged="stop", target="exact", noise=0.2)
    annotator = job.annotator()
    answered, _ = annotator.work(parity)
    assert annotator.undo(answered[-1])["status"] == "query"
    assert (job.get("convergence")["converged"], job.get()["state"]) == (None, "searching")


def test_the_service_believes_what_the_library_believes(new_job):
    job = new_job(on_converged="continue")
    job.annotator().work(truth, most=40)
    search = ulam.Search(POOL.predictions, seed=0)
    for answer in job.lines("answers"):
        search.tell(int(answer["item"]), CLASSES.index(answer["label"]), answer["annotator"])
    status = job.get("convergence")
    assert status["leader"] == f"h{search.leader}"
    assert status["confidence"] == pytest.approx(search.confidence, abs=0.02)


def test_a_budget_is_never_overspent_and_claims_nothing(new_job):
    job = new_job(budget=5)
    annotators = [job.annotator(f"number-{n}") for n in range(8)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda annotator: annotator.work(truth), annotators))
    status = job.get("convergence")
    assert (status["answers"], status["state"], status["converged"]) == (5, "done", None)
    assert "budget" in status["reason"]
    assert "budget" in annotators[0].ask()["reason"]
    assert checked(job.change(budget=None))["state"] == "searching"


def test_running_out_of_items_claims_nothing_and_a_newcomer_revives_the_job(new_job):
    job = new_job(TINY, on_converged="stop", certify=False)
    _, turn = job.annotator().work(lambda _: "pos")
    status = job.get("convergence")
    assert (turn["status"], status["state"], status["converged"]) == ("done", "done", None)
    assert "ran out of items" in status["reason"]
    job.annotator("second").query()
    assert job.get()["state"] == "searching"


def test_contradictions_end_plain_gbs_with_the_reason(new_sqlite_job):
    job = new_sqlite_job(TINY, target="exact", strategy="gbs", on_converged="continue")
    checked(job.upload("answers", "item,annotator,label\nb,x,pos\nc,x,pos\n"))
    status = job.get("convergence")
    assert (status["state"], status["converged"]) == ("done", None)
    assert "contradict" in status["reason"]


def test_convergence_has_an_etag(new_job):
    job = new_job()
    url = f"{job.path}/convergence"
    known = {"If-None-Match": job.admin.get(url).headers["etag"]}
    annotator = job.annotator()
    query = annotator.query()
    assert job.admin.get(url, headers=known).status_code == 304
    annotator.answer(query, "pos")
    assert job.admin.get(url, headers=known).json()["answers"] == 1


def test_events_follow_the_answers_and_end_with_the_job(new_job):
    job = new_job()
    annotator = job.annotator()
    with job.admin.stream("GET", f"{job.path}/events") as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(events)["answers"] == 0
        annotator.answer(annotator.query(), "pos")
        assert next(events)["answers"] == 1
        assert job.admin.delete(job.path).status_code == 204
        assert list(events) == []
    refusal(job.admin.get(job.path), 404)


@pytest.mark.slow
def test_a_restart_gives_the_same_convergence_and_open_query(database_url):
    with Server(database_url=database_url) as server:
        job = Driver.create(server, on_converged="continue")
        annotator = job.annotator()
        _, turn = annotator.work(truth, most=45)
        before = job.get("convergence")
        server.kill()
        server.start()
        assert annotator.ask() == turn
        assert job.get("convergence") == before
        assert server.metric("ulam_replayed_answers_total") == 45


def test_a_random_clicker_is_flagged_and_can_be_excluded(new_job):
    job = new_job(on_converged="continue")
    rng = np.random.default_rng(0)
    careful = [(item, name, truth(item), "sure") for item in range(120) for name in ("a", "b")]
    header = ["item", "annotator", "label", "note"]
    checked(job.upload("answers", table(header, careful)))
    without = job.get("convergence")
    clicks = [(item, "the/clicker", rng.choice(CLASSES), "") for item in range(120)]
    checked(job.upload("answers", table(header, clicks)))

    reports = {report["name"]: report for report in job.get("annotators")["annotators"]}
    assert [name for name, report in reports.items() if report["flagged"]] == ["the/clicker"]
    assert reports["a"]["error_high"] < reports["the/clicker"]["error_low"]
    (dispute,) = job.get("disputes", limit=1)["disputes"]
    assert {opinion["label"] for opinion in dispute["answers"]} == set(CLASSES)

    url = f"{job.path}/annotators/the%2Fclicker"
    assert job.admin.patch(url, json={"excluded": True}).status_code == 204
    assert job.get("convergence")["answers"] == 240
    assert job.get("convergence")["confidence"] == pytest.approx(without["confidence"], abs=0.02)
    assert sum(answer["excluded"] for answer in job.lines("answers")) == 120
    job.admin.patch(url, json={"excluded": False})
    assert job.get("convergence")["answers"] == 360


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"strategy": "agnostic"}, "budget"),
        ({"noise": 0.5}, "noise"),
        ({"confidence": None}, "confidence"),
        ({"classes": ["pos", "POS"]}, "cannot be told apart"),
        ({"tolerence": 0.1}, "tolerence"),
    ],
)
def test_bad_settings_are_refused_by_name(new_sqlite_job, server, settings, named):
    assert named in refusal(server.admin.post("/v1/jobs", json=settings), 422)
    job = new_sqlite_job(TINY)
    before = job.get()
    assert named in refusal(job.change(**settings), 422)
    assert job.get() == before


def test_settings_apply_to_the_answers_so_far(new_job):
    job = new_job(TINY, target="exact", noise=0.2, on_converged="continue")
    checked(job.upload("answers", "item,annotator,label\nb,x,pos\n"))
    assert job.get("convergence")["confidence"] == pytest.approx(0.8)
    checked(job.change(noise=0.1, name="Renamed"))
    assert job.get("convergence")["confidence"] == pytest.approx(0.9)
    checked(job.change(prior={"M1": 81}))
    assert job.get("convergence")["leader"] == "m1"
    assert "m9" in refusal(job.change(prior={"m9": 1}), 422)
    assert "added at the end" in refusal(job.change(classes=["pos", "neg"]), 409)
    assert checked(job.change(classes=["neg", "pos", "mixed"]))["name"] == "Renamed"


def test_the_pool_report_applies_theorem_2_where_it_holds(new_sqlite_job):
    rows = [[item, *(int(item > cut) for cut in range(6))] for item in range(7)]
    pool = table(["id", *(f"pred:t{cut}" for cut in range(6))], rows)
    job = new_sqlite_job(pool, target="exact", reask=True, noise=0.2)
    report = job.get("report", alpha=0.1)
    assert (report["cells"], report["neighborly"]) == (7, True)
    assert report["lambda"] == pytest.approx((1 - 0.2 * 0.9 / 0.8 - 0.1 * 0.8 / 0.2) / 4)
    checked(job.change(target="best"))
    report = job.get("report", alpha=0.1)
    assert report["guaranteed_answers"] is None
    assert report["notes"]


def test_a_job_ends_by_itself_once_only_absent_annotators_could_help(new_job):
    job = new_job(TINY, on_converged="stop", lease_seconds=2, certify=False)
    absent = job.annotator("absent")
    absent.answer(absent.query(), "pos")
    present = job.annotator("present")
    wait_until(lambda: present.work(lambda _: "pos")[1]["status"] == "done", "the last item")
    wait_until(lambda: job.get()["state"] == "done", "the job to end")
    assert "ran out" in job.get()["reason"]
    absent.query()
    assert job.get()["state"] == "searching"


def test_editing_a_note_leaves_the_claim_alone(new_sqlite_job):
    job = new_sqlite_job(TINY, target="exact", noise=0.01, on_converged="stop")
    for rows in ("b,x,pos,", "b,y,pos,", "b,x,pos,on reflection"):
        checked(job.upload("answers", f"item,annotator,label,note\n{rows}\n"))
        assert job.get("convergence")["converged"] == {"leader": "m2", "answers": 1}
