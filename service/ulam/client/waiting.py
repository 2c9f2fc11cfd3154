"""Waiting on the server, by polling or by listening to its events."""

import math
import time
from collections.abc import Callable, Iterator

from ulam.client.errors import Unreachable
from ulam.client.transport import Transport
from ulam.schemas.jobs import Job
from ulam.schemas.reports import Convergence

LONGEST_POLL_SECONDS = 1.0
RECONNECT_SECONDS = 0.5


def polls(timeout: float | None, awaited: str) -> Iterator[None]:
    """Yield whenever it is time to look again, until that would be after `timeout`."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    pause = 0.05
    while True:
        yield
        left = deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError(f"Still waiting for {awaited} after {timeout:g} seconds.")
        time.sleep(min(pause, left))
        pause = min(1.5 * pause, LONGEST_POLL_SECONDS)


def has_verdict(now: Convergence, job: Callable[[], Job]) -> bool:
    """Whether there is nothing more to wait for. An audit or measurement is part of the search."""
    if now.converged or now.reason or now.state in ("teaching", "done"):
        return True
    return has_nothing_to_compare(now) and is_measured(now, job().precision)


def has_nothing_to_compare(now: Convergence) -> bool:
    return now.verdict is not None and now.verdict.kind == "nothing-to-compare"


def is_measured(now: Convergence, precision: float | None) -> bool:
    """As finely as was asked, if that was asked and there is a hypothesis to measure."""
    if precision is None or now.leader is None:
        return True
    score, reach = now.measured, precision * now.score.scale.span
    return score is not None and max(score.value - score.low, score.high - score.value) <= reach


def changes(transport: Transport, path: str) -> Iterator[Convergence]:
    """Each new convergence in a job's event stream, which is reopened whenever it drops."""
    last = None
    while True:
        opened = False
        try:
            with transport.stream(path) as reply:
                opened = True
                for data in _event_data(reply.iter_bytes()):
                    if data != last:
                        last = data
                        yield transport.parse(Convergence, data)
        except Unreachable as error:
            if not opened or isinstance(error.__cause__, ValueError):
                raise
        time.sleep(RECONNECT_SECONDS)


def _event_data(chunks: Iterator[bytes]) -> Iterator[bytes]:
    # Not iter_lines, which also splits at U+2028, and JSON may hold that in a name.
    pending = b""
    for chunk in chunks:
        *events, pending = (pending + chunk).replace(b"\r\n", b"\n").split(b"\n\n")
        for event in events:
            fields = [line.partition(b":") for line in event.split(b"\n")]
            if any(
                name == b"event" and value.strip() == b"convergence" for name, _, value in fields
            ):
                yield b"\n".join(value for name, _, value in fields if name == b"data")
