"""What comes with each hypothesis's output: its context, and judges' scores of it."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulam.files.batch import Batch, scalar_text, too_long
from ulam.files.cells.free_text import output_text
from ulam.files.cells.messages import conversation
from ulam.files.cells.numbers import NumberReader
from ulam.files.cells.values import nested
from ulam.files.errors import TableError, TooLarge, check_limit, listed, quoted
from ulam.files.labels import folded, unwrapped
from ulam.files.limits import MAX_NAME_LENGTH, MAX_TEXT_LENGTH, MAX_TOTAL_TEXT
from ulam.files.model import with_context
from ulam.files.roles import BESIDE, Roles

# What tools call a hypothesis's own passages or steps.
CONTEXT = re.compile(
    r"(?i)(field:|metadata:)?(retriev(ed|al)[_ ]?)?"
    r"(contexts?|passages|documents|docs|chunks|sources|trace|tool[_ ]?calls)"
)
_PASSAGE = ("text", "content", "page_content", "pageContent", "passage", "snippet")
_TELLS_WHOSE = re.compile(
    r"(?i).*(model|provider|retriever|hypothesis|engine|fingerprint|(run|call|use)[_ ]?id).*"
    r"|id|agent"
)
_WRITTEN_BY_IT = ("args", "arguments")  # A call's own, such as the model of a car to look for.


def context_text(value: Any) -> str:
    """Passages, messages or calls as words, without the keys that would say whose they are."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        value = nested(value)
    if turns := conversation(value):
        parts = [f"{turn['role']}: {turn['content']}" for turn in turns if turn["content"]]
    else:
        parts = [_passage(one) for one in (value if isinstance(value, list) else [value])]
    return output_text("\n\n".join(filter(None, parts)))


def _passage(value: Any) -> str:
    if not isinstance(value, dict | list):
        return scalar_text(value) or ""
    if isinstance(value, dict) and (key := next((k for k in _PASSAGE if value.get(k)), None)):
        return "\n".join(filter(None, map(_passage, (value.get("title"), value[key]))))
    return json.dumps(_anonymous(value), ensure_ascii=False, default=scalar_text)


def _anonymous(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: inner if key in _WRITTEN_BY_IT else _anonymous(inner)
            for key, inner in value.items()
            if not _TELLS_WHOSE.fullmatch(str(key))
        }
    return list(map(_anonymous, value)) if isinstance(value, list) else value


class BesideReader:
    """The columns `context:NAME` and `judge:JUDGE:NAME`."""

    def __init__(self, roles: Roles, numbers: NumberReader) -> None:
        self._roles, self._numbers, self._characters = roles, numbers, 0
        self._contexts: dict[str, dict[int, str]] = {}  # by header, and then by row
        self._scores: dict[str, list[tuple[int, NDArray[np.float64]]]] = {}

    def add(self, batch: Batch, start: int) -> None:
        roles = self._roles
        for header in batch.columns:
            found = BESIDE.match(header)
            if not found or roles.key_of(header) != "metadata" or roles.is_mapped(header):
                continue
            roles.headers[header] = found[1].lower(), found[2].strip()
            if found[1].lower() == "judge":
                self._scores.setdefault(header, []).append(
                    (start, self._numbers.column(batch, header))
                )
                continue
            texts = batch.converted(header, _checked)
            self._characters += sum(map(len, texts))
            check_limit(self._characters, MAX_TOTAL_TEXT, "characters of context")
            self._contexts.setdefault(header, {}).update(enumerate(texts, start))

    def outputs(self, codes: NDArray[Any], texts: list[str], names: list[str]) -> list[str]:
        """The texts and then each with a context, to which `codes` are changed in place."""
        longer: dict[str, int] = {}
        for header, contexts in self._contexts.items():
            column = codes[:, _column_of(header, self._roles.headers[header][1], names)]
            for row, context in contexts.items():
                if context and column[row] >= 0:
                    if column[row] >= len(texts):
                        raise TableError(
                            f"{quoted(header)} is a second context for one hypothesis."
                        )
                    whole = with_context(texts[column[row]], context)
                    column[row] = longer.setdefault(whole, len(texts) + len(longer))
        return [*texts, *longer]

    def judges(self, size: int, names: list[str]) -> dict[str, NDArray[np.float32]]:
        tables: dict[str, NDArray[np.float32]] = {}
        spellings: dict[str, str] = {}
        for header, pieces in self._scores.items():
            judge, column = _judge_and_column(header, self._roles.headers[header][1], names)
            if (judge := spellings.setdefault(folded(judge), judge)) not in tables:
                tables[judge] = np.full((size, len(names)), np.nan, np.float32)
            for start, values in pieces:
                tables[judge][start : start + len(values), column] = values.clip(-1e30, 1e30)
        return tables


def scores_in(values: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """A log's scores as numbers. Inspect's letters are for correct, partial, incorrect and none."""
    found: dict[str, float] = {}
    words = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
    for name, value in values.items():
        text = folded(scalar_text(value) or "")
        if isinstance(value, dict):
            found |= scores_in(value, f"{prefix}{name}.")
        elif text in words or re.fullmatch(r"-?[0-9.]*[0-9](e[+-]?[0-9]+)?", text):
            found[prefix + name] = float(words.get(text, text))
    return found


def _checked(value: Any) -> str:
    if len(text := context_text(value)) > MAX_TEXT_LENGTH:
        raise TooLarge(too_long(text, MAX_TEXT_LENGTH))
    return text


def _column_of(header: str, name: str, names: list[str]) -> int:
    if (wanted := folded(unwrapped(name))) not in (known := list(map(folded, names))):
        raise TableError(
            f"The column {quoted(header)} does not end in the name of a hypothesis: those are "
            f"{listed(names)}. Write context:NAME or judge:JUDGE:NAME."
        )
    return known.index(wanted)


def _judge_and_column(header: str, rest: str, names: list[str]) -> tuple[str, int]:
    """Either name may hold colons, so the hypothesis is the longest that fits."""
    known = set(map(folded, names))
    splits = [(rest[: m.start()].strip(), rest[m.end() :]) for m in re.finditer("[:：]", rest)]
    judge, name = next((s for s in splits if s[0] and folded(unwrapped(s[1])) in known), ("", ""))
    column = _column_of(header, name, names)
    if len(judge) > MAX_NAME_LENGTH:
        raise TooLarge(f"A judge's name: {too_long(judge, MAX_NAME_LENGTH)}")
    return judge, column
