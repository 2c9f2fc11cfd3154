"""A generated data folder with the benchmarks' layout, just large enough to run them on."""

import numpy as np
import pandas as pd

from tests.search.pools import classifiers

ITEMS = 150
CLASSES = np.array(["negative", "positive"])
WORDS = np.array(["dull and slow", "warm and bright"])


def write(data):
    for folder in ("pools", "large", "graded", "rated", "notes", "crowd/movies", "llm/generated"):
        (data / folder).mkdir(parents=True)
    predictions, truth = classifiers([0.1, 0.3, 0.35, 0.4], 1000)
    for name in ("pools/llmbar", "large/generated"):
        np.savez(data / name, predictions=predictions.astype(np.int8), truth=truth)
    predictions, truth = predictions[:ITEMS], truth[:ITEMS]
    np.savez(data / "graded/generated", outputs=predictions, right=predictions == truth[:, None])
    texts = [f"{words}, review {row}" for row, words in enumerate(WORDS[truth])]
    _crowd(data / "crowd/movies", texts, predictions, truth)
    _crowd(data / "llm/generated", texts[:60], predictions[:60], truth[:60])
    _verdicts(data / "graded", predictions, truth)
    _notes(data / "notes", texts, truth)
    _rated(data / "rated")


def _crowd(folder, texts, predictions, truth):
    votes = {f"pred:m{n}": CLASSES[column] for n, column in enumerate(predictions.T)}
    _csv(folder / "pool.csv", id=range(len(truth)), text=texts, **votes)
    _csv(folder / "truth.csv", id=range(len(truth)), label=CLASSES[truth])
    item, who = np.divmod(np.arange(3 * len(truth)), 3)
    _csv(folder / "answers.csv", item=item, annotator=who, label=CLASSES[truth[item]], note="")


def _verdicts(folder, predictions, truth):
    item, model = np.divmod(np.arange(predictions.size), predictions.shape[1])
    output = WORDS[predictions.ravel()]
    _csv(folder / "outputs.csv", id=item, text="How is it?", hypothesis=model, prediction=output)
    label = np.where(predictions.ravel() == truth[item], "right", "wrong")
    rows = pd.DataFrame({"item": item, "output": output, "label": label}).drop_duplicates()
    both = pd.concat([rows.assign(annotator=name) for name in ("simulated", "gpt-4")])
    both.to_csv(folder / "verdicts.csv", index=False)


def _notes(folder, texts, truth):
    rows = pd.DataFrame({"text": texts, "label": CLASSES[truth], "note": WORDS[truth]})
    rows.to_json(folder / "esnli.jsonl", orient="records", lines=True)
    y = truth[:100]
    X = np.random.default_rng(0).normal(100 + 50 * y[:, None], 40, (100, 4))
    parts = {"X_train": X, "X_val": X, "X_test": X, "y_train": y, "y_val": y, "y_test": y}
    np.savez(folder / "mnist_plus", Xstar_train=X / 255, **parts)


def _rated(folder):
    rng = np.random.default_rng(0)
    ratings = rng.normal(np.arange(1.5, 5)[:, None], 1, (30, 4, 3)).round().clip(1, 5)
    np.savez(folder / "generated", ratings=ratings, scale=[1, 5], judges=[ratings.mean(2)])
    item, first, second = np.nonzero(np.triu(np.ones((30, 4, 4)), 1))
    votes = np.c_[item, first, second, rng.integers(3, size=len(item))]
    np.savez(folder / "votes", votes=votes, identical=np.zeros(len(item), bool))


def _csv(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
