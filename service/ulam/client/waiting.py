"""Waiting on the server, by polling or by listening to its events."""

import math
import time
from collections.abc import Iterator

from ulam.client.errors import Unreachable
from ulam.client.transport import Transport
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


def search_has_ended(now: Convergence) -> bool:
    """Whether the verdict stands. An audit or a measurement is part of the search."""
    return bool(now.converged or now.reason or now.state in ("teaching", "done"))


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
