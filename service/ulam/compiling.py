"""The one way that loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class _Loop:
    """numba is slow to import, so that waits for the first call."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)

    @cached_property
    def _compiled(self) -> Any:
        import numba

        try:
            loop = numba.njit(cache=True, nogil=True, **self._options)(self._function)
        except RuntimeError:  # no folder can be written, so each process compiles for itself
            return numba.njit(nogil=True, **self._options)(self._function)
        save = loop._cache.save_overload

        def save_if_there_is_room(*compiled: Any) -> None:
            with suppress(OSError):
                save(*compiled)

        loop._cache.save_overload = save_if_there_is_room
        return loop

    @property
    def _numba_type_(self) -> Any:
        """numba reads this when one loop calls another."""
        return self._compiled._numba_type_


def compile_loop(function: Function, **options: Any) -> Function:
    """Compile once per installation, and let other threads run while the loop does."""
    return cast(Function, _Loop(function, options))
