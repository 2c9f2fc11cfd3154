"""One training run: tune the three models, score them, and build the winner."""

from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from ulam.learn.examples import Array, LearningError, TrainingSet
from ulam.learn.machines import TOLERANCE, FittedMachines, Recipe
from ulam.learn.model import TrainedModel
from ulam.learn.preparation import Prepared, prepare
from ulam.learn.report import LEADER, Judgement, write_report
from ulam.learn.scores import best_classes, fit_sharpness
from ulam.learn.tuning import CONTROL, SVM, SVM_PLUS, Tuner, deal_folds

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
    prepared = prepare(examples, text_features, np.random.default_rng(seed))
    material, n = prepared.material, len(prepared.rows)
    certainty = np.array([row.certainty for row in prepared.rows])
    tuner = Tuner(material, certainty, deal_folds(material.labels, material.kernels["all"][:n, :n]))
    held_out = {name: tuner.held_out_values(name) for name in (SVM_PLUS, SVM, CONTROL)}
    judgement = _judge(examples, prepared, held_out)
    served = judgement.better() if method == "auto" else method

    recipe = tuner.choose(served)
    fit = material.fit(recipe, np.arange(n))
    if not fit.gap <= TOLERANCE:
        raise LearningError(f"The solver did not converge: its duality gap is {fit.gap:.1e}.")
    # The search asks about the hardest items, so calibrating on those would make scores too low.
    typical = judgement.fair | (examples.leader_predictions is None)
    sharpness = fit_sharpness(*(a[typical] for a in (held_out[served], material.labels, certainty)))
    facts = _facts(examples, prepared, recipe, fit)
    return TrainedModel(
        served,
        list(examples.classes),
        write_report(judgement, served, method != "auto", examples.leader_name, facts),
        prepared.inputs.encoders,
        *_weights(prepared, recipe, fit),
        sharpness,
    )


def _judge(examples: TrainingSet, prepared: Prepared, held_out: dict[str, Array]) -> Judgement:
    said = {name: best_classes(values) for name, values in held_out.items()}
    if examples.leader_predictions is not None:
        said[LEADER] = examples.leader_predictions[[row.item for row in prepared.rows]]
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


def _weights(prepared: Prepared, recipe: Recipe, fit: FittedMachines) -> tuple[list[Array], Array]:
    """Fold the support vectors and the prior into one weight for each column of each encoder."""
    weights = [
        share * (block[fit.points].T @ fit.coefficients)
        for share, block in zip(prepared.inputs.views[recipe.view], prepared.blocks, strict=True)
    ]
    intercepts = fit.intercepts
    if prepared.prior and recipe.pool_labels:
        weights = [w + p for w, p in zip(weights, prepared.prior.weights, strict=True)]
        intercepts = intercepts + prepared.prior.intercepts
    return [w.astype(np.float32) for w in weights], intercepts
