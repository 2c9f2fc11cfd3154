"""Choosing what the model reads, within bounds on time and memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ulam.learn.encoders import (
    LANDMARKS,
    LONGEST_TEXT,
    Characters,
    Embeddings,
    Encoder,
    Numbers,
    Words,
)
from ulam.learn.examples import Array, LearningError, TrainingSet
from ulam.learn.scores import machines

VIEWS: dict[str, tuple[type, ...]] = {
    "all": (Words, Embeddings, Numbers),
    "text": (Words, Embeddings),
    "tfidf": (Words,),
    "features": (Numbers,),
}
# About as many characters as MiniLM reads of one text.
EMBEDDED_LENGTH = 1100
# Sizes of the text, in characters, past which "auto" drops MiniLM and TF-IDF its character n-grams.
MOST_TO_EMBED = 1_000_000
MOST_TO_CUT_UP = 5_000_000
VOCABULARY_SAMPLE = 3_000_000
FEATURE_SAMPLE = 5000
MOST_TERMS, MOST_WEIGHTS = 200_000, 4_000_000
# The pool is sampled past this many nonzero values, or this many nonzero values × machines.
MOST_VALUES, MOST_WORK = 60_000_000, 3_000_000_000
VALUES_A_CLASS = 5  # What the prior's solver holds for each item and class.


@dataclass(frozen=True)
class EncoderSet:
    """The encoders, and why the text is read as it is."""

    texts: Sequence[str]
    features: Array
    encoders: list[Encoder]
    description: str

    @cached_property
    def views(self) -> dict[str, Array]:
        """The distinct ways to mix the encoders' kernels. Text and features weigh the same."""
        views: dict[str, Array] = {}
        numeric = np.array([isinstance(encoder, Numbers) for encoder in self.encoders])
        for name, kinds in VIEWS.items():
            used = np.array([isinstance(encoder, kinds) for encoder in self.encoders])
            shares = used / np.where(numeric, 1, max(1, (used & ~numeric).sum()))
            if used.any() and not any(((seen > 0) == used).all() for seen in views.values()):
                views[name] = shares / shares.sum()
        return views

    def affordable(self, items: Array, n_classes: int) -> Array:
        """As many of the first items as the pool prior can hold."""
        lengths = _lengths(self.texts, items, LONGEST_TEXT)
        values = {
            Words: lengths / 3,
            Characters: lengths * 3,
            Embeddings: Embeddings.width,
            Numbers: LANDMARKS + self.features.shape[1],
        }
        total = sum((values[type(encoder)] for encoder in self.encoders), 0 * lengths).cumsum()
        solver = VALUES_A_CLASS * n_classes * np.arange(len(items))
        fits = (total + solver <= MOST_VALUES) & (total * len(machines(n_classes)) <= MOST_WORK)
        return np.asarray(items[fits])


def choose_inputs(
    examples: TrainingSet, learned_from: Array, text_features: str, rng: np.random.Generator
) -> EncoderSet:
    """`learned_from` holds the items that will be encoded, those that matter most first."""
    n_items = len(examples.gold)
    texts = [""] * n_items if examples.texts is None else [text or "" for text in examples.texts]
    features = np.zeros((n_items, 0)) if examples.features is None else examples.features
    # Vocabularies and scales need no labels, so the items without one count too.
    order = np.concatenate(
        [learned_from, rng.permutation(np.setdiff1d(np.arange(n_items), learned_from))]
    )
    encoders: list[Encoder] = []
    said = []
    if any(texts[item].strip() for item in learned_from):
        encoders, how = _text_encoders(
            texts, order, learned_from, text_features, len(examples.classes)
        )
        said.append(how)
    if np.isfinite(features[order[:FEATURE_SAMPLE]]).any():
        encoders.append(Numbers.fit(features[order[:FEATURE_SAMPLE]], examples.feature_names))
        said.append(f"It reads {features.shape[1]} numeric features.")
    if not encoders:
        raise LearningError(
            "The labelled items have no text or features to learn from. "
            "Give the pool a text column or feature:NAME columns."
        )
    return EncoderSet(texts, features, encoders, " ".join(said))


def _text_encoders(
    texts: Sequence[str], order: Array, learned_from: Array, text_features: str, n_classes: int
) -> tuple[list[Encoder], str]:
    if text_features == "embeddings":
        return [Embeddings.fit()], "It reads text as MiniLM embeddings, as was asked."
    order = order[_lengths(texts, order, LONGEST_TEXT) > 0]
    sample = order[_lengths(texts, order, LONGEST_TEXT).cumsum() <= VOCABULARY_SAMPLE]
    sampled = [texts[item] for item in sample]
    most_terms = min(MOST_TERMS, MOST_WEIGHTS // n_classes)
    encoders: list[Encoder] = [Words.fit(sampled, most_terms)]
    if _lengths(texts, learned_from, LONGEST_TEXT).sum() <= MOST_TO_CUT_UP:
        encoders.append(Characters.fit(sampled, most_terms))
    if text_features == "tfidf":
        return encoders, "It reads text as TF-IDF, as was asked."
    if np.median(_lengths(texts, sample, LONGEST_TEXT)) > EMBEDDED_LENGTH:
        return encoders, "It reads text as TF-IDF, because most texts are too long for MiniLM."
    if _lengths(texts, learned_from, EMBEDDED_LENGTH).sum() > MOST_TO_EMBED:
        return encoders, "It reads text as TF-IDF, because MiniLM would take minutes on this much."
    try:
        encoders.append(Embeddings.fit())
    except LearningError as error:
        return encoders, f"It reads text as TF-IDF. {error}"
    return encoders, (
        "It reads text as both TF-IDF and MiniLM embeddings, because the embeddings extra is "
        "installed and the pool is small enough."
    )


def _lengths(texts: Sequence[str], items: Array, longest: int) -> Array:
    return np.array([min(len(texts[item].strip()), longest) for item in items], int)
