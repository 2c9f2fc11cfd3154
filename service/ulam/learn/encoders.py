"""Turning items into vectors. Each encoder gives one block of columns, of length about one.

An encoder's fields are plain lists and arrays, and they are all that a model file keeps of it.
"""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from ulam.learn import embeddings
from ulam.learn.examples import Array, LearningError

# Sparse or dense, items × columns.
Block = Any

TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w\s]")
PROBE = "Twenty questions, against someone who sometimes lies."
LONGEST_TEXT = 50_000
LANDMARKS = 500
LINEAR_SHARE = 0.25
RBF_GAMMA = 1.0
# An outlier is clipped to this many of its feature's ranges from the mean.
FURTHEST = 1.5


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:LONGEST_TEXT]).casefold().replace("’", "'")


def word_grams(text: str) -> list[str]:
    words = TOKEN.findall(_folded(text))
    return words + list(map(" ".join, pairwise(words)))


def _character_grams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[i : i + n] for n in (2, 3, 4, 5) for i in range(len(padded) - n + 1)]


@dataclass(frozen=True)
class Words:
    """TF-IDF of words and pairs of words, as in TfidfVectorizer with `sublinear_tf=True`."""

    kind: ClassVar[str] = "words"
    terms: list[str]
    idf: Array

    def __post_init__(self) -> None:
        if self.idf.shape != (len(self.terms),):
            raise ValueError("each term needs one weight")

    @classmethod
    def fit(cls, texts: Sequence[str], most_terms: int) -> Self:
        counts, terms = cls._count(texts, None)
        spread = np.bincount(counts.indices, minlength=len(terms))
        kept = np.sort(np.argsort(-spread, kind="stable")[:most_terms])
        idf = 1 + np.log((1 + len(texts)) / (1 + spread[kept]))
        return cls([terms[column] for column in kept], idf.astype(np.float32))

    @property
    def width(self) -> int:
        return len(self.terms)

    def encode(self, texts: Sequence[str]) -> Block:
        counts, _ = self._count(texts, self._columns)
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return normalize(counts, copy=False)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    @staticmethod
    def _count(texts: Sequence[str], columns: dict[str, int] | None) -> tuple[Block, list[str]]:
        return count_terms(map(word_grams, texts), columns)


@dataclass(frozen=True)
class Characters(Words):
    """TF-IDF of character n-grams of length two to five, within words."""

    kind: ClassVar[str] = "characters"

    @staticmethod
    def _count(texts: Sequence[str], columns: dict[str, int] | None) -> tuple[Block, list[str]]:
        # Each distinct word is cut up once, which is many times faster than cutting up the texts.
        by_word, words = count_terms((_folded(text).split() for text in texts), None)
        by_gram, grams = count_terms(map(_character_grams, words), columns)
        return by_word @ by_gram, grams


def count_terms(
    documents: Iterable[list[str]], columns: dict[str, int] | None
) -> tuple[Block, list[str]]:
    """Documents × terms. Without `columns` each new term gets one, and the terms are returned."""
    found: dict[str, int] = {}
    indices, ends = array("i"), array("i", [0])
    for terms in documents:
        if columns is None:
            indices.extend([found.setdefault(term, len(found)) for term in terms])
        else:
            indices.extend([column for column in map(columns.get, terms) if column is not None])
        ends.append(len(indices))
    shape = len(ends) - 1, len(columns or found)
    counts = sparse.csr_array((np.ones(len(indices), np.float32), indices, ends), shape)
    counts.sum_duplicates()
    return counts, list(found)


@dataclass(frozen=True)
class Embeddings:
    """MiniLM's sentence vectors. `probe` shows whether the network is still the one trained on."""

    kind: ClassVar[str] = "embeddings"
    width: ClassVar[int] = embeddings.DIMENSIONS
    probe: Array

    @classmethod
    def fit(cls) -> Self:
        return cls(embeddings.embed([PROBE]))

    def encode(self, texts: Sequence[str]) -> Block:
        if not np.allclose(embeddings.embed([PROBE]), self.probe, atol=1e-3):
            raise LearningError(
                f"The copy of {embeddings.REPOSITORY} here differs from the one that this model "
                "was trained with. Train the model again."
            )
        return embeddings.embed(texts)


@dataclass(frozen=True)
class Numbers:
    """Numeric features, mapped so that inner products give a linear plus an RBF kernel.

    Each feature is scaled by its range without the outer percentiles, and a missing value is the
    mean. The RBF part is Nyström's approximation, exact when every item is a landmark: Williams
    and Seeger (2001), "Using the Nyström Method to Speed Up Kernel Machines".
    """

    kind: ClassVar[str] = "numbers"
    names: list[str]
    centre: Array
    span: Array
    radius: float
    landmarks: Array
    whitening: Array

    @classmethod
    def fit(cls, features: Array, names: list[str]) -> Self:
        """The first rows become the landmarks."""
        features = np.where(np.isfinite(features), features, np.nan).astype(np.float64)
        features[:, np.isnan(features).all(axis=0)] = 0
        least, low, high, most = np.nanpercentile(features, [0, 1, 99, 100], axis=0)
        span = np.where(high > low, high - low, np.where(most > least, most - least, np.inf))
        centre = np.nanmean(np.clip(features, low, high), axis=0)
        scaled = _scaled(features, centre, span)
        radius = float(np.sqrt(scaled.var(axis=0).sum())) or 1.0
        landmarks = (scaled[:LANDMARKS] / radius).astype(np.float32)
        values, vectors = np.linalg.eigh(rbf_kernel(landmarks.astype(np.float64), gamma=RBF_GAMMA))
        whitening = vectors[:, values > 1e-4] / np.sqrt(values[values > 1e-4])
        return cls(names, centre, span, radius, landmarks, whitening.astype(np.float32))

    @property
    def width(self) -> int:
        return len(self.names) + int(self.whitening.shape[1])

    def encode(self, features: Array) -> Block:
        scaled = _scaled(features, self.centre, self.span) / self.radius
        curved = rbf_kernel(scaled, self.landmarks, gamma=RBF_GAMMA) @ self.whitening
        block = np.hstack([scaled * LINEAR_SHARE**0.5, curved * (1 - LINEAR_SHARE) ** 0.5])
        block[np.isnan(features).all(axis=1)] = 0
        return block.astype(np.float32)


def _scaled(features: Array, centre: Array, span: Array) -> Array:
    return np.asarray(np.nan_to_num(np.clip((features - centre) / span, -FURTHEST, FURTHEST)))


Encoder = Words | Embeddings | Numbers


def encode(encoder: Encoder, texts: Sequence[str], features: Array) -> Block:
    return encoder.encode(features) if isinstance(encoder, Numbers) else encoder.encode(texts)


def inner_products(block: Block) -> Array:
    return np.asarray(safe_sparse_dot(block, block.T, dense_output=True), np.float64)
