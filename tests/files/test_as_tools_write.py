"""What NumPy, R, Hugging Face, Toloka and others really write, where it is easy to misread."""

import json
from datetime import timedelta

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from ulam.files import read_answers
from ulam.files.cells.values import nested
from ulam.jobs.pools.matching import ItemMatcher
from ulam.schemas.content import Content
from ulam.store.parts import StoredItem


@pytest.fixture
def answers(saved):
    return lambda content, *more: read_answers(saved(content), ["neg", "pos"], *more)


def lines(records):
    return "\n".join(map(json.dumps, records))


def item(id, text=None, **content):
    blank = StoredItem(*[None] * len(StoredItem._fields))
    return blank._replace(id=id, text=text, content=Content(**content).model_dump_json())


@pytest.mark.parametrize(
    ("items", "shown"),
    [
        (
            [item(id, audio=f"https://e.test/{id}.wav") for id in "12"],
            lambda id: {"clip": f"https://e.test/{id}.wav"},
        ),
        (
            [item(id, fields={"topic": "tea", "claim": f"Cup {id}"}) for id in "12"],
            lambda id: {"topic": "tea", "claim": f"Cup {id}"},
        ),
        ([item(id, f"Cup {id}") for id in "12"], lambda id: {"doc": {"n": 0, "body": f"Cup {id}"}}),
    ],
)
def test_renumbered_answers_find_their_items_by_whatever_was_shown(answers, items, shown):
    matcher = ItemMatcher(items)
    records = [{"id": 1, "label": "pos", **shown("2")}, {"id": 2, "label": "neg", **shown("1")}]
    rows = answers(lines(records), matcher.shown_as).rows
    assert [matcher.find(row.item, row.text, row.image, "").id for row in rows] == ["2", "1"]


def test_label_studios_own_numbers_bring_a_warning_when_nothing_checks_them(answers):
    file = answers("id,img,annotator,annotation_id,mood\n1,/data/upload/1/a.png,1,1,pos\n")
    assert any("cannot be checked" in warning for warning in file.warnings)


@pytest.mark.parametrize("first", ["1\t", ""])
def test_an_empty_last_field_is_rs_last_column_or_a_spare_tab(read, first):
    rows = f"{first}7\tfar too hot\tneg\t\n{first.replace('1', '2')}8\tjust right\tpos\t\n"
    pool = read("id\ttext\tpred:m" + "\tgold" * bool(first) + "\n" + rows)
    assert (pool.ids, pool.texts) == (["7", "8"], ["far too hot", "just right"])
    assert pool.classes == ["neg", "pos"]


@pytest.mark.parametrize(
    "value",
    [
        ["It's ] [ here", 'Say "a" "b"', "array(x, dtype=y)", "\\", "long " * 30],
        [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "} {"}],
        [["a", "b"], ["c", "d"]],
    ],
)
def test_a_list_as_numpy_prints_it(value):
    array = np.array(value, object)
    assert nested(str(array)) == nested(str(value)) == value
    assert nested(str({"inner": array})) == {"inner": value}


def test_minus_one_in_gold_alone_is_not_taken_for_a_class(read, refusal):
    table = "text,gold,pred:m\na,-1,0\nb,-1,1\nc,0,1\n"
    assert '{"-1": null}' in refusal(table)
    assert read(table, labels={"-1": None}).gold.tolist() == [-1, -1, 0]
    assert read(table, ["-1", "0", "1"]).gold.tolist() == [0, 0, 1]


def test_three_numberings_of_two_classes_are_refused(refusal):
    table = "text,pred:a,pred:b,pred:c\n" + "x,0,-1,1\ny,1,1,2\n" * 10
    assert "number the classes differently" in refusal(table)


def test_tolokas_reviewed_file_has_its_verdicts_apart_from_the_status(answers):
    header = "INPUT:id\tOUTPUT:mood\tASSIGNMENT:worker_id\tASSIGNMENT:status\tACCEPT:verdict\n"
    file = answers(header + "a\tpos\tw1\tSUBMITTED\t+\na\tneg\tw2\tSUBMITTED\t-\n")
    assert [row.annotator for row in file.rows] == ["w1"]


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_a_duration_is_read_in_seconds(answers, unit):
    seconds = pa.array([timedelta(seconds=2.5)], pa.duration(unit))
    [row] = answers(pa.table({"item": ["a"], "label": ["pos"], "seconds": seconds})).rows
    assert row.seconds == 2.5


