"""Only people's standing answers count, each under its own annotator."""

import json
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from tests.files.logs import lines
from tests.files.samples import CLASSES, as_csv, as_workbook, choice, mentions
from ulam.errors import Invalid
from ulam.files import TableError, read_answers
from ulam.jobs.pools.matching import ItemMatcher
from ulam.store.parts import StoredItem

TEXTS = ["It crashes at once", "Add a dark theme", "The menu is gone"]


@pytest.fixture
def answers(saved):
    """For a job whose items are numbered from 1."""

    def read(content, classes=CLASSES, **options):
        items = [StoredItem(n, str(n + 1), text, None, None, None) for n, text in enumerate(TEXTS)]
        matcher = ItemMatcher(items)
        file = read_answers(saved(content, **options), classes, matcher.shown_as)
        matcher.check_numbers(file)
        return file

    return read


def said(file):
    return [(row.annotator, row.label) for row in file.rows]


def prodigy(*verdicts, **fields):
    return lines(
        {"text": text, **fields, "answer": verdict, "_annotator_id": "al"}
        for text, verdict in zip(TEXTS, verdicts, strict=False)
    )


def test_prodigys_reject_is_the_other_class_or_else_no_answer(answers):
    content = prodigy("accept", "reject", "ignore", label="BUG")
    assert said(answers(content)) == [("al", 0), ("al", 1), ("al", None)]
    file = answers(content, [*CLASSES, "rant"])
    assert (said(file), "reject" in file.warnings[0]) == ([("al", 0), ("al", None)], True)


def test_prodigys_options_count_only_if_accepted(answers):
    content = prodigy("accept", "reject", "ignore", accept=["idea"])
    for columns in None, {"label": "accept"}:
        assert said(answers(content, columns=columns)) == [("al", 1), ("al", None)]


def test_prodigys_yes_and_no_can_be_mapped(answers):
    content = prodigy("accept", "reject", label="BROKEN")
    assert said(answers(content, labels={"accept": "bug", "reject": "idea"})) == [
        ("al", 0),
        ("al", 1),
    ]


RESPONSES = [("al", "bug", "submitted"), ("bo", "idea", "draft"), ("cy", "idea", "submitted")]
OBJECTS = [{"user_id": who, "value": what, "status": how} for who, what, how in RESPONSES]
FLAT = {
    "id": "a",
    "kind.responses": ["bug", "idea", "idea"],
    "kind.responses.users": ["al", "bo", "cy"],
    "kind.responses.status": ["submitted", "draft", "submitted"],
    "kind.suggestion": "idea",
    "why.responses": ["It crashes"],
    "why.responses.users": ["al"],
}


@pytest.mark.parametrize(
    "content",
    [
        pa.Table.from_pylist([FLAT, {"id": "b", "kind.suggestion": "bug"}]),
        as_csv([FLAT, FLAT.values()]),
        json.dumps([{"id": "a", "responses": {"kind": OBJECTS}, "suggestions": {"kind": "idea"}}]),
        json.dumps([{"id": "a", "label": OBJECTS, "label-suggestion": "idea"}]),
    ],
    ids=["flat", "flat, by pandas", "nested", "version 1"],
)
def test_argillas_suggestions_and_drafts_do_not_count(answers, content):
    assert said(answers(content)) == [("al", 0), ("cy", 1)]


def test_argillas_question_can_be_named(answers):
    file = answers(json.dumps([FLAT]), columns={"label": "kind.responses"})
    assert said(file) == [("al", 0), ("cy", 1)]


@pytest.mark.parametrize("header", ["worker", "Worker ID", "rater", "annotator_id", "_worker_id"])
def test_usual_names_for_the_annotator(answers, header):
    assert said(answers(f"item,{header},label\na,al,bug\na,bo,idea\n")) == [("al", 0), ("bo", 1)]


