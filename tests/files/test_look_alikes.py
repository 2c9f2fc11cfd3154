"""Files that look much like another kind, and must not be read as that one."""

import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from ulam.files import TableError, read_answers

CLASSES = ["neg", "pos"]


@pytest.fixture
def answers(saved):
    return lambda content, **options: read_answers(saved(content, **options), CLASSES)


@pytest.mark.parametrize("wrap", [dict, lambda top: [top]])
def test_a_stated_label_stands_whatever_its_score(read, wrap):
    tops = [{"label": "neg", "score": 0.08}, {"label": "pos", "score": 0.9}]
    records = [{"id": n, "text": "a", "pred:m": wrap(top)} for n, top in enumerate(tops)]
    assert read(json.dumps(records), CLASSES).predictions.ravel().tolist() == [0, 1]


@pytest.mark.parametrize(
    "content",
    [
        "id\ttext\tpred:a\n1\tGreat\tpos\tneg\n2\tAwful\tneg\tpos\n",
        "text\tpred:a\tpred:b\nhello there\tpos\tneg\tpos\nbye now\tneg\tneg\tneg\n",
        "id,text,source\n1,Hello there\nmy friend,web\n2,Bye,web\n",
    ],
)
def test_a_broken_row_is_not_taken_for_row_names_or_for_a_short_row(refusal, content):
    assert "At line 2" in refusal(content)


def test_one_shared_value_does_not_hide_codes_beside_names(refusal):
    table = "text,pred:svm,pred:llm\na,1,pos\nb,0,neg\nc,error,error\n"
    assert "never agree" in refusal(table)


def test_class_names_are_not_put_on_gold_alone(read):
    features = {"gold": {"_type": "ClassLabel", "names": ["1", "2", "3"]}}
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    pool = read(
        pa.table({"text": [*"abc"], "gold": [0, 1, 2], "pred:a": [0, 1, 2]}, metadata=notes)
    )
    assert pool.gold.tolist() == pool.predictions.ravel().tolist()


def test_escapes_and_empty_values_make_no_classes(read):
    cells = ["négatif", json.dumps(["négatif"]), "[None]", "**N/A**", "pos"]
    assert read(pa.table({"text": [*"abcde"], "pred:a": cells})).classes == ["négatif", "pos"]


def test_the_first_of_one_chinese_text_a_line_is_kept(read):
    assert len(read("这个产品很好，我喜欢\n质量太差了\n", CLASSES, name="a.txt").texts) == 2


def test_a_tasks_own_data_is_not_taken_for_the_answer(answers):
    found = answers("annotation_id,annotator,id,gold,mood\n1,1,1,neg,pos\n2,1,2,pos,neg\n")
    assert [row.label for row in found.rows] == [1, 0]
    with pytest.raises(TableError, match="Several columns"):
        answers("annotation_id,annotator,id,label,mood\n1,1,1,neg,pos\n")


def test_an_empty_reason_rejects_nothing_and_a_status_in_doubt_is_named(answers):
    found = answers("item,WorkerId,label,Reject\n1,a,pos,too fast\n2,a,neg,NA\n")
    assert [row.item for row in found.rows] == ["2"]
    assert "AssignmentStatus" in answers("item,label,status\n1,pos,REJECTED\n").warnings[0]


@pytest.mark.parametrize(
    "cell",
    ["4. 3. 2025 10:15", "04/03/2025T10:15", "202503041015", "2025-03-04 10:15:00 +0000 UTC"],
)
def test_more_forms_of_one_moment(answers, cell):
    rows = answers(f"item,label,answered_at\n1,pos,{cell}\n2,pos,NaT\n", dates="day-first").rows
    assert [row.answered_at for row in rows] == [
        datetime(2025, 3, 4, 10, 15, tzinfo=UTC).timestamp(),
        None,
    ]


def test_a_raters_slip_is_refused_and_a_majority_is_no_rater(answers):
    table = "item,a,b,c,majority\n1,pos,pos,unsure,pos\n2,neg,neg,neg,neg\n3,neg,pos,neg,neg\n"
    with pytest.raises(TableError, match="unsure"):
        answers(table)
    assert {row.annotator for row in answers(table, unknown_labels="abstain").rows} == {*"abc"}
