import pytest

from tests.service.drivers import Driver
from tests.support import Server, wait_until
from tests.support.receiver import Receiver


@pytest.mark.slow
def test_a_webhook_is_added_tried_and_removed(run, monkeypatch):
    with Server(env={"ULAM_WEBHOOK_NETWORKS": "127.0.0.1"}) as server, Receiver() as receiver:
        monkeypatch.setenv("ULAM_URL", server.url)
        monkeypatch.setenv("ULAM_TOKEN", server.admin_token)
        job = Driver.create(server, None).id
        assert (
            "whsec_" in run("webhooks", "add", job, receiver.url, "--event", "ended", "--chat").out
        )
        assert (
            "model-ready" in run("webhooks", "add", job, receiver.url, "--event", "x", code=6).err
        )
        [hook] = run("webhooks", "list", job, "--json")
        assert (hook["events"], hook["chat"]) == (["ended"], True)
        run("webhooks", "test", job, hook["id"])
        wait_until(lambda: "HTTP 204" in run("webhooks", "deliveries", job, hook["id"]).out)
        run("webhooks", "remove", job, hook["id"])
        assert "No webhooks" in run("webhooks", "list", job).out
