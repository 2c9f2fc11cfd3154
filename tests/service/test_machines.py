"""Programs that annotate are heard, and never taken for people."""

import pytest
from scipy.stats import binomtest

from tests.service.drivers import TINY, Annotator, Driver, one_clear_winner, parity, refusal, table
from tests.service.test_certificates import auditing, download, shuffle
from tests.support.jobs import checked
from ulam import verify

POOL = one_clear_winner()
HEADER = ["item", "annotator", "label", "machine"]


def machine(job, name="llm"):
    user = {"name": name, "role": "annotator", "machine": True}
    made = checked(job.admin.post("/v1/users", json=user))
    job.admin.put(f"{job.path}/members/{made['id']}").raise_for_status()
    return Annotator(job.server.client(made["token"]), job.path)


def report(job, name):
    return next(one for one in job.get("annotators")["annotators"] if one["name"] == name)


def mark(job, name, machine=True):
    return job.admin.patch(f"{job.path}/annotators/{name}", json={"machine": machine})


def test_a_machine_holds_no_item_spends_no_budget_and_ends_nothing(new_job):
    job = new_job(
        "id,text,pred:m1,pred:m2\na,fine,pos,pos\nb,odd,neg,pos\nc,hm,neg,neg\n", budget=1
    )
    person = job.annotator()
    held = person.query()
    llm = machine(job)
    query = llm.query()
    assert query["item"] == held["item"] == llm.query()["item"]
    llm.answer(query, "neg")
    llm.answer(query, "pos")
    assert person.query()["id"] == held["id"]
    status = job.get("convergence")
    assert (status["answers"], status["machine_answers"], status["labelled_items"]) == (0, 1, 0)
    assert (status["state"], status["converged"]) == ("searching", None)

    assert person.answer(held, "pos")["status"] == "done"
    skipped = llm.query()
    last = llm.skip(skipped)["query"]
    checked(job.change(seed=1))  # which rebuilds the search
    assert llm.answer(last, "pos")["status"] == "done"
    assert llm.undo(last)["query"]["id"] == last["id"]
    assert job.get()["state"] == "done"
    assert [row["answers"] for row in job.lines("labels")] == [0, 1, 0]


@pytest.mark.slow
def test_a_machine_that_is_the_worst_candidate_cannot_elect_itself(new_sqlite_job):
    job = new_sqlite_job(POOL, certify=True, precision=0.1, train_after=10)
    votes = {
        item["id"]: item["predictions"]["poor"] for item in job.get("items", limit=200)["items"]
    }
    file = table(HEADER, [(item, "llm", label, "true") for item, label in votes.items()])
    assert checked(job.upload("answers", file, dry_run=True))["answers"] == 0
    assert checked(job.upload("answers", file))["added"] == 200
    assert (job.get("convergence")["converged"], report(job, "llm")["with_people"]) == (None, None)

    answered, _ = job.annotator("person").work(parity)
    certificate = verify.check(download(job).content)
    assert (certificate["leader"], set(certificate["labelled_by"])) == ("good", {"person", None})
    assert job.get("disputes")["disputes"] == []
    assert job.finished_models()[0]["answers"] == len(answered)
    llm = report(job, "llm")
    assert (llm["machine"], llm["answers"], llm["error"], llm["with_people"]["fair"]) == (
        True,
        200,
        None,
        True,
    )
    agreed = llm["with_people"]
    oracle = binomtest(round(agreed["value"] * agreed["items"]), agreed["items"]).proportion_ci()
    assert (agreed["low"], agreed["high"]) == pytest.approx(oracle)


@pytest.mark.slow
def test_one_who_copies_a_hypothesis_is_named_and_can_be_marked(new_sqlite_job):
    job, annotator = auditing(new_sqlite_job)
    checked(job.change(on_converged="continue"))
    annotator.work(parity, most=40)
    checked(job.change(on_converged="stop"))
    before = job.get("convergence")
    assert any("'x' copy one hypothesis" in warning for warning in before["warnings"])
    assert mark(job, "x").status_code == 204
    status = job.get("convergence")
    assert (status["answers"], status["machine_answers"]) == (0, before["answers"])
    assert (status["state"], status["converged"], status["certificate"]) == (
        "searching",
        None,
        None,
    )
    mark(job, "x", False)
    assert job.get("convergence")["answers"] == before["answers"]
    annotator.work(parity)
    assert shuffle(job)[1] == 2


@pytest.mark.parametrize("format", ["csv", "parquet", "label-studio", "archive"])
def test_a_machine_stays_one_through_every_export(new_sqlite_job, server, format):
    job = new_sqlite_job(TINY)
    checked(
        job.upload("answers", table(HEADER, [("b", "llm", "pos", "yes"), ("c", "x", "pos", "")]))
    )
    if format == "archive":
        files = {"file": job.admin.get(f"{job.path}/archive").content}
        copy = Driver(server, checked(server.admin.post("/v1/archives", files=files))["id"])
    else:
        copy = new_sqlite_job(TINY)
        checked(
            copy.upload("answers", job.admin.get(f"{job.path}/answers?format={format}").content)
        )
    status = copy.get("convergence")
    assert (status["answers"], status["machine_answers"]) == (1, 1)


def test_a_name_is_a_persons_or_a_machines_throughout(new_job):
    job = new_job(TINY)
    job.annotator("person")
    machine(job, "llm")
    mixed = table(HEADER, [("b", "new", "pos", "true"), ("c", "new", "pos", "")])
    assert "differ in `machine`" in refusal(job.upload("answers", mixed), 422)
    claimed = table(HEADER, [("b", "person", "pos", "true")])
    for dry_run in (True, False):
        assert "a person in the job" in refusal(
            job.upload("answers", claimed, dry_run=dry_run), 409
        )
    assert "account" in refusal(mark(job, "llm", False), 409)
    viewer = {"name": "wall", "role": "viewer", "machine": True}
    assert "annotator" in refusal(job.admin.post(f"{job.path}/invitations", json=viewer), 422)

    checked(job.upload("answers", "item,annotator,label\nb,llm,pos\nb,twin,pos\n"))
    machine(job, "twin").work(lambda _: "neg", most=1)
    assert {(row["annotator"], row["machine"]) for row in job.lines("answers")} == {
        ("llm", True),
        ("twin", False),
        ("twin (2)", True),
    }
