"""The search by a class's F1, its recall and macro-F1, on pools thinned so that the class is rare.

python -m benchmarks.best.metrics DATA [--runs N]

Random labelling draws from the whole pool and leads with the best score on its labels.
"""

import time
from collections import defaultdict

import numpy as np
from sklearn.metrics import f1_score, recall_score
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED, Runs, Sample, ulam_search, verdict
from benchmarks.claims.common import ERROR, arguments, pools
from ulam.search import options
from ulam.search.metrics.base import Counts

ITEMS, FIRST, ANSWERS = 2000, 50, 150
ORACLES = {
    "f1:{}": lambda truth, votes, rare: f1_score(truth == rare, votes == rare),
    "recall:{}": lambda truth, votes, rare: recall_score(truth == rare, votes == rare),
    "macro-f1": lambda truth, votes, rare: f1_score(truth, votes, average="macro"),
}


def thinned(pool, seed):
    """A sample in which one of the commoner classes is 5 to 10 % of the items, and that class."""
    rng, truth = np.random.default_rng(seed), pool["truth"]
    sizes = np.bincount(truth)
    rare, share = rng.choice(np.flatnonzero(sizes >= np.median(sizes))), rng.uniform(0.05, 0.1)
    others = np.flatnonzero(truth != rare)
    kept = rng.permutation(np.flatnonzero(truth == rare))[
        : round(len(others) * share / (1 - share))
    ]
    rows = np.append(others, kept)
    return Sample(
        {"predictions": pool["predictions"][rows], "truth": truth[rows]}, ITEMS, seed
    ), rare


def follow(sample, said, metric):
    """The leader and the confidence after each answer, and the CPU time of a step."""
    search, trace, began = sample.start(ulam_search, metric=metric), [], time.process_time()
    for _ in range(ANSWERS):
        if (item := search.ask()) is not None:
            search.tell(item, said[item])
        trace.append((search.leader, search.confidence))
    return trace, (time.process_time() - began) / ANSWERS


def at_random(sample, said, name):
    metric = options.metric(name, sample.n_classes)
    order, ties = sample.rng.permutation(len(said)), 1e-9 * sample.rng.random(len(sample.regret))
    prefixes = (order[: told + 1] for told in range(ANSWERS))
    counts = (
        Counts.of(sample.predictions[seen], said[seen], sample.n_classes) for seen in prefixes
    )
    return [((metric.scores(each) + ties).argmax(), 0) for each in counts]


def main():
    args, traces, times = arguments(__doc__, runs=9), defaultdict(list), defaultdict(list)
    for pool in pools(args.data).values():
        for seed in range(FIRST_SEED, FIRST_SEED + args.runs):
            sample, rare = thinned(pool, seed)
            said = sample.simulated_answers(ERROR)[0]
            by_accuracy, usual = follow(sample, said, "accuracy")
            for form, oracle in ORACLES.items():
                scores = np.array([oracle(sample.truth, v, rare) for v in sample.predictions.T])
                ours, step = follow(sample, said, name := form.format(rare))
                times[form].append(step / usual)
                methods = ours, by_accuracy, at_random(sample, said, name)
                for method, trace in enumerate(methods):
                    traces[form, method].append([(scores.max() - scores[h], c) for h, c in trace])
    for form in ORACLES:
        runs = [Runs.of(traces[form, method]) for method in range(3)]
        (ours, error), (by_accuracy, _), (random, _) = (each.mean_regret(FIRST) for each in runs)
        claims, wrong = runs[0].claims()
        print(
            f"{form.format('CLASS')}: regret {ours:.2f} ±{error:.2f}; "
            f"by accuracy {by_accuracy:.2f}; random {random:.2f}\n"
            f"  ÷ random ≤ 0.35: {ours / random:.2f},"
            f" {verdict(ours <= 0.35 * random and ours < by_accuracy)};"
            f" claims wrong ≤ 10 %: {wrong} of {claims}, {verdict(wrong <= 0.1 * claims)};"
            f" a step ÷ accuracy's ≤ 3: {np.median(times[form]):.2f}"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
