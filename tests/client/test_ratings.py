"""Rate and prefer jobs, from their pools to their certificates, against a real server."""

import io
import json

import pytest

from ulam import ApiError, Client, verify

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STARS = {"Gladly": 5, "Fine": 3, "No": 1}


def replies(items=range(60)):
    return {
        "id": [f"q{n}" for n in items],
        "text": [f"Can you do {n}?" for n in items],
        "language": [("en", "de")[n % 2] for n in items],
        "pred:warm": [f"{'Gladly' if n % 8 else 'Fine'}: {n}" for n in items],
        "pred:plain": [f"Fine: {n}" for n in items],
        "pred:curt": [f"No: {n}" for n in items],
        "context:warm": [f"Page {n} allows it." for n in items],
        "judge:llm:warm": [4 + n % 2 for n in items],
        "judge:llm:plain": [3 for n in items],
        "judge:llm:curt": [1 + n % 2 for n in items],
    }


def stars(text):
    return STARS[text.partition(":")[0]]


def vote(item, first, second):
    return (
        "tie"
        if stars(first) == stars(second)
        else ("first", "second")[stars(first) < stars(second)]
    )


TASKS = {
    "rate": ({"task": "rate"}, lambda item, output: stars(output)),
    "prefer": ({"task": "prefer"}, vote),
    "criteria": (
        {"task": "rate", "criteria": ["helpful", "safe", "brief"]},
        lambda item, output: {"helpful": stars(output), "safe": 4.5, "brief": 4},
    ),
    "checklist": (
        {"task": "grade", "criteria": ["polite", "willing"]},
        lambda item, output: {
            "polite": stars(output) > 3,
            "willing": "right" if stars(output) > 1 else "wrong",
        },
    ),
}


def exported(job, what, format="jsonl"):
    job.export(what, file := io.BytesIO(), format=None if what == "archive" else format)
    return file.getvalue()


def rows(job, what, *but):
    found = map(json.loads, exported(job, what).splitlines())
    return [{name: one for name, one in row.items() if name not in but} for row in found]


def refusal(work, *arguments, **options):
    with pytest.raises(ApiError) as caught:
        work(*arguments, **options)
    assert caught.value.status in (409, 422)
    return str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    "task",
    ["prefer", *(pytest.param(one, marks=pytest.mark.slow) for one in TASKS if one != "prefer")],
)
def test_a_job_goes_from_its_pool_to_a_certificate_and_through_every_file(client, task):
    settings, judge = TASKS[task]
    job = client.create_job(replies(), **settings, costs={"warm": 3, "plain": 2, "curt": 1})
    assert job.convergence().answers_to_certify > 20 and job.convergence().leader == "warm"
    given = job.labeller().run(judge)
    now = job.convergence()
    assert (now.verdict.kind, now.leader, now.cheapest.name) == (
        "certified",
        "warm",
        "warm",
    ) and given < 150
    job.download_certificate(file := io.BytesIO())
    assert verify.check(file.getvalue(), now.certificate.commitment)["leader"] == "warm"
    [report], table = job.judges(), job.head_to_head()
    assert (
        report.correlation.low > 0.5 and report.picks_leader and table.cells[0][2].low > table.even
    )
    assert [part.hypotheses[0].name for part in job.slices("language")] == ["warm"] * 2
    assert (
        job.gate("curt", "warm").outcome != "passed"
        and job.compare("warm", "curt").difference > 0.3
    )
    assert (
        job.annotators()[0].answers == given
        and job.disputes() == []
        and job.report().hypotheses == 3
    )
    job.download_summary(page := io.BytesIO())
    assert b"Automatic judges" in page.getvalue() and len(rows(job, "labels")) == given

    copy = client.create_job(io.BytesIO(exported(job, "pool", "csv")), **settings)
    assert rows(copy, "pool") == rows(job, "pool")
    assert copy.add_answers(io.BytesIO(exported(job, "answers", "csv"))).added == given
    assert job.add_answers(io.BytesIO(exported(job, "answers", "parquet"))).unchanged == given
    restored = client.import_job(io.BytesIO(exported(job, "archive")))
    assert restored.convergence().verdict == now.verdict and restored.judges() == [report]
    for other in copy, restored:
        assert sorted(map(str, rows(other, "labels"))) == sorted(map(str, rows(job, "labels")))


@pytest.mark.slow
@pytest.mark.parametrize("task", ["prefer", "criteria"])
def test_pairs_and_criteria_fit_the_columns_of_postgresql(postgres_server, task):
    with Client(postgres_server.url, postgres_server.admin_token) as client:
        settings, judge = TASKS[task]
        labeller = client.create_job(replies(), **settings).labeller()
        assert labeller.run(judge, limit=10) == 10
        labeller.undo(labeller.answers().recent[0].query)
        assert labeller.answers().count == 9


