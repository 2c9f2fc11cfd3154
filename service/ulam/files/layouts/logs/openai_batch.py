"""OpenAI's Batch API: its output and error files, and the input file, which alone has the text."""

from ulam.files.batch import Record
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import objects
from ulam.files.layouts.logs.base import Log, Sample, tokens
from ulam.files.layouts.logs.showing import conversation, text_of


def read(file: OpenFile, first: Record) -> Log | None:
    match first:
        case {"custom_id": _, "url": _, "body": dict()}:
            return Log("openai-batch", map(_request, objects(file)), _describe)
        case {"custom_id": _, "response": {"status_code": _}} | {
            "custom_id": _,
            "response": None,
            "error": dict(),
        }:
            return Log("openai-batch", map(_result, objects(file)), spent=_spent)
    return None


def _request(line: Record) -> Sample:
    body = line["body"]
    return Sample(
        line["custom_id"], line, body.get("messages") or body.get("input") or body["prompt"]
    )


def _describe(sample: Sample) -> Record:
    return conversation(sample.content)


def _spent(sample: Sample) -> tuple[None, float | None]:
    usage = sample.record["response"]["body"].get("usage")
    return None, tokens(usage, "total_tokens") or tokens(
        usage, "prompt_tokens", "completion_tokens", "input_tokens", "output_tokens"
    )


def _result(line: Record) -> Sample:
    response = line.get("response")
    if not response or response["status_code"] != 200:
        return Sample(line["custom_id"], line)
    body = response["body"]
    if "choices" in body:
        choice = body["choices"][0]
        output = choice["message"].get("content") if "message" in choice else choice["text"]
    else:
        messages = (part for part in body["output"] if part["type"] == "message")
        output = "\n".join(text_of(message["content"]) for message in messages)
    return Sample(line["custom_id"], line, None, (body["model"],), output)
