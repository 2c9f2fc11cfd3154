"""Taking turns in a job, by hand or with a function."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import RootModel

from ulam.client.transport import Transport, route
from ulam.schemas.queries import Next, OwnAnswers, ShownItem, Turn

_TurnReply = RootModel[Turn]


class Labeller:
    """One annotator's side of a job. Every call is safe to repeat. Get it from `job.labeller`."""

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
    ) -> Turn:
        """Answer a query, or correct an earlier answer to it. Returns the next turn."""
        vector = None if note_vector is None else [float(number) for number in note_vector]
        body = {"label": str(label), "note": note, "note_vector": vector}
        return self._next("PUT", query, "answer", json=body)

    def skip(self, query: str) -> Turn:
        """Leave an item to others. Returns the next turn."""
        return self._next("POST", query, "skip")

    def undo(self, query: str) -> Turn:
        """Withdraw an answer. Its query can be answered again. Returns the next turn."""
        return self._next("DELETE", query, "answer")

    def answers(self, limit: int = 20) -> OwnAnswers:
        """How many answers this annotator has given, and the latest of them."""
        path = route("jobs", self._job, "my-answers")
        return self._transport.get(OwnAnswers, path, params={"limit": limit})

    def run(
        self, judge: Callable[[ShownItem], Any], *, limit: int | None = None, wait: bool = True
    ) -> int:
        """Let a function answer until the job is done, and return how many answers it gave.

        `judge` gets an item, and returns a label, a `(label, note)` pair, or None to skip it.
        It stops early after `limit` answers or, without `wait`, when told to wait.
        """
        answered = 0
        turn = self.ask()
        while turn.status != "done" and (limit is None or answered < limit):
            if turn.status == "wait":
                if not wait:
                    break
                time.sleep(turn.retry_after)
                turn = self.ask()
                continue
            verdict = judge(turn.query.item)
            label, note = verdict if isinstance(verdict, tuple) else (verdict, None)
            if label is None:
                turn = self.skip(turn.query.id)
            else:
                turn = self.answer(turn.query.id, label, note)
                answered += 1
        return answered

    def _next(self, method: str, query: str, action: str, **request: Any) -> Turn:
        path = route("queries", query, action)
        return self._transport.call(Next, method, path, repeatable=True, **request).next
