"""Seeded faults on two replicas, a worker, PostgreSQL and Redis, each during an audit.

python -m benchmarks.service.faults
"""

import argparse
import random
import time
from collections import Counter
from contextlib import ExitStack, suppress

import httpx
import psycopg

from tests.faults.audit import audit_answers
from tests.faults.crowd import Crowd
from tests.support import Postgres, Redis, Server, Worker, wait_until
from tests.support.disk import SmallDisk
from tests.support.jobs import CLASSES, checked, made_up_pool
from ulam import verify

# A low confidence starts the audit at once, and a high one then makes it last.
AT_FIRST = {"certify": True, "confidence": 0.5, "tolerance": 0.04, "text_features": "tfidf"}
THEN = {"confidence": 0.999, "on_converged": "stop", "train_after": 40}


class HastyCrowd(Crowd):
    """While `hang_ups` lasts, a request is first sent on a connection that does not wait."""

    hang_ups = 0

    def _insist(self, http, method, path, body=None):
        if self.hang_ups > 0:
            self.hang_ups -= 1
            with suppress(httpx.TransportError):
                haste = httpx.Timeout(10, read=0.001)
                http.request(method, random.choice(self._urls) + path, json=body, timeout=haste)
        return super()._insist(http, method, path, body)


class Site:
    """Each method causes one fault, and has started the recovery by the time that it returns."""

    def __init__(self, stack, rng):
        self.rng, self.crowd, self.refused_when_full = rng, None, 0
        self.postgres, self.redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        self.disk = stack.enter_context(SmallDisk(256, self.postgres))
        self.sql(f"CREATE TABLESPACE small LOCATION '{self.disk.path}/tables'")
        database = self.postgres.new_database("TABLESPACE small")
        shared = {"database_url": database, "redis_url": self.redis.url}
        self.replicas, self.worker = [Server(**shared), Server(**shared)], Worker(**shared)
        for process in (*self.replicas, self.worker):
            stack.callback(process.close)
            process.start(wait=False)

    def sql(self, statement):
        with psycopg.connect(self.postgres.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def settle(self):
        """Wait for both replicas. One that started while the database was away has given up."""

        def serves(replica):
            if not replica.running:
                replica.kill()
                replica.start(wait=False)
            with suppress(httpx.TransportError):
                return replica.anonymous.get("/readyz").is_success

        wait_until(lambda: all(map(serves, self.replicas)), "both replicas")

    def kill_a_replica(self):
        replica = self.rng.choice(self.replicas)
        replica.kill()
        replica.start(wait=False)

    def kill_the_worker(self):
        self.worker.kill()
        self.worker.start()

    def restart_postgresql(self):
        self.postgres.restart()

    def crash_postgresql(self):
        self.postgres.kill()
        self.postgres.start()

    def wipe_redis(self):
        self.redis.kill()
        self.redis.start()

    def drop_database_connections(self):
        self.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname ~ '^ulam'")

    def drop_annotators_connections(self):
        self.crowd.hang_ups = 4

    def fill_the_disk(self):
        """A write fails only when a table needs another page, so the annotators speed up."""
        crowd, pace, before = self.crowd, self.crowd.thinking_seconds, self.crowd.setbacks["503"]
        self.disk.fill()
        crowd.thinking_seconds = 0
        crowd.wait_for(lambda: crowd.setbacks["503"] > before or crowd.is_done(), "a refusal")
        self.refused_when_full += crowd.setbacks["503"] > before
        crowd.thinking_seconds = pace
        self.disk.empty()


FAULTS = [
    Site.kill_a_replica,
    Site.kill_the_worker,
    Site.restart_postgresql,
    Site.crash_postgresql,
    Site.wipe_redis,
    Site.drop_database_connections,
    Site.drop_annotators_connections,
    Site.fill_the_disk,
]


def insist(site, method, path, **request):
    """A replica's first use of a dropped connection gets 503."""
    site.settle()

    def reply():
        response = site.rng.choice(site.replicas).admin.request(method, path, **request)
        return response.status_code != 503 and response

    return wait_until(reply, f"{method} {path}").raise_for_status()


def run_job(site, waiting, tally):
    """One job to its certificate, with faults for as long as its audit lasts."""
    site.settle()
    pool, urls = made_up_pool(500, 4, seed=tally["jobs"]), [one.url for one in site.replicas]
    crowd = site.crowd = HastyCrowd(site.replicas[0].admin, urls, pool=pool, **AT_FIRST)
    path = f"/v1/jobs/{crowd.job}"

    def audit_state():
        return (insist(site, "GET", f"{path}/convergence").json()["certificate"] or {}).get("state")

    crowd.thinking_seconds = 0.5
    with crowd:
        crowd.wait_for(audit_state, "the audit to begin")
        insist(site, "PATCH", path, json=THEN)
        crowd.thinking_seconds = 3
        while waiting and audit_state() == "auditing" and not crowd.is_done():
            time.sleep(site.rng.uniform(0, 0.3))
            fault = waiting.pop()
            fault(site)
            tally[fault.__name__] += 1
            goal = len(crowd.receipts) + 1
            crowd.wait_for(lambda n=goal: len(crowd.receipts) >= n or crowd.is_done(), "an answer")
        crowd.thinking_seconds = 0
        crowd.wait_until_done()
    check(site, crowd, path)
    tally.update(jobs=1, answers=len(crowd.receipts), **crowd.setbacks)
    return path


def check(site, crowd, path):
    certificate = verify.check(insist(site, "GET", f"{path}/certificate").content)
    earliest = {}
    for row in audit_answers(crowd, *site.replicas):
        earliest.setdefault(row.item, row.label)
    assert certificate["labels"] == [earliest.get(item) for item in range(len(crowd.pool.truth))]
    assert certificate["classes"] == CLASSES


def run(faults, seed):
    """Raises if an answer is lost or doubled, a certificate is wrong, or a request gets a 500."""
    rng, tally = random.Random(seed), Counter()
    waiting = [FAULTS[n % len(FAULTS)] for n in range(faults)]
    rng.shuffle(waiting)
    with ExitStack() as stack:
        site = Site(stack, rng)
        while waiting:
            path = run_job(site, waiting, tally)
            print(f"{faults - len(waiting):,} faults, {tally['jobs']} certificates", flush=True)
        model = insist(site, "POST", f"{path}/models").json()["id"]

        def state():
            return checked(insist(site, "GET", f"/v1/models/{model}"))["state"]

        wait_until(lambda: state() in ("ready", "failed"), "the worker to train", seconds=600)
        assert state() == "ready"
        tally["full disks that refused a write"] = site.refused_when_full
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name, count in sorted(run(options.faults, options.seed).items()):
        print(f"{count:8,} {name.replace('_', ' ')}")
    print("No acknowledged answer was lost or doubled, and every certificate verifies.")


if __name__ == "__main__":
    main()
