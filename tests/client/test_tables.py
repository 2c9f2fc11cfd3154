import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import ulam
from tests.client.pools import reviews, true_label

COLUMNS = {
    "id": ["007", "7", "NA"],
    "text": ["=1+1", "two\nlines", "é"],
    "pred:a": [1, 0, None],
    "pred:b": ["0", "1", "1"],
    "feature:x": [0.1 + 0.2, None, -1e-300],
}


def in_a_file(columns, folder):
    pl.DataFrame(columns).write_csv(folder / "pool.csv")
    return folder / "pool.csv"


@pytest.mark.parametrize(
    "make",
    [
        in_a_file,
        lambda columns, folder: str(in_a_file(columns, folder)),
        lambda columns, folder: io.BytesIO(in_a_file(columns, folder).read_bytes()),
        lambda columns, _: columns,
        lambda columns, _: pa.table(columns),
        lambda columns, _: pd.DataFrame(columns, index=[5, 3, 9]),
        lambda columns, _: pd.DataFrame(columns).set_index("id"),
        lambda columns, _: pd.DataFrame(columns).convert_dtypes().astype({"pred:b": "category"}),
        lambda columns, _: pd.DataFrame(columns | {"pred:a": [1, "0", pd.NA]}),
        lambda columns, _: pl.DataFrame(columns).cast({"pred:b": pl.Categorical}),
        lambda columns, _: pl.DataFrame(columns).lazy(),
    ],
)
def test_every_kind_of_table_gives_the_same_pool(client, make, tmp_path):
    job = client.create_job()
    job.set_pool(make(COLUMNS, tmp_path))
    assert [(one.id, one.text, one.predictions, one.features["x"]) for one in job.items()] == [
        ("007", "=1+1", {"a": "1", "b": "0"}, 0.1 + 0.2),
        ("7", "two\nlines", {"a": "0", "b": "1"}, None),
        ("NA", "é", {"a": None, "b": "1"}, -1e-300),
    ]


@pytest.mark.parametrize("as_frame", [False, True])
def test_fitted_models_become_hypotheses_over_their_features(client, as_frame):
    inputs, labels = load_iris(return_X_y=True, as_frame=as_frame)
    stump = DecisionTreeClassifier(max_depth=1, random_state=0).fit(inputs, labels)
    bayes = GaussianNB().fit(inputs, labels)
    job = client.create_job(classes=bayes.classes_)
    job.set_pool(ulam.pool_from_models({"stump": stump}, inputs))
    assert job.add_hypotheses(ulam.pool_from_models({"bayes": bayes}, inputs)).hypotheses == 2
    items = list(job.items())
    assert [int(item.predictions["bayes"]) for item in items] == bayes.predict(inputs).tolist()
    assert [list(item.features.values()) for item in items] == np.asarray(inputs).tolist()


def test_models_of_text_show_annotators_that_text(client):
    pool = reviews(10)
    model = make_pipeline(TfidfVectorizer(), MultinomialNB())
    model.fit(pool["text"], [true_label(id) for id in pool["id"]])
    plain = client.preview(ulam.pool_from_models({"bayes": model}, pd.Series(pool["text"])))
    assert plain.first_items[0].text == pool["text"][0]
    sparse = model[0].transform(pool["text"])
    joined = ulam.pool_from_models({"bayes": model[1]}, sparse, items=pl.DataFrame(pool))
    assert client.preview(joined).hypotheses == 4
    with pytest.raises(ValueError, match="pass `items`"):
        ulam.pool_from_models({"bayes": model[1]}, sparse)
    with pytest.raises(ValueError, match="numbers of rows"):
        ulam.pool_from_models({"bayes": model[1]}, sparse, items=reviews(9))


def test_a_refused_pool_names_its_cause_and_leaves_no_job(client):
    with pytest.raises(ulam.ApiError, match="maybe") as caught:
        client.create_job({"pred:a": ["no", "maybe"]}, name="refused", classes=["no", "yes"])
    assert caught.value.status == 422
    assert "refused" not in [job.name for job in client.jobs()]


def test_reading_options_reach_the_server_and_its_warnings_come_back(client):
    table = {"body": ["x", "y"], "gpt-a": ["no", "maybe"], "gpt-b": ["yes", "no"]}
    columns = {"text": "body", "hypotheses": ["gpt*"]}
    with pytest.warns(UserWarning, match="abst"):
        job = client.create_job(
            table, classes=["no", "yes"], columns=columns, unknown_labels="abstain"
        )
    assert list(job.items())[1].predictions == {"gpt-a": None, "gpt-b": "no"}
    with pytest.raises(TypeError, match="colums"):
        job.add_items(table, colums=columns)
    with pytest.raises(ulam.ApiError, match="budgit"):
        client.create_job(table, budgit=3)


def test_a_dry_run_stores_nothing(job):
    answers = {"item": ["000"], "annotator": ["al"], "label": ["neg"]}
    before = job.info()
    assert job.add_items(reviews(130) | {"id": list(range(200, 330))}, dry_run=True).preview
    assert job.add_answers(answers, dry_run=True).added == 1
    assert job.info() == before


def test_items_come_back_across_pages(client):
    pool = reviews(1100)
    assert [item.id for item in client.create_job(pool).items()] == pool["id"]


def test_exports_take_their_format_from_their_names(job, tmp_path):
    job.add_answers({"item": ["001"], "annotator": ["al"], "label": ["pos"], "note": ["kind"]})
    readers = {"csv": pl.read_csv, "JSONL": pl.read_ndjson, "parquet": pl.read_parquet}
    for suffix, read in readers.items():
        job.export("answers", tmp_path / f"out.{suffix}")
        assert read(tmp_path / f"out.{suffix}")["note"].to_list() == ["kind"]
    job.export("pool", tmp_path / "tasks.json")
    assert len(json.loads((tmp_path / "tasks.json").read_text())) == 120
    with pytest.raises(ValueError, match="format"):
        job.export("answers", tmp_path / "out.xlsx")


def test_booleans_serve_as_classes_predictions_and_answers(client):
    table = {"text": ["a", "b"], "pred:x": [True, False], "pred:y": [False, True]}
    job = client.create_job(table, classes=np.array([False, True]))
    assert job.labeller().run(lambda item: False, limit=1) == 1
    assert job.labeller().answers().recent[0].label == "False"
