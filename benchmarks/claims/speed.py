"""The CPU time of an answer during an audit, against one during the search before it.

python -m benchmarks.claims.speed
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

import ulam
from benchmarks.best.common import engine_of, verdict
from benchmarks.claims.common import start_audit
from benchmarks.scale import generate
from ulam.search.certifying import audit_progress

SIZES, ANSWERS, ERROR = ((2000, 50), (100_000, 1000)), 100, 0.1


def seconds_an_answer(engine, said):
    """What a round of the service reads, as well as the question."""
    began = time.process_time()
    for _ in range(ANSWERS):
        item = engine.question("").unit
        engine.tell([(item, said[item], "")])
        engine.converged, audit_progress(engine), engine.confidence
    return (time.process_time() - began) / ANSWERS


def measure(items, hypotheses):
    predictions, truth = generate(items, hypotheses, 2, perfect=False)
    said = truth ^ (np.random.default_rng(0).random(items) < ERROR)
    search = ulam.Search(predictions, tolerance=0.002)
    searching = seconds_an_answer(engine_of(search), said)
    start_audit(search, "speed")
    auditing = seconds_an_answer(engine_of(search), said)
    assert search.certified is None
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
