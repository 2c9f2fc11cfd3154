"""Rows to meaning.

`pool` and `answers` read Ulam's own headers. Any other layout is a module whose `read` knows a
table by its contents and gives it again under those headers, or gives None. `logs` are
not tables at all, and `joining` makes one table of them, of long tables and of several files.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import pyarrow as pa

from ulam.files.batch import Table
from ulam.files.errors import check_limit
from ulam.files.formats import FORMATS
from ulam.files.formats.decoding import OpenFile
from ulam.files.layouts import crowd, label_studio, label_studio_flat, row_index, wide_answers
from ulam.files.layouts.nested import with_paths
from ulam.files.layouts.unpacking import unpacked
from ulam.files.limits import MAX_BYTES
from ulam.files.model import Source
from ulam.files.roles import Roles

# Each is given what the one before made of the table.
LAYOUTS = (label_studio_flat.read, crowd.read, row_index.read, wide_answers.read)


@contextmanager
def opened(source: Source) -> Iterator[OpenFile]:
    check_limit(source.path.stat().st_size, MAX_BYTES, "bytes")
    with source.path.open("rb") as binary:
        yield OpenFile(source, binary)


@contextmanager
def open_table(file: OpenFile, roles: Roles) -> Iterator[Table]:
    table = next(filter(None, (read(file, roles) for read in FORMATS)))
    if tasks := label_studio.read(table, roles):
        table = tasks
    for read in () if tasks else LAYOUTS:
        table = read(table, roles) or table
    with closing(table.batches):
        batches = with_paths(table.batches, roles)
        maps = not (
            file.source.extract or file.source.free_text
        )  # Else they are text like any other.
        yield replace(table, batches=unpacked(batches, roles, maps))
    pa.default_memory_pool().release_unused()
