"""An expert beside a crowd that copies a rival's mistakes, and the certificate's margin on traffic.

python -m benchmarks.claims.experts DATA [--runs N]

Each pool has 1,000 items, drawn with replacement from a whole set. The expert and the crowd are
simulated. Three of the crowd answer every item first. On half of the items they give what a rival
2 to 6 points behind says: all on the same half ("together"), or each on their own ("apart"). Each
also slips on 10 %. Certificates and estimates are judged by the pool's true labels, and margins by
the whole set's. The last column is the margin of a plain betting test that reads every label.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import CONFIDENCE, FIRST_SEED, engine_of, ulam_search
from benchmarks.claims.common import ERROR, arguments, pools, too_far_behind

ITEMS, CROWD, COPIED, AT_ONCE = 1000, 3, 0.5, 6
CROWDS = {"together": 1, "apart": CROWD, "alone": 0}  # how many of it decide what to copy
STAKES = np.array([0.05, 0.15, 0.35, 0.65, 0.95])[:, None]


def crowd_answers(votes, truth, n_classes, rng, minds):
    accuracy = (votes == truth[:, None]).mean(0)
    rival = votes[:, np.abs(accuracy.max() - accuracy - rng.uniform(0.02, 0.06)).argmin()]
    reading = np.where((rng.random((minds, ITEMS)) < COPIED) & (rival >= 0), rival, truth)
    slips = (rng.random((CROWD, ITEMS)) < ERROR) * rng.integers(1, n_classes, (CROWD, ITEMS))
    return (reading + slips) % n_classes


def certify(votes, truth, n_classes, seed, crowd):
    """The search, the expert's answers, the first 95 % estimate, and the answers to certify."""
    search, told, estimate = ulam_search(votes, n_classes, seed, certify=True), 0, None
    to_certify = 0
    for person, said in enumerate(crowd):
        engine_of(search).tell((item, label, str(person)) for item, label in enumerate(said))
    while items := some_questions(search):
        for item in items:
            search.tell(item, truth[item], "expert")
        told += len(items)
        if estimate is None and search.confidence >= CONFIDENCE:
            estimate = search.leader
        to_certify = to_certify or (search.certified is not None and told)
    return search, told, estimate, to_certify


def some_questions(search):
    items = []
    while len(items) < AT_ONCE:
        if (item := search.ask("expert", expert=True, pending=items)) is None:
            break
        items.append(item)
    return items


def plain_margin(votes, truth, leader):
    right = 1.0 * (votes == truth[:, None])
    leads, target = np.delete(right[:, [leader]] - right, leader, 1).T, 20 * (votes.shape[1] - 1)

    def shown(lead, margin):
        growth = np.log1p(STAKES * (lead + margin) / (1 - margin)).cumsum(1)
        return np.exp(growth.clip(max=50)).mean(0).max() >= target

    return next(m for m in np.arange(0, 1, 0.0025) if all(shown(lead, m) for lead in leads))


def trial(pool, seed):
    rng, whole = np.random.default_rng(seed), np.unique(pool["predictions"], axis=1)
    rows = rng.integers(len(whole), size=ITEMS)
    n_classes = int(max(whole.max(), pool["truth"].max())) + 1
    votes, truth = whole[rows], pool["truth"][rows]
    accuracy, found = (whole == pool["truth"][:, None]).mean(0), {}
    for name, minds in CROWDS.items():
        crowd = crowd_answers(votes, truth, n_classes, rng, minds) if minds else ()
        search, found[name], estimate, sooner = certify(votes, truth, n_classes, seed, crowd)
        found[f"{name} to certify"] = sooner
        found[f"{name}: false certificates"] = too_far_behind(votes, truth, search.certified)
        found[f"{name}: estimates"] = estimate is not None
        found[f"{name}: wrong estimates"] = estimate is not None and too_far_behind(
            votes, truth, estimate
        )
        behind = accuracy.max() - accuracy[search.certified]
        found[f"{name}: margins broken"] = behind > search.traffic_margin
    found["margin"] = search.traffic_margin
    engine_of(search).tell(
        (item, truth[item], "expert") for item in np.flatnonzero(search.open_items("expert"))
    )
    found["labelled on"] = search.traffic_margin
    found["margins broken, labelled on"] = (
        accuracy.max() - accuracy[search.certified] > search.traffic_margin
    )
    return found | {"plain": plain_margin(votes, truth, search.certified)}


def main():
    args, runs = arguments(__doc__, runs=6), []
    print(f"{'':22}{', '.join(CROWDS)}; margin, labelled on, plain")
    for name, pool in pools(args.data).items():
        runs += (own := [trial(pool, FIRST_SEED + run) for run in range(args.runs)])
        answers = (np.mean([run[key] for run in own]) for key in CROWDS)
        margins = (np.mean([run[key] for run in own]) for key in ("margin", "labelled on", "plain"))
        print(
            f"{name:22}",
            *map("{:6.0f}".format, answers),
            *map("{:7.1%}".format, margins),
            flush=True,
        )
    total = {key: sum(run[key] for run in runs) for key in runs[0]}
    for name in ("together", "apart"):
        print(f"answers, {name} ÷ alone: {total[name] / total['alone']:.2f}")
    print(f"answers with narrowing ÷ without: {total['alone'] / total['alone to certify']:.2f}")
    print(f"margin, labelled on ÷ plain: {total['labelled on'] / max(total['plain'], 1e-9):.2f}")
    for key in (key for key in total if ":" in key or "broken" in key):
        print(f"{key}: {total[key]} of {len(runs)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
