"""What a certificate costs on real answers, and how often one is false where that is likeliest.

python -m benchmarks.ratings.claims FOLDER [--runs 20] [--trials 200]

In a trial, a prior and a judge favour a system that is behind by just over the
tolerance. Three simulated raters differ in leniency, and the kindest has rated that system alone.
"""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.ratings import sets

ITEMS, LENIENCY, TOLD_FIRST, FORECAST_AT, AT_ONCE = 80, (0.2, 0, -0.2), 20, 100, 10
TOLERANCES = {"rate": 0.05, "prefer": 0.1}


def misleading(task, rng):
    """System 1 is the better. The pool is fixed, so its truth is known exactly."""
    quality = rng.uniform(0.3, 0.7, (ITEMS, 1, 1)) + rng.normal(0, 0.1, (ITEMS, 2, 1))
    ratings = quality + rng.normal(0, 0.1, (ITEMS, 2, sets.RATERS)) + LENIENCY
    outputs = np.tile([0, 1], (ITEMS, 1))
    for lead in np.arange(-0.1, 1, 0.002):
        world = sets.Rated(outputs, (ratings + lead * outputs[..., None]).clip(0, 1), 1.0 - outputs)
        world = world if task == "rate" else sets.as_votes(world)
        if world.regrets()[0] > 100 * TOLERANCES[task]:
            return world
    raise AssertionError


def is_fooled(task, seed):
    world = misleading(task, np.random.default_rng(seed))
    search = world.search([world.judge], seed, prior=[1e9, 1], certify=True)
    for item in range(TOLD_FIRST * (task == "rate")):
        search.tell(item, 0, world.answer((item, 0), 0), "0")
    told = 0
    while search.certified is None and (count := sets.answer_next(search, world, told, AT_ONCE)):
        told += count
    return search.certified == 0


def cost(world, task, seed):
    """The answers, their forecast at the start and later, and whether the certificate is false."""
    search, told = world.search(None, seed, certify=True), 0
    forecasts = [search.answers_to_certify()] * 2
    while search.certified is None and (count := sets.answer_next(search, world, told, AT_ONCE)):
        if told < FORECAST_AT <= told + count:
            forecasts[1] = told + count + (search.answers_to_certify() or 0)
        told += count
    regret = 0 if search.certified is None else world.regrets()[search.certified]
    return told, *forecasts, search.certified is not None, regret > 100 * TOLERANCES[task]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    for task in TOLERANCES:
        fooled = sum(is_fooled(task, seed) for seed in range(arguments.trials))
        print(f"{task}: {fooled} false certificates in {arguments.trials} trials", flush=True)
    print("| Set | Task | Answers | Forecast | Forecast at 100 | Certified | False |")
    print("|---" * 7 + "|")
    for path in sets.paths(arguments.folder):
        if not arguments.runs or (arguments.only and path.stem not in arguments.only):
            continue
        whole, judges = sets.read(path)
        for task in TOLERANCES if isinstance(whole, sets.Rated) else ["prefer"]:
            worlds = (sets.drawn(whole, judges, task, seed) for seed in range(arguments.runs))
            runs = np.array([cost(one, task, seed) for seed, one in enumerate(worlds)], float)
            cells = [f"{one:,.0f}" for one in (*np.median(runs[:, :3], 0), *runs[:, 3:].sum(0))]
            print("|", " | ".join([path.stem, task, *cells]), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
