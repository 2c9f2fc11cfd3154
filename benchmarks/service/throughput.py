"""Answers a second beside Label Studio's, and what an answer costs as a job ages.

python -m benchmarks.service.throughput [LABEL_STUDIO_VENV]
"""

import argparse
import asyncio
import time
from pathlib import Path

from benchmarks.service import label_studio_peer
from benchmarks.service.harness import (
    Verdicts,
    add_database_option,
    cpu_seconds,
    server_on,
    stored_answers,
)
from benchmarks.service.load import collect_answers
from tests.support.jobs import ENDLESS, create_job, invite, made_up_pool

ITEMS, HYPOTHESES, ANNOTATORS = 10_000, 100, 8
EARLY = WINDOW = 500
WARM_UP = 100
TARGET = 15  # × Label Studio


def run_job(database, late, settings):
    """The cost of an answer overall, early and late."""
    pool, clock, cpu = made_up_pool(ITEMS, HYPOTHESES), [], {}

    def on_answer():
        clock.append(time.perf_counter())
        if len(clock) % 100 == 0:
            cpu[len(clock)] = cpu_seconds(server)

    with server_on(database) as server:
        job = create_job(server.admin, pool, target="best", **settings)
        tokens = [invite(server.admin, job, f"a{n}") for n in range(ANNOTATORS)]
        asyncio.run(collect_answers(server, job, pool, tokens, late + WINDOW, on_answer))
        assert len(stored_answers(server, job)) == len(clock)

    def cost(first, last):
        """Milliseconds an answer over this span: on the clock, and of the server's CPU."""
        spent = clock[last - 1] - clock[first - 1], cpu[last] - cpu[first]
        return [1000 * seconds / (last - first) for seconds in spent]

    return cost(WARM_UP, late + WINDOW), cost(EARLY, EARLY + WINDOW), cost(late, late + WINDOW)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venv", type=Path, nargs="?", help="with label-studio and uwsgi installed")
    parser.add_argument("--peer-seconds", type=float, default=15)
    parser.add_argument("--late", type=int, default=5000, choices=range(500, 9001, 500))
    parser.add_argument("--train", action="store_true", help="let models train meanwhile")
    parser.add_argument("--certify", action=argparse.BooleanOptionalAction, default=True)
    add_database_option(parser)
    options, verdicts, peer = parser.parse_args(), Verdicts(), None
    if options.venv:
        version, peer = label_studio_peer.measure(
            options.venv, ITEMS, ANNOTATORS, options.peer_seconds
        )
        print(f"       Label Studio {version} on postgresql: {peer:.1f} answers a second")
    training = {"train_after": 100, "text_features": "tfidf"} if options.train else {}
    settings = ENDLESS | training | {"certify": options.certify}
    for database in options.database:
        (overall, cpu), early, late = run_job(database, options.late, settings)
        rate = 1000 / overall
        figure = f"{database}: {rate:.0f} answers a second, {cpu:.2f} ms of server CPU each"
        if peer:
            figure += f", {rate / peer:.1f} × Label Studio"
            verdicts.add(figure, f"≥ {TARGET} ×", rate >= TARGET * peer)
        else:
            print(f"       {figure} (not judged without Label Studio)")
        verdicts.add(
            f"{database}: an answer takes {early[0]:.2f} ms after {EARLY} and {late[0]:.2f} ms "
            f"after {options.late:,}, {late[0] / early[0]:.2f} × "
            f"({late[1] / early[1]:.2f} × in CPU)",
            "≤ 2 ×",
            late[0] <= 2 * early[0],
        )
    verdicts.exit()


if __name__ == "__main__":
    main()
