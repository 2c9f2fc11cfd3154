"""One thread works on a job at a time, and serves everyone who is waiting: a group commit."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

from ulam.schemas.queries import Answer, Turn
from ulam.store.answers import Action

_LONGEST_LINGER = 0.06  # long enough for eight callers to return on a slow machine


class Submission(NamedTuple):
    query_id: str
    action: Action
    answer: Answer | None = None


class Ticket(Future[Turn]):
    """An annotator's request, and in time their next turn or the reason for a refusal."""

    def __init__(self, annotator: str, submission: Submission | None) -> None:
        super().__init__()
        self.set_running_or_notify_cancel()  # a caller who leaves cannot cancel it
        self.annotator, self.submission = annotator, submission


class RoundQueue:
    def __init__(self) -> None:
        lock = threading.Lock()
        self._freed, self._arrived = threading.Condition(lock), threading.Condition(lock)
        self._busy = False
        self._next_has_thread = False  # whether some thread waits to serve the next batch
        self._waiting: list[Ticket] = []
        self._expected = 0  # how many the last round served or kept waiting
        self._linger_until = 0.0

    @contextmanager
    def join(self, ticket: Ticket) -> Iterator[list[Ticket]]:
        """Yield the batch that this thread is to serve: empty, and at once, if another will.

        So however many wait for a job, they take two threads.
        An error in serving goes to every ticket that is still open.
        """
        batch = self._wait_for_batch(ticket)
        if not batch:
            yield batch
            return
        began = time.monotonic()
        try:
            yield batch
        except Exception as error:
            for unserved in batch:
                if not unserved.done():
                    unserved.set_exception(error)
        finally:
            ended = time.monotonic()
            self._expected = len({ticket.annotator for ticket in (*batch, *self._waiting)})
            self._linger_until = ended + min(2 * (ended - began), _LONGEST_LINGER)
            self._leave()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep rounds out meanwhile."""
        with self._freed:
            self._freed.wait_for(lambda: not self._busy)
            self._busy = True
        try:
            yield
        finally:
            self._leave()

    def _wait_for_batch(self, ticket: Ticket) -> list[Ticket]:
        with self._freed:
            self._waiting.append(ticket)
            if len(self._waiting) >= self._expected:
                self._arrived.notify()
            if self._next_has_thread:
                return []
            self._next_has_thread = True
            self._freed.wait_for(lambda: not self._busy)
            self._busy = True
            # When rounds follow on each other's heels, give the last one's callers time to return.
            # Otherwise fast annotators settle into two groups, and pay for two refits.
            if (patience := self._linger_until - time.monotonic()) > 0:
                self._arrived.wait_for(lambda: len(self._waiting) >= self._expected, patience)
            batch, self._waiting, self._next_has_thread = self._waiting, [], False
            return batch

    def _leave(self) -> None:
        with self._freed:
            self._busy = False
            self._freed.notify_all()
