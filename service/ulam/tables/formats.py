"""Tell a file's format from its contents, and hand it to that format's reader."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from ulam.tables.batch import Table
from ulam.tables.decoding import TextStream
from ulam.tables.delimited import read_delimited
from ulam.tables.model import Source
from ulam.tables.roles import Roles


@contextmanager
def open_table(source: Source, roles: Roles) -> Iterator[Table]:
    with source.path.open("rb") as file:
        table = read_delimited(TextStream(file, source.encoding), roles)
        with closing(table.batches):
            yield table
