"""Each use of the job's model after 150 answers, on items that the job never saw.

python -m benchmarks.learning.uses DATA_FOLDER [--runs N] [--cache FOLDER] [--privileged] [--prove]
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import FIRST_SEED, TOLERANCE, verdict
from benchmarks.labelled_pools import Split, mean_and_error, tables
from ulam.kinds import kind_of
from ulam.learn.examples import Candidates, TrainingSet, WeightedAnswer
from ulam.learn.training import train
from ulam.search.engine import Engine
from ulam.search.gating import Pair, gate_of
from ulam.search.options import Goal, Options
from ulam.search.population import NEVER, Origins


def examples_of(split, found):
    table, pool = split.table, split.pool
    return TrainingSet(
        table.classes,
        list(table.texts[pool]),
        None,
        [],
        found.labels,
        found.certainty,
        np.full(len(pool), -1),
        [WeightedAnswer(i, y, 1 - found.errors[who], note) for i, y, who, note in found.given],
        Candidates(table.names, table.votes[pool], found.leaders[-1]),
    )


def predict(model, split, with_votes=False):
    """For each unseen item: whether the model is right, its score, and whether it is sure."""
    table, classes = split.table, [*split.table.classes, None]
    items = [{"text": text} for text in table.texts[split.unseen]]
    for item, votes in zip(items, table.votes[split.unseen] if with_votes else [], strict=False):
        item["predictions"] = {n: classes[vote] for n, vote in zip(table.names, votes, strict=True)}
    predicted = model.predict(items)
    right = table.credit(split.unseen, [classes.index(one["label"]) for one in predicted])[:, 0]
    return right, *(np.array([one[key] for one in predicted]) for key in ("score", "sure"))


def with_votes_as_notes(examples):
    """Each answer's privileged input: who voted for its label, and how unsure that label is."""
    votes, certainty = examples.candidates.votes, examples.posterior_certainty

    def vector(answer):
        agree = votes[answer.item] == answer.label
        believed = examples.posterior_labels[answer.item] == answer.label
        unsure = 1 - certainty[answer.item] if believed else certainty[answer.item]
        return [agree.mean(), agree[examples.candidates.winner], unsure]

    return replace(examples, answers=[replace(a, note_vector=vector(a)) for a in examples.answers])


def passes(split, found, labels):
    """Whether the gate passes these labels of the pool, once an expert has labelled all of it."""
    table, kind, n_items = split.table, kind_of("classify", "best"), len(split.pool)
    columns = np.column_stack([table.votes[split.pool, found.leaders[-1]], labels])
    seen_by = np.full(n_items, NEVER)
    seen_by[[item for item, *_ in found.given]] = 1
    pool = kind.pool(columns.astype(np.int16), len(table.classes), None)
    engine = Engine(kind, pool, Options(), Goal(), Origins(np.arange(n_items), seen_by))
    engine.appoint(["expert"])
    engine.tell(
        (item, label, "expert") for item, label in enumerate(table.truth[split.pool].argmax(1))
    )
    shuffle = engine.new_shuffle(str(split.seed), 1)
    return gate_of(engine, Pair(1, 0, TOLERANCE), shuffle).evidence().outcome == "passed"


def proofs(split, searched, model, found):
    """Each use as a hypothesis; and, as a warning, the model's own labels for what it has seen."""
    order = np.argsort(model.unseen.items)
    labels = {use: each[order] for use, each in model.unseen.labels.items()}
    said = model.predict(split.table.texts[split.pool])
    labels["by heart"] = np.array([model.classes.index(one["label"]) for one in said])
    for use, each in labels.items():
        worse = found.get(use, found["alone"]) < found["winner"] - TOLERANCE - 1e-9
        passed = passes(split, searched, each)
        yield from {f"{use} passes": passed, f"{use} falsely": passed and worse}.items()


def run(table, seed, options):
    split = Split(table, seed)
    examples = examples_of(split, searched := split.search(options.cache))
    model = train(examples, text_features=options.features, seed=seed)
    winner = table.credit(split.unseen, table.votes[split.unseen, examples.candidates.winner])[:, 0]
    alone, score, sure = predict(model, split)
    combined, combined_score, _ = predict(model, split, with_votes=True)
    by_agreement = score >= model.report["by_agreement"]["threshold"]
    right = {"winner": winner, "alone": alone, "combined": combined}
    right["cascade"] = np.where(sure, alone, winner)
    found = {use: each.mean() for use, each in right.items()} | {
        "gain": (combined - winner).mean(),
        "uses": len(model.uses) / 100,
        "alone says": score.mean(),
        "combined says": combined_score.mean(),
        "saved": sure.mean(),
        "within": (winner - right["cascade"]).mean() <= TOLERANCE + 1e-9,
        "saved by agreement": by_agreement.mean(),
        "within by agreement": ((winner - alone) * by_agreement).mean() <= TOLERANCE + 1e-9,
        "advised": (right[model.report["deploy"]] - winner).mean(),
    }
    estimates = {one["use"]: one["estimate"] for one in model.report["options"]}
    found["estimate off"] = np.mean([one["mean"] - found[use] for use, one in estimates.items()])
    found["covered"] = np.mean([e["low"] <= found[u] <= e["high"] for u, e in estimates.items()])
    if options.prove:
        found |= dict(proofs(split, searched, model, found))
    if options.privileged:
        other = train(
            with_votes_as_notes(examples), method="svm+", text_features=options.features, seed=seed
        )
        found["privileged"] = (predict(other, split)[0] - alone).mean()
    return {name: 100 * value for name, value in found.items()}, model.report["deploy"]


def report(title, runs):
    figures = {name: np.array([found[name] for found, _ in runs]) for name in runs[0][0]}
    paired = "gain", "advised", "privileged"
    words = [
        f"{name} {mean_and_error(each, '+') if name in paired else f'{each.mean():.1f}'}"
        for name, each in figures.items()
    ]
    print(f"{title}: {', '.join(words)}; advice {dict(Counter(a for _, a in runs))}", flush=True)
    return {name: each.mean() for name, each in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds llm/ and crowd/")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--cache", type=Path, help="keeps the searches, for this code only")
    parser.add_argument("--features", default="tfidf", choices=["tfidf", "auto", "embeddings"])
    parser.add_argument("--privileged", action="store_true", help="also try the votes as notes")
    parser.add_argument("--prove", action="store_true", help="also put each use to the gate")
    options = parser.parse_args()
    seeds, by_kind, means = range(FIRST_SEED, FIRST_SEED + options.runs), {}, {}
    for kind in "llm", "crowd":
        for table in tables(options.data, kind):
            report(table.name, runs := [run(table, seed, options) for seed in seeds])
            by_kind.setdefault(kind, []).extend(runs)
        means[kind] = report(f"All of {kind}", by_kind[kind])
    both = report("All", by_kind["llm"] + by_kind["crowd"])
    print(
        f"with predictions, ≥ 2.5 points above the winner: {verdict(means['llm']['gain'] >= 2.5)}"
    )
    print(f"cascade within the tolerance in ≥ 95 % of runs: {verdict(both['within'] >= 95)}")
    print(f"≥ 40 % of the crowds' calls saved: {verdict(means['crowd']['saved'] >= 40)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
