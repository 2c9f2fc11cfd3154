"""The files that a path stands for, under names that keep their folders."""

import io
from pathlib import Path

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".eval")


def sent_name(path: Path) -> str:
    """With its folder, which in some logs is all that names the model."""
    return Path(path.absolute().parent.name, path.name).as_posix()


def files_in(folder: Path) -> list[tuple[str, io.RawIOBase]]:
    """Its tables and logs at any depth, except those that are hidden."""
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise ValueError(f"The folder {folder} has no file that ends in {', '.join(_SUFFIXES)}.")
    top = Path(folder.resolve().name)
    return [((top / path.relative_to(folder)).as_posix(), UnopenedFile(path)) for path in found]


class UnopenedFile(io.RawIOBase):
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
