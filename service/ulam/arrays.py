"""Array types, and the decorator for compiled loops."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ulam.compiling import compile_loop

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Votes = NDArray[np.signedinteger[Any]]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a loop once per installation, and let other threads run while it does."""
    return compile_loop(function)


def vector_kernel(function: Function) -> Function:
    """A compiled loop that may reorder its sums, which lets it use vector instructions."""
    return compile_loop(function, fastmath={"reassoc", "nsz", "contract"}, error_model="numpy")
