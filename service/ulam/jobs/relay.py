"""Carries the news of changed jobs between replicas, through Redis."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterable
from typing import Literal

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

CHANNEL = "ulam:changed-jobs:1"
BATCH_SECONDS = 0.05
PATIENCE_SECONDS = 1

log = logging.getLogger(__name__)


class Relay:
    """`wake` is told which jobs have changed elsewhere, or None when any may have."""

    def __init__(self, url: str, wake: Callable[[Iterable[str] | None], None]) -> None:
        self._wake, self._name, self._lock = wake, secrets.token_hex(8), threading.Lock()
        self._unsent: set[str] = set()
        self._has_unsent, self._closed = threading.Event(), threading.Event()
        self._redis = redis.Redis.from_url(
            url,
            decode_responses=True,
            socket_timeout=PATIENCE_SECONDS,
            socket_connect_timeout=PATIENCE_SECONDS,
            health_check_interval=10,
            retry=Retry(NoBackoff(), retries=1),
        )
        self._threads = [
            threading.Thread(target=work, name="ulam-events", daemon=True)
            for work in (self._send, self._receive)
        ]
        for thread in self._threads:
            thread.start()

    def publish(self, job_id: str) -> None:
        with self._lock:
            self._unsent.add(job_id)
        self._has_unsent.set()

    def state(self) -> Literal["ok", "down", "full"]:
        """It writes, since a full Redis still answers a ping."""
        try:
            self._redis.set("ulam:probe", "", ex=1)
        except redis.OutOfMemoryError:
            return "full"
        except redis.RedisError:
            return "down"
        return "ok"

    def close(self) -> None:
        self._closed.set()
        self._has_unsent.set()
        for thread in self._threads:
            thread.join()
        self._redis.close()

    def _send(self) -> None:
        closing = False
        while not closing:
            self._has_unsent.wait()
            self._has_unsent.clear()
            closing = self._closed.is_set()
            with self._lock:
                job_ids, self._unsent = self._unsent, set()
            try:
                if job_ids:
                    self._redis.publish(CHANNEL, " ".join([self._name, *job_ids]))
            except redis.RedisError:
                pass  # Replicas that lose Redis read the database unprompted.
            self._closed.wait(BATCH_SECONDS)

    def _receive(self) -> None:
        was_connected = True
        while not self._closed.is_set():
            try:
                with self._redis.pubsub() as subscription:
                    subscription.subscribe(CHANNEL)
                    was_connected = True
                    self._pass_on(subscription)
            except redis.RedisError:
                if was_connected:
                    log.warning("Redis does not answer, so event streams poll the database")
                was_connected = False
                self._wake(None)
                self._closed.wait(PATIENCE_SECONDS)

    def _pass_on(self, subscription: redis.client.PubSub) -> None:
        while not self._closed.is_set():
            match subscription.get_message(timeout=0.25):
                case {"type": "subscribe"}:
                    self._wake(None)  # Anything may have changed while nobody was subscribed.
                case {"type": "message", "data": str(data)}:
                    sender, *job_ids = data.split(" ")
                    if sender != self._name:
                        self._wake(job_ids)
