"""What a grade job costs the server: an answer, adding an item, and many summaries at once.

python -m benchmarks.service.grade_costs
"""

import argparse
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.service.harness import Verdicts, cpu_seconds
from tests.service.drivers import Driver, table
from tests.support import Server
from tests.support.jobs import ENDLESS, checked

SLOW = 3600


def graded_pool(items, hypotheses, *, prose, first=0):
    """As CSV. A right output starts with "right". In prose no two outputs are the same."""
    rng = np.random.default_rng(first)
    skills = np.random.default_rng(0).uniform(0.3, 0.7, hypotheses)
    right = rng.normal(rng.normal(0, 0.8, (items, 1)), 0.6, (items, hypotheses)) < skills
    wordings = np.arange(hypotheses) if prose else rng.geometric(0.3, right.shape) * ~right
    wordings = np.broadcast_to(wordings, right.shape)
    rows = (
        [item, f"question {item}", item % 4, item % 3]
        + [f"{'right' if r else 'wrong'} on {item}, as {w}" for r, w in zip(*row, strict=True)]
        for item, row in enumerate(zip(right.tolist(), wordings.tolist(), strict=True), first)
    )
    return table(["id", "text", "topic", "level", *(f"pred:h{n}" for n in range(hypotheses))], rows)


class GradeJob:
    def __init__(self, server, items, hypotheses, *, prose):
        pool, self._rng = graded_pool(items, hypotheses, prose=prose), random.Random(0)
        self.driver = Driver.create(server, pool, task="grade", **ENDLESS)
        self._annotator = self.driver.annotator()
        self._annotator.client.timeout = SLOW

    def answer(self, count):
        query = self._annotator.query()
        for _ in range(count):
            right = query["output"]["text"].startswith("right") != (self._rng.random() < 0.05)
            query = self._annotator.answer(query, "right" if right else "wrong")["query"]


def cost(server, work):
    """The server's CPU seconds, and the megabytes by which its memory rose at the peak."""

    def megabytes(name):
        status = Path(f"/proc/{server.pid}/status").read_text()
        return int(re.search(rf"{name}:\s*(\d+)", status)[1]) / 1024

    Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # which resets the peak
    seconds, before = cpu_seconds(server), megabytes("VmRSS")
    work()
    return cpu_seconds(server) - seconds, megabytes("VmHWM") - before


def answers(server, options, verdicts):
    for prose in True, False:
        each = []
        for hypotheses in 20, options.hypotheses:
            job = GradeJob(server, options.items, hypotheses, prose=prose)
            job.answer(5)
            seconds, _ = cost(server, lambda job=job: job.answer(options.answers))
            each.append(1000 * seconds / (options.answers + 1))
            job.driver.admin.delete(job.driver.path)
        narrow, wide = each
        verdicts.add(
            f"an answer on {'prose' if prose else 'short outputs'}: {wide:.0f} ms of CPU at "
            f"{options.hypotheses} hypotheses, {narrow:.0f} ms at 20: {wide / narrow:.1f} ×",
            "≤ 15",
            wide <= 15 * narrow,
        )


def adding(server, options, verdicts):
    each = []
    for items in options.items, 10 * options.items:
        job = GradeJob(server, items, 10, prose=True)
        job.answer(5)
        files = [graded_pool(1, 10, prose=True, first=items + n) for n in range(3)]
        seconds, megabytes = cost(
            server, lambda j=job, f=files: [checked(j.driver.upload("items", one)) for one in f]
        )
        each.append(seconds / len(files))
        answer, _ = cost(server, lambda job=job: job.answer(10))
        print(
            f"       adding an item to {items:,} × 10: {each[-1]:.2f} s of CPU, {megabytes:.0f} MB;"
            f" an answer there: {answer / 10:.2f} s"
        )
    ratio = each[1] / each[0]
    verdicts.add(f"adding to ten times the items costs {ratio:.1f} ×", "≤ 2", ratio <= 2)


def summaries(server, options, verdicts):
    job = GradeJob(server, options.items, options.hypotheses * 2 // 5, prose=True)
    job.answer(5)
    statuses, path = Counter(), f"{job.driver.path}/summary"

    def at_once(queries):
        with ThreadPoolExecutor(len(queries)) as threads:
            replies = threads.map(lambda by: server.admin.get(path, params={"by": by}), queries)
            statuses.update(reply.status_code for reply in replies)

    equal, different = [["topic"]] * 16, [["topic"] * (1 + n % 8) for n in range(16)]
    for name, queries in ("one", equal[:1]), ("16 equal", equal), ("16 of 8 kinds", different):
        statuses.clear()
        seconds, megabytes = cost(server, lambda queries=queries: at_once(queries))
        figure = f"summaries, {name}: {seconds:.1f} s of CPU, {megabytes:.0f} MB, {dict(statuses)}"
        met = megabytes < 300 and statuses[200] and statuses.keys() <= {200, 503}
        verdicts.add(figure, "< 300 MB, and 200 or 503", bool(met))


def main():
    parts = {part.__name__: part for part in (answers, adding, summaries)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--items", type=int, default=1990)
    parser.add_argument("--hypotheses", type=int, default=500)
    parser.add_argument("--answers", type=int, default=40)
    options, verdicts = parser.parse_args(), Verdicts()
    for name in options.only:
        with Server() as server:
            server.admin.timeout = SLOW
            parts[name](server, options, verdicts)
    verdicts.exit()


if __name__ == "__main__":
    main()
