"""Commands for whoever runs the server. They are set up by ULAM_* variables."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ulam.cli.session import AsJson
from ulam.cli.terminal import progress, say, say_json
from ulam.errors import UlamError

if TYPE_CHECKING:
    from ulam.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(
        file_okay=False,
        help="Where the SQLite database lives, or set ULAM_DATA_DIR.",
        show_default="~/.ulam",
    ),
]


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    data_dir: DataDir = None,
) -> None:
    """Run the server: the API, the labelling page and the dashboard.

    It migrates the database first. The first start prints the admin's token, unless
    ULAM_ADMIN_TOKEN sets it. For several processes, set ULAM_DATABASE_URL and ULAM_REDIS_URL.
    """
    settings = _settings(data_dir)
    gc.disable()  # until the server is loaded, which makes no garbage and many objects
    with _no_blas_threads():
        from ulam.api.server import serve

    serve(settings, host, port)


@contextmanager
def _no_blas_threads() -> Iterator[None]:
    """NumPy's spin as it loads, and a server never uses them. Its training process does."""
    name = "OPENBLAS_NUM_THREADS"
    was_set = name in os.environ
    os.environ.setdefault(name, "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ[name]


def worker() -> None:
    """Train models for servers that share PostgreSQL and Redis.

    It needs ULAM_DATABASE_URL and ULAM_REDIS_URL. A server without Redis trains by itself.
    """
    settings = _settings(None)
    from ulam.worker.queue import work

    work(settings)


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A name that is not yet taken.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Copy the whole database to one file, even while it is in use.

    It reads the database at ULAM_DATABASE_URL, or else the one in the data folder.
    """
    from ulam.store.backup import backup

    with progress("Backing up"):
        backup(_settings(data_dir).database, file)
    _confirm(as_json, "saved", file)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `ulam backup`.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Fill an empty database from a backup. Do it before a server starts on it.

    A backup of SQLite restores into PostgreSQL too, and the other way round.
    """
    from ulam.store.backup import restore

    with progress("Restoring"):
        restore(_settings(data_dir).database, file)
    _confirm(as_json, "restored", file)


def _confirm(as_json: bool, done: str, file: Path) -> None:
    if as_json:
        say_json({done: str(file)})
    else:
        say(f"{done.capitalize()} {file}")


def _settings(data_dir: Path | None) -> "Settings":
    from pydantic import ValidationError

    from ulam.settings import Settings

    try:
        return Settings(data_dir=data_dir.expanduser()) if data_dir else Settings()
    except ValidationError as error:
        causes = [
            f"ULAM_{str(fault['loc'][0]).upper()}: {fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()
        ]
        raise UlamError(" ".join(causes)) from None
