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


def draw_pool(outputs, right, seed, sort):
    """Some of the items. Odd runs leave out the two best hypotheses, for a closer race."""
    rng = np.random.default_rng([seed, 0])
    rows = rng.permutation(len(right))[:ITEMS]
    columns = rng.permutation(np.argsort(-right.mean(0))[2 * (seed % 2) :])
    outputs, right = outputs[np.ix_(rows, columns)], right[np.ix_(rows, columns)]
    order = np.lexsort(right.T) if sort else slice(None)
    return outputs[order], right[order]


def run(method, outputs, right, seed):
    """The mean regret in points, and the regret at the first claim, or nan without one."""
    search, rng = method(outputs, seed=seed), np.random.default_rng([seed, 1])
    slips = rng.random(outputs.shape) < NOISE
    behind, regrets, at_claim = 100 * (right.mean(0).max() - right.mean(0)), [], np.nan
    for _ in range(VERDICTS):
        if (question := search.ask()) is not None:
            item, output = question
            author = item, (outputs[item] == output).argmax()
            search.tell(item, output, bool(right[author]) != bool(slips[author]))
        regrets.append(behind[search.leader])
        if np.isnan(at_claim) and search.confidence >= 0.95:
            at_claim = regrets[-1]
    return np.mean(regrets[FIRST - 1 :]), at_claim


def measure(method, pool, seeds, sort=False):
    runs = [run(method, *draw_pool(pool["outputs"], pool["right"], s, sort), s) for s in seeds]
    return np.array(runs).T


def described(regrets):
    return f"{regrets.mean():.2f} ± {regrets.std(ddof=1) / len(regrets) ** 0.5:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    print("| Pool | Whole items | UCB-E | Ulam | Shuffled | Sorted | Ratio | Claims | Wrong |")
    print("|---" * 9 + "|")
    for path in sorted(arguments.folder.glob("*.npz")):
        if arguments.only and path.stem not in arguments.only:
            continue
        pool, runs = dict(np.load(path)), arguments.runs
        # The baselines are cheap, so more runs pin them down.
        others = [measure(m, pool, range(10 * runs))[0] for m in (WholeItems, UpperConfidence)]
        shuffled = measure(ulam.GradedSearch, pool, range(runs // 2))
        by_truth = measure(ulam.GradedSearch, pool, range(runs // 2, runs), sort=True)
        regrets, claims = np.hstack([shuffled, by_truth])
        cells = [path.stem, *map(described, [*others, regrets, shuffled[0], by_truth[0]])]
        cells.append(f"{regrets.mean() / min(each.mean() for each in others):.2f}")
        cells += [np.isfinite(claims).sum(), (claims > 100 * TOLERANCE + 1e-6).sum()]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
