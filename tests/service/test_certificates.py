"""Audits and measurements, as a job runs them."""

import json
from contextlib import closing

import pytest

from tests.service.drivers import TINY, Driver, one_clear_winner, parity, refusal, table
from tests.service.test_asks import story
from tests.service.test_exports import repacked
from tests.support.jobs import CLASSES, checked
from ulam import verify
from ulam.store import jobs, shuffles
from ulam.store.database import Database

POOL = one_clear_winner()
CERTIFY = {"certify": True, "on_converged": "stop"}


def download(job):
    return job.admin.get(f"{job.path}/certificate")


def shuffle(job):
    """Its seed and attempt, which no route shows before the certificate."""
    with closing(Database(job.server.database_url)) as database:
        stored = json.loads(shuffles.load(database, jobs.load(database, job.id)))
    return stored["seed"], stored["attempt"]


def auditing(new_job, **settings):
    """A job whose audit has just begun, and its annotator."""
    job = new_job(POOL, **CERTIFY | settings)
    annotator = job.annotator("x")
    while not job.get("convergence")["certificate"]:
        annotator.work(parity, most=1)
    return job, annotator


def test_an_audit_ends_in_a_certificate_that_verifies(new_job):
    job, annotator = auditing(new_job)
    status = job.get("convergence")
    assert (status["state"], status["converged"]) == ("searching", None)
    assert (status["certificate"]["state"], status["verdict"]["kind"]) == ("auditing", "undecided")
    assert "not certified" in refusal(download(job), 409)

    _, turn = annotator.work(parity)
    assert turn["status"] == "done"
    assert "good" not in json.dumps([turn, checked(annotator.client.get(job.path))])
    status = job.get("convergence")
    audited = [answer for answer in job.lines("answers") if answer["purpose"] == "audit"]
    assert status["certificate"] == {
        **{"state": "certified", "leader": "good", "risk": 0.05, "tolerance": 0.01},
        **{"answers": len(audited), "rivals_left": 0, "skipped": 0, "attempt": 1},
        **{name: download(job).json()[name] for name in ("traffic_margin", "commitment")},
        "labels_by": "annotators",
    }
    assert (status["state"], status["converged"]["leader"]) == ("done", "good")
    assert status["verdict"]["kind"] == "certified"
    assert status["verdict"] == job.get()["verdict"]
    assert status["answers_to_certify"] is None

    file = verify.check(download(job).content)
    assert (file["leader"], file["items"]) == ("good", [str(item) for item in range(200)])
    for change in (
        lambda file: file["labels"].__setitem__(int(audited[0]["item"]), None),
        lambda file: file["hypotheses"][1]["predictions"].reverse(),
    ):
        changed = download(job).json()
        change(changed)
        with pytest.raises(verify.NotCertified):
            verify.check(json.dumps(changed).encode())
    for role in ("annotator", "viewer"):
        refusal(job.annotator(role, role).client.get(f"{job.path}/certificate"), 403)


@pytest.mark.slow
def test_a_finished_job_can_be_certified_and_then_measured(new_job):
    job = new_job(POOL, on_converged="stop", certify=False)
    annotator = job.annotator()
    annotator.work(parity)
    status = job.get("convergence")
    assert (status["verdict"]["kind"], status["certificate"]) == ("estimate", None)
    assert status["answers_to_certify"] > 0
    assert status["hypotheses"][0]["gap"] == 0 < status["hypotheses"][1]["gap"]
    assert "`certify` is off" in refusal(download(job), 409)

    assert checked(job.change(certify=True))["state"] == "searching"
    assert job.get("convergence")["converged"] is None
    annotator.work(parity)
    assert checked(job.change(precision=0.05))["state"] == "searching"
    assert verify.check(download(job).content)["leader"] == "good"
    annotator.work(parity)
    status = job.get("convergence")
    measured = status["measured"]
    assert (status["state"], measured["hypothesis"]) == ("done", "good")
    assert 0.9 <= measured["value"] - 0.05 <= measured["low"] < measured["high"]
    assert {purpose for *_, purpose in story(job)} == {"search", "audit", "measurement"}


def test_a_certificate_stands_on_its_labels(new_sqlite_job):
    job, annotator = auditing(new_sqlite_job)
    answered, _ = annotator.work(parity)
    last, right = answered[-1], parity(answered[-1]["item"]["id"])
    annotator.answer(last, right, note="on reflection")
    assert verify.check(download(job).content)["labelled_by"][int(last["item"]["id"])] == "x"
    for query in answered:
        annotator.undo(query)
    status = job.get("convergence")
    assert (status["certificate"]["state"], status["state"]) == ("auditing", "searching")
    refusal(download(job), 409)


