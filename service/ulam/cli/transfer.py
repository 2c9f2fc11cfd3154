"""Uploads and downloads with a progress bar."""

import codecs
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from ulam.cli.terminal import cell, inert, progress
from ulam.errors import Invalid

if TYPE_CHECKING:
    from ulam.client.files import Format

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", dir_okay=False, help="A file to write, in place of stdout."),
]
FormatOption = Annotated[
    Literal["csv", "jsonl", "parquet", "label-studio"] | None,
    typer.Option("--format", help="Taken from the output's name if absent."),
]


@contextmanager
def uploading(path: Path, *others: Path) -> Iterator[Any]:
    if others or path.is_dir():
        from ulam.files.folders import named_files

        try:
            count = sum(len(named_files(one)) for one in (path, *others))
        except ValueError as error:
            raise Invalid(str(error)) from None
        with progress(f"Importing {count:,} files"):
            yield [path, *others]
        return
    # The total is a byte too large, so that the clock runs on while the server reads the file.
    total = path.stat().st_size + 1
    with progress(f"Importing {path.name}", total, in_bytes=True) as bar, path.open("rb") as file:
        yield bar.wrap_file(file, task_id=bar.task_ids[0])


def chosen_format(output: Path | None, stated: "Format | None", as_json: bool) -> "Format":
    from ulam.client.files import format_of

    if output is None or str(output) == "-":
        return stated or ("jsonl" if as_json else "csv")
    try:
        return format_of(output, stated)
    except ValueError as error:
        raise typer.BadParameter(cell(error), param_hint="--output") from None


@contextmanager
def writing(output: Path | None, *, binary: bool) -> Iterator[IO[bytes]]:
    """A file that appears only when whole, a pipe, or a terminal that is shown inert text."""
    from ulam.client.files import replacing

    if output is not None and str(output) != "-":
        with replacing(output) as file, progress(f"Saving {output.name}", in_bytes=True) as bar:
            task = bar.task_ids[0]
            yield cast(
                IO[bytes], SimpleNamespace(write=lambda data: bar.advance(task, file.write(data)))
            )
    elif not sys.stdout.isatty():
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif binary:
        raise typer.BadParameter("Name a file, since this is not text.", param_hint="--output")
    else:
        decode = codecs.getincrementaldecoder("utf-8-sig")("replace").decode
        shown = SimpleNamespace(
            write=lambda data: print(inert(decode(data).replace("\r", "")), end="")
        )
        yield cast(IO[bytes], shown)