def test_times_that_must_be_in_days_bring_a_warning(answers):
    assert "in days" in " ".join(answers("item,label,seconds\na,pos,0.000289\n").warnings)


def test_quick_answers_in_an_export_bring_none(answers):
    assert not answers("item,annotator,label,seconds,query\na,script,pos,0.004,q1\n").warnings


def test_a_single_precision_probability_reaches_its_threshold(read):
    table = pa.table({"text": ["a", "b"], "prob:m:pos": pa.array([0.7, 0.69], pa.float32())})
    assert read(table, ["neg", "pos"], thresholds=[0.7]).predictions.ravel().tolist() == [1, 0]


def test_rs_missing_details_are_empty(answers):
    file = answers("item,annotator,label,note,excluded,note_vector\na,NA,pos,NA,NA,NA\n")
    [row] = file.rows
    assert (row.note, row.excluded, row.note_vector) == (None, False, None)
    assert "missing name" in file.warnings[0]
    assert answers("query,item,label,note\nq,a,pos,NA\n").rows[0].note == "NA"


def test_summaries_are_no_annotators_and_annotators_are_not_called_unused(answers):
    book = openpyxl.Workbook()
    book.active.append(["id", "ann", "bo", "majority_vote", "Gold label"])
    book.active.append(["a", "pos", "neg", "pos", "pos"])
    file = answers(book)
    assert [row.annotator for row in file.rows] == ["ann", "bo"]
    assert file.warnings[-1] == 'These columns were not used: "majority_vote", "Gold label".'


def test_a_list_of_one_as_duckdb_writes_it(read):
    assert read("text,pred:m\na,[pos]\n", ["neg", "pos"]).predictions.tolist() == [[1]]


@pytest.mark.parametrize("row", ["很好\t2024-01-01 10:00", "Paris\tproper noun"])
def test_a_spare_tab_after_a_text_with_no_space_shifts_nothing(read, row):
    pool = read(f"id\ttext\tkind\tpred:m\n1\t{row}\tpos\t\n2\tx{row}\tneg\t\n")
    assert (pool.ids, pool.predictions.ravel().tolist()) == (["1", "2"], [1, 0])


def test_a_field_does_not_compete_with_an_items_own_text():
    matcher = ItemMatcher(
        [item("1", "Pay?", fields={"like": "Where?"}), item("2", "Where?", fields={"like": "Pay?"})]
    )
    assert matcher.find("1", "Where?", None, "").id == "2"


def test_a_field_counts_only_under_its_name_and_if_it_tells_items_apart():
    fields = [{"claim": f"Cup {n}", "lang": "de" if n else "en"} for n in range(5)]
    shown_as = ItemMatcher([item(str(n), fields=own) for n, own in enumerate(fields)]).shown_as
    assert shown_as(["Cup 1"], "field:claim") == "text"
    assert shown_as(["Cup 1"], "best") is shown_as(["en"], "lang") is None


def test_a_name_that_holds_a_summarys_word_is_a_person(answers):
    file = answers("id,Sam Gold,bo_final,majorityVote,GroundTruth\na,pos,neg,pos,pos\n")
    assert [row.annotator for row in file.rows] == ["Sam Gold", "bo_final"]


def test_models_for_pairs_of_classes_share_one_numbering(read):
    table = "text,pred:a,pred:b,pred:c\n" + "x,0,1,0\ny,1,2,2\n" * 10
    assert read(table).classes == ["0", "1", "2"]


def test_options_that_are_not_the_classes_stay_metadata(read):
    pool = read("text,choices,pred:m\nq1,['x' 'y' 'z'],yes\nq2,,no\n")
    assert (pool.contents, pool.classes) == (None, ["no", "yes"])
    assert list(map(json.loads, pool.metadata)) == [{"choices": ["x", "y", "z"]}, {}]
    assert "kept as metadata" in pool.warnings[0]
