"""The pools that come as tables, and a search of part of one with 150 answers."""

import pickle
import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

import ulam
from benchmarks.best.crowd import read

ANSWERS, ERROR = 150, 0.1
POOL_SHARE, MOST_IN_POOL, MOST_UNSEEN = 0.7, 1400, 2000


class Table:
    """Without `truth.csv`, an item's truth is the share of its people who gave each class."""

    def __init__(self, folder):
        rows, self.name = read(folder / "pool.csv"), folder.name
        given = read(path) if (path := folder / "answers.csv").exists() else []
        known = read(path) if (path := folder / "truth.csv").exists() else []
        self.names = [header for header in rows[0] if header.startswith("pred:")]
        said = {row[name] for row in rows for name in self.names}
        self.classes = sorted((said | {row["label"] for row in known + given}) - {""})
        number = {label: k for k, label in enumerate(self.classes)}
        self.votes = np.array([[number.get(row[name], -1) for name in self.names] for row in rows])
        place = {row["id"]: n for n, row in enumerate(rows)}
        self.recorded = defaultdict(list)
        for row in given:
            answer = number[row["label"]], row["annotator"], row.get("note") or None
            self.recorded[place[row["item"]]].append(answer)
        self.truth = np.zeros((len(rows), len(number)))
        for row in known or given:
            self.truth[place[row["id" if known else "item"]], number[row["label"]]] += 1
        self.truth /= self.truth.sum(1, keepdims=True)
        self.texts = np.array([row["text"] for row in rows], object)
        # Texts that were left out are numbered in the order of their classes, which a model reads.
        if all(re.fullmatch(r"item \d+", text) for text in self.texts):
            self.texts = np.random.default_rng(0).permutation(self.texts)

    def credit(self, items, labels):
        """Items × columns: how right each of these labels is."""
        labels = np.reshape(labels, (len(items), -1))
        return np.take_along_axis(self.truth[items], labels.clip(0), 1) * (labels >= 0)


class Split:
    """A job's pool, the answers that each of its items would get, and items that it never sees."""

    def __init__(self, table, seed):
        rng, n_items, n_classes = np.random.default_rng(seed), len(table.votes), len(table.classes)
        size = min(int(POOL_SHARE * n_items), MOST_IN_POOL)
        self.table, self.seed = table, seed
        self.pool, self.unseen = np.split(rng.permutation(n_items)[: size + MOST_UNSEEN], [size])
        truth = table.truth[self.pool].argmax(1)
        wrong = rng.random(size) < ERROR
        simulated = (truth + wrong * rng.integers(1, n_classes, size)) % n_classes
        self._answers = [[(int(label), "simulated", None)] for label in simulated]
        if table.recorded:
            each = (table.recorded[item] for item in self.pool)
            self._answers = [[own[n] for n in rng.permutation(len(own))] for own in each]
        accuracy = table.credit(self.pool, table.votes[self.pool]).mean(0)
        self.regret = accuracy.max() - accuracy

    def play(self, search):
        """The answers that it asked for, as (item, label, annotator, note), and its leaders."""
        unused, given, leaders = [list(answers) for answers in self._answers], [], []
        # Whoever answers is known only afterwards, so any item may come up for a second opinion.
        who = "next" if self.table.recorded else "simulated"
        while len(given) < ANSWERS and (item := search.ask(who)) is not None:
            if not unused[item]:
                search.skip(item)
                continue
            given.append((item, *unused[item].pop()))
            search.tell(*given[-1][:3])
            leaders.append(search.leader)
        return given, leaders + leaders[-1:] * (ANSWERS - len(leaders))

    def search(self, cache=None):
        """With a folder for a `cache`, each search is played once for all the benchmarks."""
        path = cache and cache / f"{self.table.name}-{self.seed}.pickle"
        if path and path.exists():
            return pickle.loads(path.read_bytes())
        search = ulam.Search(self.table.votes[self.pool], len(self.table.classes), seed=self.seed)
        given, leaders = self.play(search)
        errors = {report.name: report.error for report in search.annotators()}
        found = Searched(given, leaders, *search.labels(), errors)
        if path:
            cache.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps(found))
        return found


@dataclass
class Searched:
    given: list
    leaders: list
    labels: np.ndarray
    certainty: np.ndarray
    errors: dict


def tables(data, *kinds):
    return [
        Table(path.parent) for kind in kinds for path in sorted(data.glob(f"{kind}/*/pool.csv"))
    ]


def mean_and_error(values, sign=""):
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{np.mean(values):{sign}.2f} ± {error:.2f}"
