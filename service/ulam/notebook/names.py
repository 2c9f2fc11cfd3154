"""Hypotheses or classes as the caller speaks of them: by name if a table gave any, or by number."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ulam.arrays import Indices
from ulam.files import label_key, listed
from ulam.search import validation as check


class Naming:
    def __init__(self, names: Sequence[str] | int) -> None:
        """A count stands for the numbers below it."""
        self.named = not isinstance(names, int)
        self.names: list[Any] = list(range(names) if isinstance(names, int) else names)
        # As in a file, `Spam` finds `spam` and 1.0 finds 1, but the very spelling comes first.
        self._numbers = {label_key(text): at for at, text in enumerate(self.texts)}
        self._numbers |= {text: at for at, text in enumerate(self.texts)}

    @property
    def texts(self) -> list[str]:
        return [str(name) for name in self.names]

    def number(self, argument: str, name: Any) -> int:
        if not self.named:
            return check.whole(argument, name, 0, len(self.names) - 1)
        number = self._numbers.get(str(name), self._numbers.get(label_key(str(name))))
        if number is None:
            raise ValueError(f"{argument} must be one of {listed(self.texts)}, not {name!r}")
        return number

    def numbers(self, argument: str, names: ArrayLike) -> Indices:
        return np.array(
            [self.number(argument, name) for name in np.array(names, object).flat], np.intp
        )

    def name(self, number: int | None) -> Any:
        return None if number is None else self.names[number]

    def of(self, numbers: Indices) -> NDArray[Any]:
        return np.array(self.names)[numbers] if self.named else numbers.copy()

    def spread(self, argument: str, values: Any, otherwise: float) -> Any:
        """A dict or a pandas series by name becomes a list. Anything else is left alone."""
        keys = values.keys() if hasattr(values, "keys") else ()
        by_name = self.named and any(isinstance(key, str) for key in keys)
        if not by_name and not isinstance(values, Mapping):
            return values
        given = {self.number(argument, name): value for name, value in values.items()}
        return [given.get(number, otherwise) for number in range(len(self.names))]
