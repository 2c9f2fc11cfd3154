import csv
import io
import itertools
import json
from dataclasses import replace

import numpy as np
import pyarrow.parquet as parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.files.samples import labels
from ulam.files import (
    Annotation,
    AnswerRow,
    Task,
    read_answers,
    write_table,
    write_tasks,
)

FORMATS = ["csv", "jsonl", "parquet"]
CLASSES = ["-1", "+x"]
ANSWER_FIELDS = {
    "query": str,
    "item": str,
    "annotator": str,
    "label": str,
    "note": str,
    "note_vector": list,
    "seconds": float,
    "answered_at": str,
    "purpose": str,
    "excluded": bool,
}
AWKWARD = st.text("'=+-@＝ \t\r\n,;\"1.x😀\u2028\ufeff", max_size=8).filter(str.strip)


@pytest.mark.parametrize("format", FORMATS)
@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(item=AWKWARD, note=AWKWARD, number=st.floats(0, 1e9))
def test_exported_answers_import_again(saved, format, item, note, number):
    time = "1970-01-01T00:00:01.250000Z"
    rows = [
        ["q1", item, "@ann", "+x", note, [-number, 1.0], number, time, "search", True],
        ["q2", "007", "7", "-1", None, None, None, None, None, False],
    ]
    answers = read_answers(saved(b"".join(write_table(ANSWER_FIELDS, rows, format))), CLASSES)
    assert [replace(row, place="") for row in answers.rows] == [
        AnswerRow(item, "@ann", 1, note, [-number, 1.0], number, 1.25, "search", excluded=True),
        AnswerRow("007", "7", 0),
    ]


def test_formulas_stay_text_and_numbers_stay_numbers():
    texts = ["=A1", "+1+1", "-2+3", "@SUM(A1)", "\t=A1", " =A1", "'=A1"]
    rows = [[text, -0.5] for text in [*texts, "-1", "'tis"]]
    written = b"".join(write_table({"=name": str, "score": float}, rows, "csv")).decode()
    names, scores = zip(*csv.reader(io.StringIO(written)), strict=True)
    assert names == ("'=name", *("'" + text for text in texts), "-1", "'tis")
    assert set(scores[1:]) == {"-0.5"}


def test_json_lines_are_strict_json_one_a_line():
    rows = [["a\u2028b", np.int64(1), np.float32("nan"), np.True_]]
    fields = {"s": str, "i": int, "f": float, "b": bool}
    [line] = b"".join(write_table(fields, rows, "jsonl")).decode().splitlines()
    assert json.loads(line) == {"s": "a\u2028b", "i": 1, "f": None, "b": True}


def test_no_rows_still_make_a_valid_file():
    assert b"".join(write_table({"a": str}, [], "csv")) == b"a\r\n"
    empty = parquet.read_table(io.BytesIO(b"".join(write_table(ANSWER_FIELDS, [], "parquet"))))
    assert (empty.column_names, len(empty)) == (list(ANSWER_FIELDS), 0)
    assert json.loads(b"".join(write_tasks([]))) == []


@pytest.mark.parametrize("format", FORMATS)
def test_rows_are_streamed(read, format):
    numbers = itertools.count()
    rows = ([str(n), "x" * 10_000] for n in itertools.islice(numbers, 2_000))
    chunks = write_table({"id": str, "text": str}, rows, format)
    start = next(chunks)
    assert next(numbers) < 1_000
    assert len(read(start + b"".join(chunks)).ids) == 2_000


def test_tasks_import_again_as_a_pool_and_as_answers(read, saved):
    annotations = [
        Annotation("Zoë", "+x", "=why\nnot", [0.5], 2.0, 1.25, "search", True, True),
        Annotation("7", None),
    ]
    metadata = {"text": "not the text", "tags": [1, None], "pred:a": ""}
    tasks = [
        Task("007", "Hi", None, metadata, {"a": "-1", "b": None}, annotations, "+x", {"f": 0.5}),
        Task("7", "", "data:,", {}, {"a": None, "b": None}, features={"f": float("nan")}),
    ]
    content = b"".join(write_tasks(tasks))
    pool = read(content, CLASSES)
    assert (pool.ids, pool.texts, pool.images) == (["007", "7"], ["Hi", ""], [None, "data:,"])
    assert (pool.hypotheses, labels(pool)) == (["a", "b"], [["-1", ""], ["", ""]])
    assert list(map(json.loads, pool.metadata)) == [metadata, {}]
    np.testing.assert_array_equal(pool.features, [[0.5], [np.nan]])
    assert pool.gold.tolist() == [1, -1]
    assert pool.answers == [
        AnswerRow("007", "Zoë", 1, "=why\nnot", [0.5], 2.0, 1.25, "search", "task 1", True, True),
        AnswerRow("007", "7", None, place="task 1"),
    ]
    assert read_answers(saved(content), CLASSES).rows == [
        replace(row, text="Hi") for row in pool.answers
    ]
    assert [one["ground_truth"] for one in json.loads(content)[0]["annotations"]] == [False] * 2


def test_who_answered_and_when_outlive_label_studios_import(saved):
    said = Annotation("judge", "bug", "why", answered_at=60.0, machine=True)
    [task] = json.loads(b"".join(write_tasks([Task("a", "Crash", annotations=[said])])))
    # This is all that Label Studio keeps of an annotation.
    kept = {
        "result": task["annotations"][0]["result"],
        "completed_by": 1,
        "created_at": "2030-01-01",
    }
    [row] = read_answers(saved(json.dumps([task | {"annotations": [kept]}])), ["bug", "idea"]).rows
    assert (row.annotator, row.answered_at, row.machine, row.note) == ("judge", 60, True, "why")
