"""People's recorded verdicts through the service, with and without a machine's beside them.

python -m benchmarks.grading.machine OUTPUTS.csv VERDICTS.csv [--machine gpt-4] [--runs 20]. The
first is a long table. The second has item, output, annotator and label.
"""

import argparse
import csv
import random
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

import ulam
from benchmarks.grading.pools import described
from tests.support import Server

MARKS = 100, 300


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def regrets_of(outputs, recorded):
    """By hypothesis, in points. An output is right if most of the people who saw it said so."""
    scores = defaultdict(list)
    for row in read(outputs):
        said = recorded[row["id"], row["prediction"].strip().lower()]
        scores[row["hypothesis"]].append(2 * said.count("right") > len(said))
    best = max(map(np.mean, scores.values()))
    return {name: 100 * (best - np.mean(right)) for name, right in scores.items()}


def leaders(client, outputs, recorded, machine_rows, seed):
    """At each mark. A query gets one of the recorded verdicts on its output, at random."""
    job = client.create_job(outputs, task="grade", seed=seed, on_converged="continue")
    if machine_rows:
        columns = {name: [row[name] for row in machine_rows] for name in machine_rows[0]}
        job.add_answers(columns | {"machine": [True] * len(machine_rows)})

    def replay(item, output):
        return random.Random(f"{seed} {item.id} {output}").choice(recorded[item.id, output.lower()])

    for more in np.diff(MARKS, prepend=0):
        job.labeller().run(replay, limit=more)
        yield job.convergence().leader


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", type=Path)
    parser.add_argument("verdicts", type=Path)
    parser.add_argument("--machine", default="gpt-4")
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    recorded, machine_rows = defaultdict(list), []
    for row in read(arguments.verdicts):
        if row["annotator"] == arguments.machine:
            machine_rows.append(row)
        else:
            recorded[row["item"], row["output"].strip().lower()].append(row["label"])
    behind = regrets_of(arguments.outputs, recorded)
    print("| Verdicts by |", " | ".join(f"Regret at {mark}" for mark in MARKS), "|")
    with Server() as server, ulam.Client(server.url, server.admin_token) as client:
        for title, rows in ("People and the machine", machine_rows), ("People", []):
            runs = [
                [behind[name] for name in leaders(client, arguments.outputs, recorded, rows, seed)]
                for seed in range(arguments.runs)
            ]
            print("|", title, "|", " | ".join(map(described, np.transpose(runs))), "|", flush=True)


if __name__ == "__main__":
    main()
