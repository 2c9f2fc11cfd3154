"""Replicas that start together, race each other, and die."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psycopg
import pytest

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.support import Server
from tests.support.jobs import ENDLESS, checked, create_job, invite, made_up_pool


def test_replicas_that_start_together_migrate_once_and_make_one_admin(running, database_url):
    servers = running(*(Server(database_url=database_url) for _ in range(3)))
    admins = {checked(server.admin.get("/v1/me"))["id"] for server in servers}
    assert len(admins) == 1
    assert len(checked(servers[0].admin.get("/v1/users"))["users"]) == 1
    assert not any('"level": "error"' in server.log for server in servers)


@pytest.mark.quick
def test_a_lone_server_on_sqlite_is_killed_mid_answer(running):
    [server] = running(Server())
    with Crowd(server.admin, [server.url]) as crowd:
        for _ in range(2):
            crowd.wait_for_answers(40)
            server.kill()
            server.start()
        crowd.wait_for_answers()
    assert crowd.setbacks["no reply"]
    audit(crowd, server)


def test_a_replica_is_killed_inside_an_answers_transaction(replicas):
    victim, survivor = replicas
    urls = [victim.url]
    with Crowd(victim.admin, urls) as crowd:
        crowd.wait_for_answers()
        # Holding the table stops an answer after it has locked its job, and before it commits.
        with psycopg.connect(victim.database_url) as blocker:
            blocker.execute("LOCK TABLE answers IN SHARE MODE")
            blocked = "SELECT 1 FROM pg_locks WHERE relation = 'answers'::regclass AND NOT granted"
            crowd.wait_for(lambda: blocker.execute(blocked).fetchone(), "an answer to block")
            victim.kill()
        urls.append(survivor.url)
        crowd.wait_for_answers()
        victim.start()
        crowd.wait_for_answers()
        survivor.kill()  # And one at any moment at all.
        crowd.wait_for_answers()
    audit(crowd, victim)


def at_once(*calls):
    line = threading.Barrier(len(calls))

    def run(call):
        line.wait()
        return checked(call())

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


@pytest.fixture(scope="module")
def rivals(postgres):
    """Two replicas with no Redis between them, for tests that leave them running."""
    url = postgres.new_database()
    with Server(database_url=url) as first, Server(database_url=url) as second:
        yield first, second


def test_two_replicas_race_for_the_only_item(rivals):
    admin = rivals[0].admin
    pool = "id,text,pred:x,pred:y\nonly,some text,neg,pos\n"
    tokens = [invite(admin, create_job(admin, made_up_pool(9, 3)), f"a{n}") for n in range(4)]
    clients = [rivals[n % 2].client(token) for n, token in enumerate(tokens)]
    users = [checked(client.get("/v1/me"))["id"] for client in clients]
    for _ in range(15):
        job = checked(admin.post("/v1/jobs", json=ENDLESS))["id"]
        checked(admin.put(f"/v1/jobs/{job}/pool", files={"file": ("pool.csv", pool)}))
        for user in users:
            admin.put(f"/v1/jobs/{job}/members/{user}").raise_for_status()
        turns = at_once(*(partial(client.post, f"/v1/jobs/{job}/queries") for client in clients))
        assert Counter(turn["status"] for turn in turns) == {"query": 1, "wait": 3}


def test_one_annotator_on_two_replicas_gets_one_query_and_stores_one_answer(rivals):
    job = create_job(rivals[0].admin, made_up_pool(500, 12), **ENDLESS)
    token = invite(rivals[0].admin, job, "two tabs")
    tabs = [replica.client(token) for replica in rivals]
    turns = at_once(*(partial(tab.post, f"/v1/jobs/{job}/queries") for tab in tabs))
    for _ in range(15):
        [query] = {turn["query"]["id"] for turn in turns}
        path, answer = f"/v1/queries/{query}/answer", {"label": "pos"}
        replies = at_once(*(partial(tab.put, path, json=answer) for tab in tabs))
        turns = [reply["next"] for reply in replies]
    with psycopg.connect(rivals[0].database_url) as connection:
        stored = connection.execute("SELECT count(*) FROM answers WHERE job_id = %s", [job])
        assert stored.fetchone() == (15,)


def test_a_crowd_on_two_replicas_fights_over_a_small_pool(rivals):
    urls = [replica.url for replica in rivals]
    with Crowd(rivals[0].admin, urls, 12, made_up_pool(25, 12), budget=100) as crowd:
        crowd.wait_until_done()
    assert len(crowd.receipts) == 100
    assert not crowd.setbacks
    audit(crowd, *rivals)
