"""Certificates from real people's recorded answers, judged by those answers and by the truth.

python -m benchmarks.claims.crowd DATA [--runs N]
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED, Sample, ulam_search, verdict
from benchmarks.best.crowd import load, recorded_answers
from benchmarks.claims.common import arguments, too_far_behind

ITEMS, AT_ONCE = 1200, 8


def trial(sample, unused):
    """Answers, and whether the certificate is false by the first answers and by the truth."""
    first, told = np.array([answers[-1][0] for answers in unused]), 0
    search = sample.start(ulam_search, certify=True)
    while search.certified is None:
        for item in {search.ask(f"seat {seat}") for seat in range(AT_ONCE)} - {None}:
            search.tell(item, *unused[item].pop())
            told += 1
            if not unused[item]:
                search.skip(item)
        if search.certified is None and not search.open_items("seat 0").any():
            raise RuntimeError("every answer was used, and nothing is certified")
    judged = [
        too_far_behind(sample.predictions, y, search.certified) for y in (first, sample.truth)
    ]
    return told, *judged, sample.regret[search.certified]


def main():
    args = arguments(__doc__, runs=30)
    for folder in sorted(path.parent for path in args.data.glob("crowd/*/answers.csv")):
        pool, recorded = load(folder)
        samples = [Sample(pool, ITEMS, FIRST_SEED + run) for run in range(args.runs)]
        runs = np.array([trial(sample, recorded_answers(sample, recorded)) for sample in samples])
        answers, false, untrue, regret = runs.T
        print(
            f"{folder.name}: {args.runs} certificates after a mean of {answers.mean():.0f} answers;"
            f" false by their statement {false.sum():.0f} (≤ 5 %: {verdict(false.mean() <= 0.05)});"
            f" beyond the tolerance by the truth {untrue.sum():.0f};"
            f" mean regret {100 * regret.mean():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
