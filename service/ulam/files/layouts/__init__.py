"""Rows to meaning.

`wide` reads a pool under Ulam's own headers, and `answers` reads answers. `logs` are not tables at
all, and `joining` makes one table of them, of long tables and of several files.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import pyarrow as pa

from ulam.files.batch import Table
from ulam.files.errors import check_limit
from ulam.files.formats import FORMATS
from ulam.files.formats.decoding import OpenFile
from ulam.files.layouts import label_studio, row_index
from ulam.files.layouts.nested import with_paths
from ulam.files.layouts.unpacking import unpacked
from ulam.files.limits import MAX_BYTES
from ulam.files.model import Source
from ulam.files.roles import Roles


@contextmanager
def opened(source: Source) -> Iterator[OpenFile]:
    check_limit(source.path.stat().st_size, MAX_BYTES, "bytes")
    with source.path.open("rb") as binary:
        yield OpenFile(source, binary)


@contextmanager
def open_table(file: OpenFile, roles: Roles) -> Iterator[Table]:
    table = next(filter(None, (read(file, roles) for read in FORMATS)))
    table = label_studio.read(table, roles) or row_index.read(table, roles) or table
    has_maps = not (file.source.extract or file.source.free_text)  # Else they are just text.
    with closing(table.batches):
        yield replace(table, batches=unpacked(with_paths(table.batches, roles), roles, has_maps))
    pa.default_memory_pool().release_unused()