def test_a_bad_rating_or_a_missing_criterion_is_refused_and_the_query_stays(client):
    rubric = {"1": "Useless", "safe": "No harm", "safe:1": "Harmful"}
    job = client.create_job(replies(), task="rate", criteria=["helpful", "safe"], rubric=rubric)
    form, labeller = job.info().form, job.labeller()
    assert [(c.words, c.points[0].words) for c in form.criteria] == [
        (None, "Useless"),
        ("No harm", "Harmful"),
    ]
    query = labeller.ask().query
    assert "safe: '6' is not a rating from 1 to 5" in refusal(
        labeller.answer, query.id, {"helpful": 1, "safe": 6}
    )
    assert "no answer for safe" in refusal(labeller.answer, query.id, {"helpful": 1})
    assert "helpful" in refusal(labeller.answer, query.id, 4)
    assert labeller.ask().query.id == query.id
    labeller.answer(query.id, {"helpful": 2, "SAFE": 5})
    [own] = labeller.answers().recent
    assert (own.label, own.labels) == ("3.5", {"helpful": "2", "safe": "5"})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"criteria": ["a"]}, "for the task grade or rate"),
        ({"task": "prefer", "scale": [0, 9]}, "for the task rate"),
        ({"task": "rate", "scale": [5, 1]}, "must go up"),
        ({"task": "rate", "criteria": ["a", "A"]}, "different names"),
        ({"task": "rate", "criteria": ["a"], "weights": {"b": 1}}, "no criterion"),
        ({"task": "rate", "rubric": {"7": "Off"}}, "no point of the scale"),
        ({"task": "rate", "noise": 0.1}, "averaged"),
        ({"task": "prefer", "metric": "macro-f1"}, "no classes"),
    ],
)
def test_settings_that_cannot_go_together_are_refused(client, settings, cause):
    assert cause in refusal(client.create_job, **settings)


def test_each_task_has_its_own_tolerance_and_a_draft_may_change_its_task(client):
    job = client.create_job(task="rate", scale=[0, 100], criteria=["a"])
    assert (job.info().tolerance, job.info().form.keyed) == (0.05, False)
    changed = job.change(task="prefer")
    assert (changed.tolerance, changed.classes, changed.form) == (
        0.1,
        ["first", "second", "tie"],
        None,
    )


def test_annotators_see_each_context_and_never_whose_it_is(client):
    job = client.create_job(replies([8]), task="prefer")
    labeller, seen = job.labeller(), set()
    while (turn := labeller.ask()).status == "query":
        assert not any(name in turn.model_dump_json() for name in ("warm", "plain", "curt", "llm"))
        seen |= {(one.text, one.context) for one in turn.query.outputs}
        labeller.answer(turn.query.id, "tie")
    assert seen == {("Fine: 8", "Page 8 allows it."), ("Fine: 8", None), ("No: 8", None)}


def test_a_pool_grows_with_its_judges_and_keeps_its_answers(client):
    job = client.create_job(replies(range(20)), task="prefer")
    job.labeller().run(vote, limit=10)
    before = rows(job, "answers")
    job.add_items(replies(range(20, 30)))
    ids = [f"q{n}" for n in range(30)][::-1]
    job.add_hypotheses(
        {"id": ids, "pred:new": ["Gladly: yes"] * 30, "judge:other:new": list(range(30))}
    )
    pool = rows(job, "pool")
    assert [(row["judge:llm:warm"], row["judge:other:new"]) for row in pool[24:26]] == [
        (4, 5),
        (5, 4),
    ]
    assert rows(job, "answers") == before and job.labeller().run(vote, limit=5) == 5


@pytest.mark.slow
def test_experts_machines_and_disputes_work_with_votes(client):
    job = client.create_job(replies(), task="prefer", spot_checks=5, review=True)
    both = {"item": ["q1"] * 2, "model_a": ["warm", "curt"], "model_b": ["curt", "warm"]}
    job.add_answers(both | {"winner": ["model_a"] * 2, "annotator": ["x", "y"]})
    [dispute] = job.disputes()
    assert {one.label for one in dispute.answers} == {"first", "second"} and dispute.label == "tie"
    with Client(client.url, job.invite("llm", machine=True).token) as machine:
        assert machine.job(job.id).labeller().run(vote, limit=12) == 12
    with Client(client.url, job.invite("e", expert=True).token) as expert:
        job.gate("warm", "curt", collect=True)
        expert.job(job.id).labeller().run(vote)
    assert (
        job.convergence().certificate.labels_by == "experts"
        and job.convergence().verdict.kind == "certified"
    )
    assert job.gate("warm", "curt").outcome == "passed" and [one.name for one in job.judges()] == [
        "llm",
        "llm",
    ]
    assert any(one.with_experts for one in job.annotators())


