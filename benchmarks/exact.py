"""How many answers the target `exact` needs, against the limit that information theory sets.

python -m benchmarks.exact [--runs N]
"""

import argparse
import math
from collections import deque
from dataclasses import dataclass

import numpy as np

import ulam

CONFIDENCE, MOST_ANSWERS = 0.95, 3000
ERRORS = (0.1, 0.2, 0.3)
WITH_CLICKER = (0.05, 0.05, 0.2, 0.5)
TEAMS = {
    "three at 0.1 and a clicker": [0.1, 0.1, 0.1, 0.5],
    "three at 0.2 and a clicker": [0.2, 0.2, 0.2, 0.5],
    "four at 0.3": [0.3] * 4,
    "thirty at 0.1": [0.1] * 30,
    "thirty at 0.3": [0.3] * 30,
}
HELD_OUT_TEAMS = {  # they had no part in choosing the prior over error rates
    "two at 0.3": [0.3] * 2,
    "six at 0.25": [0.25] * 6,
    "0.2, 0.3 and 0.4": [0.2, 0.3, 0.4],
    "four at 0.25 and a clicker": [0.25, 0.25, 0.25, 0.25, 0.5],
    "one at 0.1 and a clicker": [0.1, 0.5],
}
SLOPPIER_TEAMS = {  # beyond the error rates that the confidence guards against
    "four at 0.35": [0.35] * 4,
    "three at 0.3 and a clicker": [0.3, 0.3, 0.3, 0.5],
    "four at 0.4": [0.4] * 4,
}


def thresholds(count=256, items_per_cell=1):
    cells = np.arange(count + 1)[:, None] > np.arange(count)
    return cells.repeat(items_per_cell, axis=0).astype(np.int8)


def halfplanes(count=64):
    rng = np.random.default_rng(0)
    weights, biases = rng.standard_normal((count, 2)), rng.uniform(-1, 1, count)
    return ulam.halfspace_predictions(ulam.halfspace_cells(weights, biases), weights, biases)


def coin_flips(count=256, items=2000):
    return np.random.default_rng(0).integers(0, 2, (items, count), np.int8)


def capacity_limit(hypotheses, errors):
    """log2 |H| over the annotators' mean channel capacity."""
    bits = [1 + e * math.log2(e) + (1 - e) * math.log2(1 - e) for e in errors]
    return math.log2(hypotheses) / np.mean(bits)


def trial(pool, errors, seed, leases=1, shuffle=False, **settings):
    """Annotators take turns. Returns the answers used and whether the claim was wrong."""
    rng = np.random.default_rng([seed, 1])
    truth = rng.integers(pool.shape[1])
    search = ulam.Search(pool, target="exact", reask=True, seed=seed, **settings)
    errors = rng.permutation(errors) if shuffle else errors
    open_queries, answers, turn = deque(), 0, -1
    while search.confidence < CONFIDENCE and answers < MOST_ANSWERS:
        while len(open_queries) < leases:
            turn = (turn + 1) % len(errors)
            item = search.ask(str(turn), pending=[item for _, item in open_queries])
            if item is None:
                break
            open_queries.append((turn, item))
        who, item = open_queries.popleft()
        search.tell(item, pool[item, truth] ^ (rng.random() < errors[who]), str(who))
        answers += 1
    return answers, search.leader != truth


@dataclass
class Outcome:
    answers: float
    spread: float  # the standard error of `answers`
    wrong: float


def measure(pool, errors, runs, **settings):
    answers, wrong = np.array([trial(pool, errors, seed, **settings) for seed in range(runs)]).T
    return Outcome(answers.mean(), answers.std() / math.sqrt(runs), wrong.mean())


def row(name, outcome, baseline, target=None, most_wrong=0.05):
    ratio = outcome.answers / baseline
    met = target and ratio <= target and outcome.wrong <= most_wrong
    verdict = f"target {target:.2f}: {'met' if met else 'MISSED'}" if target else ""
    print(
        f"  {name:46} {outcome.answers:6.1f} ÷ {baseline:5.1f} = {ratio:.2f}"
        f" ± {outcome.spread / baseline:.2f}  wrong {outcome.wrong:5.1%}  {verdict}",
        flush=True,
    )


def against_capacity(pool, runs, given_target=None, learned_target=None):
    def report(name, errors, target, **settings):
        limit = capacity_limit(pool.shape[1], errors)
        row(name, measure(pool, errors, runs, **settings), limit, target)

    for error in ERRORS:
        report(f"error {error}, given", [error], given_target, noise=error)
        report(f"error {error}, learned", [error], learned_target)
    report("four with a clicker, one noise for all", WITH_CLICKER, None, noise=0.2)
    report("four with a clicker, learned", WITH_CLICKER, learned_target)


def other_teams(pool, runs):
    def report(name, errors, runs, **settings):
        row(name, measure(pool, errors, runs, **settings), capacity_limit(pool.shape[1], errors))

    report("four with a clicker, in random order", WITH_CLICKER, runs, shuffle=True)
    for teams, count in ((TEAMS, runs), (HELD_OUT_TEAMS, runs // 2), (SLOPPIER_TEAMS, runs // 4)):
        for name, errors in teams.items():
            report(name, errors, count)
    report("error 0.3, but noise=0.2 given", [0.3], runs // 4, noise=0.2)


def other_strategies(pool, runs):
    for strategy in ("modified-ngbs", "ngbs", "repeated-gbs", "random"):
        outcome = measure(pool, [0.2], runs, noise=0.2, strategy=strategy)
        row(strategy, outcome, capacity_limit(pool.shape[1], [0.2]))


def eight_leases(name, pool, runs):
    for error in ERRORS:
        crowd = [error] * 8
        alone = measure(pool, crowd, runs, noise=error)
        together = measure(pool, crowd, runs, noise=error, leases=8)
        row(f"{name}, error {error}", together, alone.answers, 1.3, most_wrong=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="a row of the first table")
    runs = parser.parse_args().runs
    print("256 thresholds: answers ÷ capacity limit")
    against_capacity(thresholds(), runs, 1.15, 1.40)
    print("256 thresholds, other teams, noise learned: answers ÷ capacity limit")
    other_teams(thresholds(), runs)
    print("64 halfplanes, a point in every cell: answers ÷ capacity limit")
    against_capacity(halfplanes(), runs // 4)
    print("64 halfplanes, error 0.2 given, by strategy: answers ÷ capacity limit")
    other_strategies(halfplanes(), runs // 10)
    print("Eight leases open: answers ÷ those of one at a time")
    eight_leases("256 coin-flip hypotheses", coin_flips(), runs // 10)
    eight_leases("64 halfplanes", halfplanes(), runs // 10)
    eight_leases("256 thresholds, 8 items a cell", thresholds(items_per_cell=8), runs // 10)
    eight_leases("256 thresholds, 1 item a cell", thresholds(), runs // 10)
    flawless = {"pool": thresholds(items_per_cell=8), "errors": [0] * 8, "strategy": "gbs"}
    alone, together = (measure(runs=runs // 10, leases=n, **flawless) for n in (1, 8))
    row("256 thresholds, 8 items a cell, no errors, gbs", together, alone.answers)


if __name__ == "__main__":
    main()
