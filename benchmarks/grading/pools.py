"""Regret and wrong claims on pools of free-text outputs, with one simulated annotator.

python -m benchmarks.grading.pools FOLDER [--runs 40]. Each NAME.npz in the folder holds `outputs`
and `right`, both items × hypotheses.
"""

import argparse
from pathlib import Path

import numpy as np

import ulam
from benchmarks.grading.baselines import UpperConfidence, WholeItems

ITEMS, FIRST, VERDICTS, NOISE, TOLERANCE = 600, 50, 300, 0.05, 0.01
MOST_REPEATS, BASELINE_RUNS = 8, 200  # the baselines are cheap


def draw_pool(pool, rng, closer):
    """Some of the items, with codes from 0 in each. A closer one omits the two best hypotheses."""
    rows = rng.permutation(len(pool["right"]))[:ITEMS]
    kept = np.ix_(rows, np.sort(np.argsort(-pool["right"].mean(0))[2 * closer :]))
    ranks = [np.unique(row[row >= 0]).searchsorted(row) for row in pool["outputs"][kept]]
    return np.where(pool["outputs"][kept] < 0, -1, ranks), pool["right"][kept]


def run(method, pool, seed):
    """The mean regret in points, and the regret at the first claim, or nan without one."""
    rng = np.random.default_rng(seed)
    outputs, right = draw_pool(pool, rng, closer=seed % 2)
    first = np.cumsum(np.append(0, outputs.max(1) + 1))
    slips = [list(row) for row in rng.random((first[-1], MOST_REPEATS)) < NOISE]
    search = method(outputs, seed=int(rng.integers(1 << 30)))
    behind, regrets, at_claim = 100 * (right.mean(0).max() - right.mean(0)), [], np.nan
    for _ in range(VERDICTS):
        if (question := search.ask()) is not None:
            item, output = question
            truth = right[item, (outputs[item] == output).argmax()]
            search.tell(item, output, bool(truth) != slips[first[item] + output].pop(0))
        regrets.append(behind[search.leader])
        if np.isnan(at_claim) and search.confidence >= 0.95:
            at_claim = regrets[-1]
    return np.mean(regrets[FIRST - 1 :]), at_claim


def measure(method, pool, runs):
    return np.array([run(method, pool, seed) for seed in range(runs)]).T


def described(regrets):
    return f"{regrets.mean():.2f} ± {regrets.std(ddof=1) / len(regrets) ** 0.5:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    print("| Pool | Whole items | UCB-E | Ulam | Ratio | Claims | Wrong |")
    print("|---" * 7 + "|")
    for path in sorted(arguments.folder.glob("*.npz")):
        if arguments.only and path.stem not in arguments.only:
            continue
        pool = dict(np.load(path))
        others = [measure(m, pool, BASELINE_RUNS)[0] for m in (WholeItems, UpperConfidence)]
        regrets, claims = measure(ulam.GradedSearch, pool, arguments.runs)
        cells = [path.stem, *map(described, [*others, regrets])]
        cells.append(f"{regrets.mean() / min(each.mean() for each in others):.2f}")
        cells += [np.isfinite(claims).sum(), (claims > 100 * TOLERANCE + 1e-6).sum()]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
