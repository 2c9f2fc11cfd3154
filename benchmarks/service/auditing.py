"""An answer during an audit, against one during the search of the same job.

python -m benchmarks.service.auditing
"""

import argparse
import time
from collections import defaultdict
from statistics import median

import numpy as np

from benchmarks.service.harness import Verdicts, add_database_option, server_on, stored_answers
from tests.support.jobs import checked, create_job, invite, made_up_pool


def seconds_by_purpose(server, pool, answers):
    job = create_job(server.admin, pool, certify=True, on_converged="stop", budget=answers)
    annotator, rng = server.client(invite(server.admin, job, "a")), np.random.default_rng(0)
    turn, taken = checked(annotator.post(f"/v1/jobs/{job}/queries")), {}
    while turn["status"] == "query":
        query, began = turn["query"], time.perf_counter()
        answer = {"label": pool.label(query["item"]["id"], rng)}
        turn = checked(annotator.put(f"/v1/queries/{query['id']}/answer", json=answer))["next"]
        taken[query["id"]] = time.perf_counter() - began
    seconds = defaultdict(list)
    for answer in stored_answers(server, job):
        seconds[answer["purpose"]].append(taken[answer["query"]])
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--hypotheses", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=400)
    add_database_option(parser)
    options, verdicts = parser.parse_args(), Verdicts()
    pool = made_up_pool(options.items, options.hypotheses)
    for database in options.database:
        with server_on(database) as server:
            seconds = seconds_by_purpose(server, pool, options.answers)
        audit, search = median(seconds["audit"]), median(seconds["search"])
        verdicts.add(
            f"{database}: a median of {1000 * audit:.0f} ms over {len(seconds['audit'])} answers "
            f"of the audit and {1000 * search:.0f} ms over {len(seconds['search'])} of the search, "
            f"{audit / search:.2f} ×; the slowest took {max(map(max, seconds.values())):.1f} s",
            "at most 1.5 ×",
            audit <= 1.5 * search,
        )
    verdicts.exit()


if __name__ == "__main__":
    main()
