"""What annotators are to see of an item that a log holds as a conversation or as named fields."""

import re
from collections.abc import Sequence
from typing import Any

from ulam.files.batch import Record, scalar_text
from ulam.files.labels import folded
from ulam.files.roles import POOL_KEYS

_GIVES_AWAY = re.compile(
    r"(.*[_ ])?(id|idx|index|split|label|gold|target|answer|solution|expected|reference)s?"
    r"(_?(key|text|name|output))?",
    re.IGNORECASE,
)


def text_of(content: Any) -> str:
    """A message's words, without its thinking, tool calls and media."""
    if not isinstance(content, list):
        return scalar_text(content) or ""
    return "\n".join(part["text"] for part in content if part.get("type", "text").endswith("text"))


def conversation(messages: Any) -> Record:
    """The last thing that the user said is the text. A system prompt belongs to the hypothesis."""
    if not isinstance(messages, list):
        return {"text": text_of(messages)}
    turns = [turn for turn in messages if turn.get("role") in ("user", "assistant")]
    last = next((turn["content"] for turn in reversed(turns) if turn["role"] == "user"), "")
    item: Record = {"text": text_of(last)}
    for part in last if isinstance(last, list) else ():
        item = _media(part) | item
    if len(turns) > 1:
        item["messages"] = [
            {"role": turn["role"], "content": text_of(turn.get("content"))} for turn in turns
        ]
    return item


def _media(part: Record) -> Record:
    match part:
        case {"image_url": {"url": url}} | {"image_url": url} | {"image": url}:
            return {"image": url}
        case {"type": "image", "source": {"url": url}}:
            return {"image": url}
        case {"type": "image", "source": {"media_type": kind, "data": data}}:
            return {"image": f"data:{kind};base64,{data}"}
        case {"input_audio": {"format": kind, "data": data}}:
            return {"audio": f"data:audio/{kind};base64,{data}"}
        case {"audio": url}:
            return {"audio": url}
    return {}


def named_fields(
    fields: Record, prompt: str, reference: object, choices: Sequence[str] = ()
) -> Record:
    """Annotators see the fields that the model saw, which keeps the answer from them.

    The prompt itself will not do: it holds one hypothesis's instructions and worked examples.
    """
    texts = {
        name: "\n".join(value) if isinstance(value, list) else value
        for name, value in fields.items()
        if (isinstance(value, str) or (is_texts(value) and value != choices))
        and value not in ("", reference, *choices)
    }
    quoted = {
        name: text
        for name, text in texts.items()
        if all(line.strip() in prompt for line in text.splitlines())
        # A judge is shown the answer that it grades, and no label is as long as that.
        and not (_GIVES_AWAY.fullmatch(name) and len(text.split()) < 4)
    }
    shown = quoted or {name: texts[name] for name in texts if not _GIVES_AWAY.fullmatch(name)}
    rest = {name: one for name, one in fields.items() if name not in shown and one != choices}
    if len(shown) > 1:
        return {f"field:{name}": text for name, text in shown.items()} | as_metadata(rest)
    return {"text": next(iter(shown.values()), prompt)} | as_metadata(rest)


def as_metadata(fields: Record) -> Record:
    """Under their own names, unless Ulam would take those for more."""
    return {
        f"metadata:{name}" if ":" in name or folded(name) in POOL_KEYS else name: value
        for name, value in fields.items()
        if folded(name) not in ("target", "choices", "messages")
    }


def is_texts(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, str) for one in value)
