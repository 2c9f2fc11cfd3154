"""What annotators see of a log's items.

A prompt holds one hypothesis's instructions and worked examples, and an item's fields hold the
answer. So the fields that the template quotes are chosen, once for the log. They stand for the
prompt where all the rest of it is the template. Anywhere else the prompt is shown as it was sent.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

from ulam.files.batch import Record
from ulam.files.cells.messages import Media, conversation, words
from ulam.files.errors import quoted
from ulam.files.labels import folded, plain_text, shared_start
from ulam.files.layouts.logs.base import Asked
from ulam.files.roles import POOL_KEYS

GIVES_AWAY = re.compile(
    r"(?i)(.*[_ .])?(id|idx|index|split|label|gold|target|answer|solution|truth|ideal|"
    r"expected|reference)s?(_?(key|text|name|output))?|expected.*"
)
_TAKES_SIDES = re.compile(
    r"(?i)correct|wrong|chosen|rejected|distractor|preferred|hallucinated|winn|loser|"
    r"(\b|_)(gold|best|worst|better|worse|good|bad|right|true|false|real|fake)(\b|_)"
)
_FIELD = "\0"  # stands where one was taken out of a prompt
_LETTERED = re.compile(rf"(\bB|^\W?2)\W{{1,4}}{_FIELD}", re.MULTILINE)
_WORD = re.compile(r"\w+")
_SAMPLE = 200
_SHORT = 4  # words


def shown(items: list[Asked], few_shot: bool, warnings: list[str]) -> Iterator[Record]:
    """Each item's columns, with the fields that are not shown as metadata."""
    sample = items[:: 1 + len(items) // _SAMPLE]
    has_own_system = len({_read(item.prompt)[0] for item in items[:: 1 + len(items) // 2000]}) > 1
    picker = _Picker(sample, few_shot)
    if (
        len(_WORD.findall(picker.wording)) >= _SHORT
        and len({frozenset(item.choices) for item in sample}) == 1
    ):
        warnings.append(
            f"Annotators will not see the prompt's own words, {quoted(picker.wording, 200)}. "
            "Put what they need of those in the job's `instructions`."
        )
    for item in items:
        _, turns, media = _read(item.prompt)
        texts, prompt = picker.pick(item, _text(turns))
        if texts:
            columns: Record = {f"field:{name}": text for name, text in texts.items()}
            if len(picker.names) == 1:
                columns = {"text": texts[picker.names[0]]}
        else:
            turns = [turn for turn in turns if has_own_system or turn["role"] != "system"]
            asked = (turn["content"] for turn in reversed(turns) if turn["role"] == "user")
            columns = {"text": prompt.strip() if few_shot else next(asked, "")}
            columns |= {"messages": turns} if len(turns) > 1 else {}
        for kind, address in media:
            if columns.setdefault(kind, address) != address and kind == "image":
                columns.setdefault("images", []).append(address)
        used = [item.choices, *(part for _, url in media for part in (url, url.partition(",")[2]))]
        rest = {n: v for n, v in item.fields.items() if n not in texts and v not in used}
        yield columns | as_metadata(rest) | {"target": item.reference}


class _Picker:
    def __init__(self, sample: list[Asked], few_shot: bool) -> None:
        prompts = [_text(_read(item.prompt)[1]) for item in sample]
        ending = prompts[0][len(prompts[0]) - shared_start([one[::-1] for one in prompts]) :]
        self._few_shot, self._cue = few_shot, ending.strip().rpartition("\n")[2]
        self.names = _quoted(sample, prompts, few_shot)
        rests = [self._parted(item, one)[2] for item, one in zip(sample, prompts, strict=True)]
        uses = Counter(word for rest in rests for word in set(_WORD.findall(rest)))
        self._template = {word for word, count in uses.items() if count > 0.9 * len(sample)}
        explained = sum(map(self._is_template, rests))
        self._will_do = (
            2 * explained > len(sample)
            and not any(map(_TAKES_SIDES.search, self.names))
            and not _change_places(self.names, sample, prompts)
        )
        wording = self._parted(replace(sample[0], choices=()), prompts[0])[2].replace(_FIELD, "…")
        self.wording = plain_text(wording) if self._will_do and self.names else ""

    def pick(self, item: Asked, prompt: str) -> tuple[dict[str, str], str]:
        """The fields, if they will do for this item, and its own part of the prompt."""
        texts, prompt, rest = self._parted(item, prompt)
        return texts if self._will_do and self._is_template(rest) else {}, prompt

    def _parted(self, item: Asked, prompt: str) -> tuple[dict[str, str], str, str]:
        leaves = _leaves(item.fields)
        fields = {name: leaves[name] for name in self.names if name in leaves}
        rest, starts = _without(prompt, fields, item.choices)
        if self._few_shot and starts:
            long = (at for name, at in starts.items() if _is_long(fields[name]))
            first = min(long, default=min(starts.values()))
            # Every worked example has the words that ask for the answer.
            if not _WORD.search(self._cue) or self._cue in prompt[:first]:
                start = prompt.rfind("\n\n", 0, first) + 1
                prompt, rest = prompt[start:], rest[start:]
        rest = re.sub(f"{_FIELD}+", _FIELD, rest)
        return {name: "\n".join(fields[name]) for name in fields if name in starts}, prompt, rest

    def _is_template(self, rest: str) -> bool:
        """A lone letter may mark an option. Fields that the prompt letters would lose that."""
        own = (word for word in _WORD.findall(rest) if word not in self._template)
        return all(len(word) == 1 and word.isupper() for word in own) and not _LETTERED.search(rest)


def _quoted(sample: list[Asked], prompts: list[str], few_shot: bool) -> list[str]:
    """The fields that the template quotes, in its order. A label may be among its own words."""
    leaves = [_leaves(item.fields) for item in sample]
    found = [
        _without(prompt, own, item.choices)[1]
        for item, prompt, own in zip(sample, prompts, leaves, strict=True)
    ]
    places, constants = {}, []
    for name in {name: None for starts in found for name in starts}:
        rows = [row for row, own in enumerate(leaves) if name in own]
        hits = [found[row][name] for row in rows if name in found[row]]
        pairs = zip(rows, rows[1:] + rows[:1], strict=True)
        by_chance = [
            all(_find(part, prompts[other]) >= 0 for part in leaves[row][name])
            for row, other in pairs
            if leaves[row][name] != leaves[other][name]
        ]
        if len(hits) / len(rows) - sum(by_chance) / max(1, len(by_chance)) <= 0.5:
            continue
        if not by_chance and not _is_long(parts := leaves[rows[0]][name]):
            if GIVES_AWAY.fullmatch(name) or parts == [sample[rows[0]].reference]:
                continue
            constants += [name] * (few_shot and len(rows) > 1)  # such as a benchmark's subject
        places[name] = sum(hits) / len(hits)
    return sorted(places.keys() - constants, key=lambda name: (places[name], name))


def _change_places(names: list[str], sample: list[Asked], prompts: list[str]) -> bool:
    """A template shuffles fields in order to hide which is which, and their names would tell."""
    orders = Counter[tuple[str, str]]()
    for item, prompt in zip(sample, prompts, strict=True):
        fields = {name: own for name, own in _leaves(item.fields).items() if name in names}
        starts = _without(prompt, fields, item.choices)[1]
        orders.update(combinations(sorted(starts, key=starts.__getitem__), 2))
    return any(min(count, orders[b, a]) > len(sample) / 5 for (a, b), count in orders.items())


def _without(
    prompt: str, fields: dict[str, list[str]], choices: Sequence[str]
) -> tuple[str, dict[str, int]]:
    """The prompt with these blanked out, and where each field began.

    The longest go first, so that an answer is not found inside a passage or an option.
    """
    parts = [("", option) for option in choices]
    parts += [(name, part) for name, own in fields.items() for part in own]
    starts, lacking = dict[str, int](), {""}
    for name, part in sorted(parts, key=lambda pair: -len(_core(pair[1]))):
        if (at := _find(part, prompt)) < 0:
            lacking.add(name)
            continue
        blank = (_FIELD if name else " ") * len(core := _core(part))
        before = prompt[:at].replace(core, blank) if _is_long([part]) else prompt[:at]
        prompt, starts[name] = (
            before + blank + prompt[at + len(core) :],
            min(at, starts.get(name, at)),
        )
    return prompt, {name: at for name, at in starts.items() if name not in lacking}


def _find(part: str, prompt: str) -> int:
    """Its last place that is not inside a word, or -1."""
    core, end = _core(part), len(prompt)
    while core and (at := prompt.rfind(core, 0, end)) >= 0:
        edges = prompt[max(0, at - 1) : at], prompt[at + len(core) :][:1]
        if " " in core or not any(edge.isascii() and edge.isalnum() for edge in edges):
            return at
        end = at + len(core) - 1
    return -1


def _core(part: str) -> str:
    """A template may drop a closing stop."""
    return part.strip().rstrip(".?!") or part.strip()


def _is_long(parts: list[str]) -> bool:
    return sum(len(part.split(maxsplit=_SHORT)) for part in parts) >= _SHORT


def _leaves(fields: Record, prefix: str = "") -> dict[str, list[str]]:
    """The texts and the lists of texts, at any depth."""
    leaves: dict[str, list[str]] = {}
    for name, value in fields.items():
        values = value if isinstance(value, list) else [value]
        if isinstance(value, dict):
            leaves |= _leaves(value, f"{prefix}{name}.")
        elif not any(isinstance(one, list | dict) for one in values):
            leaves[prefix + name] = [text for text in map(words, values) if text.strip()]
    # A list of single letters holds the marks of options.
    return {
        name: own for name, own in leaves.items() if len(own) == 1 or len("".join(own)) > len(own)
    }


def _read(prompt: Any) -> tuple[str, list[dict[str, str]], Media]:
    """The system prompt, all the messages, and their media. Some tools log messages as JSON."""
    media: Media = []
    value = prompt
    if isinstance(prompt, str) and prompt.lstrip().startswith("["):
        with suppress(ValueError):
            value = json.loads(prompt)
    turns = conversation(value, media) or [{"role": "user", "content": words(prompt, media)}]
    return _text([turn for turn in turns if turn["role"] == "system"]), turns, media


def _text(turns: list[dict[str, str]]) -> str:
    return "\n\n".join(turn["content"] for turn in turns)


def last_question(prompt: Any) -> str:
    """What the user said last."""
    return next((t["content"] for t in reversed(_read(prompt)[1]) if t["role"] == "user"), "")


def as_metadata(fields: Record) -> Record:
    """Under their own names, unless Ulam would take those for more."""
    return {
        f"metadata:{name}" if ":" in name or folded(name) in POOL_KEYS else name: value
        for name, value in fields.items()
        if folded(name) not in ("target", "choices", "messages")
    }
