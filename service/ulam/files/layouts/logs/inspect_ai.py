"""Inspect: one JSON object, or a .eval archive with a member for each sample."""

import copy
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

import pyarrow as pa

from ulam.files.batch import Record
from ulam.files.errors import TableError, TooLarge, check_limit, quoted
from ulam.files.formats.decoding import OpenFile
from ulam.files.layouts.logs.base import Log, Sample, tokens
from ulam.files.layouts.logs.showing import as_metadata, conversation, text_of
from ulam.files.limits import MAX_BYTES, MAX_ROW_LENGTH

_HEADERS = ("header.json", "_journal/start.json")  # An unfinished run has only the second.
_ZSTANDARD = 93
_USAGE = b'"model_usage":'
_ANSWER = re.compile(r"ANSWER\s*:\s*([A-Za-z])\W*$")
_LETTERS = {letter: index for index, letter in enumerate(ascii_uppercase)}


def read(file: OpenFile, first: Record) -> Log | None:
    if file.start.startswith(b"PK\x03\x04"):
        return _archive(file)
    if isinstance(first.get("eval"), dict) and {"task", "created"} <= first["eval"].keys():
        return _log(file, first["eval"], first.get("samples") or [])
    if "eval_set_id" in first or (first and all(key.endswith((".eval", ".json")) for key in first)):
        return Log("inspect")  # the lists of logs that it keeps beside them
    return None


def _log(file: OpenFile, header: Record, records: Iterable[Record]) -> Log:
    hypothesis = header["model"], header["task"]

    def samples() -> Iterator[Sample]:
        repeated = False
        for record in records:
            if record.get("epoch", 1) == 1:
                yield _sample(record, hypothesis)
            else:
                repeated = True
        if repeated:
            file.warnings.append("The samples were run several times. Only epoch 1 was read.")

    return Log("inspect", samples(), _describe, _spent, header["task"])


def _sample(record: Record, hypothesis: tuple[str, str]) -> Sample:
    reply, choices = record.get("output") or {}, record.get("choices") or ()
    output = reply.get("completion")
    if not output and reply.get("choices"):
        output = text_of(reply["choices"][0]["message"]["content"])
    output = _attached(output, record) or None
    answer = None
    for scorer, score in (record.get("scores") or {}).items():
        # Other scorers' answers are the whole output, or were found with the reference's help.
        if scorer in ("pattern", "answer") or (choices and score.get("answer") in _LETTERS):
            answer = answer or score.get("answer") or None
    if choices and output and not answer and (stated := _ANSWER.search(output[-200:])):
        answer = stated[1]
    content = record["input"]
    if isinstance(content, list):  # whose messages have new ids in each run
        content = [message["content"] for message in content]
    return Sample(record["id"], record, content, hypothesis, output, answer, choices)


def _describe(sample: Sample) -> Record:
    record = sample.record
    item = conversation(_attached(record["input"], record))
    target = record.get("target")
    if isinstance(target, list):
        target = ", ".join(target)
    item["target"] = _LETTERS.get(target or "", target) if sample.choices else target
    return as_metadata(record.get("metadata") or {}) | item


def _spent(sample: Sample) -> tuple[float | None, float | None]:
    """The model's own, without that of a model that graded it."""
    record = sample.record
    usage = (record.get("model_usage") or {}).get(sample.hypothesis[0])
    usage = usage or record["output"].get("usage") or {}
    count = tokens(usage, "total_tokens") or tokens(usage, "input_tokens", "output_tokens")
    return usage.get("total_cost"), count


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
            if "attachment://" not in str((record["input"], record["output"])):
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
