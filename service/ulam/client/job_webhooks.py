"""A remote job's webhooks."""

from collections.abc import Sequence

from ulam.client.job_handle import JobHandle
from ulam.schemas.webhooks import Deliveries, Delivery, Webhook, Webhooks, WebhookWithSecret


class JobWebhooks(JobHandle):
    def add_webhook(
        self, url: str, events: Sequence[str] | None = None, *, chat: bool = False
    ) -> WebhookWithSecret:
        """Have the job's news posted to a URL.

        Args:
            url: A public address, unless the server allows others.
            events: Some of converged, certified, withdrawn, ended and model-ready. None is all.
            chat: Whether the URL is an incoming webhook of Slack, Mattermost or Google Chat.

        Returns:
            The webhook, with the `secret` that signs its messages. It is shown only this once.

        Example:
            >>> job.add_webhook("https://ci.example/ulam", ["certified"]).secret  # doctest: +SKIP
            'whsec_...'
        """
        path, body = self._route("webhooks"), {"url": url, "events": events, "chat": chat}
        return self._transport.call(WebhookWithSecret, "POST", path, repeatable=False, json=body)

    def webhooks(self) -> list[Webhook]:
        """The job's webhooks, without their secrets."""
        return self._get(Webhooks, "webhooks").webhooks

    def remove_webhook(self, webhook: str) -> None:
        """Stop posting to a webhook, and forget its log.

        Args:
            webhook: Its id.

        Example:
            >>> for webhook in job.webhooks():
            ...     job.remove_webhook(webhook.id)
        """
        self._transport.send("DELETE", self._route("webhooks", webhook), repeatable=False)

    def test_webhook(self, webhook: str) -> Delivery:
        """Queue a message of the type `test`. `deliveries` shows how it fares.

        Args:
            webhook: Its id.

        Example:
            >>> queued = [job.test_webhook(webhook.id) for webhook in job.webhooks()]
        """
        path = self._route("webhooks", webhook, "test")
        return self._transport.call(Delivery, "POST", path, repeatable=False)

    def deliveries(self, webhook: str, limit: int = 50) -> list[Delivery]:
        """A webhook's messages and how each fared, newest first.

        Args:
            webhook: Its id.
            limit: The most to return.

        Example:
            >>> logs = {webhook.url: job.deliveries(webhook.id) for webhook in job.webhooks()}
        """
        return self._get(Deliveries, "webhooks", webhook, "deliveries", limit=limit).deliveries
