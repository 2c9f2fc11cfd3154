"""A job has one verdict, which every view agrees with."""

import shutil

import numpy as np
import pytest

from tests.release.facts import RELEASES, recorded
from tests.service.drivers import one_clear_winner, parity, refusal, table
from tests.support import Server
from tests.support.jobs import CLASSES, checked


def agreed_status(job):
    status, shown, point = job.get("convergence"), job.get(), job.get("history")["points"][-1]
    assert all(shown[name] == status[name] for name in ("state", "reason", "verdict"))
    assert (point["leader"], point["confidence"]) == (status["leader"], status["confidence"])
    is_sure = status["confidence"] >= shown["confidence"]
    assert is_sure == bool(status["converged"]) == (status["verdict"]["kind"] == "estimate")
    assert is_sure == ("converged" in (status["reason"] or ""))
    assert not is_sure or status["converged"]["leader"] == status["leader"]
    return status


@pytest.mark.parametrize("then", ["stop", "teach"])
def test_a_claim_that_later_answers_refute_is_withdrawn(new_job, then):
    rows = [(item, "words", parity(item), parity(item + (item < 400))) for item in range(1000)]
    job = new_job(table(["id", "text", "pred:A", "pred:B"], rows), on_converged=then, certify=False)

    def side_with(hypothesis, items):
        given = [(item, "x", parity(item + (hypothesis == "B"))) for item in items]
        checked(job.upload("answers", table(["item", "annotator", "label"], given)))
        return agreed_status(job)

    status = side_with("A", range(10))
    assert status["converged"] == {"leader": "A", "answers": 10}
    assert status["state"] == {"stop": "done", "teach": "teaching"}[then]
    side_with("A", range(10, 25))
    status = side_with("B", range(25, 50))
    assert (status["converged"], status["state"]) == (None, "searching")
    assert job.annotator().ask()["status"] == "query"
    assert side_with("B", range(50, 200))["converged"] == {"leader": "B", "answers": 200}


@pytest.mark.slow
def test_a_confidence_that_sags_in_teaching_sends_the_job_back_to_searching(new_sqlite_job):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=800)
    votes = truth[:, None] ^ (rng.random((800, 4)) > [0.88, 0.84, 0.82, 0.75])
    rows = [(item, "words", *(CLASSES[vote] for vote in row)) for item, row in enumerate(votes)]
    job = new_sqlite_job(
        table(["id", "text", *(f"pred:h{h}" for h in range(4))], rows), certify=False
    )
    annotator = job.annotator()
    while (status := agreed_status(job))["state"] == "searching":
        annotator.work(lambda item: CLASSES[truth[int(item)] ^ (rng.random() < 0.1)], most=1)

    # Teaching's answers now go against the winner.
    winner = votes[:, int(status["leader"][1])]
    while (status := agreed_status(job))["state"] == "teaching":
        annotator.work(lambda item: CLASSES[1 - winner[int(item)]], most=1)
    assert (status["state"], status["verdict"]["kind"]) == ("searching", "undecided")


def test_a_job_that_ends_short_of_its_goal_is_undecided(new_sqlite_job):
    job = new_sqlite_job(one_clear_winner(), budget=1)
    assert job.get()["verdict"]["text"] == "Undecided so far: no item has a label."
    _, turn = job.annotator().work(parity)
    status = agreed_status(job)
    assert (status["state"], turn["reason"]) == ("done", status["reason"])
    assert "short of the goal of 95 %. The budget is spent" in status["verdict"]["text"]


@pytest.mark.parametrize(
    ("vote", "case"), [("pos", "all 2 hypotheses agree"), ("", "all 2 hypotheses abstain")]
)
def test_hypotheses_that_never_differ_have_no_winner(new_sqlite_job, vote, case):
    def votes(*names):
        return table(["id", *names], [(item, *[vote] * len(names)) for item in range(5)])

    def check(job, case):
        status = job.get("convergence")
        assert (status["state"], status["converged"], status["certificate"]) == ("done", None, None)
        assert status["verdict"]["kind"] == "nothing-to-compare"
        assert case in status["verdict"]["text"]
        assert "converged" not in job.annotator().ask()["reason"]
        assert case in refusal(job.admin.get(f"{job.path}/certificate"), 409)

    job = new_sqlite_job(None, classes=CLASSES, certify=True)
    assert case in refusal(job.upload("pool", votes("pred:a", "pred:b")), 422).lower()
    checked(job.upload("pool", votes("pred:a")))
    check(job, "only one hypothesis")
    checked(job.upload("hypotheses", votes("pred:b")))
    check(job, case)


def test_a_lone_hypothesis_can_be_measured(new_sqlite_job):
    rows = [(item, parity(item) if item % 10 else "pos") for item in range(300)]
    job = new_sqlite_job(table(["id", "pred:only"], rows), precision=0.1)
    answered, _ = job.annotator().work(parity)
    status = job.get("convergence")
    assert (status["state"], status["converged"]) == ("done", None)
    assert status["measured"]["answers"] == len(answered) < 150
    assert status["measured"]["value"] == pytest.approx(0.9, abs=0.2)


@pytest.mark.slow
def test_the_first_releases_summaries_are_never_served(tmp_path):
    shutil.unpack_archive(RELEASES[0] / "data-folder.zip", tmp_path / "data")
    with Server(tmp_path) as server:
        for name, job in recorded(RELEASES[0])["jobs"].items():
            status = checked(server.admin.get(f"/v1/jobs/{job}/convergence"))
            assert (status["verdict"] is None) == (name == "draft")
