"""A whole pool of 1,000 classes: regret, time and memory.

python -m benchmarks.best.large DATA_FOLDER [--runs N]
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.baselines import Random
from benchmarks.best.common import FIRST_SEED, Runs, Sample, ulam_search, verdict

ANSWERS, ERROR = 200, 0.1


def follow(sample, method, answers):
    search, trace, began = sample.start(method), [], time.process_time()
    for _ in range(ANSWERS):
        item = search.ask()
        search.tell(item, answers[item])
        trace.append((sample.regret[search.leader], search.confidence))
    return search, trace, (time.process_time() - began) / ANSWERS


def measure(path, runs):
    pool, ours, random, seconds, labelled = dict(np.load(path)), [], [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        sample = Sample(pool, None, seed)
        answers = sample.simulated_answers(ERROR)[0]
        search, trace, each = follow(sample, ulam_search, answers)
        labels, chance = search.labels()
        labelled.append(((labels == sample.truth).mean(), chance.mean()))
        ours.append(trace)
        seconds.append(each)
        random.append(follow(sample, Random, answers)[1])
    print(f"{path.stem}: {sample.predictions.shape}, {sample.n_classes} classes, {runs} runs")
    for name, traces in (("Ulam", ours), ("Random", random)):
        regret, error = Runs.of(traces).mean_regret()
        print(f"{name}: mean regret over answers 25 to {ANSWERS} {regret:.2f} ±{error:.2f}")
    print("{} claims, {} wrong".format(*Runs.of(ours).claims()))
    print("posterior labels: {:.1%} right, {:.1%} stated".format(*np.mean(labelled, 0)))
    print(f"{1000 * np.median(seconds):.0f} ms of CPU for an ask and tell")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds large/NAME.npz")
    parser.add_argument("--runs", type=int, default=10)
    args = parser.parse_args()
    if not (paths := sorted((args.data / "large").glob("*.npz"))):
        parser.error(f"no large/*.npz in {args.data}")
    for path in paths:
        measure(path, args.runs)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(f"peak memory < 1 GB: {peak:.2f} GB, {verdict(peak < 1)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
