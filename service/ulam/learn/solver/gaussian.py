"""The RBF kernel's entries. NumPy's exp is scalar without AVX-512, and would slow each fit."""

import math

import numpy as np

from ulam.learn.examples import Array
from ulam.learn.solver.compiled import compiled

_LOG_2 = math.log(2)
# Taylor's series of 2ˣ, highest power first. It is exact to rounding for |x| ≤ ½.
_SERIES = tuple(_LOG_2**k / math.factorial(k) for k in range(12, -1, -1))
_LOWEST_POWER = -1000.0


@compiled
def to_gaussian(products: Array, row_norms: Array, column_norms: Array, gamma: float) -> None:
    """Turn inner products into exp(−gamma × squared distance), given the squared norms."""
    for i in range(len(row_norms)):
        row = products[i]
        for j in range(len(row)):
            power = gamma / _LOG_2 * (2 * row[j] - column_norms[j] - row_norms[i])
            power = min(max(power, _LOWEST_POWER), 0.0)
            whole, value = np.floor(power + 0.5), 0.0
            for term in _SERIES:
                value = value * (power - whole) + term
            scale = np.int64(np.int64(np.int32(whole) + 1023) << 52).view(np.float64)  # 2 ** whole
            row[j] = 0.0 if power == _LOWEST_POWER else value * scale
