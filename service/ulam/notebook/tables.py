"""A pool file or a data frame, read as the server reads an upload."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ulam import files

_ROLES = "id", "text", "image", "audio", "messages", "choices", "gold"


def is_table(value: Any) -> bool:
    """A frame whose columns only have numbers for names is an array."""
    if isinstance(value, str | os.PathLike | Mapping):
        return True
    return any(not isinstance(name, int) for name in getattr(value, "columns", ()))


def read(table: Any, classes: Sequence[Any] | None, **reading: Any) -> files.PoolFile:
    """Raises ValueError, as for any other bad argument."""
    names = classes and [str(name) for name in classes]
    try:
        if isinstance(table, str | os.PathLike):
            return files.read_pool(files.Source(Path(table), Path(table).name, **reading), names)
        with TemporaryDirectory(prefix="ulam-") as folder:
            path = Path(folder, "frame.parquet")
            path.write_bytes(_as_parquet(table, mapped="columns" in reading))
            return files.read_pool(files.Source(path, **reading), names)
    except files.TableError as error:
        raise ValueError(str(error)) from error


def _as_parquet(frame: Any, mapped: bool) -> bytes:
    """Where a frame names no hypotheses, each of its columns that has no other role is one."""
    from ulam.files.frames import as_parquet, columns_of  # pyarrow is slow to import

    columns = columns_of(frame)
    headers = [files.folded(name) for name, _ in columns]
    if mapped or any(name == "prediction" or name.startswith("pred:") for name in headers):
        return as_parquet(frame).getvalue()
    index = getattr(getattr(frame, "index", None), "names", ())
    renamed = {
        name if header in _ROLES or name in index else f"pred:{name}": values
        for header, (name, values) in zip(headers, columns, strict=True)
    }
    if len(renamed) < len(columns):
        raise ValueError("two columns of the frame have the same name")
    return as_parquet(renamed).getvalue()
