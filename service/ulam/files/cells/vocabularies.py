"""Checks of classes that were taken from the file: other spellings, free text, stray columns."""

import re
from collections import defaultdict
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulam.files.cells.coding import free_text_advice
from ulam.files.errors import TableError, listed
from ulam.files.labels import label_key
from ulam.files.model import PoolFile

_CODES = (r"-?[0-9]+", r"(label|class)[_ -]?[0-9]+", r"true|false")
_NUMBERINGS_OF_TWO = ["-1", "1"], ["0", "1"], ["1", "2"]
_SAMPLE_CELLS = 1_000_000
_TOO_OFTEN_FOR_CHANCE = 10
_SAMPLE_ROWS, _FEW_CLASSES, _SENTENCE = 2000, 10, 4


def class_warnings(pool: PoolFile) -> list[str]:
    return _strays(pool) + _vocabularies(pool)


def _strays(pool: PoolFile) -> list[str]:
    """Refuse sentences that never recur, and name the hypotheses whose labels no other uses."""
    if not pool.hypotheses or pool.probabilities:
        return []
    sample = pool.predictions[:_SAMPLE_ROWS]
    labels = [np.unique(column[column >= 0]) for column in sample.T]
    sentences = [name for name in pool.classes if len(name.split()) >= _SENTENCE]
    if 2 * len(sentences) > len(pool.classes) > 2 and max(map(len, labels)) > 0.8 * len(sample) > 2:
        found = f"The predictions are sentences, not classes: {listed(sentences, 3)}."
        raise TableError(f"{found} {free_text_advice()}")
    users = np.bincount(np.concatenate(labels), minlength=len(pool.classes))
    own = ((users[used] == 1).sum() > max(_FEW_CLASSES, len(used) / 2) for used in labels)
    if len(labels) < 2 or not (strays := list(compress(pool.hypotheses, own))):
        return []
    return [
        f"There are {len(pool.classes):,} classes, because no other hypothesis shares most values "
        f"of {listed(strays)}. A column that holds no predictions should be metadata."
    ]


def _vocabularies(pool: PoolFile) -> list[str]:
    """With 0 and 1 beside "neg" and "pos", some hypothesis would be wrong on every item."""
    if len(pool.classes) < 3:
        return []
    _check_unlabelled(pool)
    sample = pool.predictions[:: 1 + pool.predictions.size // _SAMPLE_CELLS]
    is_code = np.array([_kind([name]) is not None for name in pool.classes])
    groups: list[tuple[list[str], set[int]]] = []  # those that share a label, and their labels
    for name, column in zip([*pool.hypotheses, "gold"], [*sample.T, pool.gold], strict=True):
        if not (used := set(np.unique(column[column >= 0]).tolist())):
            continue
        # A stray "error" among codes, or a 1 among names, joins no vocabularies.
        coded = {label for label in used if is_code[label]}
        used = coded if 2 * is_code[column[column >= 0]].mean() > 1 else used - coded
        met = [group for group in groups if group[1] & used]
        groups = [group for group in groups if not group[1] & used]
        names = [one for others, _ in met for one in others]
        groups.append(([*names, name], used.union(*(labels for _, labels in met))))
    if len(groups) < 2:
        return _numbered_otherwise(pool, sample)
    # One label alone may be a baseline's, or the only gold label so far.
    (names, used), (others, other_used), *_ = sorted(groups, key=lambda group: -len(group[1]))
    one, other = ([pool.classes[code] for code in sorted(codes)] for codes in (used, other_used))
    found = (
        f"The labels of {listed(names, 5)} are {listed(one, 5)}, and those of {listed(others, 5)} "
        f"are {listed(other, 5)}, so they never agree. Say which is which with `labels`, as in "
        '{"0": "neg", "1": "pos"}, or give the job\'s `classes` if all of these are classes.'
    )
    if (kinds_differ := _kind(one) != _kind(other)) and len(other) > 1:
        raise TableError(found)
    return [found] if kinds_differ or len(other) > 1 else []


def _check_unlabelled(pool: PoolFile) -> None:
    """Hugging Face and scikit-learn write -1 where an item has no label."""
    if not pool.hypotheses or pool.classes[0] != "-1" or _kind(pool.classes) != _CODES[0]:
        return
    in_gold = {pool.classes[code] for code in np.unique(pool.gold[pool.gold >= 0])}
    is_predicted = (pool.predictions == pool.classes.index("-1")).any()
    if not is_predicted and "-1" in in_gold and sorted(in_gold) not in _NUMBERINGS_OF_TWO:
        raise TableError(
            'Only gold has the label "-1", which often marks an item with no label. If so, give '
            '`labels` as {"-1": null}. If it is a class, give the job\'s `classes`.'
        )


def _numbered_otherwise(pool: PoolFile, sample: NDArray[Any]) -> list[str]:
    """-1 and 1, or 1 and 2, beside 0 and 1: these share a label, and yet are two vocabularies."""
    if _kind(pool.classes) != _CODES[0]:
        return []
    every, users = set(range(len(pool.classes))), defaultdict(list)
    for name, column in zip([*pool.hypotheses, "gold"], [*sample.T, pool.gold], strict=True):
        users[frozenset(every - set(np.unique(column).tolist()))].append(name)
    fewest = min(map(len, users))
    lacking = [labels for labels in users if len(labels) == fewest]
    used = {labels: [pool.classes[code] for code in sorted(every - labels)] for labels in lacking}
    are_binary = all(names in _NUMBERINGS_OF_TWO for names in used.values())
    if len(lacking) < 2 or not (are_binary or (fewest, len(lacking)) == (1, 2)):
        return []
    lacking = lacking[:2]
    one, other = (f"{listed(users[labels], 5)} are {listed(used[labels])}" for labels in lacking)
    found = (
        f"The labels of {one}, and those of {other}, so they may number the classes differently. "
        'Make them agree, in the file or with `labels`, as in {"-1": "0"}, or give the job\'s '
        "`classes` if all of these are classes."
    )
    uses = (
        sum(np.isin(cells, list(labels)).sum() for cells in (sample, pool.gold))
        for labels in lacking
    )
    if min(uses) >= _TOO_OFTEN_FOR_CHANCE:
        raise TableError(found)
    return [found]


def _kind(labels: list[str]) -> str | None:
    keys = list(map(label_key, labels))
    return next((kind for kind in _CODES if all(re.fullmatch(kind, key) for key in keys)), None)
