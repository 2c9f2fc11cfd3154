import asyncio
from contextlib import closing

import pytest

from tests.support import wait_until
from ulam.jobs.events import Events
from ulam.jobs.relay import CHANNEL


@pytest.fixture
def replicas(redis):
    with closing(Events(redis.url)) as first, closing(Events(redis.url)) as second:
        wait_for_subscribers(redis)
        yield first, second


def wait_for_subscribers(redis):
    wait_until(lambda: redis.client.pubsub_numsub(CHANNEL)[0][1] == 2, "both to subscribe")


async def heard(changed):
    await asyncio.wait_for(changed.wait(), 60)
    changed.clear()


async def settle(sender, receiver):
    """Return once the receiver has handled all that came before."""
    for _ in range(2):  # The first may be woken by the subscription itself.
        with receiver.listen("marker") as changed:
            sender.publish("marker")
            await heard(changed)


def test_without_redis_only_the_jobs_listeners_hear():
    async def scenario(events):
        with events.listen("a") as one, events.listen("a") as two, events.listen("b") as other:
            await asyncio.to_thread(events.publish, "a")
            await heard(one)
            await heard(two)
            assert not other.is_set()

    with closing(Events(None)) as events:
        asyncio.run(scenario(events))
        assert events.redis_state() == "not configured"


def test_a_burst_crosses_replicas_in_few_messages(redis, replicas):
    async def scenario(sender, receiver):
        await settle(sender, receiver)
        with receiver.listen("a") as changed, receiver.listen("b") as other:
            for _ in range(10_000):
                sender.publish("a")
            await heard(changed)
            assert not other.is_set()

    asyncio.run(scenario(*replicas))
    assert redis.client.info("commandstats")["cmdstat_publish"]["calls"] < 500


def test_listeners_poll_while_redis_is_away_and_hear_it_again_after(redis, replicas):
    async def scenario(sender, receiver):
        with receiver.listen("a") as changed:
            redis.kill()
            sender.publish("a")
            assert sender.redis_state() == "down"
            await heard(changed)
            await heard(changed)
            redis.start()
            wait_for_subscribers(redis)
            assert sender.redis_state() == "ok"
            await settle(sender, receiver)
            changed.clear()
            sender.publish("a")
            await heard(changed)

    asyncio.run(scenario(*replicas))


def test_closing_sends_what_was_published_last(redis, replicas):
    async def scenario(sender, receiver):
        await settle(sender, receiver)
        with receiver.listen("a") as changed:
            sender.publish("a")
            sender.close()
            await heard(changed)

    asyncio.run(scenario(*replicas))
