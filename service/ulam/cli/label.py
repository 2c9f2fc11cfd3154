"""Labelling in the terminal."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from ulam.cli.rating import Ratings, in_words
from ulam.cli.session import JobName, Session
from ulam.cli.showing import keys_for, say_query
from ulam.cli.terminal import cell, say, say_table, shortened
from ulam.errors import Conflict
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.client.labelling import Labeller
    from ulam.schemas.jobs import Form
    from ulam.schemas.queries import Query, Turn

COMMANDS = "n note   s skip   u undo   / type a class   q quit"
SHOWN_MATCHES = 20


def label(session: Session, job: JobName) -> None:
    """Label items in the terminal, with one key for each. An invitation link works as JOB.

    From a pipe, it reads one key or one class name from each line.
    """
    remote = session.job(job)
    info = remote.info()
    if not info.classes:
        raise Conflict("This job has no pool yet.")
    sitting = _Sitting(remote.labeller(), info.classes, info.form)
    say(cell(info.name), "bold")
    if info.instructions:
        say(info.instructions)
    try:
        sitting.run()
    except (EOFError, KeyboardInterrupt):
        say()
    if not session.printed_json({"answers": len(sitting.answered)}):
        say(f"You gave {counted(len(sitting.answered), 'answer')}.")


def my_answers(
    session: Session,
    job: JobName,
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest.")] = 20,
) -> None:
    """Show your own latest answers in a job."""
    own = session.job(job).labeller().answers(limit)
    if not session.printed_json(own):
        say(f"You have given {counted(own.count, 'answer')}.")
        rows = [
            (
                one.item.id,
                shortened((one.output or one.item).text),
                in_words(one.label, one.labels),
                one.note,
            )
            for one in own.recent
        ]
        say_table(["Item", "Text", "Label", "Note"], rows)


class _Sitting:
    def __init__(self, labeller: "Labeller", classes: list[str], form: "Form | None") -> None:
        self.labeller, self.classes, self.form = labeller, classes, form
        self.ratings: Ratings | None = None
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
        self._show(query)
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
            elif key == "u" and self.ratings and self.ratings.given:
                self.ratings.given.pop()
                self.ratings.prompt()
            elif key == "u" and self.answered:
                query, note = self.answered[-1], None
                self.labeller.undo(query.id)
                self.answered.pop()
                say("Withdrew your last answer.", "dim")
                self._show(query)
            elif key == "u":
                say("Nothing to undo.", "dim")
            elif (chosen := self._chosen(key, query)) is not None:
                turn = self.labeller.answer(query.id, chosen, note)
                self.answered.append(query)
                say(
                    f"→ {cell(chosen if isinstance(chosen, str) else in_words(None, chosen))}",
                    "green",
                )
                return turn

    def _chosen(self, key: str, query: "Query") -> str | dict[str, str] | None:
        return self.ratings.take(key) if self.ratings else _class_for(key, self._offered(query))

    def _offered(self, query: "Query") -> list[str]:
        return query.item.offered or self.classes

    def _show(self, query: "Query") -> None:
        say_query(query, None if self.form else keys_for(self._offered(query)))
        say(COMMANDS.replace("a class", "a rating") if self.form else COMMANDS, "dim")
        if self.form:
            self.ratings = Ratings(self.form, keys_for(self.classes) if self.form.keyed else {})
            self.ratings.prompt()


def _class_for(key: str, classes: list[str]) -> str | None:
    if key in (keys := keys_for(classes)):
        return keys[key]
    if key != "/" and sys.stdin.isatty():
        return None
    typed = (input("Class: ") if key == "/" else key).strip().casefold()
    if not typed:
        return None
    exact = [name for name in classes if name.casefold() == typed]
    matches = exact or [name for name in classes if typed in name.casefold()]
    if len(matches) == 1 and (exact or key == "/"):
        return matches[0]
    if not sys.stdin.isatty():
        # Reading on would give every later line to the wrong item.
        raise Conflict(f"{typed!r} is neither a key nor one of this item's classes.")
    say(f"Which? {cell(matches[:SHOWN_MATCHES])}" if matches else "No such class.", "yellow")
    return None


def _read_key() -> str:
    return typer.getchar().lower() if sys.stdin.isatty() else input().strip()
