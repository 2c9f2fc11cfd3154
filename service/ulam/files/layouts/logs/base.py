"""What every log is read into."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ulam.files.batch import Record


class Sample(NamedTuple):
    """One hypothesis's output for one item."""

    id: Any
    record: Record  # as the tool wrote it
    content: object = None  # equal in two logs if they are about the same item; None if unknown
    # The model, and then whatever tells its runs apart. Empty for a request.
    hypothesis: tuple[str, ...] = ()
    output: Any = None  # None if the call failed
    answer: str | int | None = None  # what the tool made of the output, or the option's index
    choices: Sequence[str] = ()


@dataclass
class Log:
    format: str
    samples: Iterable[Sample] = ()
    # An item's columns. Its reference is `target`: text, or the index of an option.
    describe: Callable[[Sample], Record] = lambda sample: {}
    # What a call that succeeded cost, in money and in tokens, each None if the log does not say.
    spent: Callable[[Sample], tuple[Any, Any]] = lambda sample: (None, None)
    task: str = ""  # within which the ids are unique
    run: str = ""  # shared with the file that names the model, if that is another
    model: str = ""  # given by that other file


def tokens(usage: Record | None, *parts: str) -> float | None:
    counts = [usage[part] for part in parts if usage and type(usage.get(part)) in (int, float)]
    return sum(counts) if counts else None
