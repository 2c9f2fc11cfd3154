"""The first query after a crash, from the stored posterior and, as the baseline, without it.

python -m benchmarks.service.restart
"""

import argparse
import asyncio
import time
from contextlib import closing

from sqlalchemy import delete

from benchmarks.service.harness import Verdicts, add_database_option, server_on
from benchmarks.service.load import collect_answers
from tests.support.jobs import ENDLESS, checked, create_job, invite, made_up_pool
from ulam.store.database import Database
from ulam.store.schema import posteriors

ANNOTATORS = 8


def first_query(server, job, token):
    """Seconds from a new server's first request to its query, and the answers it replayed."""
    server.start()
    began = time.perf_counter()
    assert checked(server.client(token).post(f"/v1/jobs/{job}/queries"))["status"] == "query"
    return time.perf_counter() - began, int(server.metric("ulam_replayed_answers_total"))


def measure(server, pool, answers):
    job = create_job(server.admin, pool, **ENDLESS)
    tokens = [invite(server.admin, job, f"a{n}") for n in range(ANNOTATORS + 2)]
    # Newcomers hold no lease, so their query has to come from the search.
    *annotators, newcomer, other_newcomer = tokens
    asyncio.run(collect_answers(server, job, pool, annotators, answers))
    server.kill()
    from_stored = first_query(server, job, newcomer)
    server.kill()
    with closing(Database(server.database_url)) as database, database.write() as connection:
        connection.execute(delete(posteriors))
    return from_stored, first_query(server, job, other_newcomer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--hypotheses", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=1000)
    add_database_option(parser)
    options, verdicts = parser.parse_args(), Verdicts()
    pool = made_up_pool(options.items, options.hypotheses)
    for database in options.database:
        with server_on(database) as server:
            (seconds, replayed), (baseline, all_replayed) = measure(server, pool, options.answers)
        assert all_replayed == options.answers
        verdicts.add(
            f"{database}: the first query takes {seconds:.2f} s and replays {replayed} answers; "
            f"with the posterior deleted, {baseline:.2f} s and {all_replayed:,}",
            "no replay from the start",
            replayed < options.answers / 10,
        )
    verdicts.exit()


if __name__ == "__main__":
    main()
