"""From what a model wrote to a label. Nothing here looks for a class inside a sentence."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import re2

from ulam.files.batch import scalar_text
from ulam.files.errors import TableError, TooLarge, quoted
from ulam.files.labels import label_key
from ulam.files.limits import MAX_NAME_LENGTH, MAX_PATTERN_LENGTH

_WRAPPERS = frozenset({'""', "''", "“”", "‘’", "„“", "«»", "「」", "**", "__", "``"})
_MOST_WRAPPERS = 12
_WORD = re.compile(r"[^\W_]")
_THINKING = re.compile(
    r"(?s).*(</think(ing)?>|◁/think▷|\[/THINK\]|<\|channel\|>final<\|message\|>|assistantfinal)"
)
_TAGGED = re.compile(r"<(answer|label)>([^<>]*)</\1>\s*$")
_NAMES_A_LABEL = re.compile(r"(?i)(final_)?(label|answer|class(ification)?|category|verdict)")
_COMMENTARY = re.compile(r"(?i)reason|explan|rationale|justif|thought|analysis|confiden|error")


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


def group_finder(pattern: str) -> Callable[[str], list[str]]:
    """A function that gives the groups of the pattern's first match."""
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

    def groups(text: str) -> list[str]:
        found = search(text.encode(errors="replace"))
        parts = (found.groups() or [found[0]]) if found else ()
        return [(part or b"").decode(errors="replace") for part in parts]

    return groups


def extractor(pattern: str | None, free_text: bool) -> Callable[[str], str]:
    """A function that gives the pattern's group in an output, or else the output's answer."""
    groups = group_finder(pattern) if pattern else None

    def extract(output: str) -> str:
        answer = output[thinking.end() :] if (thinking := _THINKING.match(output)) else output
        for text in dict.fromkeys([answer, bare(answer), output]) if groups else ():
            if groups and (found := groups(text)):
                return next(filter(None, found), output)
        return output if free_text else _stated(answer)

    return extract


def _stated(answer: str) -> str:
    """The label in a tag, in a JSON object or in a call of a tool."""
    if answer.lstrip().startswith("<think"):  # It was cut off, and no line of it is the answer.
        return " ".join(answer.split())
    if tagged := _TAGGED.search(answer):
        return tagged[2]
    if "{" in answer:
        for text in answer.strip().strip("`").removeprefix("json"), answer.strip().split("\n")[-1]:
            with suppress(ValueError, RecursionError):
                return _label_in(json.loads(text)) or answer
    return answer


def _label_in(value: Any) -> str | None:
    match value:
        case [inner] | {"tool_calls": [*_, inner]} | {"function": dict(inner)}:
            return _label_in(inner)
        case {"arguments": given} | {"type": "tool_use", "input": given}:
            given = json.loads(given or "{}") if isinstance(given, str) else given
            return _label_in(given) if given else value.get("name") or value.get("function")
        case dict():
            named = [one for key, one in value.items() if _NAMES_A_LABEL.fullmatch(key)]
            rest = named or [one for key, one in value.items() if not _COMMENTARY.search(key)]
            return _label_in(rest[0]) if len(rest) == 1 else None
    return None if isinstance(value, list) else scalar_text(value)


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
