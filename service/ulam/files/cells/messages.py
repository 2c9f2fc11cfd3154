"""A conversation, from the shapes that the chat APIs and ShareGPT give it."""

import json
from typing import Any

from ulam.files.batch import scalar_text

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant"}
_UNSEEN = ("thinking", "redacted_thinking", "reasoning")


def conversation(value: object) -> list[dict[str, str]] | None:
    """Only roles and words are kept: any other key may name the model. None if it is none."""
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        return None
    messages = []
    for entry in value:
        role = entry.get("role") or entry.get("from")
        said = [entry[key] for key in ("content", "value", "parts", "tool_calls") if key in entry]
        if not isinstance(role, str) or not said:
            return None
        role = role.strip().lower()
        messages.append({"role": _ROLES.get(role, role), "content": _words(said)})
    return messages


def _words(part: Any) -> str:
    if isinstance(part, list):
        return "\n\n".join(filter(None, map(_words, part)))
    if not isinstance(part, dict):
        return scalar_text(part) or ""
    if part.get("type") in _UNSEEN:
        return ""
    if said := part.get("text") or part.get("content"):
        return _words(said)
    call = part["function"] if isinstance(part.get("function"), dict) else part
    if name := call.get("name") or call.get("function"):
        given = call.get("arguments") or call.get("input") or ""
        if not isinstance(given, str):
            given = json.dumps(given, ensure_ascii=False, default=scalar_text)
        return f"```\n{name}({given})\n```"
    return "" if part.get("type") == "text" else f"[{part.get('type', 'attachment')}, not shown]"
