"""The classes of a log, where the job names none, and the labels that its options stand for."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from string import ascii_uppercase

from ulam.files.cells.outputs import bare
from ulam.files.errors import TableError, listed
from ulam.files.labels import class_matcher, class_name, is_missing, label_key, sorted_classes

_FEW, _MOST_GUESSED = 5, 100
_LIKE_A_LABEL = re.compile(r"[^\s:,.!?]{1,30}( [^\s:,.!?]{1,30})?")
_LETTERS = {letter: index for index, letter in enumerate(ascii_uppercase)}


def letter(index: int) -> str:
    return ascii_uppercase[index] if index < len(ascii_uppercase) else str(index + 1)


def chosen(label: str, choices: Sequence[str]) -> int | None:
    """The option that a label names, by its letter or in full."""
    label = bare(label)
    if (index := _LETTERS.get(label.strip("()").upper(), len(choices))) < len(choices):
        return index
    keys = [label_key(bare(option)) for option in choices]
    return keys.index(label_key(label)) if label_key(label) in keys else None


def are_lettered(
    choices: Iterable[Sequence[str]], classes: Sequence[str] | None, translate: Callable[[str], str]
) -> bool:
    """Options are the classes if all items share them. Otherwise the classes are A, B, C."""
    sets = {frozenset(options) for options in choices if options}
    if not classes or not sets:
        return len(sets) > 1
    match = class_matcher(classes)
    if match(translate("A")) is None:
        return False
    return len(sets) > 1 or any(match(translate(option)) is None for option in sets.pop())


def distinct(labels: Iterable[str]) -> list[str]:
    """The first spelling of each."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(label_key(label), class_name(label))
    return [name for key, name in spellings.items() if key]


def of_free_text(references: list[str], outputs: Counter[str], warnings: list[str]) -> list[str]:
    """The references, if they repeat as labels do; else the outputs, if all look like labels."""
    classes, source = distinct(references), "references"
    if not 1 < len(classes) <= min(_MOST_GUESSED, max(_FEW, 0.8 * len(references))):
        classes, source = (
            distinct(bare(text) for text, _ in outputs.most_common() if not is_missing(text)),
            "outputs",
        )
        if not _look_like_classes(classes):
            raise TableError(
                "The outputs are free text, so give the job's `classes`, and perhaps `extract`; "
                "or set its `task` to grade, for people to say which outputs are right. "
                f"The commonest are {listed(classes, 8)}."
            )
    classes = sorted_classes(classes)
    warnings.append(
        f"The classes were taken from the {source}: {listed(classes)}. "
        "If those are wrong, give the job's `classes`."
    )
    return classes


def _look_like_classes(names: list[str]) -> bool:
    """A word or two each, and none such as "not positive" beside "positive"."""
    if len(names) > _MOST_GUESSED or not all(map(_LIKE_A_LABEL.fullmatch, names)):
        return False
    words = {word for name in names if " " in name for word in name.split()}
    return set(map(label_key, words)).isdisjoint(map(label_key, names))
