"""Regret, and what the labels' probabilities mean, on real LLMs as classifiers and as judges.

python -m benchmarks.best.llms DATA_FOLDER [--runs N] [--cache FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.baselines import Random
from benchmarks.best.common import FIRST_SEED, verdict
from benchmarks.labelled_pools import Split, mean_and_error, tables

FIRST = 25  # the answer from which regret is averaged
RANDOM_RUNS = 10  # for each of Ulam's, on the same pool and mistakes, as they cost so little


def run(table, seed, cache):
    """Ulam's regret and random's; then stated and right, on items not asked and on those asked."""
    split = Split(table, seed)
    found, votes = split.search(cache), table.votes[split.pool]
    others = (split.play(Random(votes, len(table.classes), [seed, n])) for n in range(RANDOM_RUNS))
    theirs = np.mean([split.regret[leaders[FIRST - 1 :]].mean() for _, leaders in others])
    # Where only people's answers are known, a label is right if it is among their commonest.
    truth = table.truth[split.pool]
    commonest = truth == truth.max(1, keepdims=True)
    right = commonest[np.arange(len(truth)), found.labels] / commonest.sum(1)
    asked = np.isin(np.arange(len(truth)), [item for item, *_ in found.given])
    labels = [each[items].mean() for items in (~asked, asked) for each in (found.certainty, right)]
    return 100 * np.array([split.regret[found.leaders[FIRST - 1 :]].mean(), theirs, *labels])


def row(title, runs):
    ours, theirs, *labels = np.transpose(runs)
    gap, ratio = mean_and_error(ours - theirs, "+"), ours.mean() / (theirs.mean() or np.nan)
    figures = "".join(f"{np.mean(each):8.1f}" for each in labels)
    print(
        f"{title:18}{ours.mean():6.2f}{theirs.mean():8.2f}{gap:>15}{ratio:7.2f}{figures}",
        flush=True,
    )
    return ratio, np.mean(labels[0] - labels[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds llm/, judges/ and crowd/")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--cache", type=Path, help="keeps the searches, for this code only")
    args = parser.parse_args()
    print(f"{'':54}{'not asked':>16}{'asked':>16}")
    print(f"{'':18}  Ulam  random     difference  ratio{'    says   right' * 2}")
    seeds, by_kind = range(FIRST_SEED, FIRST_SEED + args.runs), {}
    for kind in "llm", "judges", "crowd":
        for table in tables(args.data, kind):
            row(table.name, runs := [run(table, seed, args.cache) for seed in seeds])
            by_kind.setdefault(kind, []).extend(runs)
        if kind in by_kind:
            row(f"all of {kind}", by_kind[kind])
    ratio, excess = row("llm and judges", by_kind["llm"] + by_kind.get("judges", []))
    print(f"regret ≤ 0.75 × random's: {verdict(ratio <= 0.75)}")
    print(f"stated within 4 points of right: {verdict(abs(excess) <= 4)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
