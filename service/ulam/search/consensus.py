"""From people's answers to one label for each unit, whatever order the answers came in."""

import zlib
from typing import TYPE_CHECKING

import numpy as np

from ulam.arrays import Hashes, Indices
from ulam.claims.labels import Labels
from ulam.search.sparse_units import sparse

if TYPE_CHECKING:
    from ulam.search.pool import Pool

_LABEL_BITS = 16


def consensus(standing: Indices, given: Indices, names: list[str], pool: "Pool") -> Labels:
    """Both tables are a ledger's. `given` also has the answers that were corrected or undone."""
    if not pool.paired:
        return _consensus(standing, given, names, pool, pool.gold)
    units = np.union1d(standing[0], given[0])
    standing, given = (np.vstack([units.searchsorted(t[0]), t[1:]]) for t in (standing, given))
    found = _consensus(standing, given, names, pool, np.full(len(units), -1))
    unlabelled = (each.flat[0] for each in vars(Labels.of(np.array([-1]))).values())
    filled = zip(unlabelled, vars(found).values(), strict=True)
    return Labels(*(sparse(pool.n_units, fill, units, values) for fill, values in filled))


def _consensus(
    standing: Indices, given: Indices, names: list[str], pool: "Pool", gold: Indices
) -> Labels:
    current, tied = pool.agreed(standing, len(gold))
    true = gold >= 0
    current[true] = tied[true] = gold[true]

    first, (units, earliest) = gold.copy(), np.unique(given[0], return_index=True)
    first[units] = given[1, earliest]
    revisits = (np.bincount(given[0], minlength=len(gold)) + true - 1).clip(0)
    return Labels(current, tied, first, revisits, _two_opinions(standing, names, len(gold)), true)


def majority(table: Indices, n_units: int) -> Indices:
    """Two rows: each unit's commonest label or -1, and another that is as common or the same."""
    keys, counts = np.unique((table[0] << _LABEL_BITS) + table[1], return_counts=True)
    order = np.lexsort((_lot(keys), -counts, keys >> _LABEL_BITS))
    (units, labels), counts = np.divmod(keys[order], 1 << _LABEL_BITS), counts[order]
    top, second = _first_two(units)
    found = np.full((2, n_units), -1)
    found[:, units[top]] = labels[top], labels[np.where(counts[second] == counts[top], second, top)]
    return found


def _two_opinions(table: Indices, names: list[str], n_units: int) -> Indices:
    """Of two people who are drawn by lot. Someone who answers twice is no check on themselves."""
    people = np.array([zlib.crc32(name.encode(errors="replace")) for name in names], np.intp)
    lots, once = np.unique(_lot((table[0] << 32) + people[table[2]]), return_index=True)
    units, labels, _ = table[:, once[np.lexsort((lots, table[0, once]))]]
    top, second = _first_two(units)
    found = np.full((2, n_units), -1)
    found[:, units[top]] = labels[top], np.where(second > top, labels[second], -1)
    return found


def _first_two(units: Indices) -> tuple[Indices, Indices]:
    """Where each run of equal units starts, and its second place or else its first again."""
    edges = np.flatnonzero(np.diff(units, prepend=-1, append=-1))
    return edges[:-1], edges[:-1] + (np.diff(edges) > 1)


def _lot(keys: Indices) -> Hashes:
    """A fixed scramble (SplitMix64's), so that a tie favours no class and no annotator."""
    mixed = keys.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))
