"""The gate with `scope` set to `pool`, and intervals of differences and slices, on real pools.

python -m benchmarks.claims.gate DATA [--runs N]

Each run first spends 50 answers on the search among all hypotheses. The gate is then polled after
every answer. The paired test that it is compared with bets in the same way on items drawn from the
whole pool. The gate is judged against the simulated annotator's labels, which its claim is about.
Intervals are judged against the true labels, after that annotator's answers or an expert's.
Slices are thirds of the pool: by a third model's errors, by its predictions, and at random.
"""

from collections import defaultdict

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED, Sample, engine_of, ulam_search, verdict
from benchmarks.claims.common import ERROR, arguments, pools
from ulam.search import gating, slices
from ulam.search.gating import Pair

ITEMS, RACE, PAIRS, MARGIN, RISK = 1000, 50, 5, 0.01, 0.05
STAKES = np.linspace(0.05, 0.95, 10)


def raced(sample, said, expert):
    search = sample.start(ulam_search, scope="pool")
    for _ in range(RACE):
        if (item := search.ask()) is not None:
            search.tell(item, said[item], expert=expert)
    return search


def gated(search, pair, said, seed):
    """The outcome, and the answers that it added, which are then taken back."""
    engine, asked = engine_of(search), []
    gate = gating.gate_of(engine, pair, engine.new_shuffle(seed, 1))
    while (outcome := gate.evidence().outcome) == "undecided":
        asked.append(item := gate.choose(0, np.ones(len(said), bool)))
        search.tell(item, said[item])
    for item in asked:
        search.retract(item, said[item])
    return outcome, len(asked)


def paired_test(gains, rng):
    """How many labels it takes to rule out that the baseline is more than the margin ahead."""
    gains, n = rng.permutation(gains), len(gains)
    needed = (int(MARGIN * n + 1e-9) + 1 - gains.cumsum() + gains) / (n - np.arange(n))
    odds = (needed - gains) / np.maximum(1 - needed, 1e-9)
    wealth = np.log1p(np.outer(odds.clip(-1), STAKES)).cumsum(0).clip(None, 50)
    return np.append((np.exp(wealth).mean(1) * RISK >= 1) | (needed > 1), True).argmax() + 1


def covered(engine, right, baseline):
    _, low, high = engine.gaps(np.arange(right.shape[1]), baseline)
    gaps, others = right[:, baseline].mean() - right.mean(0), np.arange(right.shape[1]) != baseline
    return ((low - 1e-9 <= gaps) & (gaps <= high + 1e-9))[others].mean()


def intervals(sample, engine, who, found):
    rng, votes = sample.rng, sample.predictions
    right, model = votes == sample.truth[:, None], rng.integers(votes.shape[1])
    found[f"differences, {who}"].append(covered(engine, right, rng.integers(votes.shape[1])))
    for key in (right[:, model], votes[:, model], rng.random(len(votes))):
        for items in map(np.sort, np.array_split(np.lexsort((rng.random(len(votes)), key)), 3)):
            side = slices.with_answers(slices.of_slice(engine, items), engine.ledger)
            found[f"slices, {who}"].append(covered(side, right[items], side.leader))


def trial(sample, found):
    rng, said, votes = sample.rng, sample.simulated_answers(ERROR)[0], sample.predictions
    intervals(sample, engine_of(raced(sample, said, expert=False)), "annotator", found)
    intervals(sample, engine_of(raced(sample, sample.truth, expert=True)), "expert", found)
    search, agrees = raced(sample, said, expert=True), 1 * (votes == said[:, None])
    for number in range(PAIRS):
        worse, better = sorted(
            rng.choice(votes.shape[1], 2, False), key=lambda h: agrees[:, h].sum()
        )
        gains, seed = agrees[:, worse] - agrees[:, better], f"{sample.seed} {number}"
        found["ours"].append(gated(search, Pair(better, worse, MARGIN), said, seed)[1])
        found["paired"].append(paired_test(gains, rng))
        if gains.sum():
            pair = Pair(worse, better, (-gains.sum() - 0.5) / len(said))
            found["passes"].append(gated(search, pair, said, seed)[0] == "passed")


def main():
    args = arguments(__doc__, runs=6)
    found = defaultdict(list)
    for pool in pools(args.data).values():
        for seed in range(FIRST_SEED, FIRST_SEED + args.runs):
            trial(Sample(pool, ITEMS, seed), found)
    passes, ours, paired = (np.mean(found[name]) for name in ("passes", "ours", "paired"))
    pairs, met = len(found["passes"]), verdict(passes <= RISK)
    print(f"of {pairs} pairs just past the margin, ≤ 5 % pass: {passes:.1%}, {met}")
    ratio, met = ours / paired, verdict(ours <= paired / 2)
    print(f"level or better: {ours:.0f} labels against {paired:.0f}; ≤ 0.5: {ratio:.2f}, {met}")
    for name in (name for name in found if "," in name):
        share = np.mean(found[name])
        print(f"intervals of {name} cover ≥ 90 %: {share:.1%}, {verdict(share >= 0.9)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
