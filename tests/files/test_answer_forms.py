"""Answers as crowd platforms, Label Studio and spreadsheets export them."""

import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from tests.files.samples import CLASSES, as_csv, as_workbook, choice, mentions
from ulam.files import TableError, read_answers


@pytest.fixture
def answers(saved):
    return lambda content, **options: read_answers(saved(content, **options), CLASSES)


def said(table):
    return [(row.item, row.annotator, row.label) for row in table.rows]


def in_each_format(header, *rows):
    records = [{h: cell or None for h, cell in zip(header, row, strict=True)} for row in rows]
    forms = [as_csv([header, *rows]), as_workbook([header, *rows]), json.dumps(records)]
    return pytest.mark.parametrize(
        "content", [*forms, pa.Table.from_pylist(records)], ids=["csv", "xlsx", "json", "parquet"]
    )


def dated(*cells):
    return as_csv([["item", "label", "answered_at"], *([n, "bug", c] for n, c in enumerate(cells))])


@pytest.mark.parametrize(
    "cell",
    [
        "2025-06-14T17:30:00Z",
        "2025-06-14 17:30:00 UTC",
        "Sat Jun 14 10:30:00 PDT 2025",
        "Sat Jun 14 2025 19:30:00 GMT+0200 (Central European Summer Time)",
        "Sat, 14 Jun 2025 17:30:00 GMT",
        "6/14/2025 5:30 PM",
        "14/06/2025 17:30",
        "14.06.25 17:30",
        "2025/06/14 17:30",
        "20250614173000",
        "1749922200",
        "1749922200.0",
        "1749922200000",
    ],
)
def test_times_as_tools_write_them(answers, cell):
    [row] = answers(dated(cell)).rows
    assert row.answered_at == datetime(2025, 6, 14, 17, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("others", "dates", "month"),
    [
        (["25/06/2025"], None, 4),
        (["06/25/2025"], None, 3),
        ([], "day-first", 4),
        ([], "month-first", 3),
    ],
)
def test_the_order_of_a_date_is_the_files(answers, others, dates, month):
    rows = answers(dated("03/04/2025", "2025-03-04", *others), dates=dates).rows
    assert [datetime.fromtimestamp(row.answered_at, UTC).month for row in rows[:2]] == [month, 3]


@pytest.mark.parametrize(
    "cells", [["25/06/2025", "06/25/2025"], ["14:30"], ["June 2025"], ["Jun 14 2025 9:00 IST"]]
)
def test_times_that_are_not_clear_are_refused(answers, cells):
    with pytest.raises(TableError, match="line 2"):
        answers(dated(*cells))


@in_each_format(
    ["INPUT:id", "INPUT:text", "OUTPUT:kind", "ASSIGNMENT:worker_id", "ASSIGNMENT:status"],
    ["a", "Crash", "bug", "w1", "APPROVED"],
    ["a", "Crash", "", "w2", "REJECTED"],
    ["b", "Undo", "idea", "w2", "SUBMITTED"],
)
def test_rejected_work_is_left_out(answers, content):
    columns = {"item": "INPUT:id", "label": "OUTPUT:kind", "annotator": "ASSIGNMENT:worker_id"}
    table = answers(content, columns=columns)
    assert said(table) == [("a", "w1", 0), ("b", "w2", 1)]
    assert (table.rows[0].text, "rejected: 1 row" in table.warnings[0]) == ("Crash", True)


def test_a_reason_to_reject_rejects_but_an_items_own_status_does_not(answers):
    assert len(answers("AssignmentId,item,label,Reject\n1,a,bug,\n2,b,bug,Too fast\n").rows) == 1
    assert len(answers("item,label,status\na,bug,rejected\n").rows) == 1


@in_each_format(
    ["id", "gold", "al", "bo", "shop"],
    ["a", "bug", "bug", "idea", "x"],
    ["b", "bug", "", "Bug", "y"],
)
def test_a_column_for_each_annotator(answers, content):
    table = answers(content)
    assert said(table) == [("a", "al", 0), ("a", "bo", 1), ("b", "bo", 0)]
    assert mentions(table.warnings[0], '"al", "bo"')


@in_each_format(
    ["id", "text", "tone", "kind", "annotator", "annotation_id", "created_at", "lead_time"],
    ["1", "Undo", "", "", "", "", "", ""],
    ["2", "Crash", "rude", "bug", "7", "31", "1970-01-01T00:01:00Z", "2.5"],
)
def test_label_studios_flat_exports(answers, content):
    [row] = answers(content).rows
    assert (row.text, row.annotator, row.label, row.answered_at, row.seconds) == (
        "Crash",
        "7",
        0,
        60,
        2.5,
    )


def test_the_control_that_holds_the_classes_is_the_label(answers):
    results = [[choice("rude", "tone"), choice("idea")], [choice("kind", "tone")]]
    annotations = [{"completed_by": n, "result": result} for n, result in enumerate(results)]
    table = answers(json.dumps([{"id": 1, "data": {"text": "x"}, "annotations": annotations}]))
    assert said(table) == [("1", "0", 1)]


def test_an_upload_names_its_annotator_only_where_the_file_does_not(answers):
    assert said(answers("item,label\na,['bug']\n", annotator="al")) == [("a", "al", 0)]
    with pytest.raises(TableError, match="own annotators"):
        answers("item,annotator,label\na,bo,bug\n", annotator="al")


def test_mechanical_turks_own_headers_need_no_mapping(answers):
    header = "HITId,WorkerId,SubmitTime,WorkTimeInSeconds,Input.id,Answer.why,Answer.kind,Reject\n"
    [row] = answers(header + "h,w1,Thu Jan 01 00:01:00 GMT 1970,9,a,Crash,idea\n").rows
    assert (row.item, row.annotator, row.label, row.answered_at, row.seconds) == (
        "a",
        "w1",
        1,
        60,
        9,
    )


def test_paths_lead_into_answers_and_tasks(answers):
    record = {"about": {"key": "a"}, "by": {"name": "al"}, "said": [{"label": ["idea"]}]}
    columns = {"item": "about.key", "annotator": "by.name", "label": "said.0.label"}
    for content in json.dumps(record), pa.Table.from_pylist([record]):
        assert said(answers(content, columns=columns)) == [("a", "al", 1)]
    task = {"id": 1, "data": {"key": "a"}, "annotations": [{"result": [choice("bug")]}]}
    table = answers(json.dumps([task]), columns={"item": "data.key"}, annotator="al")
    assert said(table) == [("a", "al", 0)]
