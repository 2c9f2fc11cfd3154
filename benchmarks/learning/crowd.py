"""The job's model after 150 real answers, against baselines on 150 random ones.

Both have the model's features. One has only the answers, and one the hypotheses' votes too.

python -m benchmarks.learning.crowd DATA/crowd [--runs 8] [--features tfidf]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

import ulam
from benchmarks.learning.common import kernels, mean_and_error, tuned_svm_accuracy, verdict
from benchmarks.learning.votes import accuracy_by_setting
from benchmarks.replay_crowd import read_rows
from ulam.learn.examples import Candidates, TrainingSet, WeightedAnswer
from ulam.learn.teaching import choose_lesson, shortfall
from ulam.learn.training import train

TARGETS = {"restaurants": 1.0, "movies": 5.0}
CLASSES = ["negative", "positive"]
ANSWERS, POOL, TEST = 150, 1200, 900


class Crowd:
    def __init__(self, folder):
        rows = read_rows(folder / "pool.csv")
        place = {row["id"]: n for n, row in enumerate(rows)}
        truth = {row["id"]: row["label"] for row in read_rows(folder / "truth.csv")}
        self.names = names = [header for header in rows[0] if header.startswith("pred:")]
        self.texts = np.array([row["text"] for row in rows], object)
        self.truth = np.array([CLASSES.index(truth[row["id"]]) for row in rows])
        self.predictions = np.array([[CLASSES.index(row[name]) for name in names] for row in rows])
        self.recorded = defaultdict(list)
        for row in read_rows(folder / "answers.csv"):
            answer = CLASSES.index(row["label"]), row["annotator"], row["note"] or None
            self.recorded[place[row["item"]]].append(answer)


def replay(crowd, pool, rng):
    """Search until it converges and then teach, as a job does, with the recorded answers."""
    search = ulam.Search(crowd.predictions[pool], seed=int(rng.integers(2**31)))
    unused = [
        [own[n] for n in rng.permutation(len(own))]
        for own in map(crowd.recorded.get, pool, [[]] * POOL)
    ]
    available, given, teaching = np.array([bool(answers) for answers in unused]), [], False
    while len(given) < ANSWERS:
        teaching = teaching or search.confidence >= 0.95
        item, at_random = None if teaching else search.ask("next", pending=[]), False
        if item is None:
            labels, certainty = search.labels()
            counts = np.bincount([answer[1] for answer in given], minlength=2)
            short = shortfall(counts, np.bincount(labels, minlength=2), POOL, ANSWERS)
            item, at_random = choose_lesson(available, labels, certainty, short, rng)
        if not unused[item]:
            search.skip(item)
            continue
        label, annotator, note = unused[item].pop()
        search.tell(item, label, annotator)
        available[item] = False
        given.append((item, label, annotator, note, at_random))
    errors = {report.name: report.error for report in search.annotators()}
    answers = [
        WeightedAnswer(i, y, 1 - errors[who], note, None, fair) for i, y, who, note, fair in given
    ]
    candidates = Candidates(crowd.names, crowd.predictions[pool], search.leader)
    texts, gold = list(crowd.texts[pool]), np.full(POOL, -1)
    examples = TrainingSet(CLASSES, texts, None, [], *search.labels(), gold, answers, candidates)
    return examples, search.leader


def run(crowd, text_features, seed):
    rng = np.random.default_rng(seed)
    pool, test = np.split(rng.permutation(len(crowd.truth))[: POOL + TEST], [POOL])
    examples, leader = replay(crowd, pool, rng)
    model = train(examples, text_features=text_features, seed=seed)
    predictions = model.predict(crowd.texts[test])
    right = [CLASSES.index(one["label"]) for one in predictions] == crowd.truth[test]
    places = [place for place in rng.permutation(POOL) if crowd.recorded[pool[place]]][:ANSWERS]
    drawn = pool[places]
    said = [crowd.recorded[item][rng.integers(len(crowd.recorded[item]))][0] for item in drawn]
    with_votes = accuracy_by_setting(
        *kernels(model, crowd.texts[pool], crowd.texts[test]),
        crowd.truth[test],
        crowd.predictions[pool],
        places,
        said,
    )
    return with_votes, (
        100 * right.mean(),
        tuned_svm_accuracy(model, crowd.texts[drawn], said, crowd.texts[test], crowd.truth[test]),
        100 * np.mean(crowd.predictions[test, leader] == crowd.truth[test]),
        100 * np.mean([one["score"] for one in predictions]),
    )


def print_best_with_votes(runs, model):
    """Its settings are chosen on the test items, which is in the baseline's favour."""
    settings = {name: np.array([one[name] for one in runs]) for name in runs[0]}
    name, best = max(settings.items(), key=lambda setting: setting[1].mean())
    print(
        f"    with the votes, the best of {len(settings)} settings: {best.mean():.1f}, "
        f"gain {mean_and_error(model - best)} ({name})",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--features", default="tfidf", choices=["tfidf", "auto", "embeddings"])
    options = parser.parse_args()
    print(
        f"{'set':13}{'model':>6}{'worst':>6}{'SVM':>6}{'gain':>13}{'leader':>8}{'score':>7}  target"
    )
    for name, target in TARGETS.items():
        crowd = Crowd(options.folder / name)
        runs = [run(crowd, options.features, seed) for seed in range(options.runs)]
        model, svm, leader, score = np.transpose([figures for _, figures in runs])
        print(
            f"{name:13}{model.mean():6.1f}{model.min():6.1f}{svm.mean():6.1f}"
            f"{mean_and_error(model - svm):>13}{leader.mean():8.1f}{score.mean():7.1f}"
            f"  ≥ {target:+.1f} {verdict((model - svm).mean() >= target)}",
            flush=True,
        )
        print_best_with_votes([with_votes for with_votes, _ in runs], model)


if __name__ == "__main__":
    main()
