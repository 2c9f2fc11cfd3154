"""Many annotators and dashboards on two replicas: no error, no lost answer and flat memory.

python -m benchmarks.service.soak
"""

import argparse
import asyncio
import itertools
import random
import time
from collections import Counter

import numpy as np
import psutil

from benchmarks.service.harness import Verdicts, stored_answers
from benchmarks.service.load import Connection, annotate
from tests.support import Postgres, Redis, Server
from tests.support.jobs import ENDLESS, create_job, invite, made_up_pool

ITEMS, HYPOTHESES = 2000, 30
EACH_PER_JOB = 4  # annotators, and as many dashboards: half poll, and half listen
POLL_SECONDS = 1
FLAT = 1.1  # The last fifth of the run may use this much more memory than the second fifth.


class Soak:
    def __init__(self, replicas, options):
        self.replicas, self.options = replicas, options
        self.pool = made_up_pool(ITEMS, HYPOTHESES)
        self.acknowledged = {}  # job: the queries and labels
        self.last_event = {}  # (job, listener): the answers in its latest event
        self.counts, self.errors = Counter(), Counter()
        self.waits, self.megabytes = [], []
        self.over = False

    def set_up(self):
        admin, self.members = self.replicas[0].admin, []
        for _ in range(self.options.jobs):
            job = create_job(admin, self.pool, **ENDLESS)
            self.acknowledged[job] = []
            for n in range(EACH_PER_JOB):
                tokens = invite(admin, job, f"a{n}"), invite(admin, job, f"v{n}", "viewer")
                self.members.append((job, n, *tokens))

    async def run(self):
        annotators, dashboards = [], []
        for seed, (job, n, annotator, viewer) in enumerate(self.members):
            annotators.append(self._start(self._annotate(job, annotator, seed)))
            watch = self._poll(job, viewer) if n % 2 else self._listen(job, viewer, n)
            dashboards.append(self._start(watch))
        processes = [psutil.Process(replica.pid) for replica in self.replicas]
        for _ in range(self.options.seconds):
            await asyncio.sleep(1)
            self.megabytes.append([process.memory_info().rss / 2**20 for process in processes])
        self.over = True
        await asyncio.gather(*annotators)
        await asyncio.sleep(5)  # for the last events to arrive
        for dashboard in dashboards:
            dashboard.cancel()

    def _start(self, work):
        async def counting_failure():
            try:
                await work
            except (RuntimeError, OSError) as error:
                self.errors[f"{type(error).__name__}: {error}"] += 1

        return asyncio.create_task(counting_failure())

    def _connections(self, token):
        return [Connection(replica.port, f"Bearer {token}") for replica in self.replicas]

    async def _annotate(self, job, token, seed):
        rng, answers = random.Random(seed), annotate(self._connections(token), job, self.pool, seed)
        while not self.over:
            await asyncio.sleep(rng.uniform(0, 2 * self.options.think))
            began = time.perf_counter()
            self.acknowledged[job].append(await anext(answers))
            self.waits.append(time.perf_counter() - began)

    async def _poll(self, job, token):
        await asyncio.sleep(random.uniform(0, POLL_SECONDS))
        known = {}
        for connection in itertools.cycle(self._connections(token)):
            reply = await connection.request("GET", f"/v1/jobs/{job}/convergence", headers=known)
            if reply.status != 304:
                reply.json()
                known = {"If-None-Match": reply.headers["etag"]}
            self.counts["polls"] += 1
            await asyncio.sleep(POLL_SECONDS)

    async def _listen(self, job, token, n):
        connection = self._connections(token)[n // 2]
        async for convergence in connection.events(f"/v1/jobs/{job}/events"):
            self.counts["events"] += 1
            self.last_event[job, n] = convergence["answers"]


def judge(soak, verdicts):
    errors = soak.errors.total() + sum(r.log.count('"level": "error"') for r in soak.replicas)
    typical, slow = 1000 * np.percentile(soak.waits, [50, 99])
    print(f"       {len(soak.waits):,} answers, {soak.counts['polls']:,} polls and ", end="")
    print(f"{soak.counts['events']:,} events; waits: median {typical:.0f} ms, 99 % {slow:.0f} ms")
    verdicts.add(f"{errors} errors {dict(soak.errors) or ''}".strip(), "none", not errors)

    astray = 0
    for job, acknowledged in soak.acknowledged.items():
        stored = Counter((a["query"], a["label"]) for a in stored_answers(soak.replicas[1], job))
        stored.subtract(acknowledged)
        astray += sum(map(abs, stored.values()))
    verdicts.add(f"{astray} answers lost or doubled", "none", not astray)

    behind = sum(n != len(soak.acknowledged[job]) for (job, _), n in soak.last_event.items())
    figure = f"{behind} of {len(soak.last_event)} streams missed the last answer"
    verdicts.add(figure, "none", not behind)

    fifths = np.array([part.mean(axis=0) for part in np.array_split(np.array(soak.megabytes), 5)])
    for number, sizes in enumerate(fifths.T, start=1):
        figure = (
            f"replica {number}, by fifths of the run: {', '.join(f'{s:.0f}' for s in sizes)} MB"
        )
        verdicts.add(figure, f"flat, within {FLAT} ×", sizes[-1] <= FLAT * sizes[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=50)
    parser.add_argument("--think", type=float, default=2, help="an annotator's mean pause, seconds")
    options, verdicts = parser.parse_args(), Verdicts()
    with Postgres() as postgres, Redis() as redis:
        shared = {"database_url": postgres.new_database(), "redis_url": redis.url}
        with Server(**shared) as first, Server(**shared) as second:
            soak = Soak([first, second], options)
            soak.set_up()
            asyncio.run(soak.run())
            judge(soak, verdicts)
    verdicts.exit()


if __name__ == "__main__":
    main()
