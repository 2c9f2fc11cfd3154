"""Having a job's events posted to other programs."""

from typing import Annotated

import typer

from ulam.cli.session import JobName, Session
from ulam.cli.terminal import cell, hint, say, say_table

WebhookId = Annotated[str, typer.Argument(metavar="WEBHOOK", help="Its id.")]


def add(
    session: Session,
    job: JobName,
    address: Annotated[str, typer.Argument(metavar="URL", help="Where to post.")],
    event: Annotated[
        list[str] | None,
        typer.Option(
            help="converged, certified, withdrawn, ended or model-ready. May be repeated.",
            show_default="all",
        ),
    ] = None,
    chat: Annotated[
        bool,
        typer.Option("--chat", help="Send only the text, for Slack, Mattermost or Google Chat."),
    ] = False,
) -> None:
    """Post a job's events to a URL, and print the secret that signs it."""
    webhook = session.job(job).add_webhook(address, event or None, chat=chat)
    if not session.printed_json(webhook):
        say(f"Added webhook {webhook.id}. Its secret, shown only this once:")
        say(f"  {webhook.secret}", "cyan")


def list_webhooks(session: Session, job: JobName) -> None:
    """List a job's webhooks."""
    webhooks = session.job(job).webhooks()
    if not session.printed_json(webhooks):
        rows = [
            (one.id, one.url, "disabled" if one.disabled else ", ".join(one.events))
            for one in webhooks
        ]
        say_table(["Id", "URL", "Events"], rows, empty="No webhooks.")
        if any(one.disabled for one in webhooks):
            hint("A webhook that replies 410 is disabled, until `ulam webhooks test` reaches it.")


def test(session: Session, job: JobName, webhook: WebhookId) -> None:
    """Send a webhook a test message."""
    delivery = session.job(job).test_webhook(webhook)
    if not session.printed_json(delivery):
        say(f"Queued {delivery.id}.")
        hint("`ulam webhooks deliveries` shows how it fares.")


def deliveries(session: Session, job: JobName, webhook: WebhookId) -> None:
    """Show a webhook's latest messages, and whether each was delivered."""
    log = session.job(job).deliveries(webhook)
    if not session.printed_json(log):
        rows = [
            (
                f"{d.created_at.astimezone():%Y-%m-%d %H:%M}",
                d.event,
                d.outcome,
                d.attempts,
                d.result,
            )
            for d in log
        ]
        say_table(["Time", "Event", "Outcome", ">Attempts", "Result"], rows, empty="Nothing yet.")


def remove(session: Session, job: JobName, webhook: WebhookId) -> None:
    """Stop posting to a webhook."""
    session.job(job).remove_webhook(webhook)
    if not session.printed_json({"removed": webhook}):
        say(f"Removed webhook {cell(webhook)}.")
