"""Tells listeners, here and on other replicas, that a job has changed.

An event carries no data and may come twice: it only means "read the database again".
"""

import asyncio
import contextlib
import logging
import secrets
import threading
from collections.abc import Iterable, Iterator
from typing import Literal

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

RedisState = Literal["ok", "down", "full", "not configured"]

CHANNEL = "ulam:changed-jobs:1"
BATCH_SECONDS = 0.05
REDIS_PATIENCE_SECONDS = 1

log = logging.getLogger(__name__)


class Events:
    def __init__(self, redis_url: str | None) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[str, dict[asyncio.Event, asyncio.AbstractEventLoop]] = {}
        self._unsent: set[str] = set()
        self._has_unsent = threading.Event()
        self._closed = threading.Event()
        self._sender_name = secrets.token_hex(8)
        self._redis = _connect(redis_url) if redis_url else None
        self._threads = [
            threading.Thread(target=work, args=[self._redis], name="ulam-events", daemon=True)
            for work in ([self._send, self._receive] if self._redis else [])
        ]
        for thread in self._threads:
            thread.start()

    def publish(self, job_id: str) -> None:
        """Safe from any thread. It never waits for Redis, and never fails."""
        self._wake([job_id])
        if self._redis:
            with self._lock:
                self._unsent.add(job_id)
            self._has_unsent.set()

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
        """It writes to Redis, since a full one still answers a ping. Keep it off the event loop."""
        if not self._redis:
            return "not configured"
        try:
            self._redis.set("ulam:probe", "", ex=1)
        except redis.OutOfMemoryError:
            return "full"
        except redis.RedisError:
            return "down"
        return "ok"

    def close(self) -> None:
        """Send what is unsent, and let go of Redis."""
        self._closed.set()
        self._has_unsent.set()
        for thread in self._threads:
            thread.join()
        if self._redis:
            self._redis.close()

    def _wake(self, job_ids: Iterable[str] | None = None) -> None:
        with self._lock:
            jobs = self._listeners if job_ids is None else job_ids
            listeners = [pair for job in jobs for pair in self._listeners.get(job, {}).items()]
        for changed, loop in listeners:
            if not changed.is_set():
                with contextlib.suppress(RuntimeError):  # Its loop has closed.
                    loop.call_soon_threadsafe(changed.set)

    def _send(self, client: redis.Redis) -> None:
        closing = False
        while not closing:
            self._has_unsent.wait()
            self._has_unsent.clear()
            closing = self._closed.is_set()
            with self._lock:
                job_ids, self._unsent = self._unsent, set()
            try:
                if job_ids:
                    client.publish(CHANNEL, " ".join([self._sender_name, *job_ids]))
            except redis.RedisError:
                pass  # Replicas that lose Redis read the database unprompted.
            self._closed.wait(BATCH_SECONDS)

    def _receive(self, client: redis.Redis) -> None:
        was_connected = True
        while not self._closed.is_set():
            try:
                with client.pubsub() as subscription:
                    subscription.subscribe(CHANNEL)
                    was_connected = True
                    self._relay(subscription)
            except redis.RedisError:
                if was_connected:
                    log.warning("Redis does not answer, so event streams poll the database")
                was_connected = False
                self._wake()
                self._closed.wait(REDIS_PATIENCE_SECONDS)

    def _relay(self, subscription: redis.client.PubSub) -> None:
        while not self._closed.is_set():
            match subscription.get_message(timeout=0.25):
                case {"type": "subscribe"}:
                    self._wake()  # Anything may have changed while nobody was subscribed.
                case {"type": "message", "data": str(data)}:
                    sender, *job_ids = data.split(" ")
                    if sender != self._sender_name:
                        self._wake(job_ids)


def _connect(url: str) -> redis.Redis:
    return redis.Redis.from_url(
        url,
        decode_responses=True,
        socket_timeout=REDIS_PATIENCE_SECONDS,
        socket_connect_timeout=REDIS_PATIENCE_SECONDS,
        health_check_interval=10,
        retry=Retry(NoBackoff(), retries=1),
    )
