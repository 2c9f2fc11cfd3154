"""The files that a path stands for, under names that keep their folders."""

from pathlib import Path

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".eval")


def named_files(path: Path) -> list[tuple[str, Path]]:
    """The file itself, or a folder's tables and logs at any depth, except the hidden ones."""
    if not path.is_dir():
        return [(name_with_folder(path), path)]
    found = [
        file.relative_to(path)
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    ]
    if not found:
        raise ValueError(f"The folder {path} has no file that ends in {', '.join(_SUFFIXES)}.")
    top = Path(path.resolve().name)
    return [((top / file).as_posix(), path / file) for file in found]


def name_with_folder(path: Path) -> str:
    """In some logs the folder is all that names the model."""
    return Path(path.absolute().parent.name, path.name).as_posix()
