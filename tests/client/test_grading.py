"""A grade job, from its pool to its certificate, against a real server."""

import hashlib
import io
import json
import zipfile

import polars as pl
import pytest

from ulam import ApiError, Client, verify


def sums(items=range(60)):
    """`careful` errs on a tenth, `wordy` on half and in its own words, `hasty` on more."""
    return {
        "id": [f"q{n}" for n in items],
        "text": [f"{n} + {n}?" for n in items],
        "pred:careful": [f"{2 * n + (n % 10 == 9)}" for n in items],
        "pred:wordy": [f"=It is\n**{2 * n + n % 2}**" for n in items],
        "pred:hasty": [f" {2 * n + n % 3} " if n % 7 else None for n in items],
    }


def is_right(item, output):
    return output.split()[-1].strip("*") == str(2 * int(item.id[1:]))


def exported(job, what, format="jsonl"):
    job.export(what, file := io.BytesIO(), format=None if what == "archive" else format)
    return file.getvalue()


def rows(job, what):
    return [json.loads(line) for line in exported(job, what).splitlines()]


def said(job):
    return {(r["item"], r["output"], r["annotator"], r["label"]) for r in rows(job, "answers")}


@pytest.fixture
def client(any_server):
    with Client(any_server.url, any_server.admin_token) as client:
        yield client


@pytest.fixture
def job(client):
    with pytest.warns(UserWarning, match="Missing outputs"):
        return client.create_job(sums(), task="grade", seed=0)


def test_a_query_shows_an_output_and_never_its_author(job):
    info, labeller = job.info(), job.labeller(job.invite("al").token)
    distinct = {(item.id, text) for item in job.items() for text in item.predictions.values()}
    distinct = {pair for pair in distinct if pair[1]}
    assert (info.classes, info.items, info.outputs) == (["wrong", "right"], 60, len(distinct))
    assert len(distinct) < 171  # some are shared
    turn = labeller.ask()
    query, after = turn.query, labeller.answer(turn.query.id, "Right", "it adds up")
    assert (query.item.id, query.output.text) in distinct
    assert labeller.answers().recent[0].output == query.output
    seen = "".join(reply.model_dump_json() for reply in (turn, after, labeller.answers()))
    assert not any(name in seen for name in ("careful", "wordy", "hasty"))
    assert said(job) == {(query.item.id, query.output.text, "al", "right")}
    labeller.undo(query.id)
    assert job.convergence().answers == 0


@pytest.mark.slow
def test_it_certifies_measures_and_moves_to_another_server(client, job, tmp_path):
    job.change(certify=True, precision=0.12, tolerance=0.05)
    assert job.labeller(job.invite("llm", machine=True).token).run(is_right, limit=5) == 5
    assert 0 < job.labeller().run(is_right) < job.info().outputs
    result = job.convergence()
    assert (result.state, result.verdict.kind, result.leader) == ("done", "certified", "careful")
    assert (result.machine_answers, result.labels_suffice, result.missing) == (5, False, None)
    # The draws are secret and random, so one interval in twenty may miss.
    assert result.measured.value == pytest.approx(0.9, abs=0.15)
    assert result.measured.high - result.measured.low <= 2 * 0.12
    assert "graded every output" in result.verdict.text
    job.download_certificate(tmp_path / "c.json")
    file = verify.check((tmp_path / "c.json").read_bytes())
    assert file["outputs"][file["hypotheses"][0]["predictions"][3]] == [
        3,
        hashlib.sha256(b"6").hexdigest(),
    ]
    assert "outputs of 60 items" in verify.statement(file)
    with pytest.raises(verify.NotCertified, match="too far ahead"):
        verify._check_duels(file | {"leader": "wordy"})
    copy = client.import_job(io.BytesIO(exported(job, "archive")))
    assert said(copy) == said(job)
    assert list(copy.items()) == list(job.items())
    assert copy.convergence().certificate == result.certificate


def test_verdicts_keep_their_outputs_as_the_pool_grows(job):
    verdicts = {"item": ["q1", "q4"], "output": ["2", " 9\r\n"], "label": ["right", "wrong"]}
    assert job.add_answers(verdicts, annotator="al").added == 2
    before, outputs = said(job), job.info().outputs
    job.add_items(sums(range(58, 64)))
    ids = [f"q{n}" for n in reversed(range(64))]
    newer = {"id": ids, "pred:newer": ["0", *(str(2 * int(id[1:])) for id in ids[1:])]}
    job.add_hypotheses(newer)
    assert job.add_hypotheses(newer).added_hypotheses == 0
    assert said(job) == before == {("q1", "2", "al", "right"), ("q4", "9", "al", "wrong")}
    labels = rows(job, "labels")
    assert len({(r["item"], r["output"]) for r in labels}) == len(labels) > outputs
    assert {(r["item"], r["output"]) for r in labels if r["answers"]} == {("q1", "2"), ("q4", "9")}
    assert list(job.items())[-1].predictions == {
        "careful": "126",
        "wordy": "=It is\n**127**",
        "hasty": None,
        "newer": "0",
    }
    with pytest.raises(ApiError, match="other predictions"):
        job.add_hypotheses({"id": ids, "pred:newer": ["1"] * 64})


