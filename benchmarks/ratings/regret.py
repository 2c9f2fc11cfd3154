"""Mean regret over 50 to 600 real answers, as a ratio to asking evenly.

python -m benchmarks.ratings.regret FOLDER [--runs 200] [--keep FILE]. See docs/benchmarks/data.md.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.ratings import baselines, sets

BUDGETS, AT_ONCE, BASELINE_RUNS = range(50, 601, 50), 10, 400
RIVALS = {"rate": baselines.ucb_e, "prefer": baselines.rmed}
COLUMNS = "Halving", "UCB-E or RMED", "Ulam", "With a judge", "With a useless one"


def ulam_picks(world, judge, seed):
    search, picks = world.search(None if judge is None else [judge], seed), []
    for told in range(0, max(BUDGETS), AT_ONCE):
        sets.answer_next(search, world, told, AT_ONCE)
        if told + AT_ONCE in BUDGETS:
            picks.append(search.leader)
    return picks


def regret(column, world, task, seed):
    rng = np.random.default_rng([seed, 1])
    others = {"Evenly": baselines.evenly, COLUMNS[0]: baselines.successive_halving}
    if method := (others | {COLUMNS[1]: RIVALS[task]}).get(column):
        picks = method(world.answers, BUDGETS, rng)
    elif column == "Ulam":
        picks = ulam_picks(world, None, seed)
    elif column == "With a judge":
        picks = ulam_picks(world, world.judge, seed)
    else:
        picks = ulam_picks(world, rng.permutation(rng.permutation(world.judge), axis=1), seed)
    return world.regrets()[picks].mean()


def planned(cases, runs):
    """Seed by seed, so that runs that are cut short still cover every case."""
    for seed in range(BASELINE_RUNS):
        for case in cases:
            yield case, seed, ["Evenly", *COLUMNS[: 1 + (seed <= BASELINE_RUNS // 5)]]
    for seed in range(runs):
        for case, (_, judges) in cases.items():
            yield case, seed, COLUMNS[2 : 5 if len(judges) else 3]


def print_table(regrets, names, task):
    print(f"\n| {task} | Evenly, in points |", " | ".join(COLUMNS), "|\n" + "|---" * 7 + "|")
    ratios = defaultdict(list)
    for name in names:
        even, cells = np.mean(list(regrets[name, task, "Evenly"].values())), []
        for column in COLUMNS:
            if runs := list(regrets[name, task, column].values()):
                ratios[column].append((np.mean(runs) / even, np.var(runs) / even**2 / len(runs)))
            cells.append(_mean_of(ratios[column][-1:]) if runs else "")
        print(f"| {name} | {even:.2f} |", " | ".join(cells), "|")
    print("| Mean | |", " | ".join(_mean_of(ratios[column]) for column in COLUMNS), "|")


def _mean_of(ratios):
    if not ratios:
        return ""
    means, variances = np.transpose(ratios)
    return f"{means.mean():.2f} ± {variances.sum() ** 0.5 / len(means):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--tasks", nargs="+", choices=RIVALS, default=RIVALS)
    parser.add_argument("--generated", action="store_true", help="in place of the folder's sets")
    parser.add_argument("--keep", type=Path, help="a file of finished runs, to go on from")
    arguments, cases, regrets = parser.parse_args(), {}, defaultdict(dict)
    real = ((path.stem, sets.read(path)) for path in sets.paths(arguments.folder))
    for name, read in sets.generated() if arguments.generated else real:
        if not arguments.only or name in arguments.only:
            tasks = RIVALS if isinstance(read[0], sets.Rated) else ["prefer"]
            cases |= {(name, task): read for task in tasks if task in arguments.tasks}
    kept = arguments.keep
    for line in kept.read_text().splitlines() if kept and kept.exists() else []:
        *key, seed, value = json.loads(line)
        regrets[tuple(key)][seed] = value
    for (name, task), seed, columns in planned(cases, arguments.runs):
        missing = [column for column in columns if seed not in regrets[name, task, column]]
        world = sets.drawn(*cases[name, task], task, seed) if missing else None
        for column in missing:
            value = regrets[name, task, column][seed] = regret(column, world, task, seed)
            if kept:
                with kept.open("a") as file:
                    print(json.dumps([name, task, column, seed, value]), file=file)
    for task in arguments.tasks:
        print_table(regrets, [name for name, its in cases if its == task], task)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
