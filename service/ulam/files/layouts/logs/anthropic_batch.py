"""Anthropic's Message Batches: the results, and the requests, which alone have the text."""

from ulam.files.batch import Record
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import objects
from ulam.files.layouts.logs.base import Log, Sample, tokens
from ulam.files.layouts.logs.showing import conversation, text_of


def read(file: OpenFile, first: Record) -> Log | None:
    match first:
        case {"requests": [{"custom_id": _, "params": dict()}, *_]}:
            return Log("anthropic-batch", map(_request, first["requests"]), _describe)
        case {"custom_id": _, "params": {"messages": _}}:
            return Log("anthropic-batch", map(_request, objects(file)), _describe)
        case {"custom_id": _, "result": {"type": _}}:
            return Log("anthropic-batch", map(_result, objects(file)), spent=_spent)
    return None


def _request(request: Record) -> Sample:
    return Sample(request["custom_id"], request, request["params"]["messages"])


def _describe(sample: Sample) -> Record:
    return conversation(sample.content)


def _spent(sample: Sample) -> tuple[None, float | None]:
    usage = sample.record["result"]["message"].get("usage")
    cached = "cache_creation_input_tokens", "cache_read_input_tokens"
    return None, tokens(usage, "input_tokens", "output_tokens", *cached)


def _result(line: Record) -> Sample:
    if line["result"]["type"] != "succeeded":
        return Sample(line["custom_id"], line)
    message = line["result"]["message"]
    return Sample(line["custom_id"], line, None, (message["model"],), text_of(message["content"]))
