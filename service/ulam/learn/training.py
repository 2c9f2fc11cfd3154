"""One training run: tune the three models, build the best, and weigh the ways to use it."""

from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from ulam.learn.cross_fitting import Folds, families_of, own_logits, spread_folds
from ulam.learn.examples import Array, LearningError, TrainingSet
from ulam.learn.machines import TOLERANCE, FittedMachines, Recipe
from ulam.learn.model import TrainedModel
from ulam.learn.preparation import Prepared, prepare
from ulam.learn.report import Judgement, write_report
from ulam.learn.scores import best_classes
from ulam.learn.tuning import CONTROL, SVM, SVM_PLUS, Tuner, deal_folds
from ulam.learn.uses import weigh_uses

Method = Literal["auto", "svm+", "svm"]
TextFeatures = Literal["auto", "tfidf", "embeddings"]


def train(
    examples: TrainingSet,
    *,
    method: Method = "auto",
    text_features: TextFeatures = "auto",
    seed: int = 0,
) -> TrainedModel:
    """Tune SVM+, a plain SVM and a shuffled-notes control, and return the model to serve."""
    rng = np.random.default_rng(seed)
    prepared = prepare(examples, text_features, rng)
    material, n = prepared.material, len(prepared.rows)
    items, families = families_of(examples, prepared)
    folds = Folds(items, spread_folds(families, deal_folds(material.labels, families[:n])))
    tuner = Tuner(material, np.array([row.certainty for row in prepared.rows]), folds.folds[:n])
    said = {name: best_classes(tuner.held_out_values(name)) for name in (SVM_PLUS, SVM, CONTROL)}
    served = _judge(prepared, said).better() if method == "auto" else method

    recipe = tuner.choose(served)
    fit = material.fit(recipe, np.arange(n))
    if not fit.gap <= TOLERANCE:
        raise LearningError(f"The solver did not converge: its duality gap is {fit.gap:.1e}.")
    recipes = {k: tuner.choose(served, frozenset([k])) for k in np.unique(folds.folds).tolist()}
    own = own_logits(prepared, folds.folds, recipes)
    uses = weigh_uses(examples, prepared.rows, folds, own, rng)
    facts = uses.figures | _facts(examples, prepared, recipe, fit)
    judgement = _judge(prepared, said | uses.said)
    return TrainedModel(
        served,
        list(examples.classes),
        write_report(judgement, served, method != "auto", examples.aim, facts),
        prepared.inputs.encoders,
        *prepared.weights(recipe, fit, prepared.prior),
        uses.alone,
        uses.combined,
        uses.unseen,
    )


def _judge(prepared: Prepared, said: dict[str, Array]) -> Judgement:
    right = {name: labels == prepared.material.labels for name, labels in said.items()}
    return Judgement(right, np.array([row.fair for row in prepared.rows]))


def _facts(
    examples: TrainingSet, prepared: Prepared, recipe: Recipe, fit: FittedMachines
) -> dict[str, Any]:
    in_prior = prepared.prior.n_rows if prepared.prior and recipe.pool_labels else 0
    surplus = min(in_prior, prepared.n_surplus)
    return {
        "inputs": prepared.inputs.description,
        "encoders": [encoder.kind for encoder in prepared.inputs.encoders],
        "trained_on": {
            "answers": len(examples.answers),
            "labelled_items": len(prepared.rows) + surplus,
            "fair_sample": sum(row.fair for row in prepared.rows),
            "notes": int(prepared.material.notes.present.sum()),
            "evidence_rows": len(fit.points) - len(prepared.rows),
            "pool_labels": in_prior - surplus,
        },
        "settings": {key: value for key, value in asdict(recipe).items() if key != "shuffled"},
        "duality_gap": float(fit.gap),
    }
