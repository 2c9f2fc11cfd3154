"""Webhooks. Every connection here goes to a receiver of the test's own, on loopback."""

import json
import socket
import ssl
import time
from contextlib import closing
from email.utils import formatdate
from ipaddress import ip_network

import pytest
from standardwebhooks import Webhook as Verifier

import ulam
from tests.service.drivers import Driver, one_clear_winner, parity, refusal
from tests.support import Server, wait_until
from tests.support.jobs import checked
from tests.support.receiver import Receiver
from tests.support.tls import make_certificate
from ulam.errors import Invalid
from ulam.jobs.webhooks import addresses, messages, sending
from ulam.schemas.jobs import JobSettings
from ulam.schemas.users import User
from ulam.schemas.webhooks import Webhook
from ulam.store import jobs, users, webhooks
from ulam.store.database import Database
from ulam.store.migrate import migrate

LOOPBACK = [ip_network("127.0.0.1")]


@pytest.fixture(scope="module")
def site(postgres):
    env = {"ULAM_WEBHOOK_NETWORKS": "127.0.0.1"}
    with Server(database_url=postgres.new_database(), env=env) as server:
        yield server


@pytest.mark.slow
def test_a_jobs_whole_story_arrives_signed(site):
    job = Driver.create(
        site, one_clear_winner(), name="<!channel> @all", certify=True, train_after=20
    )
    with (
        Receiver() as everything,
        Receiver() as picky,
        ulam.Client(site.url, site.admin_token) as client,
    ):
        remote = client.job(job.id)
        hook = remote.add_webhook(everything.url)
        remote.add_webhook(picky.url, ["ended"])
        job.annotator().work(parity)
        wait_until(lambda: {"ended", "model-ready"} <= set(everything.types()), "the job's end")
        remote.exclude("first")
        wait_until(lambda: "withdrawn" in everything.types() and picky.received, "the withdrawal")
        sent = [Verifier(hook.secret).verify(*message) for message in everything.received]
        news = [message for message in sent if message["type"] != "model-ready"]
        assert [m["type"] for m in news][:4] == ["converged", "certified", "ended", "withdrawn"]
        assert news[1]["data"]["convergence"]["certificate"]["leader"] == "good"
        assert news[1]["text"].startswith("&lt;!channel&gt; @\u200ball: good is certified")
        assert set(picky.types()) == {"ended"}
        wait_until(
            lambda: {d.outcome for d in remote.deliveries(hook.id)} == {"delivered"}, "the log"
        )
        assert hook.secret not in site.admin.get(f"{job.path}/webhooks").text + site.log
        remote.remove_webhook(hook.id)
        assert [listed.url for listed in remote.webhooks()] == [picky.url]
        checked(site.admin.get(job.path))
        site.admin.delete(job.path).raise_for_status()


@pytest.fixture
def remote(site):
    with ulam.Client(site.url, site.admin_token) as client:
        yield client.job(Driver.create(site, one_clear_winner(), name="Reviews").id)


def tried(remote, hook):
    """The log, once a test has had its reply."""
    remote.test_webhook(hook.id)
    wait_until(lambda: remote.deliveries(hook.id)[0].result, "a reply")
    return remote.deliveries(hook.id)


def test_a_chat_tool_gets_the_text_alone(remote):
    with Receiver() as receiver:
        hook = remote.add_webhook(receiver.url, chat=True)
        tried(remote, hook)
    assert Verifier(hook.secret).verify(*receiver.received[0]) == {
        "text": "Reviews: This webhook works."
    }


def test_retry_after_holds_back_later_messages_too(remote):
    with Receiver(429, retry_after="600") as receiver:
        hook = remote.add_webhook(receiver.url)
        [first] = tried(remote, hook)
        for delivery in first, remote.test_webhook(hook.id):
            assert 550 < delivery.next_attempt_at.timestamp() - time.time() <= 600
        remote.remove_webhook(hook.id)


def test_a_webhook_that_is_gone_is_disabled_until_a_test_reaches_it(remote):
    with Receiver(500, 410) as receiver:
        hook = remote.add_webhook(receiver.url)
        tried(remote, hook)
        assert [delivery.outcome for delivery in tried(remote, hook)] == ["failed", "failed"]
        remote.change(budget=1)
        remote.labeller().run(lambda item: remote.info().classes[0])
        assert remote.info().state == "done"
        assert (remote.webhooks()[0].disabled, len(remote.deliveries(hook.id))) == (True, 2)
        assert tried(remote, hook)[0].outcome == "delivered"
        assert not remote.webhooks()[0].disabled


def test_only_a_jobs_managers_see_its_webhooks_and_loopback_needs_allowing(site, server):
    job, other = Driver.create(site, None), Driver.create(site, None)
    with Receiver() as receiver:
        new = {"url": receiver.url}
        hook = checked(site.admin.post(f"{job.path}/webhooks", json=new))["id"]
        refusal(job.annotator("watcher", "viewer").client.get(f"{job.path}/webhooks"), 403)
        refusal(site.admin.delete(f"{other.path}/webhooks/{hook}"), 404)
        refused = server.admin.post(f"{Driver.create(server, None).path}/webhooks", json=new)
        assert "ULAM_WEBHOOK_NETWORKS" in refusal(refused, 422)
    for url in ("file:///hook", "hook", "http://", "http://127.0.0.1:99999", "http://[::1"):
        assert "url:" in refusal(site.admin.post(f"{job.path}/webhooks", json={"url": url}), 422)


