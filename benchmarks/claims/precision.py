"""The measured score: how often its interval holds, and its labels against a plain sample's.

python -m benchmarks.claims.precision DATA [--runs N]

Each pool is drawn with replacement from a whole set, and the interval is judged by the whole set.
The plain sample knows the winner and its score beforehand, is read once, and is as small as the
normal interval allows. Eight queries are open at a time.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED, ulam_search, verdict
from benchmarks.claims.common import ERROR, ITEMS, arguments, finish, pools

PRECISION, AT_ONCE = 0.03, 8


def trial(pool, seed):
    rng, whole, truth = np.random.default_rng(seed), pool["predictions"], pool["truth"]
    n_classes, rows = int(max(whole.max(), truth.max())) + 1, rng.integers(len(truth), size=ITEMS)
    slips = (rng.random(len(truth)) < ERROR) * rng.integers(1, n_classes, len(truth))
    said = (truth + slips) % n_classes
    search = ulam_search(whole[rows], n_classes, seed, precision=PRECISION)
    answers, measured = finish(search, said[rows], AT_ONCE), search.measured
    agreement = (whole == said[:, None]).mean(0)
    plain = (1.96 / PRECISION) ** 2 * agreement.max() * (1 - agreement.max())
    covered = measured.low <= agreement[measured.hypothesis] <= measured.high
    return answers, measured.answers, plain, covered


def main():
    args, rows = arguments(__doc__, runs=30), []
    print(f"{'':20}  in all   draws   plain  covered")
    for name, pool in pools(args.data).items():
        if len(pool["truth"]) >= 1000:
            runs = [trial(pool, FIRST_SEED + run) for run in range(args.runs)]
            rows.append(np.mean(runs, 0))
            print("{:20}{:8.0f}{:8.0f}{:8.0f}{:9.0%}".format(name, *rows[-1]), flush=True)
    answers, _, plain, covered = np.mean(rows, 0)
    print(f"coverage ≥ 93 %: {covered:.1%}, {verdict(covered >= 0.93)}")
    print(f"labels ÷ a plain sample's ≤ 1: {answers / plain:.2f}, {verdict(answers <= plain)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
