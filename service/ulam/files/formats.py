"""Tell a file's format from its contents, and hand it to that format's reader."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import pyarrow as pa

from ulam.files.batch import Table
from ulam.files.decoding import TextStream
from ulam.files.delimited import read_delimited
from ulam.files.errors import TableError, check_limit, quoted
from ulam.files.json_table import read_json
from ulam.files.limits import MAX_BYTES
from ulam.files.model import Source
from ulam.files.parquet import read_parquet
from ulam.files.roles import Roles
from ulam.files.workbook import read_workbook

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"\x1f\x8b": "compressed with gzip",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x93NUMPY": "a NumPy array",
    b"ARROW1\0": "an Arrow or Feather file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"SQLite format 3": "a SQLite database",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
}
# A comment or a code fence in front does not make it CSV: the JSON reader has the better error.
_JSON = re.compile(r"""\s*(?:(?:```|//|/\*|\#).*\n\s*)*(?:\{\s*["'}/]|\[\s*[][{"/])""")


@contextmanager
def open_table(source: Source, roles: Roles) -> Iterator[Table]:
    _check_options(source)
    check_limit(source.path.stat().st_size, MAX_BYTES, "bytes")
    with source.path.open("rb") as file:
        table = _read(source, file, roles)
        with closing(table.batches):
            yield table
    pa.default_memory_pool().release_unused()


def _read(source: Source, file: BinaryIO, roles: Roles) -> Table:
    start = file.read(16)
    if start.startswith((b"PAR1\x15", b"PAR1\x00")):
        return read_parquet(file)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(source.path, source.sheet or None, roles)
    for signature, what in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise TableError(
                f"The file is {what}. Give CSV, TSV, JSON, JSON Lines, Parquet or XLSX."
            )
    text = TextStream(file, source.encoding)
    head = text.buffer[:4096]
    named_json = source.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    if _JSON.match(head) or (named_json and head.lstrip().startswith(("[", "{"))):
        return read_json(text, roles)
    return read_delimited(text, roles)


def _check_options(source: Source) -> None:
    if source.unknown_labels not in ("error", "abstain"):
        raise TableError(
            f'`unknown_labels` is "error" or "abstain", not {quoted(source.unknown_labels)}.'
        )
    if source.decimal and source.decimal not in (".", ","):
        raise TableError(f'`decimal` is "." or ",", not {quoted(source.decimal)}.')
