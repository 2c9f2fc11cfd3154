import secrets
import signal
import time

import pytest

from tests.support import Server, wait_until


def statuses(servers, count, token=None):
    """Of requests by one caller to each server in turn. An unknown token is counted too."""
    token = token or secrets.token_hex()
    clients = [server.client(token) for server in servers]
    return [clients[n % len(clients)].get("/v1/me").status_code for n in range(count)]


def test_a_token_over_its_limit_is_told_when_to_return(guarded_server):
    assert statuses([guarded_server], 5, guarded_server.admin_token) == [200] * 5
    refusal = guarded_server.admin.get("/v1/me")
    assert refusal.status_code == 429
    assert refusal.headers["content-type"] == "application/problem+json"
    assert "5 per 1 hour" in refusal.json()["detail"]
    assert 3000 < int(refusal.headers["retry-after"]) <= 3600
    respelt = {"Authorization": f"bearer  {guarded_server.admin_token}"}
    assert guarded_server.anonymous.get("/v1/me", headers=respelt).status_code == 429
    assert guarded_server.admin.get("/readyz").status_code == 200
    assert statuses([guarded_server], 1) == [401]


@pytest.mark.slow
def test_waiting_for_retry_after_is_enough():
    with Server(env={"ULAM_RATE_LIMIT": "1/2 seconds"}) as server:
        replies = (server.admin.get("/v1/me") for _ in range(100))
        refusal = next(reply for reply in replies if reply.status_code == 429)
        time.sleep(int(refusal.headers["retry-after"]))
        assert server.admin.get("/v1/me").status_code == 200


@pytest.mark.slow
def test_replicas_share_a_limit_and_outlive_redis(redis):
    options = {"redis_url": redis.url, "env": {"ULAM_RATE_LIMIT": "4/hour"}}
    shared, separate = [401] * 4 + [429] * 6, [401] * 8 + [429] * 2
    with Server(**options) as first, Server(**options) as second:
        replicas = [first, second]
        wait_until(lambda: statuses(replicas, 10, f"secret-{secrets.token_hex()}") == shared)
        assert not redis.client.keys("*secret-*")

        redis.send_signal(signal.SIGSTOP)  # Worse than down: it accepts, and never answers.
        assert statuses(replicas, 10) == separate
        redis.kill()
        assert statuses(replicas, 10) == separate
        redis.start()
        wait_until(lambda: statuses(replicas, 10) == shared, "the limit to be shared again")
