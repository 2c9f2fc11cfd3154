"""Commands for whoever runs the server."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    data_dir: Annotated[Path | None, typer.Option(help="Where the database lives.")] = None,
) -> None:
    """Migrate the database, and serve the API and the pages."""
    from ulam.api import server
    from ulam.settings import Settings

    server.serve(Settings(data_dir=data_dir) if data_dir else Settings(), host, port)


def worker() -> None:
    """Train models from the Redis queue."""
    from ulam.settings import Settings
    from ulam.worker.queue import work

    work(Settings())
