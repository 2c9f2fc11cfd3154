"""Whether estimates, certificates and measured scores hold on prose that is built to fool them.

python -m benchmarks.grading.claims [--runs N]

Three hypotheses mostly write the same, and are equally good. A fourth words everything in its own
way, and is ahead by one item more than the tolerance allows. Every second run sorts the items.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

import ulam

ITEMS, TOLERANCES, PRECISION, MOST_VERDICTS = 150, (0.01, 0.1), 0.1, 150


def misleading_pool(rng, tolerance, is_sorted):
    lead, chances = int(tolerance * ITEMS) + 1, rng.normal(0, 1.5, (ITEMS, 1))
    merit = chances + rng.logistic(size=(ITEMS, 4))
    alike = rng.random(ITEMS) < 0.6
    merit[alike, 1:3] = merit[alike, :1]
    right = merit > np.quantile(merit[:, 0], 0.4)
    right[:, 3] = merit[:, 3].argsort().argsort() >= ITEMS - right[:, :3].sum(0).max() - lead
    outputs = np.where(alike[:, None], [0, 0, 0, 3], np.arange(4))
    rows = np.argsort(right[:, 3] * is_sorted, kind="stable")
    return outputs[rows], right[rows]


def grade(search, outputs, right, until):
    told = 0
    while not until(told) and (question := search.ask()) is not None:
        item, output = question
        search.tell(item, output, bool(right[item, (outputs[item] == output).argmax()]))
        told += 1


def trial(seed, tolerance):
    """Whether there was an estimate of 95 %, and a wrong one; a false certificate; a miss."""
    outputs, right = misleading_pool(np.random.default_rng(seed), tolerance, seed % 2)
    search = ulam.GradedSearch(outputs, tolerance, seed)
    grade(search, outputs, right, lambda told: search.confidence >= 0.95 or told == MOST_VERDICTS)
    claimed, wrong = search.confidence >= 0.95, search.leader != 3
    # The prior keeps the search on a wrong favourite, so that this is the one audited.
    aims = {"prior": [1e9, 1, 1, 1], "certify": True, "precision": PRECISION}
    search = ulam.GradedSearch(outputs, tolerance, seed, **aims)
    grade(search, outputs, right, lambda told: False)
    score = search.measured
    held = score.low - 1e-9 <= right[:, score.hypothesis].mean() <= score.high + 1e-9
    return claimed, claimed and wrong, search.certified not in (3, None), not held


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print("| Tolerance | Estimates of 95 % | Wrong | False certificates | Intervals that miss |")
    print("|---" * 5 + "|")
    for tolerance in TOLERANCES:
        counts = np.sum([trial(seed, tolerance) for seed in range(runs)], axis=0)
        print("|", " | ".join(map(str, [tolerance, *counts])), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
