"""`ulam demo`: the whole job on handwritten digits."""

import sys
from typing import Annotated

import typer

from ulam.cli.session import AsJson


def demo(
    stay: Annotated[
        bool | None,
        typer.Option(
            "--stay/--exit",
            help="Open the dashboard and leave the server running, or print the result and exit.",
            show_default="stay in a terminal",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31, help="Picks the split and the annotators' mistakes.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """See it work: find the best of 36 digit classifiers, and certify it.

    Starts a server of its own in a temporary folder. Simulated annotators, who make mistakes,
    answer over HTTP. Nothing is kept afterwards.
    """
    from ulam.cli.demo.server import demo_server

    with demo_server() as server:
        # Imported here, so that scikit-learn loads while the server starts.
        from ulam.cli.demo.story import Story

        if stay is None:
            stay = sys.stdout.isatty() and not as_json
        Story(server, seed, stay=stay, as_json=as_json).tell()
