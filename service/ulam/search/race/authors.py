"""Who wrote which output, in the forms that a linear model needs."""

from functools import cached_property

import numpy as np
import scipy

from ulam.arrays import Floats, Indices


class Authors:
    def __init__(self, row_of: Indices, item_of: Indices) -> None:
        """`row_of` is items × hypotheses, with -1 for no output. `item_of` is by output."""
        self.row_of, self.item_of = row_of, item_of
        self.n_items, self.n_hypotheses = row_of.shape
        self.n_outputs = len(item_of)

    def of(self, outputs: Indices) -> Floats:
        """Outputs × hypotheses: 1 for each of its authors."""
        return np.asarray(self.row_of[self.item_of[outputs]] == outputs[:, None], float)

    def shares(self, outputs: Indices) -> Floats:
        """The same, with each row summing to one."""
        authors = self.of(outputs)
        return np.asarray(authors / authors.sum(1, keepdims=True).clip(1))

    def mean_over(self, values: Floats) -> Floats:
        """For each output, the mean of its authors' values."""
        return np.asarray(self._matrix @ values / self._matrix.sum(1).clip(1))

    @cached_property
    def both_wrote(self) -> Floats:
        """Hypotheses × hypotheses: on how many items both have an output."""
        written = (self.row_of >= 0).astype(float)
        return np.asarray(written.T @ written)

    @cached_property
    def same(self) -> Floats:
        """On how many items they have the same one."""
        return np.asarray((self._matrix.T @ self._matrix).toarray())

    @cached_property
    def share_totals(self) -> Floats:
        """For each hypothesis, the sum of `shares` over its outputs."""
        matrix = self._matrix
        each = scipy.sparse.diags_array(1 / matrix.sum(1).clip(1))
        return np.asarray((matrix.T @ each @ matrix).toarray())

    @cached_property
    def _matrix(self) -> "scipy.sparse.csr_array":
        items, authors = np.nonzero(self.row_of >= 0)
        places = self.row_of[items, authors], authors
        shape = self.n_outputs, self.n_hypotheses
        return scipy.sparse.csr_array((np.ones(len(items)), places), shape)
