"""Seeded faults on two replicas, a worker, PostgreSQL and Redis, each during an audit.

The jobs are of each kind in turn, without an expert and with one.

python -m benchmarks.service.faults
"""

import argparse
import math
import random
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from itertools import cycle, product

import httpx
import psycopg

from tests.faults.audit import audit_answers
from tests.faults.crowd import Crowd
from tests.support import Postgres, Redis, Server, Worker, wait_until
from tests.support.disk import SmallDisk
from tests.support.jobs import CLASSES, checked, made_up_pool, made_up_texts
from ulam import verify
from ulam.kinds import KINDS

# A low confidence starts the audit at once, and a high one then makes it last.
AT_FIRST = {"confidence": 0.5, "text_features": "tfidf"}
THEN = {"confidence": 0.999, "on_converged": "stop", "train_after": 40}
ANSWERS_WITHOUT_AN_AUDIT = 100
JOBS = [(kind, experts) for experts, kind in product((0, 1), KINDS)]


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


def new_crowd(site, kind, experts, seed):
    settings = AT_FIRST | {"task": kind.task, "target": kind.target}
    if kind.outputs:
        pool, settings["classes"] = made_up_texts(150, 3, kind.classes, seed), None
    else:
        pool, settings["classes"] = made_up_pool(500, 4, seed), CLASSES
    if is_audited(kind):
        settings |= {"certify": True, "tolerance": 0.1 if kind.outputs else 0.04}
    urls = [replica.url for replica in site.replicas]
    return HastyCrowd(site.replicas[0].admin, urls, pool=pool, experts=experts, **settings)


def is_audited(kind):
    return "certify" not in kind.refusals(kind.strategies[0], "accuracy", 2)


def run_job(site, kind, experts, waiting, tally):
    """One job to its end, with faults for as long as its audit lasts, if it can have one."""
    site.settle()
    crowd = site.crowd = new_crowd(site, kind, experts, seed=tally["jobs"])
    path = f"/v1/jobs/{crowd.job}"

    def audit_state():
        return (insist(site, "GET", f"{path}/convergence").json()["certificate"] or {}).get("state")

    def goes_on():
        return not crowd.is_done() and (not is_audited(kind) or audit_state() == "auditing")

    crowd.thinking_seconds = 0.5
    with crowd:
        if is_audited(kind):
            crowd.wait_for(audit_state, "the audit to begin")
        last = THEN if is_audited(kind) else {"budget": ANSWERS_WITHOUT_AN_AUDIT}
        insist(site, "PATCH", path, json=last)
        crowd.thinking_seconds = 1 if experts else 3  # few of the others' answers are wanted then
        while waiting and goes_on():
            time.sleep(site.rng.uniform(0, 0.3))
            fault = waiting.pop()
            fault(site)
            tally.update([fault.__name__, f"faults in {name_of(kind, experts)}"])
            crowd.wait_for_progress()
        crowd.thinking_seconds = 0
        crowd.wait_until_done()
    site.settle()
    log = audit_answers(crowd, *site.replicas)
    if is_audited(kind):
        tally["certificates"] += check_certificate(site, path, kind, crowd.experts, log)
    tally.update(jobs=1, answers=len(crowd.receipts), **crowd.setbacks)
    return path


def name_of(kind, experts):
    return f"{kind.task} jobs for the {kind.target} hypothesis" + ", with an expert" * experts


def check_certificate(site, path, kind, experts, log):
    """It verifies, and its labels are stored answers. False if close rivals left the job none."""
    now = insist(site, "GET", f"{path}/convergence").json()
    if now["certificate"]["state"] != "certified":
        assert now["state"] == "done", now
        return False
    file = verify.check(insist(site, "GET", f"{path}/certificate").content)
    counted = [row for row in log if not experts or row.annotator in experts]
    labelled = {unit: label for unit, label in enumerate(file["labels"]) if label is not None}
    assert file["labels_by"] == ("experts" if experts else "annotators")
    assert {*file["labelled_by"]} - {None} <= {row.annotator for row in counted}
    if len(kind.outputs) < 2:  # a pair has one label for the questions about its two orders
        assert labelled.keys() == {row.item for row in counted}
        said = defaultdict(list)
        for row in counted:
            said[row.item].append(row.label)
        assert all(min(said[u]) <= label <= max(said[u]) for u, label in labelled.items())
    return True


def run(faults, seed, jobs=JOBS, minutes=math.inf):
    """Raises if an answer is lost or doubled, a certificate is wrong, or a request gets a 500."""
    rng, tally, began = random.Random(seed), Counter(), time.monotonic()
    waiting = [FAULTS[n % len(FAULTS)] for n in range(faults)]
    rng.shuffle(waiting)
    with ExitStack() as stack:
        site, trainable = Site(stack, rng), None
        share = -(-faults // len(jobs))  # so that a short run gets to every kind
        for kind, experts in cycle(jobs):
            its_own, waiting = waiting[:share], waiting[share:]
            path = run_job(site, kind, experts, its_own, tally)
            waiting += its_own  # those for which its audit left no time
            trainable = path if "train" in insist(site, "GET", path).json()["can"] else trainable
            print(f"{faults - len(waiting):,} faults, after {name_of(kind, experts)}", flush=True)
            tally["minutes"] = int((time.monotonic() - began) / 60)
            if not waiting or tally["minutes"] >= minutes:
                break
        if trainable:
            check_training(site, trainable)
        tally["full disks that refused a write"] = site.refused_when_full
    return tally


def check_training(site, path):
    model = insist(site, "POST", f"{path}/models").json()["id"]

    def state():
        return checked(insist(site, "GET", f"/v1/models/{model}"))["state"]

    wait_until(lambda: state() in ("ready", "failed"), "the worker to train", seconds=600)
    assert state() == "ready"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=math.inf, help="then begin no new job")
    tasks = sorted({kind.task for kind in KINDS})
    parser.add_argument("--task", choices=tasks, nargs="+", default=tasks)
    parser.add_argument("--experts", type=int, choices=(0, 1), nargs="+", default=(0, 1))
    options = parser.parse_args()
    jobs = [(k, n) for k, n in JOBS if k.task in options.task and n in options.experts]
    for name, count in sorted(run(options.faults, options.seed, jobs, options.minutes).items()):
        print(f"{count:8,} {name.replace('_', ' ')}")
    print("No acknowledged answer was lost or doubled, and every certificate verifies.")


if __name__ == "__main__":
    main()
