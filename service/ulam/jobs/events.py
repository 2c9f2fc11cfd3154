"""Tells listeners, here and on other replicas, that a job has changed.

An event carries no data and may come twice: it only means "read the database again".
"""

import asyncio
import contextlib
import threading
from collections.abc import Iterable, Iterator
from typing import Literal

RedisState = Literal["ok", "down", "full", "not configured"]


class Events:
    def __init__(self, redis_url: str | None) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[str, dict[asyncio.Event, asyncio.AbstractEventLoop]] = {}
        self._relay = None
        if redis_url:
            from ulam.jobs.relay import Relay  # redis is slow to import

            self._relay = Relay(redis_url, self._wake)

    def publish(self, job_id: str) -> None:
        """Safe from any thread. It never waits for Redis, and never fails."""
        self._wake([job_id])
        if self._relay:
            self._relay.publish(job_id)

    @contextlib.contextmanager
    def listen(self, job_id: str) -> Iterator[asyncio.Event]:
        """An event of the running loop, set on each change. Clear it before reading the job."""
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        with self._lock:
            self._listeners.setdefault(job_id, {})[changed] = loop
        try:
            yield changed
        finally:
            with self._lock:
                del self._listeners[job_id][changed]
                if not self._listeners[job_id]:
                    del self._listeners[job_id]

    def redis_state(self) -> RedisState:
        """It waits for Redis, so keep it off the event loop."""
        return self._relay.state() if self._relay else "not configured"

    def close(self) -> None:
        """Send what is unsent, and let go of Redis."""
        if self._relay:
            self._relay.close()

    def _wake(self, job_ids: Iterable[str] | None) -> None:
        with self._lock:
            jobs = self._listeners if job_ids is None else job_ids
            listeners = [pair for job in jobs for pair in self._listeners.get(job, {}).items()]
        for changed, loop in listeners:
            if not changed.is_set():
                with contextlib.suppress(RuntimeError):  # Its loop has closed.
                    loop.call_soon_threadsafe(changed.set)
