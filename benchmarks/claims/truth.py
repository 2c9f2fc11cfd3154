"""The gate, judged by the truth of a whole set, on pools that are sampled from it.

python -m benchmarks.claims.truth DATA [--runs N]

Each run draws a pair whose true gap is in the case's range, and then a pool with replacement.
Every item that they differ on is labelled, and the gate reads those in its random order, so it
passes if it would have passed at any look. "Crowd" answers are real people's recorded ones. The
expert and the clicker are simulated.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED
from benchmarks.best.crowd import load
from benchmarks.claims.common import arguments
from ulam.kinds import kind_of
from ulam.search import gating
from ulam.search.engine import Engine
from ulam.search.options import Goal, Options
from ulam.search.population import NEVER, Origins

MARGIN, PAIR = 0.01, gating.Pair(0, 1, 0.01)
GAPS = {"1-3 behind": (-0.03, -MARGIN), "4-6 behind": (-0.06, -0.04), "4-6 ahead": (0.04, 0.06)}


class Run:
    def __init__(self, pool, recorded, gaps, items, seed):
        self.rng, self.seed = np.random.default_rng(seed), seed
        accuracy = (pool["predictions"] == pool["truth"][:, None]).mean(0)
        ahead = accuracy[:, None] - accuracy
        pair = self.rng.choice(np.argwhere((gaps[0] < ahead) & (ahead < gaps[1])))
        self.rows, self._recorded = self.rng.integers(len(pool["truth"]), size=items), recorded
        self.votes, self.truth = pool["predictions"][self.rows][:, pair], pool["truth"][self.rows]

    def engine(self, origins=None, gold=None):
        kind = kind_of("classify")
        return Engine(kind, kind.pool(self.votes, 2, gold), Options(), Goal(), origins)

    @property
    def differing(self):
        return np.flatnonzero(self.votes[:, 0] != self.votes[:, 1]).tolist()

    def crowd(self, opinions):
        """That many lists of answers, by different people as far as the records allow."""
        drawn = {i: self.rng.permutation(len(self._recorded[self.rows[i]])) for i in self.differing}
        return [
            [(i, *self._recorded[self.rows[i]][at[n]]) for i, at in drawn.items() if n < len(at)]
            for n in range(opinions)
        ]

    def clicks(self, name):
        return [(item, int(self.rng.integers(2)), name) for item in self.differing]

    def passes(self, engine, *answers):
        shuffle = engine.new_shuffle(str(self.seed), 1)
        for some in answers:
            engine.tell(some)
        return gating.gate_of(engine, PAIR, shuffle).evidence().outcome == "passed"


def by_gold(run):
    return run.passes(run.engine(gold=run.truth.astype(np.intp)))


def by_an_expert(run, origins=None):
    engine = run.engine(origins)
    engine.appoint(["expert"])
    return run.passes(engine, [(item, run.truth[item], "expert") for item in run.differing])


def by_a_crowd(opinions, run):
    return run.passes(run.engine(), *run.crowd(opinions))


def by_a_clicker(run):
    return run.passes(run.engine(), run.clicks("clicker"))


def by_a_clicker_and_a_crowd(run):
    return run.passes(run.engine(), run.clicks("clicker"), *run.crowd(1))


def with_losses_corrected(run):
    """Each draw that the candidate lost is looked at again, and gets its true label."""
    engine, (answers,) = run.engine(), run.crowd(1)
    engine.tell(answers)
    lost = [answer for answer in answers if answer[1] != run.votes[answer[0], 0]]
    for answer in lost:
        engine.retract(*answer)
    return run.passes(engine, [(item, run.truth[item], name) for item, _, name in lost])


def memorised(run):
    """The candidate comes after 400 labels, and has learned them."""
    run.votes[:400, 0], seen_by = (
        run.truth[:400],
        np.where(np.arange(len(run.rows)) < 400, 1, NEVER),
    )
    run.votes, origins = run.votes[:, ::-1], replace(Origins.plain(len(seen_by)), seen_by=seen_by)
    engine = run.engine(origins)
    engine.appoint(["expert"])
    shuffle = engine.new_shuffle(str(run.seed), 1)
    engine.tell([(item, run.truth[item], "expert") for item in run.differing])
    gate = gating.gate_of(engine, gating.Pair(1, 0, MARGIN), shuffle)
    return gate.evidence().outcome == "passed"


def in_groups(declared, run):
    """Each item comes 20 times, like the turns of a conversation that are all alike."""
    groups = np.arange(len(run.rows)) // 20 * 20
    run.votes, run.truth, plain = run.votes[groups], run.truth[groups], Origins.plain(len(groups))
    return by_an_expert(run, replace(plain, groups=groups) if declared else plain)


def while_growing(steps, run):
    """The pool comes in equal parts, and the gate is asked after each has been labelled."""
    size, kind = len(run.rows) // steps, kind_of("classify")
    shuffle = run.engine().new_shuffle(str(run.seed), 1)
    for items in range(size, len(run.rows) + 1, size):
        origins = replace(Origins.plain(items), additions=range(size, items, size))
        engine = Engine(kind, kind.pool(run.votes[:items], 2, None), Options(), Goal(), origins)
        engine.appoint(["expert"])
        engine.tell([(item, run.truth[item], "expert") for item in run.differing if item < items])
        if gating.gate_of(engine, PAIR, shuffle).evidence().outcome == "passed":
            return True
    return False


CASES = {
    "1-3 behind, 50 gold items": (50, by_gold),
    "1-3 behind, 300 items, expert": (300, by_an_expert),
    "1-3 behind, 2,000 items, expert": (2000, by_an_expert),
    "1-3 behind, 2,000 items, crowd": (2000, partial(by_a_crowd, 1)),
    "1-3 behind, 2,000 items, two of the crowd": (2000, partial(by_a_crowd, 2)),
    "4-6 behind, clicker": (2000, by_a_clicker),
    "4-6 behind, clicker and crowd": (2000, by_a_clicker_and_a_crowd),
    "4-6 behind, losses corrected": (2000, with_losses_corrected),
    "1-3 behind, 400 labels memorised": (2000, memorised),
    "1-3 behind, groups of 20": (2000, partial(in_groups, True)),
    "1-3 behind, groups of 20, not declared": (2000, partial(in_groups, False)),
    "4-6 ahead, expert": (2000, by_an_expert),
    "4-6 ahead, crowd": (2000, partial(by_a_crowd, 1)),
    "4-6 ahead, two of the crowd": (2000, partial(by_a_crowd, 2)),
    "1-3 behind, asked after each of 20 uploads": (2000, partial(while_growing, 20)),
    "4-6 ahead, asked after each of 20 uploads": (2000, partial(while_growing, 20)),
}


def main():
    args = arguments(__doc__, runs=200)
    sets = {
        path.parent.name: load(path.parent)
        for path in sorted(args.data.glob("crowd/*/answers.csv"))
    }
    print(f"Share of gates passed, on {' and '.join(sets)}:")
    for number, (name, (items, case)) in enumerate(CASES.items()):
        gaps = GAPS[name.partition(",")[0]]
        seeds = range(first := FIRST_SEED + number * args.runs, first + args.runs)
        shares = [
            np.mean([case(Run(*one, gaps, items, seed)) for seed in seeds]) for one in sets.values()
        ]
        print(f"{name:44}", *(f"{share:7.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
