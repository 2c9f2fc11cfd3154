"""An item's options, and which class each of them is."""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import TypeAlias

from ulam.files.batch import scalar_text
from ulam.files.errors import TableError, listed, quoted
from ulam.files.labels import class_name, label_key

Options: TypeAlias = list[str] | dict[str, str]

_MARK = re.compile(r"(?m)(?:^[ \t]*([A-Z])[.):]|(?<!\S)\(([A-Z])\))\s")
_SAY_WHICH = (
    'Give `classes`, one for each option in order, or write the options as {"A": "…", "B": "…"}.'
)


def options(value: object) -> Options | None:
    """Two or more texts, as a list, by class, or as ARC's {label, text}. None if it is not that."""
    if isinstance(value, dict) and value.keys() == {"label", "text"}:
        labels, texts = options(value["label"]), options(value["text"])
        if isinstance(labels, list) and isinstance(texts, list) and len(labels) == len(texts):
            value = dict(zip(labels, texts, strict=True))
    if not isinstance(value, list | dict):
        return None
    cells = list(value.values() if isinstance(value, dict) else value)
    if any(isinstance(cell, list | dict) for cell in cells):
        return None
    found = [(scalar_text(cell) or "").strip() for cell in cells]
    if sum(map(bool, found)) < 2:
        return None
    if isinstance(value, dict):
        return {str(name): text for name, text in zip(value, found, strict=True) if text}
    while not found[-1]:  # padding; an empty option elsewhere holds the others in their places
        found.pop()
    return found


def lettered(prompt: str) -> list[str]:
    """The last options in a text that are marked A, B and so on. The last ends with its line."""
    marks: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for mark in _MARK.finditer(prompt):
        if (place := ascii_uppercase.index(mark[1] or mark[2])) in (0, len(run)):
            run = [*run[:place], mark]
            marks = run if place else marks  # A lone "A:" asks for the answer.
    if not marks:
        return []
    texts = [prompt[mark.end() : after.start()] for mark, after in pairwise(marks)]
    return [text.strip() for text in (*texts, prompt[marks[-1].end() :].partition("\n")[0])]


def by_class(items: Sequence[Options], labels: list[str], given: bool) -> list[dict[str, str]]:
    """Each item's options under their classes. `labels` were `given`, or else met in the file."""
    lists = [item for item in items if isinstance(item, list)]
    series = _series(lists, labels, given) if lists else None
    spellings = {label_key(label): label for label in labels}

    def known(name: str) -> str:
        key = label_key(name)
        if not key or (given and key not in spellings):
            raise TableError(
                f"`choices` has an option for {quoted(name)}, which is not one of the classes "
                f"({listed(labels)})."
            )
        return spellings.setdefault(key, class_name(name))

    def keyed(item: Options) -> dict[str, str]:
        if isinstance(item, dict):
            return {known(name): text for name, text in item.items()}
        if series:
            return {known(name): text for name, text in zip(series, item, strict=False) if text}
        return {name: name for name in map(known, filter(None, item))}

    return list(map(keyed, items))


def _series(lists: list[list[str]], labels: list[str], given: bool) -> list[str] | None:
    """The class of each place in a list; or None, where the options themselves are the classes."""
    size, keys = max(map(len, lists)), set(map(label_key, labels))
    numbers = list(map(str, range(size + 1)))
    fitting = [
        series
        for series in (list(ascii_uppercase[:size]), numbers[:-1], numbers[1:])
        if len(series) == size
        and (keys >= set(map(label_key, series)) if given else keys <= set(map(label_key, series)))
    ]
    if len(fitting) == 1 or (fitting and (given or not labels)):
        return fitting[0]
    if fitting:
        raise TableError(
            f"The labels ({listed(labels)}) do not show whether `choices` count from 0 or from 1. "
            f"{_SAY_WHICH}"
        )
    written = {label_key(text) for item in lists for text in item if text}
    if written <= keys if given else keys <= written:
        return None
    if given and size == len(labels) and not any(_misplaced(item, labels) for item in lists):
        return labels
    raise TableError(
        f"It is not clear which of the classes ({listed(labels)}) each of up to {size} `choices` "
        f"is. {_SAY_WHICH}"
    )


def _misplaced(item: list[str], classes: list[str]) -> bool:
    places = {label_key(name): place for place, name in enumerate(classes)}
    return any(places.get(label_key(text), place) != place for place, text in enumerate(item))
