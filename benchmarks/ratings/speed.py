"""CPU time of a question and its answer, and peak memory, beside grading the same outputs.

python -m benchmarks.ratings.speed [--items 10000] [--hypotheses 50]. No two outputs are the same.
"""

import argparse
import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

import ulam

KINDS = {
    "grade": (ulam.GradedSearch, lambda merit: bool(merit > 0.5)),
    "rate": (ulam.RatedSearch, lambda merit: 1 + round(4 * merit)),
    "prefer": (ulam.PreferenceSearch, lambda ours, theirs: "first" if ours > theirs else "second"),
}


def answer(search, merits, says, count):
    for turn in range(count):
        item, *shown = search.ask(str(turn % 3))
        search.tell(item, *shown, says(*merits[item, shown]), str(turn % 3))
        assert search.confidence >= 0


def measure(task, items, hypotheses, answers):
    rng, (new, says) = np.random.default_rng(0), KINDS[task]
    merits = rng.normal(rng.uniform(0.4, 0.6, hypotheses), 0.3, (items, hypotheses)).clip(0, 1)
    outputs = np.indices(merits.shape)[1]
    tracemalloc.start()
    answer(search := new(outputs), merits, says, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    answer(search, merits, says, min(answers, 2))  # which may compile
    start = time.process_time()
    answer(search, merits, says, answers)
    return 1000 * (time.process_time() - start) / answers, peak / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--hypotheses", type=int, default=50)
    parser.add_argument("--answers", type=int, default=20)
    options = parser.parse_args()
    print("| Task | ms an answer | Peak MB | With half the hypotheses |\n" + "|---" * 4 + "|")
    for task in reversed(KINDS):
        measure(task, 20, 3, 1)  # so that imports do not count
        ms, peak = measure(task, options.items, options.hypotheses, options.answers)
        _, half = measure(task, options.items, options.hypotheses // 2, 1)
        print(f"| {task} | {ms:.1f} | {peak:.0f} | {half:.0f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
