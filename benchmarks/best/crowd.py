"""Regret and calibration when real people's recorded answers are replayed.

python -m benchmarks.best.crowd DATA_FOLDER [--runs N] [--items N] [--plots FOLDER]
"""

import argparse
import csv
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best import plots
from benchmarks.best.baselines import ModelSelector, Random
from benchmarks.best.common import FIRST_SEED, Runs, Sample, ulam_search, verdict

ANSWERS = 400
METHODS = {"Ulam": ulam_search, "Model Selector": ModelSelector, "Random": Random}


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load(folder):
    """The pool, and each row's recorded (label, annotator) pairs."""
    rows = read(folder / "pool.csv")
    truth = {row["id"]: row["label"] for row in read(folder / "truth.csv")}
    number = {label: k for k, label in enumerate(sorted(set(truth.values())))}
    votes = [[number[v] for name, v in row.items() if name.startswith("pred:")] for row in rows]
    recorded = defaultdict(list)
    for answer in read(folder / "answers.csv"):
        recorded[answer["item"]].append((number[answer["label"]], answer["annotator"]))
    pool = {
        "predictions": np.array(votes, np.int8),
        "truth": np.array([number[truth[row["id"]]] for row in rows]),
    }
    return pool, [recorded[row["id"]] for row in rows]


def recorded_answers(sample, recorded):
    """Those of each of the sample's rows, in a random order."""
    answers = (recorded[row] for row in sample.rows)
    return [[each[i] for i in sample.rng.permutation(len(each))] for each in answers]


def replay(search, recorded):
    """Gives the search one recorded answer, if any is left, each time that it is resumed."""
    unused = [list(answers) for answers in recorded]
    while True:
        # Whoever answers is known only afterwards, so any item may come up for a second opinion.
        item = search.ask("next")
        if item is not None and not unused[item]:
            search.skip(item)
            continue
        if item is not None:
            search.tell(item, *unused[item].pop())
        yield search


def follow(sample, method, recorded):
    steps = islice(replay(sample.start(method), recorded), ANSWERS)
    return [(sample.regret[search.leader], search.confidence) for search in steps]


def measure(folder, items, runs):
    (pool, recorded), traces = load(folder), defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        sample = Sample(pool, items, seed)
        shuffled = recorded_answers(sample, recorded)
        for name, method in METHODS.items():
            traces[name].append(follow(sample, method, shuffled))
    return traces


def report(title, traces, runs_each):
    runs = {name: Runs.of(each) for name, each in traces.items()}
    ours = runs["Ulam"]
    print(f"\n{title}, {len(ours.regret)} runs")
    for span, first in ((f"at {ANSWERS} answers", ANSWERS), (f"over 25 to {ANSWERS}", 25)):
        each = ", ".join(
            "{} {:.2f} ±{:.2f}".format(n, *r.mean_regret(first)) for n, r in runs.items()
        )
        ratio = ours.mean_regret(first)[0] / max(runs["Random"].mean_regret(first)[0], 1e-9)
        print(f"regret {span}: {each}; ≤ 0.5 × random: {ratio:.2f}, {verdict(ratio <= 0.5)}")
    claims, wrong = ours.claims()
    print(f"claims wrong ≤ 10 %: {wrong} of {claims}, {verdict(wrong <= 0.1 * claims)}")
    print("wrong claims:", ours.by_order(runs_each))
    stated, right = ours.confidence[:, -1].mean(), ours.right[:, -1].mean()
    close = verdict(abs(stated - right) <= 0.15)
    print(
        f"at the end, within 15 points: states {stated:.0%}, right {right:.0%}, {close}", flush=True
    )
    return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds crowd/NAME/{pool,answers,truth}.csv")
    parser.add_argument("--runs", type=int, default=80)
    parser.add_argument("--items", type=int, default=1200)
    parser.add_argument("--plots", type=Path)
    args = parser.parse_args()
    if not (folders := sorted(path.parent for path in args.data.glob("crowd/*/answers.csv"))):
        parser.error(f"no crowd/*/answers.csv in {args.data}")
    everything, by_set = defaultdict(list), {}
    for folder in folders:
        traces = measure(folder, args.items, args.runs)
        by_set[folder.name] = report(folder.name, traces, args.runs)
        for name, each in traces.items():
            everything[name] += each
    report("all", everything, args.runs)
    if args.plots:
        plots.regret_curves(by_set, args.plots / "best-crowd-regret.png")
        ours = {name: runs["Ulam"] for name, runs in by_set.items()}
        plots.calibration(ours, args.plots / "best-crowd-calibration.png")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