@pytest.fixture
def resolver(monkeypatch):
    """A list of what each look-up will find. Nothing is really looked up."""
    answers = []

    class Names:
        SOCK_STREAM = socket.SOCK_STREAM

        @staticmethod
        def getaddrinfo(*_, **__):
            return [(0, 0, 0, "", (address, 0)) for address in answers.pop(0)]

    monkeypatch.setattr(addresses, "socket", Names)
    return answers


NOT_PUBLIC = """127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1
192.0.0.200 :: ::1 fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_the_check_refuses_a_name_with_any_address_that_is_not_public(resolver, address):
    """The check alone, which opens no connection."""
    url, public = addresses.parsed("https://hook.example"), ["1.2.3.4", "2600::1"]
    resolver += [public, [*public, address]]
    assert addresses.checked_addresses(url, []) == public
    with pytest.raises(Invalid, match="private or local"):
        addresses.checked_addresses(url, [])


@pytest.fixture
def outbox(tmp_path, monkeypatch):
    """Queues one message for a URL. What it returns makes the attempts that are due, at once."""
    monkeypatch.setattr(sending, "PAUSES", (-1, -1))
    with closing(Database(f"sqlite:///{tmp_path / 'ulam.db'}")) as database:
        migrate(database)

        def queue(url):
            with database.write() as connection:
                users.save(connection, User(id="u", name="u", role="admin"), None)
                job = jobs.insert(connection, "u", JobSettings(certify=False, tolerance=0))
                hook = Webhook(id="w", url=url, events=[], created_at=0)
                webhooks.insert(connection, job.id, hook, "whsec_c2VjcmV0")
                messages.queue_test(connection, job, hook)

            def attempt(allowed=LOOPBACK):
                sending.send_due(database, "w", allowed)
                return webhooks.log(database, "w", 1)[0]

            return attempt

        yield queue


@pytest.mark.parametrize(
    ("statuses", "outcome", "attempts"),
    [([500, 307], "delivered", 3), ([500, 500, 500], "failed", 3), ([410], "failed", 1)],
)
def test_a_message_is_tried_again_under_one_id_and_never_redirected(
    outbox, statuses, outcome, attempts
):
    with Receiver(*statuses) as receiver:
        attempt = outbox(receiver.url)
        *_, last = (attempt() for _ in range(5))
    assert (last.outcome, last.attempts, last.next_attempt_at) == (outcome, attempts, None)
    assert [headers["webhook-id"] for _, headers in receiver.received] == [last.id] * attempts


@pytest.mark.parametrize(
    ("header", "wait"),
    [("120", 120), ("{date}", 3600), ("9" * 400, 86_400), ("-5", 0), ("soon", 0), ("1.5e3", 0)],
    ids=["seconds", "date", "too long", "negative", "a word", "a fraction"],
)
def test_retry_after_sets_the_next_attempt(outbox, header, wait):
    header = header.format(date=formatdate(time.time() + 3600, usegmt=True))
    with Receiver(503, retry_after=header) as receiver:
        delivery = outbox(receiver.url)()
    assert delivery.next_attempt_at.timestamp() - time.time() == pytest.approx(wait, abs=30)


def test_each_attempt_checks_the_name_afresh_and_connects_to_what_it_checked(outbox, resolver):
    with Receiver() as receiver:
        host = f"hook.invalid:{receiver.server_port}"
        attempt = outbox(f"http://{host}/")
        resolver += [["127.0.0.1"], ["127.0.0.1"]]
        assert "private or local" in attempt(allowed=[]).result
        assert not receiver.received
        assert attempt().outcome == "delivered"
    [(body, headers)] = receiver.received
    assert (headers["Host"], json.loads(body)["type"]) == (host, "test")


@pytest.mark.parametrize(
    ("host", "trusted", "outcome"),
    [("hook", True, "delivered"), ("other", True, "pending"), ("hook", False, "pending")],
)
def test_https_needs_a_trusted_certificate_for_the_name(
    outbox, resolver, tmp_path, monkeypatch, host, trusted, outcome
):
    certificate, receiver = make_certificate(tmp_path, "DNS:hook.invalid"), Receiver()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, tmp_path / "key")
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    sending._authorities.cache_clear()
    with receiver:
        resolver.append(["127.0.0.1"])
        delivery = outbox(f"https://{host}.invalid:{receiver.server_port}/")()
    assert (delivery.outcome, len(receiver.received)) == (outcome, outcome == "delivered")
    assert ("CERTIFICATE_VERIFY_FAILED" in delivery.result) == (outcome == "pending")


def test_a_receiver_that_never_replies_is_given_up_on(outbox, monkeypatch):
    monkeypatch.setattr(sending, "PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        delivery = outbox(f"http://127.0.0.1:{silent.getsockname()[1]}")()
    assert (delivery.outcome, delivery.result) == ("pending", "No reply in time.")
