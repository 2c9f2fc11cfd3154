"""Labelling in the terminal."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from ulam.cli.session import JobName, Session
from ulam.cli.terminal import cell, console, count, inert, say, say_table, shortened
from ulam.errors import Conflict

if TYPE_CHECKING:
    from ulam.client.labelling import Labeller
    from ulam.schemas.queries import Query, ShownItem, Turn

KEYS = "1234567890"
COMMANDS = "n note   s skip   u undo   / type a class   q quit"
SHOWN_MATCHES = 20


def label(session: Session, job: JobName) -> None:
    """Label items here, one key an answer. An invitation link works as JOB.

    From a pipe, it reads one key or one class name a line.
    """
    remote = session.job(job)
    info = remote.info()
    if not info.classes:
        raise Conflict("This job has no pool yet.")
    sitting = _Sitting(remote.labeller(), info.classes)
    say(cell(info.name), "bold")
    if info.instructions:
        say(info.instructions)
    try:
        sitting.run()
    except (EOFError, KeyboardInterrupt):
        say()
    if not session.printed_json({"answers": len(sitting.answered)}):
        say(f"You gave {count(len(sitting.answered), 'answer')}.")


def my_answers(
    session: Session,
    job: JobName,
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest.")] = 20,
) -> None:
    """Show your own latest answers in a job."""
    own = session.job(job).labeller().answers(limit)
    if not session.printed_json(own):
        say(f"You have given {count(own.count, 'answer')}.")
        rows = [(one.item.id, shortened(one.item.text), one.label, one.note) for one in own.recent]
        say_table(["Item", "Text", "Label", "Note"], rows)


class _Sitting:
    def __init__(self, labeller: "Labeller", classes: list[str]) -> None:
        self.labeller = labeller
        self.classes = classes
        # Key 1 answering "0" would be a trap, so classes that are digits are their own keys.
        keys = classes if set(classes) <= set(KEYS) else KEYS
        self.keys = dict(zip(keys, classes, strict=False))
        self.answered: list[Query] = []

    def run(self) -> None:
        turn = self.labeller.ask()
        waiting = False
        while turn.status != "done":
            if turn.status == "query":
                turn, waiting = self._answer(turn.query), False
                continue
            if not waiting:
                say(f"\n{cell(turn.reason)} Waiting; Ctrl-C quits.", "dim")
            time.sleep(turn.retry_after)
            turn, waiting = self.labeller.ask(), True
        say(f"\n{cell(turn.reason)}", "bold")

    def _answer(self, query: "Query") -> "Turn":
        """Read keys until one of them settles this query, or an earlier one that was undone."""
        note = None
        self._show(query.item)
        while True:
            key = _read_key()
            if key == "q":
                raise EOFError
            if key == "s":
                say("Skipped.", "dim")
                return self.labeller.skip(query.id)
            if key == "n":
                note = input("Which words decided it? ").strip() or None
                say("Now the answer.", "dim")
            elif key == "u" and self.answered:
                query, note = self.answered[-1], None
                self.labeller.undo(query.id)
                self.answered.pop()
                say("Withdrew your last answer.", "dim")
                self._show(query.item)
            elif key == "u":
                say("Nothing to undo.", "dim")
            elif (chosen := self._class_for(key)) is not None:
                turn = self.labeller.answer(query.id, chosen, note)
                self.answered.append(query)
                say(f"→ {cell(chosen)}", "green")
                return turn

    def _class_for(self, key: str) -> str | None:
        if key in self.keys:
            return self.keys[key]
        if key != "/" and sys.stdin.isatty():
            return None
        typed = (input("Class: ") if key == "/" else key).strip().casefold()
        if not typed:
            return None
        exact = [name for name in self.classes if name.casefold() == typed]
        matches = exact or [name for name in self.classes if typed in name.casefold()]
        if len(matches) == 1 and (exact or key == "/"):
            return matches[0]
        if not sys.stdin.isatty():
            # Reading on would give every later line to the wrong item.
            raise Conflict(f"{typed!r} is neither a key nor one of this job's classes.")
        say(f"Which? {cell(matches[:SHOWN_MATCHES])}" if matches else "No such class.", "yellow")
        return None

    def _show(self, item: "ShownItem") -> None:
        from rich.panel import Panel
        from rich.text import Text

        lines = [item.text] if item.text else []
        if item.image:
            embedded = item.image.startswith("data:")
            lines.append("(An image: open your link in a browser.)" if embedded else item.image)
        lines += [f"{name}: {value}" for name, value in item.metadata.items()]
        body, title = Text(inert("\n".join(lines))), Text(cell(item.id))
        say()
        console().print(Panel(body, title=title, title_align="left", width=100, border_style="dim"))
        say("   ".join(f"{key} {cell(name)}" for key, name in self.keys.items()), "bold")
        say(COMMANDS, "dim")


def _read_key() -> str:
    return typer.getchar().lower() if sys.stdin.isatty() else input().strip()
