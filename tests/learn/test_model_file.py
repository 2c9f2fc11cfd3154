"""A model's file, and the items that it predicts from."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import ulam
from tests.learn.pools import blobs, case_of, reviews
from ulam.learn.examples import LearningError
from ulam.learn.training import train


@pytest.fixture(scope="module")
def case():
    labels, texts, notes = reviews(60, filler=2)
    return case_of(labels, texts, blobs(60)[1] + labels[:, None], 40, notes, believed=labels)


@pytest.fixture(scope="module")
def model(case):
    return train(case.examples, text_features="tfidf")


@pytest.fixture(scope="module")
def numeric():
    labels, features = blobs()
    return train(case_of(labels, features=features).examples)


def rewritten(data, name, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return file.getvalue()


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_a_loaded_model_predicts_the_same(case, model, tmp_path):
    (tmp_path / "model.ulam").write_bytes(model.to_bytes())
    loaded = ulam.load_model(str(tmp_path / "model.ulam"))
    assert loaded.predict(case.items) == model.predict(case.items)
    assert (loaded.method, loaded.classes, loaded.report) == (
        model.method,
        model.classes,
        model.report,
    )


def test_a_file_of_the_first_format_still_predicts_as_it_did():
    folder = Path(__file__).parent / "format_1"
    recorded = json.loads((folder / "predictions.json").read_text(encoding="utf-8"))
    predictions = ulam.load_model(folder / "model.ulam").predict([item for item, _ in recorded])
    assert predictions == [pytest.approx(then | {"sure": False}, abs=1e-5) for _, then in recorded]


def test_a_prediction_does_not_depend_on_its_batch(case, model):
    assert [model.predict([item])[0] for item in case.items[:20]] == model.predict(case.items * 6)[
        :20
    ]
    assert model.predict([]) == []


def test_damage_is_refused_or_harmless(case, model):
    data, rng, refused = model.to_bytes(), np.random.default_rng(0), 0
    for place in [
        *rng.integers(len(data), size=100),
        *range(len(data) - 200, len(data)),
        *range(60),
    ]:
        damaged = bytearray(data)
        damaged[place] ^= 1 << rng.integers(8)
        try:
            loaded = ulam.load_model(bytes(damaged))
        except LearningError:
            refused += 1
        else:
            assert loaded.to_bytes() == data
    assert refused > 100


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b'{"detail": "Not found"}',
        lambda data: rewritten(data, "model.json", lambda _: b"[]"),
        lambda data: rewritten(data, "0/weights.npy", lambda _: saved(np.zeros((3, 1)))),
        lambda data: rewritten(data, "0/idf.npy", lambda _: saved(np.zeros(3))),
        lambda data: rewritten(data, "intercepts.npy", lambda _: saved(np.array([np.nan]))),
        lambda data: rewritten(data, "intercepts.npy", lambda _: saved(np.array([{}]))),
    ],
)
def test_a_damaged_file_is_named_as_such(model, damage):
    with pytest.raises(LearningError, match="damaged, or is not an Ulam model"):
        ulam.load_model(damage(model.to_bytes()))


def test_a_newer_format_asks_for_an_upgrade(model):
    def newer(header):
        return json.dumps(json.loads(header) | {"version": 3})

    with pytest.raises(LearningError, match=r"version 3.*Upgrade"):
        ulam.load_model(rewritten(model.to_bytes(), "model.json", newer))


def test_features_come_in_order_or_by_name(numeric):
    forms = [[3e-3, None, 1e9], np.array([3e-3, np.nan, 1e9]), {"x2": 1e9, " X0": 3e-3, "x1": None}]
    first, *others = numeric.predict({"features": form} for form in forms)
    assert first["label"] == "class 0"
    assert others == [first, first]


def test_a_model_of_both_inputs_takes_either(case, model):
    text = case.items[0]["text"]
    blank = {"text": text.upper(), "features": [None] * 3}
    assert model.predict([text]) == model.predict([{"text": text}]) == model.predict([blank])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("some text", r"items\[1\] has no features"),
        ({"features": [1, 2]}, "has 2 features, and this model was trained on 3"),
        ({"features": [1, "2", 3]}, "'x1' of items.1. is not a finite number"),
        ({"features": [1, 2, float("inf")]}, "'x2' of items.1. is not a finite number"),
        ({"features": [1, 2, 10**400]}, "'x2' of items.1. is not a finite number"),
        ({"features": {"x0": 1, "x1": 2}}, "lacks the feature 'x2'"),
        ({"features": {"x0": 1, "x1": 2, "x2": 3, "x9": 4}}, "does not know: 'x9'"),
        ({"features": 3}, "must be a list"),
        (7, "must be a string, or a mapping"),
    ],
)
def test_a_bad_item_is_named(numeric, item, message):
    with pytest.raises(LearningError, match=message):
        numeric.predict([{"features": [1, 2, 3]}, item])
