"""`ulam serve` to ready beside a bare FastAPI app, and a new install's first upload.

python -m benchmarks.service.starting
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import closing

from benchmarks.service.harness import Verdicts, cpu_seconds
from tests.support import Server
from tests.support.jobs import create_job, made_up_pool

BARE = """
import sys, fastapi, uvicorn
app = fastapi.FastAPI()
app.get("/healthz")(lambda: {})
uvicorn.run(app, port=int(sys.argv[1]))
"""


class BareServer(Server):
    def command(self):
        return [sys.executable, "-c", BARE, self.port]


def cpu_to_start(server):
    with server:
        return cpu_seconds(server)


def upload_seconds(server, pool):
    began = time.perf_counter()
    create_job(server.admin, pool)
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--idle", type=float, default=10, help="seconds before the first upload")
    options, verdicts = parser.parse_args(), Verdicts()
    rounds = [
        [cpu_to_start(kind()) for kind in (Server, BareServer)] for _ in range(options.rounds)
    ]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    figure = f"{ours:.2f} s of CPU to start, against {bare:.2f} s: {ours / bare:.1f} ×"
    verdicts.add(figure, "≤ 2.5", ours <= 2.5 * bare)

    with (
        tempfile.TemporaryDirectory() as cache,
        closing(Server(env={"NUMBA_CACHE_DIR": cache})) as server,
    ):
        pools = [made_up_pool(2000, 20, seed) for seed in range(2)]
        server.start()
        time.sleep(options.idle)
        first, second = (upload_seconds(server, pool) for pool in pools)
    figure = f"the first upload {first:.2f} s, the second {second:.2f} s: {first / second:.1f} ×"
    verdicts.add(figure, "≤ 2", first <= 2 * second)
    verdicts.exit()


if __name__ == "__main__":
    main()
