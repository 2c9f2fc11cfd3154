"""Data frames and files, whose hypotheses and classes have names."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ulam
from tests.search.pools import classifiers, run
from ulam import verify

CLASSES, MODELS = np.array(["bug", "idea", "rant"]), ["rules", "large", "small"]
VOTES, TRUTH = classifiers([0.4, 0.02, 0.3], 120, 3, abstain=0.1)
FRAME = pd.DataFrame(np.where(VOTES < 0, None, CLASSES[VOTES]), columns=MODELS)
POOL = FRAME.add_prefix("pred:").assign(id=[f"t{row}" for row in FRAME.index], text="Hello")
WRITTEN = pd.DataFrame({"small": ["Lyon", " four\r\n"] * 30, "large": ["Paris", "Four"] * 30})


def answer(search, most=1000):
    asked = []
    while len(asked) < most and (item := search.ask()) is not None:
        search.tell(item, CLASSES[TRUTH[item]])
        asked.append(item)
    return asked


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


TABLES = {
    "frame": lambda folder: FRAME,
    "categories": lambda folder: FRAME.astype("category"),
    "prefixed": lambda folder: POOL.assign(label="other", language="en"),
    "polars": lambda folder: pl.from_pandas(FRAME),
    "lazy polars": lambda folder: pl.from_pandas(FRAME).lazy(),
    "dict": lambda folder: FRAME.to_dict("list"),
    "other roles": lambda folder: FRAME.assign(**{"text": "a", "feature:x": 1, "metadata:y": "b"}),
    "file": lambda folder: saved(POOL, folder / "pool.csv"),
    "files": lambda folder: [
        str(saved(POOL[["id", f"pred:{name}"]], folder / f"{name}.csv")) for name in MODELS
    ],
    "folder": lambda folder: saved(POOL, folder / "pool.csv").parent,
}


@pytest.mark.filterwarnings("ignore:Determining the column names of a LazyFrame")
@pytest.mark.parametrize("form", TABLES)
def test_a_table_asks_what_its_array_asks_and_answers_in_names(form, tmp_path):
    search, numbered = ulam.Search(TABLES[form](tmp_path)), ulam.Search(VOTES, 3)
    assert (search.hypotheses, search.classes) == (MODELS, CLASSES.tolist())
    assert answer(search, 8) == [item for item, _ in run(numbered, TRUTH, 8)]
    assert search.leader == MODELS[numbered.leader] == "large"
    assert (search.labels()[0] == CLASSES[numbered.labels()[0]]).all()
    assert search.accuracy(["small"]).mean == pytest.approx(numbered.accuracy([2]).mean)


def test_a_certified_search_gives_a_ranking_a_gate_and_a_file_that_verifies(tmp_path):
    search = ulam.Search(POOL, certify=True, costs={"small": 1, "large": 9, "rules": 0})
    with pytest.raises(ValueError, match="nothing is certified"):
        search.save_certificate(tmp_path / "early.json")
    answer(search)
    table = search.ranking()
    assert table.name[0] == search.certified == "large" and table.cost[0] == 9
    search.gate("large", "small", collect=True)
    answer(search)
    assert search.gate("large", "small").outcome == "passed"
    search.save_certificate(tmp_path / "certificate.json", "Tickets")
    file = verify.check((tmp_path / "certificate.json").read_bytes())
    assert (file["job"], file["leader"], file["items"]) == ("Tickets", "large", POOL.id.tolist())
    assert "leader='large'" in repr(search)


def test_a_snapshot_goes_on_in_a_search_of_the_same_table():
    first, second = ulam.Search(FRAME), ulam.Search(POOL)
    answer(first, 5)
    second.restore(first.to_bytes())
    assert answer(second, 3) == answer(first, 3)


def test_a_named_index_gives_the_ids_and_a_mapped_column_the_texts():
    frame = FRAME.assign(body="Hello").set_axis(POOL.id.rename("ticket"))
    search = ulam.Search(frame, columns={"text": "body"})
    assert (search.hypotheses, search.ids[3], search.texts[3]) == (MODELS, "t3", "Hello")
    assert ulam.Search(FRAME[10:]).ids[0] == "10"


def test_a_series_is_read_by_name_and_not_by_position():
    prior = pd.Series({"small": 1, "rules": 0, "large": 0})
    assert ulam.Search(FRAME, prior=prior).leader == "small"


def test_names_that_look_like_one_number_are_kept_apart():
    search = ulam.Search({"1": ["a"] * 9, "1.0": ["b"] * 9}, gold=["a"] * 9)
    assert search.gate("1", "1.0").outcome == "passed"
    assert search.gate("1.0", "1").outcome == "failed"


@pytest.mark.parametrize("n_classes", [None, 3])
def test_minus_one_abstains_among_classes_from_zero(n_classes):
    search = ulam.Search(pd.DataFrame(VOTES, columns=MODELS), n_classes)
    assert search.classes == [0, 1, 2]
    assert run(search, TRUTH, 5) == run(ulam.Search(VOTES, 3), TRUTH, 5)


def test_minus_one_is_a_class_among_signs_or_when_it_is_listed():
    assert ulam.Search({"a": [1, -1], "b": [1, 1]}).classes == [-1, 1]
    search = ulam.Search({"a": [1, -1], "b": [0, 1]}, classes=np.array([-1, 0, 1]))
    search.tell(1, -1)
    assert search.leader == "a"


def test_a_metric_takes_its_class_by_name():
    search = ulam.Search(FRAME, gold=CLASSES[TRUTH], metric="recall:rant")
    recall = (VOTES[TRUTH == 2] == 2).mean(0)
    assert search.scores().mean == pytest.approx(recall, abs=1e-3)
    assert search.gate("large", "small").metric == "recall:rant"


def test_annotations_that_come_with_the_pool_are_answers(tmp_path):
    def choice(label):
        return [{"from_name": "label", "type": "choices", "value": {"choices": [label]}}]

    task = {
        "data": {"text": "Hello", "pred:old": "bug", "pred:new": "idea"},
        "annotations": [{"completed_by": "al", "result": choice("idea")}],
    }
    (tmp_path / "tasks.json").write_text(json.dumps([{"id": n, **task} for n in range(3)]))
    search = ulam.Search(tmp_path / "tasks.json")
    assert search.leader == "new" and [one.answers for one in search.annotators()] == [3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ulam.Search(FRAME.assign(label=CLASSES[TRUTH])), "'label' does not look like"),
        (lambda: ulam.GradedSearch(WRITTEN.assign(reference="a")), "'reference' does not look"),
        (lambda: ulam.Search(FRAME, classes=["bug", "idea"]), '"rant" is not one of the classes'),
        (lambda: ulam.Search({"a": ["x"], "b": ["x"]}), "class"),
        (lambda: ulam.Search(POOL, gold="text"), "for a column"),
        (lambda: ulam.Search(FRAME, prior={"huge": 1}), "prior must be one of"),
        (lambda: ulam.Search(FRAME).tell(0, "praise"), "label must be one of"),
        (lambda: ulam.Search(FRAME).gate("large", 0), "baseline must be one of"),
        (lambda: ulam.Search(VOTES, 3, extract="(.)"), "this is an array"),
        (lambda: ulam.GradedSearch(WRITTEN).tell(0, "Nice", True), "no hypothesis wrote"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_file_with_no_hypotheses_says_how_to_name_them(tmp_path):
    path = saved(FRAME.assign(text="Hello"), tmp_path / "pool.csv")
    with pytest.raises(ValueError, match="hypotheses"):
        ulam.Search(path)
    assert ulam.Search(path, columns={"hypotheses": MODELS}).hypotheses == MODELS


@pytest.mark.parametrize("pool", [FRAME, VOTES])
def test_a_misspelt_argument_is_a_type_error(pool):
    with pytest.raises(TypeError, match="'tolerence'"):
        ulam.Search(pool, 3, tolerence=0.1)


def test_graded_outputs_go_by_their_text(tmp_path):
    search = ulam.GradedSearch(WRITTEN, certify=True)
    while question := search.ask():
        assert question[1] in ("Lyon", "Paris")  # The two spellings of four are one output.
        search.tell(*question, question[1] == "Paris")
    assert search.certified == search.ranking().name[0] == "large"
    search.save_certificate(tmp_path / "certificate.json")
    assert verify.check((tmp_path / "certificate.json").read_bytes())["leader"] == "large"


def test_a_verdict_may_quote_an_output_as_the_table_has_it():
    search = ulam.GradedSearch(WRITTEN)
    search.tell(1, WRITTEN.small[1], False)
    search.retract(1, WRITTEN.large[1], False)
    assert search.annotators() == []
    with pytest.raises(ValueError, match="no hypothesis wrote"):
        ulam.GradedSearch(WRITTEN, match_case=True).tell(1, "FOUR", False)