def test_people_under_another_header_do_not_become_one(answers):
    content = "item,who,label\na,al,bug\na,bo,idea\nb,al,bug\n"
    with pytest.raises(TableError, match='"annotator": "who"'):
        answers(content)
    assert len(answers(content, annotator="al").rows) == 3


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        (["Answer.bug.on", "Answer.idea.on"], ["false", "true"]),
        (["Answer.kind.Bug", "Answer.kind.Idea", "Answer.sure.on"], ["false", "true", "true"]),
        (["Answer.taskAnswers"], ['[{"kind": {"bug": false, "idea": true}}]']),
        (["Answer.taskAnswers"], ['[{"kind": {"label": "Idea"}}]']),
    ],
)
def test_mechanical_turks_download_as_it_comes(answers, headers, cells):
    header = ["HITId", "RequesterAnnotation", "WorkerId", "Input.id", *headers, "Approve", "Reject"]
    content = as_csv([header, *[["h", "BatchId:1;Template:2;", "w1", id, *cells] for id in "ab"]])
    assert said(answers(content)) == [("w1", 1)] * 2


def annotation(label, **more):
    return {"completed_by": 1, "result": [choice(label)], **more}


def task(*annotations, text=TEXTS[0]):
    return json.dumps([{"id": 1, "data": {"report": text}, "annotations": annotations}])


@pytest.mark.parametrize(
    "review", [{"last_action": "rejected"}, {"reviews": [{"accepted": True}, {"accepted": False}]}]
)
def test_what_a_reviewer_rejected_is_left_out(answers, review):
    mended = {"last_action": "updated", "reviews": [{"accepted": False}]}
    assert said(answers(task(annotation("bug", **review), annotation("idea", **mended)))) == [
        ("1", 1)
    ]


def test_an_annotation_dates_from_its_last_edit(answers):
    times = {"created_at": "1970-01-01T00:01:00Z", "updated_at": "1970-01-01T00:02:00Z"}
    flat = {"annotation_id": 1, "annotator": 1, "text": TEXTS[0], "kind": "bug", **times}
    for content in task(annotation("bug", **times)), as_csv([flat, flat.values()]):
        assert answers(content).rows[0].answered_at == 120


def test_an_annotation_with_its_task_inside(answers):
    content = json.dumps(annotation("idea", task={"id": 7, "data": {"text": TEXTS[1]}}))
    assert [(row.text, row.label) for row in answers(content).rows] == [(TEXTS[1], 1)]


@pytest.mark.parametrize(
    "content",
    [task(annotation("bug"), text="The sofa sags"), "id,sentence,label\n1,The sofa sags,bug\n"],
)
def test_another_projects_answers_are_refused_unless_the_ids_are_vouched_for(answers, content):
    with pytest.raises(Invalid, match="sofa"):
        answers(content)
    assert answers(content, columns={"item": "id"}).rows[0].item == "1"


def test_an_index_that_may_be_one_off_is_refused(answers):
    with pytest.raises(Invalid) as caught:
        answers(",label\n1,bug\n2,idea\n")
    assert mentions(str(caught.value), "index", '{"item": "unnamed column 1"}')
    assert len(answers(",label\n1,bug\n2,idea\n", columns={"item": "unnamed column 1"}).rows) == 2
    assert len(answers(",label\n1,bug\n3,idea\n").rows) == 2


@pytest.mark.parametrize(
    "cell", ["0:01:35", "00:01:35.0", "0 days 00:01:35", timedelta(seconds=95)]
)
def test_durations_as_spreadsheets_write_them(answers, cell):
    rows = [["item", "label", "seconds"], ["a", "bug", cell]]
    for content in as_csv(rows), as_workbook(rows):
        assert answers(content).rows[0].seconds == 95
    with pytest.raises(TableError, match="h:mm:ss"):
        answers("item,label,seconds\na,bug,1:35\n")


def test_a_spreadsheets_day_number_is_a_date(answers):
    [row] = answers("item,label,answered_at\na,bug,45822.75\n").rows
    assert row.answered_at == datetime(2025, 6, 14, 18, tzinfo=UTC).timestamp()


def test_a_tools_headers_may_have_been_retyped(answers):
    content = "Item,Annotation ID,Annotator,Kind,Lead Time\na,1,7,idea,2.5\n"
    assert [(row.label, row.seconds) for row in answers(content).rows] == [(1, 2.5)]
    content = "Item,Worker ID,Label,Work Time In Seconds\na,w1,idea,2.5\n"
    assert [(row.annotator, row.seconds) for row in answers(content).rows] == [("w1", 2.5)]
