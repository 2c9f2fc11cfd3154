"""What every log is read into."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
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
    price: Any = None
    # These are read only for free text.
    context: Callable[[], Any] = lambda: None  # what the output rests on, such as its tool calls
    fields: Callable[[], Record] = dict  # among which may be passages that only this one was given
    scores: Callable[[], Record] = dict


@dataclass(slots=True)
class Asked:
    """What a model was asked about an item."""

    prompt: Any  # a text or messages, as they were sent
    fields: Record = field(default_factory=dict)  # of which a template may have made the prompt
    reference: str | int | None = None  # a text, or the index of an option
    choices: Sequence[str] = ()


@dataclass
class Log:
    format: str
    samples: Iterable[Sample] = ()
    asked: Callable[[Sample], Asked] = lambda sample: Asked(sample.content)
    task: str = ""  # within which the ids are unique
    run: str = ""  # shared with the file that names the model, if that is another
    model: str = ""  # given by that other file
    few_shot: bool = False  # whether a prompt may start with worked examples
