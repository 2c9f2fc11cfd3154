"""What a certificate costs on real pools, against a plain audit, and what was forecast.

python -m benchmarks.claims.audit DATA [--runs N]

The plain audit is the textbook one: it starts when the search is 90 % sure or has 150 answers, and
spreads its wealth evenly over ten fixed bets on the labels themselves, with no guesses.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED, TOLERANCE, Sample, engine_of, ulam_search
from benchmarks.claims.common import (
    ERROR,
    ITEMS,
    arguments,
    finish,
    pools,
    start_audit,
    too_far_behind,
)
from ulam.search.certifying import answers_to_certify

STAKES = np.linspace(0.05, 0.95, 10)


def plain_duel(gains, room, risk):
    """The place of the next gain that the duel needs, or None once the rival is beaten."""
    known = np.append(np.isnan(gains), True).argmax()
    if np.nansum(gains) + np.isnan(gains).sum() < room:
        return None
    seen = gains[:known]
    mean = (room - seen.cumsum() + seen) / (len(gains) - np.arange(known))
    wealth = (1 + np.outer((mean - seen) / np.maximum(1 - mean, 1e-9), STAKES)).cumprod(0).mean(1)
    return None if (wealth * risk >= 1).any() else known


def plain_audit(sample, said):
    """The total number of answers that the plain audit takes."""
    search, votes = sample.start(ulam_search), sample.predictions
    seen = np.zeros(len(said), bool)

    def tell(item):
        search.tell(item, said[item])
        search.skip(item)
        seen[item] = True

    while search.confidence < 0.9 and seen.sum() < 150 and (item := search.ask()) is not None:
        tell(item)
    shares = 0.9 * search.p_best**3 / (search.p_best**3).sum() + 0.1 / votes.shape[1]
    right, order = votes == said[:, None], sample.rng.permutation(np.flatnonzero(~seen))
    before, too_far = right[seen].sum(0), int(TOLERANCE * len(said) + 1e-9) + 1

    def refuted(column):
        hits, open_ = right[seen].sum(0), (votes[~seen] != votes[~seen][:, [column]]).sum(0)
        return (hits - hits[column] - open_ >= too_far).any()

    leader, beaten = search.leader, set()
    while True:
        if refuted(leader):
            leader = int(right[seen].sum(0).argmax())
        places = []
        for rival in range(votes.shape[1]):
            if (leader, rival) in beaten:
                continue
            differing = np.flatnonzero(votes[order, rival] != votes[order, leader])
            items = order[differing]
            gains = np.where(seen[items], 1.0 * right[items, rival] - right[items, leader], np.nan)
            room = too_far - before[rival] + before[leader]
            if (read := plain_duel(gains, room, 0.05 * shares[leader])) is None:
                beaten.add((leader, rival))
            else:
                places.append(differing[read])
        if not places:
            return seen.sum()
        tell(order[min(places)])
        if seen.sum() % 25 == 0 and not refuted(search.leader):
            leader = search.leader


def ulam_audit(sample, said, search_first=True):
    """Answers in all, whether the certificate is false, and the answers taken ÷ those forecast."""
    search, told = sample.start(ulam_search, certify=True), 0
    while search_first and not engine_of(search).shuffle_due:
        search.tell(item := search.ask(), said[item])
        search.skip(item)
        told += 1
    start_audit(search, str(sample.seed))
    forecast, audited = answers_to_certify(engine_of(search), 1), finish(search, said)
    wrong = too_far_behind(sample.predictions, said, search.certified)
    return told + audited, wrong, (audited + 1) / (forecast + 1)


def main():
    args, rows, ratios = arguments(__doc__, runs=6), [], []
    print(f"{'':20}    Ulam   plain  no search  false")
    for name, pool in pools(args.data).items():
        runs = []
        for seed in range(FIRST_SEED, FIRST_SEED + args.runs):
            sample = Sample(pool, ITEMS, seed)
            said = sample.simulated_answers(ERROR)[0]
            answers, wrong, ratio = ulam_audit(sample, said)
            unsearched, also_wrong, _ = ulam_audit(sample, said, search_first=False)
            runs.append((answers, plain_audit(sample, said), unsearched, wrong + also_wrong))
            ratios.append(ratio)
        rows.append(np.mean(runs, 0) * [1, 1, 1, args.runs])
        print("{:20}{:8.0f}{:8.0f}{:11.0f}{:7.0f}".format(name, *rows[-1]), flush=True)
    ours, plain, unsearched, wrong = np.sum(rows, 0)
    print(f"{'sum':20}{ours:8.0f}{plain:8.0f}{unsearched:11.0f}{wrong:7.0f}")
    print(f"Ulam ÷ plain, which proves nothing about traffic: {ours / plain:.2f}")
    print(f"Ulam ÷ the same audit with no search: {ours / unsearched:.2f}")
    print("answers taken ÷ answers_to_certify, quartiles:", np.quantile(ratios, [0.25, 0.5, 0.75]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
