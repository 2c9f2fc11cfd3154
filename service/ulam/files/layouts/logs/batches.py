"""The batch APIs of OpenAI and Anthropic: the results, and the requests, which have the text."""

import json
from typing import Any

from ulam.files.batch import Record
from ulam.files.cells.messages import words
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import objects
from ulam.files.layouts.logs.base import Log, Sample


def read(file: OpenFile, first: Record) -> Log | None:
    match first:
        case {"custom_id": _, "body": {"messages": _} | {"input": _} | {"prompt": _}}:
            return Log("openai-batch", map(_request, objects(file)))
        case {"custom_id": _, "response": {"status_code": _} | None}:
            return Log("openai-batch", map(_openai_result, objects(file)))
        case {"requests": [{"custom_id": _, "params": dict()}, *_]}:
            return Log("anthropic-batch", map(_request, first["requests"]))
        case {"custom_id": _, "params": {"messages": _}}:
            return Log("anthropic-batch", map(_request, objects(file)))
        case {"custom_id": _, "result": {"type": _}}:
            return Log("anthropic-batch", map(_anthropic_result, objects(file)))
    return None


def _request(line: Record) -> Sample:
    body = line.get("body") or line["params"]
    asked = body.get("messages") or body.get("input") or body["prompt"]
    if system := body.get("system") or body.get("instructions"):
        turns = asked if isinstance(asked, list) else [{"role": "user", "content": asked}]
        asked = [{"role": "system", "content": system}, *turns]
    return Sample(line["custom_id"], line, asked)


def _openai_result(line: Record) -> Sample:
    response = line.get("response")
    if not response or response["status_code"] != 200:
        return Sample(line["custom_id"], line)
    body = response["body"]
    if "choices" not in body:
        return _reply(line, body["model"], body["output"])
    message = body["choices"][0].get("message") or {"content": body["choices"][0]["text"]}
    calls = message.get("tool_calls") or [message.get("function_call")]
    return _reply(line, body["model"], [message.get("content") or message.get("refusal"), *calls])


def _anthropic_result(line: Record) -> Sample:
    if line["result"]["type"] != "succeeded":
        return Sample(line["custom_id"], line)
    return _reply(line, line["result"]["message"]["model"], line["result"]["message"]["content"])


def _reply(line: Record, model: str, parts: list[Any]) -> Sample:
    return Sample(line["custom_id"], line, None, (model,), words(parts) or None, called(parts))


def called(parts: list[Any]) -> str | None:
    """The last call of a tool of the user's. It holds the label, and any words are commentary."""
    calls = [
        part
        for part in parts
        if isinstance(part, dict)
        and part.get("type") in (None, "function", "function_call", "tool_use")
    ]
    return json.dumps(calls[-1], ensure_ascii=False) if calls else None
