"""From what a model wrote to a label. Nothing here looks for a class inside a sentence."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import re2

from ulam.files.batch import scalar_text
from ulam.files.errors import TableError, TooLarge, quoted
from ulam.files.labels import label_key
from ulam.files.limits import MAX_NAME_LENGTH, MAX_PATTERN_LENGTH

_WRAPPERS = frozenset({'""', "''", "“”", "‘’", "„“", "«»", "「」", "**", "__", "``"})
_MOST_WRAPPERS = 12
_WORD = re.compile(r"[^\W_]")


def bare(output: str) -> str:
    """Without surrounding space, quotes and Markdown emphasis, or a closing full stop."""
    text = output = output.strip()
    for _ in range(_MOST_WRAPPERS):
        if text[:1] + text[-1:] in _WRAPPERS:
            text = text[1:-1].strip()
        elif text.endswith((".", "。")) and not text.endswith(".."):
            text = text[:-1].rstrip()
        else:
            break
    return text if text is output or _WORD.search(text) else output  # "***" can be a rating


def extractor(pattern: str | None) -> Callable[[str], str]:
    """A function that gives the pattern's group in an output, or else the output as it is."""
    if not pattern:
        return str
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise TooLarge(f"`extract` is longer than the limit of {MAX_PATTERN_LENGTH:,} characters.")
    options = re2.Options()
    options.log_errors = False
    try:
        search = re2.compile(pattern.encode(errors="replace"), options).search
    except re2.error as error:
        raise TableError(
            f"`extract` is not a pattern that RE2 can run: {quoted(error.args[0].decode())}. "
            "It runs in linear time, and so has no look-arounds and no back-references."
        ) from None

    def extract(output: str) -> str:
        for text in dict.fromkeys([output, bare(output)]):
            if found := search(text.encode(errors="replace")):
                group: bytes = next(filter(None, found.groups() or [found[0]]), b"")
                return group.decode(errors="replace") or output
        return output

    return extract


def translator(labels: Mapping[str, Any] | None) -> Callable[[str], str]:
    """A function that gives the class which `labels` has for a spelling, or else the spelling."""
    if not labels:
        return str
    names: dict[str, str] = {}
    for written, value in labels.items():
        name = scalar_text(value) or ""
        if isinstance(value, list | dict) or max(len(written), len(name)) > MAX_NAME_LENGTH:
            raise TableError(
                f"`labels` maps what is written to one class, each of at most {MAX_NAME_LENGTH} "
                f'characters, as in {{"yes": "spam"}}. It has {quoted(written)}: {quoted(value)}.'
            )
        if names.setdefault(label_key(written), name) != name:
            raise TableError(f"`labels` gives two classes for {quoted(written)}.")
    return lambda label: names.get(label_key(label), names.get(label_key(bare(label)), label))
