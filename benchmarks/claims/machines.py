"""What a simulated program's answers save, when it is good, and what they cost when it is not.

python -m benchmarks.claims.machines DATA [--runs N]

The program answers every item first. People's answers are counted until the claim, or 100 at most.
An outsider is a real model, taken out of the pool, and so errs where the hypotheses do.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import CONFIDENCE, FIRST_SEED, Runs, Sample, ulam_search, verdict
from benchmarks.claims.common import ERROR, arguments, pools

ITEMS, ANSWERS = 600, 100


def follow(sample, said, machine):
    search, trace = sample.start(ulam_search), []
    for item, label in enumerate(machine):
        search.tell(item, label, "program", machine=True)
    while len(trace) < ANSWERS:
        if search.confidence < CONFIDENCE and (item := search.ask()) is not None:
            search.tell(item, said[item])
        trace.append((sample.regret[search.leader], search.confidence))
    return trace


def take_outsider(sample):
    column = sample.rng.integers(len(sample.regret))
    votes, regret = sample.predictions[:, column], np.delete(sample.regret, column)
    sample.predictions = np.delete(sample.predictions, column, axis=1)
    sample.regret = regret - regret.min()
    return votes


def main():
    args = arguments(__doc__, runs=12)
    traces = {name: [] for name in ("none", "90 % right", "the worst", "an outsider")}
    for pool in pools(args.data).values():
        for seed in range(FIRST_SEED, FIRST_SEED + args.runs):
            sample = Sample(pool, ITEMS, seed)
            said, good = sample.simulated_answers(ERROR, 2)
            machines = (), good, sample.predictions[:, sample.regret.argmax()]
            for each, machine in zip(traces.values(), machines, strict=False):
                each.append(follow(sample, said, machine))
            traces["an outsider"].append(follow(sample, said, take_outsider(sample)))
    answers, regrets = {}, {}
    for name, each in traces.items():
        runs = Runs.of(each)
        answers[name] = np.minimum((runs.confidence < CONFIDENCE).sum(1) + 1, ANSWERS).mean()
        regrets[name] = 100 * runs.regret[:, 24:].mean(1)
        print(
            f"machine {name}: {answers[name]:.1f} answers, regret {regrets[name].mean():.2f},",
            "{} claims, {} wrong".format(*runs.claims()),
        )
    ratio = answers["90 % right"] / answers["none"]
    print(f"answers with a good machine ≤ 0.6 × without: {ratio:.2f}, {verdict(ratio <= 0.6)}")
    added = regrets["the worst"] - regrets["none"]
    error = added.std(ddof=1) / len(added) ** 0.5
    met = verdict(added.mean() <= error)
    print(f"regret added by the worst: {added.mean():.2f} ±{error:.2f}, {met}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
