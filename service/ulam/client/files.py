"""Files going to the server and coming back, streamed."""

import io
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias, TypedDict

import httpx

from ulam.client.errors import Unreachable
from ulam.client.transport import SLOW, Parsed, Transport, as_json
from ulam.files.folders import name_with_folder, named_files
from ulam.schemas.jobs import Gate

Location: TypeAlias = str | os.PathLike[str]
# A path, a binary file, a pandas or polars frame, an Arrow table or a dict of columns;
# or several, as a folder or a list.
Table: TypeAlias = Any
Destination: TypeAlias = Location | IO[bytes]
Format = Literal["csv", "jsonl", "parquet", "label-studio"]

_FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".json": "label-studio",
}


class Reading(TypedDict, total=False):
    """How to read a table."""

    columns: Mapping[str, Any] | None
    encoding: str | None
    header: bool | None
    sheet: str | None
    decimal: Literal[".", ","] | None
    unknown_labels: Literal["error", "abstain"] | None
    extract: str | None
    labels: Mapping[Any, Any] | None
    filter: str | None
    log_metric: str | None
    log_scores: bool | None
    thresholds: Sequence[float] | Mapping[Any, Sequence[float]] | None


def upload(
    transport: Transport,
    shape: type[Parsed],
    method: str,
    path: str,
    table: Table,
    fields: Mapping[str, Any],
    *,
    repeatable: bool = True,
) -> Parsed:
    """Send a table. The same file twice adds nothing to a job, so by default it is retried."""
    # The server ignores unknown form fields, so a misspelt option has to be caught here.
    if unknown := fields.keys() - {
        *Reading.__annotations__,
        *Gate.model_fields,
        "dry_run",
        "classes",
        "task",
        "show",
        "annotator",
        "dates",
        "expert",
        "untuned",
    }:
        raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
    form = {
        name: value if isinstance(value, str) else as_json(value)
        for name, value in fields.items()
        if value is not None
    }
    files = [
        ("file", (name.encode(errors="replace").decode(), content))
        for name, content in _parts(table)
    ]
    return transport.call(
        shape, method, path, repeatable=repeatable, data=form, files=files, timeout=SLOW
    )


def _parts(table: Table) -> list[tuple[str, Any]]:
    if isinstance(table, str | os.PathLike):
        path = Path(table).expanduser()
        if path.is_file():
            path.open("rb").close()  # to fail here, and not halfway through the request
        if path.is_file() or path.is_dir():
            return [(name, _UnopenedFile(file)) for name, file in named_files(path)]
        return [(path.name, io.BytesIO(path.read_bytes()))]
    if isinstance(table, io.IOBase):
        name = getattr(table, "name", None)
        name = name_with_folder(Path(name)) if isinstance(name, str) else "table"
        return [(name, _rewindable(table))]
    if isinstance(table, list | tuple) and table and not isinstance(table[0], Mapping | list):
        return [part for one in table for part in _parts(one)]
    from ulam.files.frames import as_parquet

    return [("frame.parquet", as_parquet(table))]


class _UnopenedFile(io.RawIOBase):
    """Open only while it is read, since a folder may have more files than a process may open."""

    def __init__(self, path: Path) -> None:
        self._path, self._size, self._at = path, path.stat().st_size, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._at  # A log that is still being written is sent as it was.
        with self._path.open("rb") as file:
            file.seek(self._at)
            data = file.read(left if size < 0 else min(size, left))
        self._at += len(data)
        return data


def _rewindable(file: Any) -> IO[bytes]:
    """A retry must send a pipe's bytes again, not what is left of them."""
    return file if file.seekable() else io.BytesIO(file.read())


def format_of(destination: Destination, stated: Format | None) -> Format:
    if stated or not isinstance(destination, str | os.PathLike):
        return stated or "jsonl"
    suffix = Path(destination).suffix.lower()
    if suffix not in _FORMATS:
        raise ValueError(
            f"Cannot tell a format from the name {Path(destination).name!r}. "
            f"End it in one of {', '.join(_FORMATS)}, or state the format."
        )
    return _FORMATS[suffix]


def download(transport: Transport, path: str, to: Destination, **params: Any) -> None:
    with (
        replacing(Path(to)) if isinstance(to, str | os.PathLike) else nullcontext(to) as file,
        transport.stream(path, params=params, timeout=SLOW) as reply,
    ):
        try:
            for chunk in reply.iter_bytes():
                file.write(chunk)
        except httpx.TransportError as error:
            raise Unreachable(
                f"{transport.url} broke off the download, as it does when the job is deleted, its "
                "pool is replaced or the server stops. What had arrived is incomplete."
            ) from error


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all, so a failure leaves the old one as it was."""
    path = path.expanduser()
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        # A device or a pipe is written in place, and a bad path fails under its own name.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a crash could leave the name on an empty file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
