"""How much memory a job's search holds. It is measured, as any formula falls behind the code."""

import gc
import sys
from functools import lru_cache

import numpy as np

_CONTAINERS = (dict, list, tuple, set, type(lru_cache(1)(len)))
_LONG = 64


def footprint(root: object) -> int:
    """The bytes of all that is reached through containers and Ulam's own objects, each once."""
    total, seen, waiting = 0, set(), [root]
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        total += sys.getsizeof(thing)  # with an array's data, if it owns that
        if isinstance(thing, np.ndarray):
            waiting.append(thing.base)
        elif isinstance(thing, list | set) and len(thing) > _LONG:
            total += len(thing) * footprint(next(iter(thing)))  # names or numbers, all alike
        elif isinstance(thing, _CONTAINERS) or type(thing).__module__.startswith("ulam."):
            waiting += gc.get_referents(thing)
    return total
