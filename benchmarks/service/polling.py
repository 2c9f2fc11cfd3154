"""The cost of polling convergence, on a small pool and a large one, beside /healthz.

python -m benchmarks.service.polling
"""

import argparse
import asyncio
import random
import time
from contextlib import closing
from statistics import median

from benchmarks.service.harness import Verdicts, add_database_option, server_on
from benchmarks.service.load import Connection, collect_answers
from tests.support.jobs import ENDLESS, create_job, invite, made_up_pool

SMALL, HYPOTHESES, ANSWERS = 1000, 20, 20
SAME = 1.1  # Two costs count as the same within this ratio.


def poll_of(server, pool):
    """The path and token that a dashboard would use, on a job that has some answers."""
    job = create_job(server.admin, pool, **ENDLESS)
    annotator = invite(server.admin, job, "annotator")
    asyncio.run(collect_answers(server, job, pool, [annotator], ANSWERS))
    return f"/v1/jobs/{job}/convergence", f"Bearer {invite(server.admin, job, 'viewer', 'viewer')}"


async def median_milliseconds(port, requests, rounds):
    """They take turns in random order, so that a slow moment costs each the same."""
    times = {request: [] for request in requests}
    with closing(Connection(port)) as connection:
        for _ in range(rounds):
            for path, authorization in random.sample(requests, len(requests)):
                headers = {"Authorization": authorization} if authorization else None
                began = time.perf_counter()
                reply = await connection.request("GET", path, headers=headers)
                times[path, authorization].append(1000 * (time.perf_counter() - began))
                assert reply.status == 200, reply
    return [median(taken) for taken in times.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="in the large pool")
    parser.add_argument("--rounds", type=int, default=2000)
    add_database_option(parser)
    options, verdicts = parser.parse_args(), Verdicts()
    pools = [made_up_pool(items, HYPOTHESES) for items in (SMALL, options.items)]
    for database in options.database:
        # The limit is counted, as it is by default, but this loop must not reach it.
        with server_on(database, env={"ULAM_RATE_LIMIT": "100000/second"}) as server:
            requests = [("/healthz", None), *(poll_of(server, pool) for pool in pools)]
            costs = median_milliseconds(server.port, requests, options.rounds)
            health, small, large = asyncio.run(costs)
        verdicts.add(
            f"{database}: a poll takes {small:.3f} ms at {SMALL:,} items and {large:.3f} ms at "
            f"{options.items:,}, {large / small:.2f} ×",
            f"the same, within {SAME} ×",
            large <= SAME * small,
        )
        ratio = max(small, large) / health
        figure = f"{database}: that is {ratio:.2f} × the {health:.3f} ms of /healthz"
        verdicts.add(figure, "≤ 3 ×", ratio <= 3)
    verdicts.exit()


if __name__ == "__main__":
    main()
