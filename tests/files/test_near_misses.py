"""Files that are close to a kind that Ulam knows, and must not be taken for it."""

import json

import pyarrow as pa
import pytest

from ulam.files import TableError, read_answers
from ulam.jobs.pools.matching import ItemMatcher
from ulam.store.parts import StoredItem


@pytest.fixture
def answers(saved):
    def read(content, **options):
        if isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        rows = read_answers(saved(content, **options), ["neg", "pos"]).rows
        return [(row.item, row.annotator, row.label) for row in rows]

    return read


def test_wide_answers_under_id_may_end_early(answers):
    assert answers("id,ann,bob\na,pos,neg\nb,neg\n") == [
        ("a", "ann", 1),
        ("b", "ann", 0),
        ("a", "bob", 0),
    ]


def test_a_crowds_row_may_end_after_its_label_but_not_before(answers):
    start = "HITId,WorkerId,Input.id,Answer.label,Answer.comment\nh1,w1,a,pos,sure\n"
    assert answers(start + "h2,w1,b,neg\n") == [("a", "w1", 1), ("b", "w1", 0)]
    with pytest.raises(TableError, match="line 3"):
        answers(start + "h2,w1,b\n")


def test_an_answer_under_data_is_no_label_studio_task(answers):
    records = [{"id": "a", "data": {"label": "pos"}}, {"id": "b", "data": {"label": "neg"}}]
    found = answers(records, columns={"label": "data.label"})
    assert found == [("a", "imported", 1), ("b", "imported", 0)]
    with pytest.raises(TableError, match='need a column "label"'):
        answers(records)


@pytest.mark.parametrize(
    "work",
    [
        lambda status: {"task_suite_id": "s", "status": status},
        lambda status: {"assignment": {"id": "s", "Status": status}},
    ],
)
def test_rejected_work_from_an_api_is_left_out(answers, work):
    said = [("a", "ACCEPTED"), ("b", "REJECTED")]
    records = [{"item": item, "annotator": "w", "label": "pos", **work(s)} for item, s in said]
    assert answers(records) == [("a", "w", 1)]


@pytest.mark.parametrize("other", [(-1, 1), (1, 2)])
def test_two_numberings_that_share_a_label_are_named(read, refusal, other):
    def table(rows):
        return pa.table({"pred:a": [0, 1] * rows, "pred:b": [*other] * rows})

    assert "number the classes differently" in refusal(table(20))
    assert any("number the classes differently" in one for one in read(table(2)).warnings)
    assert len(read(table(20), sorted({"0", "1", *map(str, other)})).classes) == 3


def test_a_hypothesis_that_lacks_a_class_is_no_other_numbering(read):
    columns = {"pred:a": [0, 1, 1] * 20, "pred:b": [-1, 1, 1] * 20, "pred:c": [-1, 0, 1] * 20}
    assert read(pa.table(columns)).warnings == []


def test_a_name_that_a_spreadsheet_wrapped_is_one_line(read, answers):
    pool = read('id,"pred:big\nmodel",pred:b\n1,"very \r\nbad",good\n2,good,very bad\n')
    assert (pool.hypotheses, pool.classes) == (["big model", "b"], ["good", "very bad"])
    assert answers('item,annotator,label\na,"ann\nadmin",pos\n') == [("a", "ann admin", 1)]


def test_one_long_text_of_the_jobs_marks_its_column():
    texts = ["ok", "The soup came cold, and an hour late."]
    items = (StoredItem(n, str(n), text, None, None, None) for n, text in enumerate(texts))
    shown_as, others = ItemMatcher(items).shown_as, ["Not in the job", "Nor is this", "Nor this"]
    assert (shown_as([*others, texts[1]]), shown_as([*others, texts[0]])) == ("text", None)
