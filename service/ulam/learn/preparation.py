"""From a job's training set to what the machines are fitted on."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ulam.learn.encoders import Block, Encoder, encode, inner_products
from ulam.learn.examples import Array, TrainingSet
from ulam.learn.inputs import EncoderSet, choose_inputs
from ulam.learn.labels import Labelled, above_chance, labelled_items
from ulam.learn.machines import FittedMachines, Material, Recipe
from ulam.learn.notes import Notes
from ulam.learn.pool_prior import PoolPrior, fit_pool_prior

# The kernel machines take this many labelled items. Any more go to the pool prior.
MOST_KERNEL_ROWS = 1500
FEWEST_POOL_LABELS = 10
ROWS_AT_ONCE = 5000


@dataclass(frozen=True)
class Taught:
    """The items that the pool prior learns from, with their vectors and their inferred labels."""

    items: Array
    blocks: list[Block]
    shares: Array
    labels: Array
    certainty: Array

    def prior(self, n_classes: int, rows: Array | None = None) -> PoolPrior:
        """Fitted on these rows, or on all."""
        if rows is None:
            return fit_pool_prior(self.blocks, self.shares, self.labels, self.certainty, n_classes)
        blocks = [block[rows] for block in self.blocks]
        return fit_pool_prior(
            blocks, self.shares, self.labels[rows], self.certainty[rows], n_classes
        )


@dataclass(frozen=True)
class Prepared:
    """`rows` are the material's labelled items, and `blocks` the vectors of its points."""

    rows: list[Labelled]
    n_surplus: int
    inputs: EncoderSet
    taught: Taught | None
    prior: PoolPrior | None
    blocks: list[Block]
    material: Material

    def weights(
        self, recipe: Recipe, fit: FittedMachines, prior: PoolPrior | None
    ) -> tuple[list[Array], Array]:
        """Fold support vectors and prior into intercepts and a weight for each encoder's column."""
        weights = [
            share * (block[fit.points].T @ fit.coefficients)
            for share, block in zip(self.inputs.views[recipe.view], self.blocks, strict=True)
        ]
        intercepts = fit.intercepts
        if prior and recipe.pool_labels:
            weights = [w + p for w, p in zip(weights, prior.weights, strict=True)]
            intercepts = intercepts + prior.intercepts
        return [w.astype(np.float32) for w in weights], intercepts


def prepare(examples: TrainingSet, text_features: str, rng: np.random.Generator) -> Prepared:
    n_classes = len(examples.classes)
    rows, surplus = _split_off_surplus(labelled_items(examples, rng))
    items = np.array([row.item for row in rows])
    others, labels, certainty = _rest_of_pool(examples, items, surplus, rng)
    inputs = choose_inputs(examples, np.append(items, others), text_features, rng)
    taught = _taught(inputs, inputs.affordable(others, n_classes), labels, certainty)
    prior = taught.prior(n_classes) if taught else None
    blocks, evidence = _encode_points(inputs, rows)
    products = np.array([inner_products(block) for block in blocks])
    material = Material(
        n_classes,
        labels=np.array([row.label for row in rows]),
        weights=above_chance(np.array([_belief(examples, row) for row in rows]), n_classes),
        kernels={view: np.tensordot(shares, products, 1) for view, shares in inputs.views.items()},
        prior=prior.decide(blocks) if prior else None,
        notes=Notes.of(rows),
        evidence=evidence,
        shuffle=rng.random(len(rows)),
    )
    return Prepared(rows, len(surplus), inputs, taught, prior, blocks, material)


def _split_off_surplus(rows: list[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """Keep the most useful items: a fair sample to score on, and then those with notes."""
    if len(rows) > MOST_KERNEL_ROWS:
        sample = {row.item for row in [row for row in rows if row.fair][: MOST_KERNEL_ROWS // 2]}
        rows = [replace(row, fair=row.item in sample) for row in rows]
        rows.sort(key=lambda row: (not row.fair, not row.note and row.note_vector is None))
    return rows[:MOST_KERNEL_ROWS], rows[MOST_KERNEL_ROWS:]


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


def _taught(inputs: EncoderSet, items: Array, labels: Array, certainty: Array) -> Taught | None:
    if len(items) < FEWEST_POOL_LABELS:
        return None
    blocks = [_encode_items(encoder, inputs, items) for encoder in inputs.encoders]
    return Taught(items, blocks, inputs.views["all"], labels[items], certainty[items])


def _encode_items(encoder: Encoder, inputs: EncoderSet, items: Array) -> Block:
    pieces = [
        encode(encoder, [inputs.texts[item] for item in piece], inputs.features[piece])
        for piece in np.split(items, range(ROWS_AT_ONCE, len(items), ROWS_AT_ONCE))
    ]
    return sparse.vstack(pieces, "csr") if sparse.issparse(pieces[0]) else np.vstack(pieces)


def _encode_points(inputs: EncoderSet, rows: list[Labelled]) -> tuple[list[Block], Array]:
    """The items, then each note read as if it were an item's text; and where each note went."""
    texts = [inputs.texts[row.item] for row in rows] + [row.note for row in rows]
    features = np.full((len(texts), inputs.features.shape[1]), np.nan)
    features[: len(rows)] = inputs.features[[row.item for row in rows]]
    blocks = [encode(encoder, texts, features) for encoder in inputs.encoders]
    # A note is no evidence if there is none, or if the model can read nothing in it.
    kept = np.array([row_norms(block) for block in blocks]).sum(axis=0) > 0
    kept[: len(rows)] = True
    return [block[kept] for block in blocks], np.where(kept, kept.cumsum() - 1, -1)[len(rows) :]


def _belief(examples: TrainingSet, row: Labelled) -> float:
    """The chance that a label is right, with the hypotheses' votes counted as well."""
    label, certainty = examples.posterior_labels[row.item], examples.posterior_certainty[row.item]
    if label < 0 or examples.candidates is None or examples.gold[row.item] >= 0:
        return row.certainty
    return (row.certainty + float(certainty if label == row.label else 1 - certainty)) / 2