def file_of(text):
    return io.BytesIO(text.encode())


def task(data, *results):
    listed = [
        {"from_name": name, "to_name": "t", "type": kind, "value": value}
        for name, kind, value in results
    ]
    return file_of(
        json.dumps(
            [{"id": 7, "data": data, "annotations": [{"completed_by": 3, "result": listed}]}]
        )
    )


@pytest.mark.parametrize(
    "file",
    [
        "question_id,model_a,model_b,winner,judge\nq1,curt,warm,model_b,x\n"
        "q1,warm,warm,tie (bothbad),x\n",
        "id,response_a,response_b,winner_model_a,winner_model_b,winner_tie\n"
        "q1,No: 1,Gladly: 1,0,1,0\n",
        "id,model_a,model_b,winner\nq1,curt,warm,warm\nq2,curt,warm,None\n",
        "id,model_a,model_b,prompt,response_a,response_b,winner_model_a,winner_model_b,winner_tie\n"
        '53,curt,warm,"[""Can you do 1?""]","[""No: 1""]","[""Gladly: 1""]",0,1,0\n',
        "annotation_id,annotator,id,answer2,answer1,pick\n"
        '1,3,q1,Gladly: 1,No: 1,"[{""selected"":""right""}]"\n',
        (
            {"prompt": "Can you do 1?", "right": "Gladly: 1", "left": "No: 1"},
            ("p", "pairwise", {"selected": "right"}),
        ),
    ],
)
def test_votes_are_read_as_other_tools_write_them(client, file):
    job = client.create_job(replies(range(3)), task="prefer")
    job.add_answers(file_of(file) if isinstance(file, str) else task(*file))
    assert [(r["item"], r["first"], r["label"]) for r in rows(job, "answers")] == [
        ("q1", "No: 1", "second")
    ]


@pytest.mark.parametrize(
    "file",
    [
        "item;model;annotator;Helpful;safe\nq1;curt;x;2;4,0\n",
        "item,output,rater,criterion,score\nq1,No: 1,x,safe,4\nq1,No: 1,x,helpful,2\n",
        "annotation_id,annotator,id,reply,helpful,safe\n"
        '1,3,q1,No: 1,"[{""rating"":2}]","[{""rating"":4}]"\n',
        (
            {"id": "q1", "text": "No: 1"},
            ("safe", "number", {"number": 4}),
            ("helpful", "rating", {"rating": 2}),
        ),
    ],
)
def test_ratings_are_read_as_other_tools_write_them(client, file):
    job = client.create_job(replies(range(3)), task="rate", criteria=["helpful", "safe"])
    job.add_answers(file_of(file) if isinstance(file, str) else task(*file))
    assert [(r["output"], r["label:helpful"], r["label:safe"]) for r in rows(job, "answers")] == [
        ("No: 1", "2", "4")
    ]


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("q2,No: 2,9,4", "line 3: helpful: '9' is not a rating"),
        ("q2,No: 2,3,", "line 3: labels: there is no answer for safe"),
        ("q0,Fine: 0,3,3", "from different contexts"),
        ("q2,Never,3,3", "No hypothesis wrote"),
    ],
)
def test_a_file_with_one_bad_row_is_refused_whole(client, last, cause):
    job = client.create_job(replies(range(3)), task="rate", criteria=["helpful", "safe"])
    assert cause in refusal(
        job.add_answers, file_of(f"item,output,helpful,safe\nq1,No: 1,2,4\n{last}\n")
    )
    assert job.convergence().answers == 0


@pytest.mark.parametrize(
    ("task", "file", "cause"),
    [
        ("rate", "id,model,response,rating\nq1,curt,Last week's reply,4\n", "No hypothesis wrote"),
        ("rate", "id,model,score,rating\nq1,curt,1,4\n", "Several columns may hold the answers"),
        (
            "prefer",
            "id,model_a,model_b,response_a,response_b,winner\nq1,curt,warm,No: 1,Older,model_b\n",
            "No hypothesis wrote",
        ),
        (
            "prefer",
            "question_id,model_a,model_b,winner,judge,turn\n"
            "q1,curt,warm,model_b,x,1\nq1,curt,warm,model_a,x,2\n",
            "votes on several turns",
        ),
    ],
)
def test_answers_that_may_be_about_something_else_are_refused(client, task, file, cause):
    job = client.create_job(replies(range(3)), task=task)
    assert cause in refusal(job.add_answers, file_of(file))


def test_the_summary_reports_a_lean_towards_the_first_output(client):
    job = client.create_job(replies(), task="prefer")
    job.labeller().run(lambda *shown: "first", limit=12)
    job.download_summary(page := io.BytesIO())
    assert b"They chose the first output in 100.0 %" in page.getvalue()
