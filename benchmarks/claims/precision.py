"""The measured score: how often its interval holds, and its labels against a plain sample's.

python -m benchmarks.claims.precision DATA [--runs N]

The plain sample knows the winner and its score beforehand, and is as small as the normal interval
allows, with the correction for a finite pool. Four queries are open at a time.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED, Sample, ulam_search, verdict
from benchmarks.claims.common import ERROR, ITEMS, arguments, finish, pools

PRECISION, AT_ONCE = 0.03, 4


def trial(sample):
    said, search = (
        sample.simulated_answers(ERROR)[0],
        sample.start(ulam_search, precision=PRECISION),
    )
    answers, measured = finish(search, said, AT_ONCE), search.measured
    agreement = (sample.predictions == said[:, None]).mean(0)
    endless = (1.96 / PRECISION) ** 2 * agreement.max() * (1 - agreement.max())
    plain = endless / (1 + (endless - 1) / len(said))
    covered = measured.low - 1e-9 <= agreement[measured.hypothesis] <= measured.high + 1e-9
    return answers, measured.answers, plain, covered


def main():
    args, rows = arguments(__doc__, runs=30), []
    print(f"{'':20}  in all   draws   plain  covered")
    for name, pool in pools(args.data).items():
        if len(pool["truth"]) >= 1000:
            runs = [trial(Sample(pool, ITEMS, FIRST_SEED + run)) for run in range(args.runs)]
            rows.append(np.mean(runs, 0))
            print("{:20}{:8.0f}{:8.0f}{:8.0f}{:9.0%}".format(name, *rows[-1]), flush=True)
    answers, _, plain, covered = np.mean(rows, 0)
    print(f"coverage ≥ 93 %: {covered:.1%}, {verdict(covered >= 0.93)}")
    print(f"labels ÷ a plain sample's ≤ 1: {answers / plain:.2f}, {verdict(answers <= plain)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
