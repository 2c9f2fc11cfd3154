"""Inspect: one JSON object, or a .eval archive with a member for each sample."""

import copy
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

from ulam.files.batch import Record
from ulam.files.cells.messages import words
from ulam.files.cells.outputs import group_finder
from ulam.files.errors import TableError, TooLarge, check_limit, quoted
from ulam.files.formats.decoding import OpenFile
from ulam.files.layouts.logs.base import Asked, Log, Sample
from ulam.files.layouts.logs.batches import called
from ulam.files.layouts.logs.showing import last_question
from ulam.files.limits import MAX_BYTES, MAX_ROW_LENGTH

_HEADERS = ("header.json", "_journal/start.json")  # An unfinished run has only the second.
_ZSTANDARD = 93
_USAGE = b'"model_usage":'
_ANSWER = re.compile(r"(?i)ANSWER\W*:\W*([A-Z])\W*$")
# Other scorers' answers are the whole output, or were found with the reference's help.
_EXTRACTS = re.compile(r"(inspect_ai/)?(pattern|answer|choice)[0-9]*")


def read(file: OpenFile, first: Record) -> Log | None:
    if file.start.startswith(b"PK\x03\x04"):
        return _archive(file)
    if isinstance(first.get("eval"), dict) and {"task", "created"} <= first["eval"].keys():
        return _log(file, first["eval"], first.get("samples") or [])
    if "eval_set_id" in first or (first and all(key.endswith((".eval", ".json")) for key in first)):
        return Log("inspect")  # the lists of logs that it keeps beside them
    return None


def _log(file: OpenFile, header: Record, records: Iterable[Record]) -> Log:
    hypothesis = header["model"], header["task"], json.dumps(header.get("task_args") or {})
    answer_of = _answer_reader(header, bool(file.source.extract or file.source.free_text))

    def samples() -> Iterator[Sample]:
        for record in records:
            if record.get("epoch", 1) == 1:
                yield _sample(record, hypothesis, answer_of)
            else:
                file.warnings[:] = ["The samples were run several times. Only epoch 1 was read."]

    return Log("inspect", samples(), _asked, header["task"])


def _answer_reader(header: Record, unused: bool) -> Callable[[Record, str], str | None]:
    """Of several groups, `pattern` logs only one that is right. So such a pattern is run again."""
    finder = None
    for scorer in header.get("scorers") or ():
        options = scorer.get("options") or {}
        if _EXTRACTS.fullmatch(scorer["name"]) and scorer["name"].endswith("pattern"):
            with suppress(TableError, KeyError):
                finder = group_finder(
                    "(?i)" * options.get("ignore_case", True) + options["pattern"]
                )

    def answer_of(record: Record, output: str) -> str | None:
        for name, score in (record.get("scores") or {}).items():
            answer = score.get("answer") or None
            if "pattern" in name and finder and (len(found := finder(output)) > 1 or not answer):
                return "\n".join(dict.fromkeys(filter(None, found))) or None
            if "pattern" in name and not (answer or unused) and score.get("explanation") == output:
                raise TableError(
                    "The scorer `pattern` logged only the answers that were right. Give its "
                    "pattern as `extract`, with one group."
                )
            if answer and (
                _EXTRACTS.fullmatch(name) or (record.get("choices") and len(answer) == 1)
            ):
                return str(answer)
        stated = record.get("choices") and _ANSWER.search(output[-200:])
        return stated[1] if stated else None

    return answer_of


def _sample(
    record: Record, hypothesis: tuple[str, ...], answer_of: Callable[[Record, str], str | None]
) -> Sample:
    reply = record.get("output") or {}
    reply = _attached(reply, record) if record.get("attachments") else reply
    message = reply["choices"][0]["message"] if reply.get("choices") else {}
    calls = message.get("tool_calls") or []
    output = reply.get("completion") or words(message.get("content"))
    answer = answer_of(record, output) or called(calls)
    content = record["input"]
    if isinstance(content, list):  # whose messages have new ids in each run
        content = [message["content"] for message in content]
    # The model's own price, without that of a model that graded it.
    usage = (record.get("model_usage") or {}).get(hypothesis[0]) or reply.get("usage") or {}
    output, choices = words([output, *calls]) or None, record.get("choices") or ()
    return Sample(
        record["id"], record, content, hypothesis, output, answer, choices, usage.get("total_cost")
    )._replace(
        context=partial(_steps, record),
        fields=lambda: (record.get("metadata") or {}) | (record.get("store") or {}),
        scores=lambda: {
            name: one.get("value") for name, one in (record.get("scores") or {}).items()
        },
    )


