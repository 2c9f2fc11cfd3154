"""A conversation, from the shapes that the chat APIs and ShareGPT give it."""

import json
from typing import Any

from ulam.files.batch import scalar_text

Media = list[tuple[str, str]]  # "image" or "audio", and the address

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}
_UNSEEN = ("thinking", "redacted_thinking", "reasoning")
_SAID = ("content", "value", "parts", "refusal", "tool_calls", "function_call")


def conversation(value: object, media: Media | None = None) -> list[dict[str, str]] | None:
    """Only roles and words are kept: any other key may name the model. None if it is none."""
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        return None
    messages = []
    for entry in value:
        role, said = entry.get("role") or entry.get("from"), [entry[k] for k in _SAID if k in entry]
        if not role and ("call_id" in entry or entry.get("type") in _UNSEEN):
            role, said = "tool", [entry.get("output") or entry]  # as the Responses API has them
        if not isinstance(role, str) or not said:
            return None
        role = role.strip().lower()
        messages.append({"role": _ROLES.get(role, role), "content": words(said, media)})
    return messages


def words(part: Any, media: Media | None = None) -> str:
    """What a message says, without its thinking. Pictures and sound go to `media`, if given."""
    if isinstance(part, list):
        return "\n\n".join(filter(None, (words(inner, media) for inner in part)))
    if not isinstance(part, dict):
        return scalar_text(part) or ""
    if part.get("type") in _UNSEEN or part.get("phase") == "commentary":
        return ""
    if media is not None and (found := _medium(part)):
        media.append(found)
        return ""
    match part:
        case {"source": {"type": "text", "data": said} | {"content": said}}:
            return words([part.get("title"), part.get("context"), said], media)
        case {"source": {"url": str(url)}} | {"file_url": str(url)}:
            return url
    if said := [part[key] for key in ("text", *_SAID) if part.get(key)]:
        return words(said, media)
    call = part["function"] if isinstance(part.get("function"), dict) else part
    if name := call.get("name") or call.get("function"):
        given = call.get("arguments") or call.get("input") or ""
        if not isinstance(given, str):
            given = json.dumps(given, ensure_ascii=False, default=scalar_text)
        return f"```\n{name}({given})\n```"
    is_empty = part.keys() & {"text", *_SAID}
    return "" if is_empty else f"[{part.get('type', 'attachment')}, not shown]"


def _medium(part: dict[str, Any]) -> tuple[str, str] | None:
    match part:
        case {"image_url": {"url": str(url)} | str(url)} | {"image": str(url)}:
            return "image", url
        case {"type": "image", "source": {"url": url}}:
            return "image", url
        case {"type": "image", "source": {"media_type": kind, "data": data}}:
            return "image", f"data:{kind};base64,{data}"
        case {"input_audio": {"format": kind, "data": data}}:
            return "audio", f"data:audio/{kind};base64,{data}"
        case {"audio": str(url)}:
            return "audio", url
    return None
