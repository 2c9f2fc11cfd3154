"""One training run: prepare the rows, tune the contenders, judge them, and build the winner."""

from dataclasses import asdict, dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ulam.learn.encoders import Block, Encoder, encode, inner_products
from ulam.learn.examples import Array, LearningError, TrainingSet
from ulam.learn.inputs import TEXT_FEATURES, Inputs, choose_inputs
from ulam.learn.labels import Labelled, above_chance, labelled_items
from ulam.learn.machines import TOLERANCE, Fit, Material, Recipe
from ulam.learn.model import Model
from ulam.learn.notes import Notes
from ulam.learn.pool_prior import fit_pool_prior
from ulam.learn.report import LEADER, Judgement, write_report
from ulam.learn.scores import best_classes, fit_sharpness
from ulam.learn.tuning import CONTROL, SVM, SVM_PLUS, Tuner, deal_folds

METHODS = ("auto", SVM_PLUS, SVM)
# The kernel machines take this many labelled items. Any more join the pool's labels.
MOST_KERNEL_ROWS = 1500
FEWEST_POOL_LABELS = 10
ROWS_AT_ONCE = 5000


@dataclass(frozen=True)
class Prior:
    weights: list[Array]
    intercepts: Array
    items: Array


def train(
    examples: TrainingSet, *, method: str = "auto", text_features: str = "auto", seed: int = 0
) -> Model:
    """Tune SVM+, a plain SVM and a shuffled-notes control, and return the model to serve."""
    for name, value, choices in [
        ("method", method, METHODS),
        ("text_features", text_features, TEXT_FEATURES),
    ]:
        if value not in choices:
            raise LearningError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    rng = np.random.default_rng(seed)
    labelled = labelled_items(examples, rng)
    # Those with most to give go first: a fair sample to judge on, and then notes.
    labelled.sort(key=lambda row: (not row.fair, not row.note and row.note_vector is None))
    rows, surplus = labelled[:MOST_KERNEL_ROWS], labelled[MOST_KERNEL_ROWS:]
    items = np.array([row.item for row in rows])
    pool_items, pool_labels, pool_certainty = _rest_of_pool(examples, items, surplus, rng)
    inputs = choose_inputs(examples, np.concatenate([items, pool_items]), text_features, rng)
    prior = _fit_prior(inputs, pool_items, pool_labels, pool_certainty, len(examples.classes))
    blocks, material = _prepare(examples, inputs, rows, prior, rng)

    certainty = np.array([row.certainty for row in rows])
    folds = deal_folds(material.labels, material.kernels["all"][: len(rows), : len(rows)])
    tuner = Tuner(material, certainty, folds)
    held_out = {
        contender: tuner.held_out_values(contender) for contender in (SVM_PLUS, SVM, CONTROL)
    }
    right = {name: best_classes(values) == material.labels for name, values in held_out.items()}
    if examples.leader_predictions is not None:
        right[LEADER] = examples.leader_predictions[items] == material.labels
    judgement = Judgement(right, np.array([row.fair for row in rows]))
    served = judgement.better() if method == "auto" else method

    recipe = tuner.choose(served)
    fit = material.fit(recipe, np.arange(len(rows)))
    prior = prior if recipe.pool_labels else None
    # The search's items are the hardest, and would make every score too timid.
    typical = judgement.fair | (examples.leader_predictions is None)
    sharpness = fit_sharpness(
        held_out[served][typical], material.labels[typical], certainty[typical]
    )
    in_prior = 0 if prior is None else len(prior.items)
    facts = {
        "inputs": inputs.description,
        "encoders": [encoder.kind for encoder in inputs.encoders],
        "trained_on": {
            "answers": len(examples.answers),
            "labelled_items": len(rows) + min(in_prior, len(surplus)),
            "drawn_at_random": int(judgement.fair.sum()),
            "notes": int(material.notes.present.sum()),
            "evidence_rows": len(fit.points) - len(rows),
            "pool_labels": max(0, in_prior - len(surplus)),
        },
        "settings": {key: value for key, value in asdict(recipe).items() if key != "shuffled"},
        "duality_gap": float(fit.gap),
    }
    report = write_report(judgement, served, method != "auto", examples.leader_name, facts)
    weights, intercepts = _final_weights(inputs, blocks, recipe, fit, prior)
    return Model(
        served, list(examples.classes), report, inputs.encoders, weights, intercepts, sharpness
    )


