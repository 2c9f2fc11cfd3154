"""The notes as SVM+'s privileged input."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler, normalize

from ulam.learn.encoders import count_terms, inner_products, word_grams
from ulam.learn.examples import Array
from ulam.learn.labels import Labelled

# Every row keeps some slack of its own, or else rows with the same note would have to share one.
OWN_SLACK = 0.1


@dataclass(frozen=True)
class Notes:
    """The notes of the labelled items. Nothing is fitted across rows, so none can leak."""

    has_text: Array
    text_kernel: Array
    has_vector: Array
    vectors: Array

    @classmethod
    def of(cls, rows: list[Labelled]) -> Self:
        counts, words = count_terms((word_grams(row.note) for row in rows), None)
        text_kernel = inner_products(normalize(counts.sign()) if words else counts)
        has_vector = np.array([row.note_vector is not None for row in rows])
        given = np.array([row.note_vector for row in rows if row.note_vector is not None])
        vectors = np.zeros((len(rows), given.shape[-1]))
        vectors[has_vector] = given
        return cls(text_kernel.diagonal() > 0, text_kernel, has_vector, vectors)

    @property
    def present(self) -> Array:
        return np.asarray(self.has_text | self.has_vector)

    def kernel(self, rows: Array) -> Array:
        """K* among some rows: the cosine of their words, plus an RBF kernel on their vectors."""
        kernel = self.text_kernel[np.ix_(rows, rows)] + OWN_SLACK * np.eye(len(rows))
        if (given := np.flatnonzero(self.has_vector[rows])).size:
            vectors = StandardScaler().fit_transform(self.vectors[rows[given]])
            kernel[np.ix_(given, given)] += rbf_kernel(vectors, gamma=0.5 / vectors.shape[1])
        return np.asarray(kernel)
