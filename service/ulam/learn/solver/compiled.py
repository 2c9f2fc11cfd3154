"""The one way that the solver compiles its loops."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ulam.compiling import compile_loop

P = ParamSpec("P")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    # Sums may be reordered so that they vectorise. Infinities must keep their meaning.
    return compile_loop(function, error_model="numpy", fastmath={"reassoc", "contract"})
