"""The first query after a crash, against the first query of the same job with no answers.

python -m benchmarks.service.restart
"""

import argparse
import asyncio
import time

from benchmarks.service.harness import add_database_option, server_on
from benchmarks.service.load import collect_answers
from tests.support.jobs import ENDLESS, checked, create_job, invite, made_up_pool

ANNOTATORS = 8


def first_query(server, job, token):
    """Seconds from a new server's first request to its query, and the answers it replayed."""
    server.kill()
    server.start()
    began = time.perf_counter()
    assert checked(server.client(token).post(f"/v1/jobs/{job}/queries"))["status"] == "query"
    return time.perf_counter() - began, int(server.metric("ulam_replayed_answers_total"))


def measure(server, pool, answers):
    job = create_job(server.admin, pool, **ENDLESS)
    tokens = [invite(server.admin, job, f"a{n}") for n in range(ANNOTATORS + 2)]
    # Newcomers hold no lease, so their query has to come from the search.
    *annotators, newcomer, other_newcomer = tokens
    baseline, _ = first_query(server, job, newcomer)
    asyncio.run(collect_answers(server, job, pool, annotators, answers))
    return *first_query(server, job, other_newcomer), baseline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--hypotheses", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=1000)
    add_database_option(parser)
    options = parser.parse_args()
    pool = made_up_pool(options.items, options.hypotheses)
    for database in options.database:
        with server_on(database) as server:
            seconds, replayed, baseline = measure(server, pool, options.answers)
        assert replayed == options.answers
        print(
            f"{database}: the first query takes {seconds:.2f} s after {replayed:,} answers, "
            f"and {baseline:.2f} s with none"
        )


if __name__ == "__main__":
    main()
