"""Columns that were given as hypotheses but hold something else, such as dates or comments."""

import numpy as np

from ulam.files.errors import listed
from ulam.files.model import PoolFile

_SAMPLE_ROWS = 2000
_FEW_CLASSES = 10


def stray_warnings(pool: PoolFile) -> list[str]:
    """Name the hypotheses whose labels are many, and mostly used by no other."""
    if len(pool.hypotheses) < 2 or len(pool.classes) <= _FEW_CLASSES:
        return []
    labels = [np.unique(column[column >= 0]) for column in pool.predictions[:_SAMPLE_ROWS].T]
    users = np.bincount(np.concatenate(labels), minlength=len(pool.classes))
    strays = [
        name
        for name, own in zip(pool.hypotheses, labels, strict=True)
        if (users[own] == 1).sum() > max(_FEW_CLASSES, len(own) / 2)
    ]
    if not strays:
        return []
    return [
        f"There are {len(pool.classes):,} classes, because no other hypothesis shares most values "
        f"of {listed(strays)}. A column that holds no predictions should be metadata."
    ]
