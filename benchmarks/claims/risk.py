"""How often an audit certifies falsely, on pools built to fool it.

python -m benchmarks.claims.risk [--runs N]

Five near-copies outvote one rival, which is ahead of the best of them by one item more than the
tolerance allows. Eight simulated annotators hold leases and answer in random order. They are slow
over the items that favour the rival, and skip some of those for good.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

import ulam
from benchmarks.best.common import CONFIDENCE, FIRST_SEED, ORDERS, verdict
from benchmarks.claims.common import too_far_behind

ITEMS, DISPUTED, TOLERANCE, PEOPLE, SKIPPED = 800, 281, 0.05, 8, 0.03


def misleading_pool(rng, order):
    """Column 0 is the rival. Column 1 is just too far behind it, and the rest follow column 1."""
    labels = rng.integers(2, size=ITEMS)
    lead = int(TOLERANCE * ITEMS) + 1
    wrong = np.zeros((ITEMS, 6), bool)
    wrong[: (DISPUTED + lead) // 2, 1:] = True
    wrong[(DISPUTED + lead) // 2 : DISPUTED, 0] = True
    wrong[DISPUTED:, 2:] = rng.random((ITEMS - DISPUTED, 4)) < 0.02
    key = rng.random(ITEMS) + (0, labels, wrong[:, 1])[order]
    rows = np.argsort(key)
    return (labels[:, None] ^ wrong)[rows], labels[rows]


def trial(seed):
    """The column certified, or None, and whether that is false."""
    rng = np.random.default_rng(seed)
    predictions, labels = misleading_pool(rng, seed % len(ORDERS))
    # The prior keeps the search on the wrong favourite, so that this is the one audited.
    prior = [1, 1e9, 1, 1, 1, 1]
    search = ulam.Search(predictions, tolerance=TOLERANCE, seed=seed, prior=prior, certify=True)
    hard = predictions[:, 1] != labels
    unanswerable, leases = hard & (rng.random(ITEMS) < SKIPPED * (seed % 2)), {}
    while search.certified is None:
        for name in map(str, range(PEOPLE)):
            if name not in leases and (item := search.ask(name)) is not None:
                leases[name] = item
        if not leases:
            return None, False
        for name, item in list(leases.items()):
            if rng.random() < (0.6 if hard[item] else 1):
                del leases[name]
                if not unanswerable[item]:
                    search.tell(item, labels[item], name)
                search.skip(item)
    return search.certified, too_far_behind(predictions, labels, search.certified, TOLERANCE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    results = [trial(seed) for seed in range(FIRST_SEED, FIRST_SEED + runs)]
    certified, wrong = sum(c is not None for c, _ in results), sum(w for _, w in results)
    met = verdict(wrong <= (1 - CONFIDENCE) * runs)
    print(f"{runs} audits: {certified} certified, {wrong} falsely; at most the risk: {met}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
