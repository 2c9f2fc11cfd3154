"""Pool files and data frames, read as the server reads an upload."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ulam import files
from ulam.files.folders import named_files
from ulam.files.roles import LONG_KEYS, POOL_KEYS, Roles, is_prefixed

_OPTIONS = {field.name for field in fields(files.Source)} - {"path", "name", "free_text"}
_PREDICTING = {"hypotheses", "probabilities", "prediction"}
# Taken for a hypothesis, a column of true labels would win.
_NO_HYPOTHESIS = {
    "label", "labels", "truth", "ground_truth", "true_label", "y", "y_true", "target", "actual",
    "expected", "reference", "answer", "question", "prompt", "input",
}  # fmt: skip


def is_table(value: Any) -> bool:
    """A frame whose columns only have numbers for names is an array."""
    if isinstance(value, Mapping) or _paths(value):
        return True
    return any(not isinstance(name, int) for name in getattr(value, "columns", ()))


def _paths(table: Any) -> list[Path]:
    listed = table if isinstance(table, list | tuple) else [table]
    if not all(isinstance(one, str | os.PathLike) for one in listed):
        return []
    return [Path(one).expanduser() for one in listed]


def check_options(reading: Mapping[str, Any], table: Any) -> None:
    for name in reading:
        if name not in _OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if not is_table(table):
            raise ValueError(f"{name} says how to read a table, and this is an array")


def read(
    table: Any, classes: Iterable[Any] | None, group: Any = None, **reading: Any
) -> files.PoolFile:
    """Raises ValueError, as for any other bad argument."""
    names = None if classes is None else [str(name) for name in classes]
    try:
        if paths := _paths(table):
            found = [named for path in paths for named in named_files(path)]
            file = files.read_pool([files.Source(at, name, **reading) for name, at in found], names)
        else:
            file = _read_frame(table, names, group, **reading)
    except files.TableError as error:
        raise ValueError(str(error)) from error
    if not file.hypotheses:
        raise ValueError(
            "the table has no hypotheses: begin their headers with pred:, or name them as in "
            'columns={"hypotheses": ["small", "large"]}'
        )
    return file


def _read_frame(
    frame: Any, classes: list[str] | None, group: Any, columns: Any = None, **reading: Any
) -> files.PoolFile:
    from ulam.files.frames import as_parquet, columns_of  # pyarrow is slow to import

    frame = frame.collect() if hasattr(frame, "collect") else frame
    index = [name for name in getattr(getattr(frame, "index", None), "names", ()) if name]
    headers = [header for header, _ in columns_of(frame)]
    mapping = _completed(
        columns, [h for h in headers if not isinstance(group, str) or h != group], index
    )
    with TemporaryDirectory(prefix="ulam-") as folder:
        path = Path(folder, "frame.parquet")
        path.write_bytes(as_parquet(frame).getvalue())
        return files.read_pool(files.Source(path, columns=mapping, **reading), classes)


def _completed(columns: Any, headers: list[str], index: list[str]) -> dict[str, Any]:
    """A named index is the id. If nothing names the hypotheses, the columns with no role are."""
    roles = Roles(columns, POOL_KEYS + LONG_KEYS)
    keys, mapping = {header: roles.key_of(header) for header in headers}, dict(columns or {})
    spare = [
        header
        for header, key in keys.items()
        if key == "metadata" and not roles.is_mapped(header) and not is_prefixed(header)
    ]
    if len(index) == 1 and index[0] in spare and "id" not in keys.values():
        mapping["id"] = index[0]
    if _PREDICTING & {*keys.values(), *mapping}:
        return mapping
    for header in spare:
        if files.folded(header).replace(" ", "_") in _NO_HYPOTHESIS and header not in index:
            raise ValueError(
                f"the column {header!r} does not look like a hypothesis: drop it, or say what it "
                f'is with columns, as in {{"metadata": ["{header}"]}} or {{"gold": "{header}"}}'
            )
    return mapping | {"hypotheses": [header for header in spare if header not in index]}
