"""The answers needed to converge with eight leases open at once, against one at a time.

python -m benchmarks.best.leases DATA_FOLDER [--runs N]
"""

import argparse
from collections import deque
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import CONFIDENCE, FIRST_SEED, Sample, ulam_search, verdict

ITEMS, ERROR, PEOPLE, MOST_ANSWERS = 600, 0.1, 8, 300


def converge(sample, answers, at_once):
    """Answers until the claim, as eight simulated people take turns; and the forecasts made."""
    search, leases, asks, forecasts = sample.start(ulam_search), deque(), 0, {}
    for told in range(MOST_ANSWERS):
        if search.confidence >= CONFIDENCE:
            return told, forecasts
        if told in (25, 50, 100) and (needed := search.answers_needed(CONFIDENCE)):
            forecasts[told] = needed
        while len(leases) < at_once:
            leases.append((asks % PEOPLE, search.ask(str(asks % PEOPLE))))
            asks += 1
        person, item = leases.popleft()
        if item is not None:
            search.tell(item, answers[person, item], str(person))
    return MOST_ANSWERS, forecasts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pools/NAME.npz")
    parser.add_argument("--runs", type=int, default=12)
    args = parser.parse_args()
    if not (paths := sorted((args.data / "pools").glob("*.npz"))):
        parser.error(f"no pools/*.npz in {args.data}")
    print(f"Mean answers to reach {CONFIDENCE:.0%}, counting at most {MOST_ANSWERS}")
    print(f"{'':20}     one   eight")
    counts, misses = [], []
    for path in paths:
        pool = dict(np.load(path))
        for seed in range(FIRST_SEED, FIRST_SEED + args.runs):
            sample = Sample(pool, ITEMS, seed)
            answers = sample.simulated_answers(ERROR, PEOPLE)
            alone, forecasts = converge(sample, answers, 1)
            counts.append((alone, converge(sample, answers, PEOPLE)[0]))
            misses += [(alone - at) / min(n, MOST_ANSWERS - at) for at, n in forecasts.items()]
        one, eight = np.mean(counts[-args.runs :], 0)
        print(f"{path.stem:20}{one:8.1f}{eight:8.1f}", flush=True)
    one, eight = np.mean(counts, 0)
    print(f"{'all':20}{one:8.1f}{eight:8.1f}")
    print(f"eight ÷ one ≤ 1.3: {eight / one:.2f}, {verdict(eight / one <= 1.3)}")
    quartiles = np.quantile(misses, (0.25, 0.5, 0.75)).round(2)
    print(f"answers taken ÷ answers_needed at 25, 50 and 100 answers, quartiles: {quartiles}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
