"""The command line. Commands import what they need as they run, so that `--help` is quick."""

import typer

from ulam.cli import operate


def main() -> None:
    from ulam.errors import UlamError

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(operate.serve)
    app.command()(operate.worker)
    try:
        app(prog_name="ulam")
    except UlamError as error:
        raise SystemExit(f"Error: {error}") from None
