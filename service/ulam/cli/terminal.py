"""Everything that the commands print. Users' text is never read as markup or as an escape."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.table import Table

# Control characters but tab and newline, those that reorder text, and lone surrogates.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A pipe has no edge to wrap at.
_PIPE_WIDTH = 10_000


class Exit(IntEnum):
    FAILED = 1
    UNDECIDED = 3
    NOT_ALLOWED = 4
    NOT_FOUND = 5
    REFUSED = 6
    NOT_CONVERGED = 7
    NOT_RUN = 8


def inert(text: str) -> str:
    """Spell out whatever a terminal would obey."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str | None = None) -> None:
    # A line with a link stays unbroken, so that it can be copied.
    console().print(inert(text), style=style, soft_wrap="://" in text)


def hint(text: str) -> None:
    console(stderr=True).print(inert(text), style="dim", soft_wrap="://" in text)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        console(stderr=True).print(inert(f"Warning: {warning}"), style="yellow")


def say_json(value: Any) -> None:
    """Print one line of JSON. It is ASCII, and so inert too."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value, by_alias=True)), flush=True)


def cell(value: object) -> str:
    """A value on one line, so that it cannot pass for a row of its own."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{name}: {cell(one)}" for name, one in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value)) or "-"
    return re.sub("[\n\t]+", " ", inert(str(value)))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    """Columns whose header starts with > are aligned right. No headers makes a list of facts."""
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, show_header=bool(headers), header_style="bold")
    for header in headers:
        justify: Any = "right" if header.startswith(">") else "left"
        grid.add_column(cell(header.removeprefix(">")), justify=justify, overflow="fold")
    if not headers:
        grid.add_column(style="bold", no_wrap=True)
        grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*map(cell, row))
    return grid


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    grid = table(headers, rows)
    if grid.row_count:
        console().print(grid)
    elif empty:
        say(empty)


def percent(share: float | None, digits: int = 0) -> str:
    return "-" if share is None else f"{100 * share:.{digits}f}%"


def chance(probability: float) -> str:
    """A percentage that is rounded down, so that it never claims more than is known."""
    return f"{int(100 * probability + 1e-9)}%" if probability < 0.999 else ">99%"


def shortened(text: str | None, length: int = 60) -> str | None:
    return text if text is None or len(text) <= length else text[: length - 1] + "…"


@contextmanager
def progress(
    description: str, total: float | None = None, *, in_bytes: bool = False
) -> Iterator["Progress"]:
    """A bar with one task, on stderr if that is a terminal. Without a total it pulses."""
    from rich import progress as bars

    amount = [bars.DownloadColumn()] if in_bytes else [bars.TaskProgressColumn()]
    with bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        *amount,
        bars.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        bar.add_task(cell(description), total=total)
        yield bar
