"""How text is read."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import ulam
from tests.learn.pools import HELD_OUT, case_of
from ulam.learn import embeddings, inputs
from ulam.learn.encoders import Characters, Embeddings, Words, inner_products
from ulam.learn.examples import LearningError
from ulam.learn.training import train

needs_extra = pytest.mark.skipif(
    not find_spec("onnxruntime"), reason="the embeddings extra is not installed"
)
TEXTS = ["the soup was cold", "cold cold waiter", "lovely soup and lovely bread", "寿司がおいしい"]


def animals_and_vehicles(repeat=1):
    texts = [f"{word} " * repeat for word in ["dog", "truck", "horse", "bus", "cow", "tractor"]]
    return case_of(np.arange(6 + HELD_OUT) % 2, texts + [""] * HELD_OUT, answered=6).examples


@pytest.fixture
def without_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    embeddings.load_encoder.cache_clear()


@pytest.mark.parametrize(
    ("encoder", "settings"),
    [
        (Words, {"ngram_range": (1, 2)}),
        (Characters, {"analyzer": "char_wb", "ngram_range": (2, 5)}),
    ],
)
def test_tfidf_is_scikit_learns(encoder, settings):
    expected = (
        TfidfVectorizer(sublinear_tf=True, **settings).fit(TEXTS).transform([*TEXTS, "so cold"])
    )
    block = encoder.fit(TEXTS, 1000).encode([*TEXTS, "so cold"])
    assert inner_products(block) == pytest.approx(inner_products(expected), abs=1e-6)


def test_the_ways_of_typing_one_text_read_alike():
    words = Words.fit(["café wasn't open"], 100)
    block = words.encode(["café wasn't open", "CAFE\u0301  wasn’t\nopen"]).toarray()
    assert (block[0] == block[1]).all()


def test_without_the_extra_auto_says_why_and_embeddings_fails(without_extra):
    report = train(animals_and_vehicles()).report
    assert report["encoders"] == ["words", "characters"]
    assert "not installed" in report["summary"]
    with pytest.raises(LearningError, match="its embeddings extra"):
        train(animals_and_vehicles(), text_features="embeddings")


def test_auto_leaves_minilm_out_for_long_texts_and_large_pools(monkeypatch):
    assert "too long for MiniLM" in train(animals_and_vehicles(400)).report["summary"]
    monkeypatch.setattr(inputs, "MOST_TO_EMBED", 10)
    assert "would take minutes" in train(animals_and_vehicles()).report["summary"]


@needs_extra
@pytest.mark.parametrize("text_features", ["auto", "embeddings"])
def test_embeddings_know_words_that_the_pool_lacks(text_features):
    model = ulam.load_model(train(animals_and_vehicles(), text_features=text_features).to_bytes())
    predictions = model.predict(["sheep", "van", "", "kitten " * 1000, "half an emoji \ud83d"])
    assert [one["label"] for one in predictions[:2]] == ["class 0", "class 1"]


@needs_extra
def test_a_changed_network_is_noticed():
    with pytest.raises(LearningError, match="differs from the one"):
        Embeddings(probe=embeddings.embed(["another network's vector"])).encode(["dog"])
