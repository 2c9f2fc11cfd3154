"""What is known of an output before anyone grades it: who wrote it, and who agrees."""

from typing import NamedTuple

import numpy as np
import scipy

from ulam.arrays import Floats, Indices, Mask
from ulam.kinds.grade.pool import RIGHT, GradedPool
from ulam.kinds.grade.sparse import SparseRows
from ulam.search.ledger import AnswerTable
from ulam.search.machine_votes import machine_votes


class WeightPrior(NamedTuple):
    """A normal prior, as mean and deviation in log odds, on the weight of each kind of feature."""

    level: tuple[float, float]  # a constant
    authors: tuple[float, float]  # the log of their number
    share: tuple[float, float]  # of the other hypotheses, those that wrote the same
    harmony: tuple[float, float]  # the chance that two hypotheses agree on the item
    conformity: tuple[float, float]  # how often its authors agree with others, over the pool
    skill: tuple[float, float]  # one for each hypothesis
    machine: tuple[float, float]  # two for each machine: it said right, and it said wrong

    def spelled_out(self, n_hypotheses: int, n_machines: int) -> tuple[Floats, Floats]:
        mean, width = np.repeat(self, [1, 1, 1, 1, 1, n_hypotheses, 2 * n_machines], axis=0).T
        return mean, width


class Block:
    """Some outputs, with those of one item side by side."""

    def __init__(self, rows: Indices, items: Indices, x: SparseRows, authors: SparseRows) -> None:
        self.rows, self.items, self.x, self.authors = rows, items, x, authors
        first = np.diff(items, prepend=-1) != 0
        self.start = np.append(np.flatnonzero(first), len(rows))
        self.owner = first.cumsum() - 1  # each output's item, counted from 0

    def sum(self, values: Floats) -> Floats:
        """Over each item's outputs."""
        return np.bincount(self.owner, values).astype(float, copy=False)

    def where(self, kept: Mask) -> "Block":
        if len(at := np.flatnonzero(kept)) == len(kept):
            return self
        return Block(self.rows[at], self.items[at], self.x.take(at), self.authors.take(at))


class Features:
    """`whole.x` has a row for each output, and its columns in the order of `WeightPrior`."""

    def __init__(self, pool: GradedPool) -> None:
        self.pool = pool
        self._authors = scipy.sparse.csr_array(pool.votes)[pool.cell_of].astype(float)
        count, self.written = self._authors.sum(1), self._authors.sum(0)
        share = (count - 1).clip(0) / max(pool.n_hypotheses - 1, 1)
        harmony = np.bincount(pool.item_of, share * count) / pool.n_hypotheses
        conformity = share @ self._authors / pool.n_items
        conformity = (conformity - conformity.mean()) / (conformity.std() + 0.02)
        # Every output's skills have one prior variance, however many wrote it.
        skills = scipy.sparse.diags_array(count.clip(1) ** -0.5) @ self._authors
        shared = [
            np.ones(pool.n_units),
            np.log(count.clip(1)),
            share,
            harmony[pool.item_of] - harmony.mean(),
            skills @ conformity,
        ]
        self._own = scipy.sparse.hstack(
            [scipy.sparse.csr_array(np.column_stack(shared)), skills], "csr"
        )
        self._machines_version: int | None = None

    def add_machines(self, machines: AnswerTable) -> None:
        """Make features of programs' verdicts. A program that copies a hypothesis adds none."""
        if self._machines_version == machines.version:
            return
        self._machines_version = machines.version
        labels, novelty = machine_votes(self.pool, machines)
        verdicts = np.where(labels == RIGHT, 1, -1) * (labels >= 0) * novelty[:, None]
        verdicts = np.vstack([verdicts, *map(_as_verdicts, self.pool.facts.scores)])
        said = scipy.sparse.csr_array(np.vstack([verdicts.clip(0), verdicts.clip(None, 0)]).T)
        rows = np.argsort(self.pool.item_of, kind="stable")
        x, authors = scipy.sparse.hstack([self._own, said], "csr")[rows], self._authors[rows]
        self.n_machines = len(verdicts)
        self.whole = Block(rows, self.pool.item_of[rows], SparseRows.of(x), SparseRows.of(authors))

    def of_items(self, items: Mask) -> Block:
        return self.whole.where(items[self.whole.items])


def _as_verdicts(scores: Floats) -> Floats:
    """A judge's scores, from -1 for its lowest to 1 for its highest, and 0 for none."""
    given = scores[np.isfinite(scores)].astype(float)
    if not len(given) or not np.ptp(given):
        return np.zeros(len(scores))
    ranked = np.sort(given)
    first, last = ranked.searchsorted(ranked[0], "right"), ranked.searchsorted(ranked[-1])
    ranks = ranked.searchsorted(scores) + ranked.searchsorted(scores, "right")
    return np.where(np.isfinite(scores), 2 * (ranks - first) / (last + len(given) - first) - 1, 0)
