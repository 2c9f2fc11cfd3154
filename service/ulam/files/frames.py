"""Tables held in memory, such as data frames, as files that the readers take."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet


def as_parquet(frame: Any) -> io.BytesIO:
    """Parquet keeps what CSV would blur: exact floats, and text that looks like something else."""
    buffer = io.BytesIO()
    if hasattr(frame, "lazy"):  # polars, eager or not
        frame.lazy().collect().write_parquet(buffer)
    else:
        columns = _own_index(frame) + columns_of(frame)
        arrays = [as_array(values) for _, values in columns]
        parquet.write_table(pa.table(arrays, names=[name for name, _ in columns]), buffer)
    buffer.seek(0)
    return buffer


def _own_index(frame: Any) -> list[tuple[str, Any]]:
    """An unnamed pandas index that does more than count rows, as pandas itself would store it."""
    if not hasattr(frame, "reset_index") or list(frame.index.names) != [None]:
        return []
    counts_rows = np.array_equal(frame.index, np.arange(len(frame)))
    return [] if counts_rows else [("__index_level_0__", frame.index)]


def columns_of(frame: Any) -> list[tuple[str, Any]]:
    if isinstance(frame, pa.Table):
        return list(zip(frame.column_names, frame.columns, strict=True))
    if hasattr(frame, "get_columns"):
        return [(column.name, column.to_arrow()) for column in frame.get_columns()]
    if hasattr(frame, "columns") and hasattr(frame, "reset_index"):
        # A named pandas index holds data, usually the ids.
        named = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(named) if named else frame
    elif not isinstance(frame, Mapping):
        raise TypeError(
            "A table is a path, a pandas or polars frame or a dict of columns, "
            f"not {type(frame).__name__}."
        )
    return [(str(name), values) for name, values in frame.items()]


def as_array(values: Any) -> pa.Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        # Mixed types, such as the labels 1 and "other", go as the text a CSV would hold.
        return pa.array([_cell_text(value) for value in values], pa.string())


def _cell_text(value: Any) -> str | None:
    missing = (
        not isinstance(value, int | list | dict) and not pa.scalar(value, from_pandas=True).is_valid
    )
    return None if missing else str(value)
