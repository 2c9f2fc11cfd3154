"""The CPU time of an answer during an audit, against one during the search before it.

python -m benchmarks.claims.speed
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import verdict
from benchmarks.scale import generate
from ulam.search.engine import Engine
from ulam.search.requirements import Goal

SIZES, ANSWERS, ERROR = ((2000, 50), (100_000, 1000)), 100, 0.1


def seconds_an_answer(search, said):
    """What a round of the service reads, as well as the question."""
    began = time.process_time()
    for _ in range(ANSWERS):
        item = search.question("", []).item
        search.tell(item, said[item])
        search.claim(None), search.audit_progress(), search.confidence
    return (time.process_time() - began) / ANSWERS


def measure(items, hypotheses):
    predictions, truth = generate(items, hypotheses, 2, perfect=False)
    said, goal = truth ^ (np.random.default_rng(0).random(items) < ERROR), Goal(certify=True)
    search = Engine(predictions, tolerance=0.002)
    searching = seconds_an_answer(search, said)
    search.aim(goal, search.new_shuffle("speed", 1), None)
    auditing = seconds_an_answer(search, said)
    assert search.unmet() == ["audit"]
    return searching, auditing


def main():
    measure(*SIZES[0])  # compiles
    for size in SIZES:
        searching, auditing = measure(*size)
        ratio = auditing / searching
        print(
            "{:,} × {:,}:".format(*size),
            f"{1e3 * searching:.1f} ms searching, {1e3 * auditing:.1f} ms auditing;",
            f"ratio ≤ 1.5: {ratio:.2f}, {verdict(ratio <= 1.5)}",
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
