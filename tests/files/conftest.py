import io
import itertools

import openpyxl
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

from ulam.files import Source, TableError, read_pool
from ulam.files.formats import decoding, delimited


@pytest.fixture
def saved(tmp_path):
    """Save text, bytes, a workbook or an Arrow table under a name that says nothing."""
    numbers = itertools.count()

    def save(content, **options):
        path = tmp_path / f"upload-{next(numbers)}"
        if isinstance(content, pa.Table):
            parquet.write_table(content, path)
        elif isinstance(content, openpyxl.Workbook):
            content.save(packed := io.BytesIO())
            path.write_bytes(packed.getvalue())
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(path, **options)

    return save


@pytest.fixture
def read(saved):
    return lambda content, classes=None, **options: read_pool(saved(content, **options), classes)


@pytest.fixture
def refusal(read):
    def message(content, classes=None, kind=TableError, **options):
        with pytest.raises(kind) as caught:
            read(content, classes, **options)
        str(caught.value).encode()  # It has to fit in a JSON reply.
        return str(caught.value)

    return message


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small file cross many block boundaries."""
    monkeypatch.setattr(decoding, "BLOCK", 256)
    monkeypatch.setattr(delimited, "_BATCH_CHARACTERS", 256)


@pytest.fixture
def join(saved):
    """Read several files, given by name."""

    def read(files, classes=None, **options):
        sources = [saved(content, name=name, **options) for name, content in files.items()]
        return read_pool(sources, classes)

    return read
