"""An answer among 10,000 hypotheses beside one among 100, on 1,000 items.

python -m benchmarks.service.wide
"""

import argparse
import random
import re
from pathlib import Path

from benchmarks.service.harness import Verdicts, cpu_seconds
from tests.service.drivers import Annotator
from tests.support import Server
from tests.support.jobs import ENDLESS, create_job, made_up_pool


def cpu_an_answer(server, hypotheses, answers):
    pool, rng = made_up_pool(1000, hypotheses), random.Random(0)
    annotator = Annotator(server.admin, f"/v1/jobs/{create_job(server.admin, pool, **ENDLESS)}")
    annotator.work(lambda item: pool.label(item, rng), most=5)
    before = cpu_seconds(server)
    annotator.work(lambda item: pool.label(item, rng), most=answers)
    return (cpu_seconds(server) - before) / answers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=100)
    options, verdicts = parser.parse_args(), Verdicts()
    with Server() as server:
        wide, narrow = (cpu_an_answer(server, n, options.answers) for n in (10_000, 100))
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
    figure = f"{1000 * wide:.0f} ms of CPU against {1000 * narrow:.1f} ms: {wide / narrow:.1f} ×"
    verdicts.add(figure, "≤ 15", wide <= 15 * narrow)
    verdicts.add(
        f"{peak / 1024:.0f} MB at the peak, the upload included", "< 1,000", peak < 1_024_000
    )
    verdicts.exit()


if __name__ == "__main__":
    main()
