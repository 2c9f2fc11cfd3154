"""The whole job on real people's answers, over HTTP, with the server killed midway.

python -m benchmarks.replay_crowd DATA/crowd/restaurants [--runs 3] [--by-name]
"""

import argparse
import csv
import sys
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

import ulam
from tests.support import Server

BUDGET = 240
KILL_AFTER = 80
LEFT_OUT = 500
SEATS = 4
TARGET_POINTS = 3.5
TARGET_ACCURACY = 82
RANDOM_DRAWS = 500


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@dataclass
class Split:
    """A pool, the reviews left out of it, and each item's recorded answers in a random order."""

    pool: list
    left_out: list
    truth: dict
    recorded: dict

    @classmethod
    def draw(cls, folder, seed):
        rng = np.random.default_rng(seed)
        rows, answers = read_rows(folder / "pool.csv"), read_rows(folder / "answers.csv")
        truth = {row["id"]: row["label"] for row in read_rows(folder / "truth.csv")}
        rows = [rows[n] for n in rng.permutation(len(rows))]
        recorded = defaultdict(list)
        for n in rng.permutation(len(answers)):
            recorded[answers[n]["item"]].append(answers[n])
        return cls(rows[LEFT_OUT:], rows[:LEFT_OUT], truth, recorded)

    def accuracy(self, rows, labels):
        pairs = zip(rows, labels, strict=True)
        return 100 * np.mean([self.truth[row["id"]] == label for row, label in pairs])

    def regrets(self):
        names = [header[5:] for header in self.pool[0] if header.startswith("pred:")]
        accuracy = [self.accuracy(self.pool, votes(self.pool, name)) for name in names]
        return {name: max(accuracy) - own for name, own in zip(names, accuracy, strict=True)}

    def random_regret(self):
        """Of the hypothesis that agrees most with one recorded answer on each of 240 items."""
        rng, regrets = np.random.default_rng(0), self.regrets()
        rows = [row for row in self.pool if self.recorded[row["id"]]]
        said = np.array([self.recorded[row["id"]][0]["label"] for row in rows])
        agrees = np.array([votes(rows, name) for name in regrets]) == said
        draws = (rng.choice(len(rows), BUDGET, replace=False) for _ in range(RANDOM_DRAWS))
        values = list(regrets.values())
        return np.mean([values[agrees[:, items].sum(axis=1).argmax()] for items in draws])


def votes(rows, name):
    return [row[f"pred:{name}"] for row in rows]


def replay(job, split, by_name):
    """Answer each query with a recorded answer not yet used, and yield after each.

    A few accounts take the queries. With `by_name` the answer is uploaded under the name of the
    person who gave it, and the query is then skipped to end its lease.
    """
    unused = {item: list(answers) for item, answers in split.recorded.items()}
    seats = [job.labeller(job.invite(f"seat-{n}").token) for n in range(SEATS)]
    finished = 0
    for seat in cycle(seats):
        turn = seat.ask()
        finished = finished + 1 if turn.status == "done" else 0
        if finished == SEATS:
            return
        if turn.status != "query":
            continue
        if not unused.get(turn.query.item.id):
            seat.skip(turn.query.id)
            continue
        answer = unused[turn.query.item.id].pop(0)
        if by_name:
            job.add_answers({column: [value] for column, value in answer.items()})
            seat.skip(turn.query.id)
        else:
            seat.answer(turn.query.id, answer["label"], answer["note"] or None)
        yield


def kill_and_restart(server, job):
    before = job.convergence()
    server.kill()
    server.start()
    with ulam.Client(server.url, server.admin_token) as fresh:
        after = fresh.job(job.id).convergence()
    assert after == before, f"The restart changed the job:\n{before}\n{after}"


def run(server, client, split, text_features, seed, by_name):
    job = client.create_job(budget=BUDGET, text_features=text_features, seed=seed)
    job.set_pool({header: [row[header] for row in split.pool] for header in split.pool[0]})
    given = 0
    for given, _ in enumerate(replay(job, split, by_name), 1):
        if given == KILL_AFTER:
            kill_and_restart(server, job)
    end = job.convergence()
    assert KILL_AFTER <= given == end.answers <= BUDGET, f"{given} given, {end.answers} kept"
    model = job.wait_for_model(timeout=600)
    assert ("embeddings" in model.info().report["encoders"]) == (text_features == "embeddings")
    predicted = model.predict([row["text"] for row in split.left_out])
    return (
        end.answers,
        split.regrets()[end.leader],
        split.random_regret(),
        split.accuracy(split.left_out, [one["label"] for one in predicted]),
        split.accuracy(split.left_out, votes(split.left_out, end.leader)),
    )


def say_row(features, name, figures):
    answers, regret, random, model, leader = figures
    print(
        f"{features:11}{name:>5}{answers:9.0f}{regret:8.2f}{random:10.2f}{model:8.1f}{leader:9.1f}",
        flush=True,
    )


def measure(server, client, options, features):
    rows = []
    for seed in range(options.runs):
        split = Split.draw(options.folder, seed)
        rows.append(run(server, client, split, features, seed, options.by_name))
        say_row(features, seed, rows[-1])
    say_row(features, "mean", np.mean(rows, axis=0))
    close = sum(row[1] <= TARGET_POINTS for row in rows)
    accurate = sum(row[3] >= TARGET_ACCURACY for row in rows)
    print(
        f"  target: regret ≤ {TARGET_POINTS} points in {close} of {len(rows)} runs; "
        f"model ≥ {TARGET_ACCURACY}% in {accurate} of {len(rows)}"
    )
    return close == accurate == len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds pool.csv, answers.csv and truth.csv")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--by-name", action="store_true", help="credit each recorded annotator")
    parser.add_argument("--features", nargs="+", default=["tfidf", "embeddings"])
    options = parser.parse_args()
    print("Regret is in points on the pool; model and leader are % right on the left-out reviews.")
    print("features     seed  answers  regret  random's   model   leader")
    with Server() as server, ulam.Client(server.url, server.admin_token) as client:
        try:
            met = [measure(server, client, options, features) for features in options.features]
        except ulam.UlamError:
            print(*(line for line in server.log.splitlines() if '"error"' in line), sep="\n")
            raise
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