@pytest.mark.filterwarnings("ignore:Missing outputs", "ignore:Removed from")
def test_its_csv_exports_upload_again(client, job):
    verdicts = pl.DataFrame(
        [("q0", "=It is\n**0**", name, label, name == "llm") for name, label in OPINIONS.items()],
        ["item", "output", "annotator", "label", "machine"],
        orient="row",
    )
    job.add_answers(verdicts)
    [dispute] = job.disputes()
    assert (dispute.output.text, len(dispute.answers)) == ("=It is\n**0**", 2)
    assert [one.with_people.value for one in job.annotators() if one.machine] == [1]
    copy = client.create_job(io.BytesIO(exported(job, "pool", "csv")), task="grade")
    copy.add_answers(io.BytesIO(exported(job, "answers", "csv")))
    assert (list(copy.items()), said(copy)) == (list(job.items()), said(job))
    assert job.add_answers(io.BytesIO(exported(job, "answers", "parquet"))).unchanged == 3


OPINIONS = {"al": "right", "bo": "wrong", "llm": "right"}


def test_what_a_grade_job_cannot_do_is_refused_with_the_cause(client, job):
    verdict = {"item": ["q1"], "label": ["right"]}
    for status, cause, call in [
        (409, "cannot train a model", job.train),
        (409, "cannot change", lambda: job.change(task="classify")),
        (409, "one label an item", lambda: exported(job, "answers", "label-studio")),
        (422, "wrong and right", lambda: job.change(classes=["wrong", "right", "unsure"])),
        (422, 'column "output"', lambda: job.add_answers(verdict)),
        (422, "No hypothesis wrote", lambda: job.add_answers(verdict | {"output": ["4"]})),
        (422, "target must be best", lambda: client.create_job(task="grade", target="exact")),
        (422, "for this task", lambda: client.create_job(task="grade", strategy="gbs")),
        (422, "no outputs", lambda: client.create_job({"text": ["a"]}, task="grade")),
    ]:
        with pytest.raises(ApiError, match=cause) as refusal:
            call()
        assert refusal.value.status == status


def test_a_draft_may_change_its_task(client):
    draft = client.create_job(task="grade", classes=["Right", "wrong"])
    assert draft.info().classes == ["wrong", "right"]
    assert draft.change(task="classify").classes is None
    assert draft.change(task="grade").classes == ["wrong", "right"]


def test_an_archive_whose_outputs_are_mixed_up_is_refused(client, job):
    whole, damaged = zipfile.ZipFile(io.BytesIO(exported(job, "archive"))), io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in whole.namelist():
            lines = whole.read(name).splitlines(keepends=True)
            archive.writestr(name, b"".join(lines[::-1] if name == "outputs.jsonl" else lines))
    with pytest.raises(ApiError, match="outputs do not fit"):
        client.import_job(io.BytesIO(damaged.getvalue()))


def test_outputs_that_differ_only_in_case_share_a_verdict_unless_case_matters(client):
    pool = {
        "id": [1, 2],
        "text": ["Cobalt?", "Iron?"],
        "pred:a": ["Co", "co"],
        "pred:b": ["CO", "Fe"],
    }
    with pytest.warns(UserWarning, match='"CO" as "Co"'):
        job = client.create_job(pool, task="grade")
    newer = {"id": [2, 1], "pred:c": ["FE", "Ni"]}
    assert [job.add_hypotheses(newer).added_hypotheses for _ in range(2)] == [1, 0]
    written = [list(item.predictions.values()) for item in job.items()]
    assert written == [["Co", "Co", "Ni"], ["co", "Fe", "Fe"]]
    job.add_answers({"item": [2], "output": ["fe"], "label": ["right"]}, annotator="al")
    assert said(job) == {("2", "Fe", "al", "right")}
    assert client.create_job(pool, task="grade", match_case=True).info().outputs == 4


@pytest.mark.filterwarnings("ignore:Missing outputs")
def test_it_compares_slices_prices_retires_and_sums_up(client):
    pool = sums() | {"parity": ["even", "odd"] * 30}
    job = client.create_job(pool, task="grade", costs={"careful": 9, "wordy": 2, "hasty": 1})
    verdicts = {
        (item.id, text, "right" if is_right(item, text) else "wrong")
        for item in job.items()
        for text in filter(None, item.predictions.values())
    }
    table = pl.DataFrame(sorted(verdicts), ["item", "output", "label"], orient="row")
    job.add_answers(table, annotator="al")
    assert job.compare("careful", "wordy").difference == pytest.approx(0.4, abs=0.1)
    assert job.convergence().cheapest.name == "careful"
    slices = {one.value: one for one in job.slices("parity")}
    wordy = {
        k: h.estimated_score
        for k, one in slices.items()
        for h in one.hypotheses
        if h.name == "wordy"
    }
    assert (slices["odd"].items, wordy["odd"] < 0.25, wordy["even"] > 0.75) == (30, True, True)
    job.download_summary(page := io.BytesIO(), by=["parity"])
    assert b"careful" in page.getvalue()
    job.retire("careful")
    assert job.convergence().leader == "wordy"
    with pytest.raises(ApiError, match="metric must be accuracy"):
        job.change(metric="macro-f1")
