"""Regret and claims on real models' predictions, with one simulated annotator of unstated error.

python -m benchmarks.best.pools DATA_FOLDER [--runs N] [--errors 0 0.1 0.2] [--plots FOLDER]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best import plots
from benchmarks.best.baselines import ModelSelector, Random
from benchmarks.best.common import FIRST_SEED, HELD_OUT, Runs, Sample, ulam_search, verdict

ITEMS, ANSWERS = 600, 100
METHODS = {"Ulam": ulam_search, "Model Selector": ModelSelector, "Random": Random}


def follow(sample, method, answers):
    search, trace = sample.start(method), []
    for _ in range(ANSWERS):
        if (item := search.ask()) is not None:
            search.tell(item, answers[item])
        trace.append((sample.regret[search.leader], search.confidence))
    return trace


def measure(path, error, runs, methods):
    """Each method's traces. All of them meet the same samples and the same mistakes."""
    pool, traces = dict(np.load(path)), {name: [] for name in methods}
    methods = methods | {"Model Selector": partial(ModelSelector, pool=path.stem)}
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        sample = Sample(pool, ITEMS, seed)
        answers = sample.simulated_answers(error)[0]
        for name, method in methods.items():
            traces[name].append(follow(sample, method, answers))
    return traces


def together(results, pools):
    names = next(iter(results.values()))
    return {name: Runs.of([t for pool in pools for t in results[pool][name]]) for name in names}


def row(title, runs):
    regrets = "".join("{:9.2f} ±{:4.2f} ".format(*r.mean_regret()) for r in runs.values())
    ours, theirs = runs["Ulam"], runs["Model Selector"]
    ratio = ours.mean_regret()[0] / (theirs.mean_regret()[0] or np.nan)
    claims, wrong = ours.claims()
    print(f"{title:20}{regrets}{ratio:8.2f} {claims:5}/{len(ours.regret):<4}{wrong:5}", flush=True)
    return ratio, claims / len(ours.regret), wrong / max(claims, 1)


def table(paths, error, runs, methods):
    print(f"\n{error:.0%} wrong answers. Mean regret in points over answers 25 to {ANSWERS}")
    print(" " * 20 + "".join(f"{name:>15} " for name in methods) + "   ratio     claims wrong")
    results = {}
    for path in paths:
        results[path.stem] = measure(path, error, runs, methods)
        row(path.stem + "*" * (path.stem in HELD_OUT), together(results, [path.stem]))
    if tuning := [name for name in results if name not in HELD_OUT]:
        row("tuning pools", together(results, tuning))
    if held_out := [name for name in results if name in HELD_OUT]:
        row("held out (*)", together(results, held_out))
    ratio, _, wrong = row("all", together(results, results))
    print("wrong claims:", together(results, results)["Ulam"].by_order(runs))
    if error == 0.1:
        print(f"ratio ≤ 0.42: {ratio:.2f}, {verdict(ratio <= 0.42)}")
        print(f"claims wrong ≤ 5 %: {wrong:.1%}, {verdict(wrong <= 0.05)}")
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pools/NAME.npz")
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--errors", type=float, nargs="+", default=[0.1, 0.0, 0.2])
    parser.add_argument("--plots", type=Path, help="where to draw the first error's results")
    parser.add_argument("--ngbs", action="store_true", help="also run without the neighbour step")
    args = parser.parse_args()
    if not (paths := sorted((args.data / "pools").glob("*.npz"))):
        parser.error(f"no pools/*.npz in {args.data}")
    methods = METHODS | ({"ngbs": partial(ulam_search, strategy="ngbs")} if args.ngbs else {})
    for error in args.errors:
        results = table(paths, error, args.runs, methods)
        if args.plots and error == args.errors[0]:
            by_pool = {name: together(results, [name]) for name in results}
            plots.regret_curves(by_pool, args.plots / "best-regret.png")
            groups = {
                "tuning pools": [name for name in results if name not in HELD_OUT],
                "held-out pools": [name for name in results if name in HELD_OUT],
            }
            ours = {
                name: together(results, pools)["Ulam"] for name, pools in groups.items() if pools
            }
            plots.calibration(ours, args.plots / "best-calibration.png")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
