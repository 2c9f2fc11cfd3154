"""Sends queued webhook messages. Each webhook has a thread, so a slow one delays no other."""

import logging
import threading
from contextlib import suppress

from ulam.errors import Unavailable
from ulam.jobs.service import Service
from ulam.store import webhooks

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 32


class Outbox:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._sending: dict[str, threading.Thread] = {}

    def __call__(self) -> None:
        sending = self._sending = {id: t for id, t in self._sending.items() if t.is_alive()}
        for id in webhooks.with_messages_due(self._service.database):
            if id not in sending and len(sending) < _MOST_AT_ONCE:
                # A message that a shutdown cuts short is sent again.
                sending[id] = threading.Thread(target=self._send, args=[id], daemon=True)
                sending[id].start()

    def _send(self, webhook_id: str) -> None:
        from ulam.jobs.webhooks.sending import send_due  # httpx is slow to import

        try:
            with suppress(Unavailable):
                send_due(
                    self._service.database, webhook_id, self._service.settings.webhook_networks
                )
        except Exception:
            log.exception("Sending to webhook %s failed", webhook_id)
