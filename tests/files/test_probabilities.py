import json

import numpy as np
import pyarrow as pa
import pytest

from tests.files.samples import CLASSES, as_csv, as_workbook, labels, mentions

MAPS = [{"bug": 0.9, "idea": 0.1}, {"bug": 0.4, "idea": 0.6}, None]
WIDE = [["id", "prob:x:1:bug", "prob:x:1:idea"], ["a", 0.9, 0.1], ["b", 0.4, 0.6], ["c", "", ""]]
FRAUD = "id,prob:m:fraud\na,0.2\nb,0.3\nc,0.8\nd,\n"


def records(make):
    return [{"id": id, **make(chances)} for id, chances in zip("abc", MAPS, strict=True)]


def scored(chances):
    return chances and [{"label": label, "score": score} for label, score in chances.items()]


FORMS = {
    "columns": as_csv(WIDE),
    "one column": as_csv([row[:2] for row in WIDE]),
    "decimal commas": as_csv(WIDE, delimiter=";").replace(".", ","),
    "xlsx": as_workbook(WIDE),
    "map": json.dumps(records(lambda one: {"pred:x:1": one})),
    "map under prob": json.dumps(records(lambda one: {"prob:x:1": one})),
    "predictions": json.dumps(records(lambda one: {"predictions": {"x:1": one}})),
    "pipeline": json.dumps(records(lambda one: {"pred:x:1": scored(one)})),
    "struct": pa.Table.from_pylist(records(lambda one: {"pred:x:1": one})),
    "parquet map": pa.table(
        {"id": [*"abc"], "pred:x:1": pa.array(MAPS, pa.map_(pa.string(), pa.float64()))}
    ),
    "map as pandas writes": as_csv([["id", "pred:x:1"], *zip("abc", MAPS, strict=True)]),
    "long": "id,hypothesis,prob:bug,prob:idea\na,x:1,.9,.1\nb,x:1,.4,.6\nc,x:1,,\n",
    "long maps": json.dumps(records(lambda one: {"hypothesis": "x:1", "prediction": one})),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_probabilities_give_a_hypothesis_its_label(read, content):
    pool = read(content, CLASSES)
    assert (pool.hypotheses, pool.predictions.tolist()) == (["x:1"], [[0], [1], [-1]])
    np.testing.assert_allclose(pool.probabilities["x:1"], [[0.9, 0.1], [0.4, 0.6], [0, 0]], 1e-6)
    assert pool.warnings == []


def test_a_stated_label_stands_and_so_does_an_abstention(read):
    pool = read("pred:M,prob:m:bug\nidea,0.9\n,0.8\n", CLASSES)
    assert (pool.predictions.tolist(), [*pool.probabilities]) == ([[1], [-1]], ["M"])


def test_files_are_joined_on_their_probabilities(join):
    pool = join({"a.csv": "id,prob:a:1\nx,.9\ny,.2\n", "b.csv": "id,prob:1\ny,.7\nx,.1\n"})
    assert (pool.hypotheses, labels(pool)) == (["b", "a"], [["0", "1"], ["1", "0"]])


@pytest.mark.parametrize("thresholds", [[0.3, 0.5], {"Fraud": [0.3, 0.5]}])
def test_each_threshold_is_a_hypothesis(read, thresholds):
    pool = read(FRAUD, ["fraud", "ok"], thresholds=thresholds)
    assert pool.hypotheses == ["m@0.3", "m@0.5"]
    assert pool.predictions.T.tolist() == [[1, 0, 0, -1], [1, 1, 0, -1]]
    assert len(pool.probabilities) == 1


def test_below_its_threshold_a_class_yields_to_the_next(read, refusal):
    content = "prob:m:a,prob:m:b,prob:m:c\n.5,.2,.3\n.8,.1,.1\n"
    assert labels(read(content, thresholds={"a": [0.6]})) == [["c"], ["a"]]
    assert "names one" in refusal(content, thresholds=[0.6])


@pytest.mark.parametrize("classes", [None, ["ok", "fraud"]])
@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("id,pred:m\na,0.2\nb,0.85\n", "prob:m:fraud"),
        ("id,hypothesis,prediction\na,m,0.2\nb,m,0.85\n", "prob:fraud"),
    ],
)
def test_fractions_are_refused_with_advice_that_works(read, refusal, classes, content, header):
    advice = refusal(content, classes, unknown_labels="abstain")
    assert mentions(advice, header.replace("fraud", "CLASS"), '{"CLASS": [')
    expected = [["ok" if classes else "not fraud"], ["fraud"]]
    renamed = content.replace("pred:m", header).replace("prediction", header)
    assert labels(read(renamed, classes)) == expected
    assert labels(read(content, classes, thresholds={"fraud": [0.5]})) == expected
    assert labels(read(content, ["0.2", "0.85"])) == [["0.2"], ["0.85"]]


def test_scores_that_do_not_add_up_are_scaled(read):
    pool = read("prob:m:bug,prob:m:idea\n0.9,0.6\n")
    np.testing.assert_allclose(pool.probabilities["m"], [[0.6, 0.4]], 1e-6)
    assert "1.5" in pool.warnings[0]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("prob:m:a\n0.5\n73\n", {}, ["line 3", "73 is not a probability"]),
        ("prob:m\n0.5\n", {}, ["prob:NAME:CLASS"]),
        ("prob:m:z\n0.5\n", {}, ['"z" is not one of the classes']),
        ("prob:m:a\n0.1\n", {}, ["leave open"]),
        ('[{"pred:m": {"a": 1}}, {"pred:m": "b"}]', {}, ["record 2", "not a map"]),
        ("pred:m\na\n", {"thresholds": [0.5]}, ["needs probabilities"]),
        ("prob:m:a\n0.9\n", {"thresholds": [50]}, ["from 0 to 1"]),
    ],
)
def test_what_cannot_be_probabilities_is_refused(refusal, content, options, words):
    assert mentions(refusal(content, ["a", "b", "c"], **options), *words)