def _steps(record: Record) -> list[Record] | None:
    """An agent's calls and their results, between the input and its last word."""
    given = record["input"] if isinstance(record["input"], list) else []
    messages = record.get("messages") or []
    replies = [at for at, one in enumerate(messages) if one["role"] == "assistant"]
    own = replies[sum(one["role"] == "assistant" for one in given) :]
    steps: list[Record] = _attached(messages[own[0] : own[-1]] if own else [], record)
    return steps if any(one["role"] == "tool" for one in steps) else None


def _asked(sample: Sample) -> Asked:
    """A solver may have put the input into a template, with some of the metadata."""
    record = sample.record
    given, messages = _attached([record["input"], record.get("messages") or []], record)
    replies = sum(one["role"] == "assistant" for one in given) if isinstance(given, list) else 0
    generated = [at for at, one in enumerate(messages) if one["role"] == "assistant"][replies:]
    own = (at for at in generated if messages[at].get("source") == "generate")
    sent = messages[: next(own, generated[0] if generated else None)]
    fields = dict(record.get("metadata") or {})
    if not replies:
        fields["input"] = last_question(given)
    target = record.get("target")
    target = ", ".join(target) if isinstance(target, list) else target
    is_whole = any(one["role"] == "user" for one in sent)
    return Asked(sent if is_whole else given, fields, target, sample.choices)


def _attached(value: Any, record: Record) -> Any:
    if isinstance(value, str) and value.startswith("attachment://"):
        return record["attachments"][value.removeprefix("attachment://")]
    if isinstance(value, list):
        return [_attached(inner, record) for inner in value]
    if isinstance(value, dict):
        return {key: _attached(inner, record) for key, inner in value.items()}
    return value


def _archive(file: OpenFile) -> Log | None:
    try:
        archive = zipfile.ZipFile(file.binary)
    except (zipfile.BadZipFile, NotImplementedError):
        if file.source.name.endswith(".eval"):
            raise TableError("The log is damaged or cut short.") from None
        return None
    members = {member.filename: member for member in archive.infolist()}  # A retry replaces.
    header = next((members[name] for name in _HEADERS if name in members), None)
    if header is None:
        return None

    def records() -> Iterator[Record]:
        size = 0
        for name, member in members.items():
            if name.startswith("samples/") and name.endswith(".json"):
                data = _unpacked(archive, member)
                check_limit(size := size + len(data), MAX_BYTES, "bytes once expanded")
                yield _before_events(data) or _whole(data, member)

    return _log(file, _whole(_unpacked(archive, header), header)["eval"], records())


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """As much of the member as one row may be."""
    size = min(member.file_size, MAX_ROW_LENGTH)
    try:
        if member.compress_type != _ZSTANDARD:
            with archive.open(member) as unpacked:
                return unpacked.read(size)
        # Before Python 3.14, zipfile can only be made to hand over such a member still packed.
        packed = copy.copy(member)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
        del packed.CRC
        with archive.open(packed) as stored:
            data = pa.BufferReader(stored.read(2 * MAX_ROW_LENGTH))
        start: bytes = pa.CompressedInputStream(data, "zstd").read(size)
        if size == member.file_size and zlib.crc32(start) != member.CRC:
            raise zipfile.BadZipFile("bad CRC-32")
        return start
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        raise TableError(f"The log is damaged at {quoted(member.filename)}: {error}.") from None


def _before_events(data: bytes) -> Record | None:
    """Nearly all that is needed comes first. A cut at an inner key "events" does not parse."""
    start, found, rest = data.partition(b'"events":')
    if found and b'"output":' in start:
        with suppress(ValueError):
            record: Record = json.loads(start + b'"events": []}')
            if b"attachment://" not in start:
                if (at := rest.rfind(_USAGE)) >= 0:
                    after = rest[at + len(_USAGE) :].decode().lstrip()
                    record["model_usage"] = json.JSONDecoder().raw_decode(after)[0]
                return record
    return None


def _whole(data: bytes, member: zipfile.ZipInfo) -> Record:
    if member.file_size > MAX_ROW_LENGTH:
        raise TooLarge(
            f"{quoted(member.filename)} is longer than the limit of {MAX_ROW_LENGTH:,} characters."
        )
    record: Record = json.loads(data)
    return record
