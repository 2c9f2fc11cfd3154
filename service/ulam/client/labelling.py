"""Taking turns in a job, by hand or with a function."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, Self

from pydantic import RootModel

from ulam.client.transport import Transport, route
from ulam.schemas.jobs import JobBrief
from ulam.schemas.queries import Next, Output, OwnAnswers, Turn

_TurnReply = RootModel[Turn]
_VERDICTS = ["wrong", "right"]


class OutputText(str):
    """An output's text, with what it rests on."""

    context: str | None

    def __new__(cls, output: Output) -> Self:
        text = super().__new__(cls, output.text)
        text.context = output.context
        return text

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


class Labeller:
    """One annotator's side of a job. Get it from `RemoteJob.labeller`.

    Every call is safe to repeat. A *turn* has the `status` "query", "wait" or "done".

    Example:
        >>> labeller = job.labeller()
        >>> turn = labeller.ask()
        >>> turn.query.item.text
        '... meal'
        >>> labeller.answer(turn.query.id, "pos").status
        'query'
    """

    def __init__(self, transport: Transport, job: str) -> None:
        self._transport = transport
        self._job = job

    def ask(self) -> Turn:
        """The open query, a new one, or word to wait or stop."""
        path = route("jobs", self._job, "queries")
        return self._transport.call(_TurnReply, "POST", path, repeatable=True).root

    def answer(
        self,
        query: str,
        label: object,
        note: str | None = None,
        *,
        note_vector: Sequence[float] | None = None,
        overwrite: bool = True,
    ) -> Turn:
        """Answer a query, or correct an earlier answer to it.

        Args:
            query: The query's id.
            label: A class, a rating or a vote, which is sent as `str(label)`. In a job with
                criteria, a dict with an answer for each.
            note: Why: best of all, the words that decided it.
            note_vector: Privileged input as numbers, of one length throughout the job.
            overwrite: If false, a query that has a different answer keeps it, and this raises.

        Returns:
            The next turn.

        Example:
            >>> turn = labeller.answer(labeller.ask().query.id, "neg", note="cold")
        """
        vector = None if note_vector is None else [float(number) for number in note_vector]
        body: dict[str, Any] = {"note": note, "note_vector": vector, "overwrite": overwrite}
        if isinstance(label, Mapping):
            body["labels"] = {name: str(one) for name, one in label.items()}
        else:
            body["label"] = str(label)
        return self._next("PUT", query, "answer", json=body)

    def skip(self, query: str) -> Turn:
        """Leave an item to others.

        Args:
            query: The query's id.

        Returns:
            The next turn.

        Example:
            >>> turn = labeller.skip(labeller.ask().query.id)
        """
        return self._next("POST", query, "skip")

    def undo(self, query: str) -> Turn:
        """Withdraw an answer. Its query can be answered again.

        Args:
            query: The query's id.

        Returns:
            The next turn.

        Example:
            >>> query = labeller.ask().query
            >>> turn = labeller.answer(query.id, "pos")
            >>> turn = labeller.undo(query.id)
            >>> labeller.answers().count
            0
        """
        return self._next("DELETE", query, "answer")

    def answers(self, limit: int = 20) -> OwnAnswers:
        """This annotator's own answers.

        Args:
            limit: The most to list.

        Returns:
            Their `count`, and the `recent` ones, newest first.

        Example:
            >>> turn = labeller.answer(labeller.ask().query.id, "pos")
            >>> labeller.answers(limit=1).recent[0].label
            'pos'
        """
        path = route("jobs", self._job, "my-answers")
        return self._transport.get(OwnAnswers, path, params={"limit": limit})

    def run(self, judge: Callable[..., Any], *, limit: int | None = None, wait: bool = True) -> int:
        """Let a function answer until the job has nothing more for it.

        Args:
            judge: Gets an item, and returns a label, a `(label, note)` pair, or None to skip. If it
                raises, so does `run`, and the next `run` starts at the same item. With free text
                it gets the item and then each output's text, whose `context` is what it rests on.
                In a grade job its label may be True or False.
            limit: The most calls to make to `judge`, counting those that end in a skip.
            wait: Whether to wait while the job is paused or others hold the remaining items.

        Returns:
            How many answers it gave.

        Example:
            >>> labeller.run(lambda item: "pos" if "tasty" in item.text else "neg", limit=3)
            3
        """
        calls = answered = 0
        is_graded = cache(
            lambda: self._transport.get(JobBrief, route("jobs", self._job)).classes == _VERDICTS
        )
        turn = self.ask()
        while turn.status != "done" and (limit is None or calls < limit):
            if turn.status == "wait":
                if not wait:
                    break
                time.sleep(turn.retry_after)
                turn = self.ask()
                continue
            item, output = turn.query.item, turn.query.output
            verdict = judge(
                item, *map(OutputText, [output] if output else turn.query.outputs or ())
            )
            calls += 1
            label, note = verdict if isinstance(verdict, tuple) else (verdict, None)
            if output and label in (True, False) and is_graded():
                label = "right" if label else "wrong"
            if label is None:
                turn = self.skip(turn.query.id)
            else:
                turn = self.answer(turn.query.id, label, note)
                answered += 1
        return answered

    def _next(self, method: str, query: str, action: str, **request: Any) -> Turn:
        path = route("queries", query, action)
        return self._transport.call(Next, method, path, repeatable=True, **request).next
