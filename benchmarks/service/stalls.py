"""One job's answers, and the probes, while another user does something large.

python -m benchmarks.service.stalls
"""

import argparse
import asyncio
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np

from benchmarks.service.harness import Verdicts, add_database_option, cpu_seconds, server_on
from tests.service.drivers import Driver, table
from tests.support.jobs import ENDLESS, checked, invite, made_up_pool

PAUSE = 0.05  # between the bystander's answers, and between probes
SLOW = 3600


@contextmanager
def repeated(server, step):
    """Yields a list with each call's seconds, and the CPU seconds that the server used meanwhile.

    On a busy machine, the second says better than the first how long a quiet one would take.
    """
    seconds, ending = [], threading.Event()

    def repeat():
        while True:
            began, used = time.perf_counter(), cpu_seconds(server)
            step()
            seconds.append((time.perf_counter() - began, cpu_seconds(server) - used))
            if ending.wait(PAUSE):
                return

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(repeat)
        try:
            yield seconds
        finally:
            ending.set()
        running.result()


class Bystander:
    """Answers in a small job of their own."""

    def __init__(self, server):
        self._pool, self._rng = made_up_pool(20_000, 8), random.Random(0)
        self.job = Driver.create(server, self._pool.file, **ENDLESS)
        self._annotator = self.job.annotator()
        self._query = self._annotator.query()

    def answer(self):
        label = self._pool.label(self._query["item"]["id"], self._rng)
        self._query = self._annotator.answer(self._query, label)["query"]

    def gate(self):
        rows = ([item, "pos"] for item in range(len(self._pool.truth)))
        file = table(["id", "pred:new"], rows)
        checked(self.job.upload("gate", file, candidate="new", baseline="h0"))


@contextmanager
def crowd(job, size):
    """Annotators who answer every five seconds. Any reply but a 200 fails the run."""
    tokens, ending = [invite(job.admin, job.id, f"a{n}") for n in range(size)], threading.Event()

    async def work(http, token):
        headers = {"Authorization": f"Bearer {token}"}
        await asyncio.sleep(random.uniform(0, 5))
        while not ending.is_set():
            turn = checked(await http.post(f"{job.path}/queries", headers=headers))
            if turn["status"] == "query":
                path = f"/v1/queries/{turn['query']['id']}/answer"
                checked(await http.put(path, json={"label": "pos"}, headers=headers))
            await asyncio.sleep(5)

    async def everyone():
        # httpx's pool does work for each connection at each request, so each has its own.
        options = {"base_url": job.server.url, "timeout": SLOW, "verify": False, "trust_env": False}

        async def one(token):
            async with httpx.AsyncClient(**options) as http:
                await work(http, token)

        await asyncio.gather(*map(one, tokens))

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(asyncio.run, everyone())
        try:
            yield
        finally:
            ending.set()
        working.result()


def writer_turns(server):
    """How many turns as SQLite's writer took at most each number of seconds."""
    pattern = r'ulam_sqlite_writer_seconds_bucket\{le="(.*)"\} (.*)'
    found = re.findall(pattern, server.anonymous.get("/metrics").text)
    return {float(bound): float(count) for bound, count in found}


class Run:
    def __init__(self, server, database, verdicts, warm_answers):
        self._server, self._database, self._verdicts = server, database, verdicts
        self.bystander = Bystander(server)
        for _ in range(5):
            self.bystander.answer()
        with repeated(server, self.bystander.answer) as seconds:
            while len(seconds) < warm_answers:
                time.sleep(PAUSE)
        usual = np.quantile(seconds, 0.95, axis=0)[0]
        self._limit = max(1, 10 * usual)
        print(f"{database}: an answer's usual p95 is {usual:.3f} s")

    def beside(self, name, work):
        server, before, began = self._server, writer_turns(self._server), time.perf_counter()
        with (
            repeated(server, self.bystander.answer) as answers,
            repeated(server, lambda: checked(server.anonymous.get("/healthz"))) as alive,
            repeated(server, lambda: checked(server.anonymous.get("/readyz"))) as ready,
        ):
            result = work()
        timed = {"slowest answer": answers, "/healthz": alive, "/readyz": ready}
        slowest = {what: np.max(seconds, axis=0) for what, seconds in timed.items()}
        figure = f"{self._database}, {name} ({time.perf_counter() - began:.1f} s): " + ", ".join(
            f"{what} {wall:.2f} s ({cpu:.2f} of CPU)" for what, (wall, cpu) in slowest.items()
        )
        turns = {bound: count - before[bound] for bound, count in writer_turns(server).items()}
        if total := max(turns.values(), default=0):
            figure += f", writer held ≤ {min(s for s in turns if turns[s] == total)} s"
        met = all(seconds <= self._limit for seconds, _ in slowest.values())
        self._verdicts.add(figure, f"≤ {self._limit:.2f} s", met)
        return result


def measure(server, run, options):
    engineer = checked(server.admin.post("/v1/users", json={"name": "other", "role": "engineer"}))
    other, items = server.client(engineer["token"]), max(options.answers // 10, 50)
    other.timeout, pool = SLOW, made_up_pool(items, 8, seed=1)
    job = Driver(server, checked(other.post("/v1/jobs", json=ENDLESS))["id"])
    job.admin = other
    checked(job.upload("pool", pool.file))
    rng, pairs = random.Random(1), (divmod(n, items) for n in range(options.answers))
    rows = ([item, f"vendor {who}", pool.label(item, rng)] for who, item in pairs)
    file = table(["item", "annotator", "label"], rows)

    with crowd(job, options.annotators):
        imported = run.beside("importing answers", lambda: checked(job.upload("answers", file)))
    archive = run.beside("an archive", lambda: other.get(f"{job.path}/archive").content)
    run.beside("importing it", lambda: checked(other.post("/v1/archives", files={"file": archive})))
    run.beside("undoing", lambda: checked(other.delete(f"{job.path}/imports/{imported['id']}")))
    run.beside("deleting", lambda: other.delete(job.path).raise_for_status())

    large = {"file": table(["id", "pred:a", "pred:b"], ([n, "x", "y"] for n in range(25 * items)))}

    def gate_seconds():
        began = time.perf_counter()
        run.bystander.gate()
        return time.perf_counter() - began

    def uploads():
        with ThreadPoolExecutor(8) as threads:
            sent = [threads.submit(other.post, "/v1/previews", files=large) for _ in range(8)]
            time.sleep(0.5)
            beside = gate_seconds()
        assert all(checked(one.result()) for one in sent)
        return beside

    alone = min(gate_seconds() for _ in range(2))
    return alone, run.beside("eight uploads", uploads)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=200_000)
    parser.add_argument("--annotators", type=int, default=200, help="of the job that imports")
    parser.add_argument("--usual", type=int, default=100, help="answers timed with nothing beside")
    add_database_option(parser)
    options, verdicts = parser.parse_args(), Verdicts()
    for database in options.database:
        with server_on(database) as server:
            alone, beside = measure(server, Run(server, database, verdicts, options.usual), options)
        figure = f"{database}, a gate with a file: {beside:.2f} s beside those, {alone:.2f} s alone"
        verdicts.add(figure, "≤ 10 ×, or 1 s", beside <= max(1, 10 * alone))
    verdicts.exit()


if __name__ == "__main__":
    main()