@pytest.mark.slow
def test_nobody_can_shuffle_again_for_free(new_job):
    job, annotator = auditing(new_job)
    first = shuffle(job)
    assert first != shuffle(auditing(new_job)[0])  # though the jobs have one `seed`
    for change in (
        {"certify": False},
        {"certify": True},
        {"seed": 5, "confidence": 0.9, "noise": 0.1},
        {"strategy": "ngbs", "prior": {"fair": 2}},
    ):
        checked(job.change(**change))
    job.annotator("idle")
    job.admin.patch(f"{job.path}/annotators/idle", json={"excluded": True})
    assert shuffle(job) == first

    def exclude_and_let_back():
        for excluded in (True, False):
            job.admin.patch(f"{job.path}/annotators/x", json={"excluded": excluded})

    late = table(["id", "pred:late"], [(item, "pos") for item in range(200)])
    seeds = {first[0]}
    for attempt, restart in enumerate(
        [
            exclude_and_let_back,
            lambda: checked(job.upload("hypotheses", late)),
            lambda: checked(job.change(tolerance=0.02)),
            lambda: checked(job.change(classes=[*CLASSES, "mixed"])),
        ],
        start=2,
    ):
        restart()
        while not (certificate := job.get("convergence")["certificate"]):
            annotator.work(parity, most=1)
        assert certificate["attempt"] == attempt
        seeds.add(shuffle(job)[0])
    assert len(seeds) == 5


def test_teaching_spends_no_attempt_until_certify_is_on(new_sqlite_job):
    job = new_sqlite_job(POOL, certify=False)
    annotator = job.annotator()

    def teach_under_a_new_shuffle(name, label):
        rows = [(item, label) for item in range(200)]
        checked(job.upload("hypotheses", table(["id", f"pred:{name}"], rows)))
        while job.get()["state"] == "searching":
            annotator.work(parity, most=1)
        return shuffle(job)[1]

    assert [teach_under_a_new_shuffle(label, label) for label in CLASSES] == [1, 1]
    for certify in (True, False):
        checked(job.change(certify=certify))
    assert teach_under_a_new_shuffle("silent", "") == 2


@pytest.mark.slow
def test_an_archive_keeps_the_shuffle_and_the_certificate(new_sqlite_job, postgres_server):
    def move(archive):
        return postgres_server.admin.post("/v1/archives", files={"file": archive})

    job, annotator = auditing(new_sqlite_job)
    moved = Driver(
        postgres_server, checked(move(job.admin.get(f"{job.path}/archive").content))["id"]
    )
    assert shuffle(moved) == shuffle(job)
    checked(moved.change(classes=[*CLASSES, "mixed"]))
    moved.annotator("x").work(parity)
    assert shuffle(moved)[1] == 2

    annotator.work(parity)
    archive = job.admin.get(f"{job.path}/archive").content
    moved = Driver(postgres_server, checked(move(archive))["id"])
    assert download(moved).json() == download(job).json()
    for damage in (
        {"known": [200]},
        {"guesses": [0]},
        {"shares": None},
        {"attempt": 0},
        {"trust": {}},
    ):
        damaged = repacked(
            archive, "shuffle.json", lambda d, x=damage: json.dumps(json.loads(d) | x)
        )
        assert "archive" in refusal(move(damaged), 422)


@pytest.mark.slow
def test_an_audit_that_cannot_finish_says_why(new_sqlite_job):
    job, annotator = auditing(new_sqlite_job)
    checked(job.change(budget=job.get()["answers"] + 1))
    annotator.work(parity)
    status = job.get("convergence")
    assert (status["state"], status["converged"]) == ("done", None)
    assert status["verdict"]["kind"] == "undecided"
    assert "budget" in status["verdict"]["text"]

    checked(job.change(budget=None))
    turn = annotator.ask()
    while turn["status"] == "query":
        turn = annotator.skip(turn["query"])
    status = job.get("convergence")
    assert (status["state"], status["verdict"]["kind"]) == ("done", "undecided")
    assert f"{status['certificate']['skipped']} skipped items" in status["verdict"]["text"]
    job.annotator("bolder").work(parity)
    assert verify.check(download(job).content)["leader"] == "good"


@pytest.mark.parametrize("goal", [{"certify": True}, {"precision": 0.1}])
def test_settings_that_cannot_combine_are_refused(new_sqlite_job, server, goal):
    for other, named in [
        ({"target": "exact"}, "best"),
        ({"strategy": "agnostic", "budget": 9}, "agnostic"),
    ]:
        assert named in refusal(server.admin.post("/v1/jobs", json=goal | other), 422)
        assert named in refusal(new_sqlite_job(TINY, **goal).change(**other), 422)
        assert named in refusal(new_sqlite_job(TINY, **other).change(**goal), 422)
