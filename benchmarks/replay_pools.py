"""Regret after 100 answers over HTTP, on two pools where the majority vote misleads.

python -m benchmarks.replay_pools DATA/pools [--runs 10] [--noise 0.1]
"""

import argparse
import sys
from itertools import cycle
from pathlib import Path

import numpy as np

import ulam
from tests.support import Server

POOLS = ("llmbar", "glue_rte")
ANSWERS = 100
ANNOTATORS = 3
TARGET_POINTS = 2
RANDOM_DRAWS = 2000


def noisy(labels, noise, rng):
    """Both pools have two classes."""
    return labels ^ (rng.random(len(labels)) < noise)


def leader_over_http(client, predictions, truth, noise, seed):
    columns = {f"pred:{n}": column for n, column in enumerate(predictions.T)}
    ids = np.arange(len(truth))
    table = {"id": ids, "text": [f"item {n}" for n in ids], **columns}
    job = client.create_job(
        classes=["0", "1"], budget=ANSWERS, on_converged="continue", train_after=10**6, seed=seed
    )
    job.set_pool(table)
    rng = np.random.default_rng(seed)
    crowd = [
        (job.labeller(job.invite(f"simulated-{n}").token), noisy(truth, noise, rng))
        for n in range(ANNOTATORS)
    ]
    finished = 0
    for labeller, labels in cycle(crowd):
        turn = labeller.ask()
        if turn.status == "query":
            labeller.answer(turn.query.id, labels[int(turn.query.item.id)])
        finished = finished + 1 if turn.status == "done" else 0
        if finished == ANNOTATORS:
            break
    end = job.convergence()
    assert end.answers <= ANSWERS
    return int(end.leader)


def random_leaders(predictions, truth, noise):
    rng = np.random.default_rng(0)
    for _ in range(RANDOM_DRAWS):
        items = rng.choice(len(truth), ANSWERS, replace=False)
        right = (predictions[items] == noisy(truth[items], noise, rng)[:, None]).sum(axis=0)
        yield rng.choice(np.flatnonzero(right == right.max()))


def measure(client, path, runs, noise):
    with np.load(path) as pool:
        predictions, truth = pool["predictions"], pool["truth"].astype(int)
    accuracy = (predictions == truth[:, None]).mean(axis=0)
    regret = 100 * (accuracy.max() - accuracy)
    ours = regret[[leader_over_http(client, predictions, truth, noise, n) for n in range(runs)]]
    random = regret[list(random_leaders(predictions, truth, noise))].mean()
    majority = (predictions == (predictions.mean(axis=1) > 0.5)[:, None]).mean(axis=0).argmax()
    met = ours.mean() < TARGET_POINTS
    print(
        f"{path.stem:10} {ours.mean():6.2f} {ours.max():7.2f} {random:8.2f} "
        f"{regret[majority]:10.2f}   < {TARGET_POINTS}: {'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds llmbar.npz and glue_rte.npz")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--noise", type=float, default=0.1, help="the share of wrong answers")
    options = parser.parse_args()
    print(f"Regret in points, over {options.runs} runs, with {options.noise:.0%} wrong answers")
    print("pool         mean   worst   random   majority   target")
    with Server() as server, ulam.Client(server.url, server.admin_token) as client:
        met = [
            measure(client, options.folder / f"{name}.npz", options.runs, options.noise)
            for name in POOLS
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