def _rest_of_pool(
    examples: TrainingSet, taken: Array, surplus: list[Labelled], rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The other items that have a label, the surplus first; and the pool's labels and certainty.

    The `taken` items stay out of the prior, which lets every fold share it without a leak.
    """
    labels, certainty = examples.posterior_labels.copy(), examples.posterior_certainty.astype(float)
    extra = np.array([row.item for row in surplus], int)
    labels[taken] = labels[extra] = -1
    items = np.concatenate([extra, rng.permutation(np.flatnonzero(labels >= 0))])
    labels[extra] = [row.label for row in surplus]
    certainty[extra] = [row.certainty for row in surplus]
    return items, labels, certainty


def _fit_prior(
    inputs: Inputs, items: Array, labels: Array, certainty: Array, n_classes: int
) -> Prior | None:
    items = inputs.affordable(items, n_classes)
    if len(items) < FEWEST_POOL_LABELS:
        return None
    blocks = [_encode_items(encoder, inputs, items) for encoder in inputs.encoders]
    fitted = fit_pool_prior(blocks, inputs.views["all"], labels[items], certainty[items], n_classes)
    return Prior(*fitted, items)


def _encode_items(encoder: Encoder, inputs: Inputs, items: Array) -> Block:
    pieces = np.split(items, range(ROWS_AT_ONCE, len(items), ROWS_AT_ONCE))
    return _stack(
        [
            encode(encoder, [inputs.texts[i] for i in piece], inputs.features[piece])
            for piece in pieces
        ]
    )


def _stack(blocks: list[Block]) -> Block:
    return sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)


def _prepare(
    examples: TrainingSet,
    inputs: Inputs,
    rows: list[Labelled],
    prior: Prior | None,
    rng: np.random.Generator,
) -> tuple[list[Block], Material]:
    """Encode the labelled items, and after them each written note as if it were an item's text."""
    items = np.array([row.item for row in rows])
    texts = [inputs.texts[item] for item in items] + [row.note for row in rows]
    features = np.vstack(
        [inputs.features[items], np.full((len(rows), inputs.features.shape[1]), np.nan)]
    )
    blocks = [encode(encoder, texts, features) for encoder in inputs.encoders]
    # A note is no evidence if there is none, or if the model can read nothing in it.
    kept = np.array([row_norms(block) for block in blocks]).sum(axis=0) > 0
    kept[: len(rows)] = True
    blocks = [block[kept] for block in blocks]
    products = np.array([inner_products(block) for block in blocks])
    prior_values = None
    if prior is not None:
        prior_values = prior.intercepts + sum(
            b @ w for b, w in zip(blocks, prior.weights, strict=True)
        )
    return blocks, Material(
        n_classes=len(examples.classes),
        labels=np.array([row.label for row in rows]),
        weights=above_chance(
            np.array([_belief(examples, row) for row in rows]), len(examples.classes)
        ),
        kernels={view: np.tensordot(shares, products, 1) for view, shares in inputs.views.items()},
        prior=prior_values,
        notes=Notes.of(rows),
        evidence=np.where(kept, kept.cumsum() - 1, -1)[len(rows) :],
        shuffle=rng.random(len(rows)),
    )


def _belief(examples: TrainingSet, row: Labelled) -> float:
    """The chance that a label is right, with the hypotheses' votes counted as well."""
    label, certainty = examples.posterior_labels[row.item], examples.posterior_certainty[row.item]
    if label < 0 or examples.leader_predictions is None or examples.gold[row.item] >= 0:
        return row.certainty
    return (row.certainty + float(certainty if label == row.label else 1 - certainty)) / 2


def _final_weights(
    inputs: Inputs, blocks: list[Block], recipe: Recipe, fit: Fit, prior: Prior | None
) -> tuple[list[Array], Array]:
    if not fit.gap <= TOLERANCE:
        raise LearningError(f"The solver did not converge: its duality gap is {fit.gap:.1e}.")
    weights = [
        share * (block[fit.points].T @ fit.coefficients)
        for share, block in zip(inputs.views[recipe.view], blocks, strict=True)
    ]
    if prior is None:
        return [w.astype(np.float32) for w in weights], fit.intercepts
    summed = [(w + p).astype(np.float32) for w, p in zip(weights, prior.weights, strict=True)]
    return summed, fit.intercepts + prior.intercepts
