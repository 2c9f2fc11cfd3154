"""What the model would say of each of the pool's items, had it never seen that item.

Holding out its label is not enough. The model also learns each item's inferred label by heart, and
would seem on the pool to be as good as all the candidates together.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ulam.learn.encoders import Block, Encoder, Words
from ulam.learn.examples import Aim, Array, Candidates, TrainingSet
from ulam.learn.machines import Recipe
from ulam.learn.preparation import Prepared
from ulam.learn.scores import log_probabilities, machines
from ulam.learn.stacking import Opinions, Teacher, distil

LOGITS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Folds:
    """The items that training read, the labelled ones first, and the fold of each."""

    items: Array
    folds: Array


def families_of(examples: TrainingSet, prepared: Prepared) -> tuple[Array, Array]:
    """The items that training reads, and a number that joins those of one group or one input."""
    items = np.array([row.item for row in prepared.rows])
    if prepared.taught:
        items = np.append(items, prepared.taught.items)
    inputs = prepared.inputs
    first: dict[tuple[str, bytes], int] = {}
    keys = (
        (" ".join(inputs.texts[i].casefold().split()), inputs.features[i].tobytes()) for i in items
    )
    twins = np.array([first.setdefault(key, place) for place, key in enumerate(keys)])
    if examples.groups is None:
        return items, twins
    _, heads, group = np.unique(examples.groups[items], return_index=True, return_inverse=True)
    ends = np.tile(np.arange(len(items)), 2), np.append(twins, heads[group])
    links = sparse.coo_array((np.ones(2 * len(items)), ends), (len(items), len(items)))
    return items, connected_components(links, directed=False)[1]


def spread_folds(families: Array, of_labelled: Array) -> Array:
    """A fold for every item. Those of a labelled item's family take its fold."""
    _, family = np.unique(families, return_inverse=True)
    folds = np.arange(family.max() + 1) % (of_labelled.max() + 1)
    folds[family[: len(of_labelled)]] = of_labelled
    return np.asarray(folds[family])


def own_logits(prepared: Prepared, folds: Array, recipes: dict[int, Recipe]) -> Array:
    """Items × classes: the SVM's logits, with each fold's from a model of the other folds."""
    material, taught, n = prepared.material, prepared.taught, len(prepared.rows)
    values = np.zeros((len(folds), len(machines(material.n_classes))), np.float32)
    parts = [[block[:n]] for block in prepared.blocks]
    for own, block in zip(parts, taught.blocks if taught else (), strict=False):
        own.append(block)
    stretches = list(map(_stretches, prepared.inputs.encoders, parts))
    for fold, recipe in recipes.items():
        held_out, prior = folds == fold, None
        if held_out[:n].all():
            continue
        if taught and recipe.pool_labels and not held_out[n:].all():
            prior = taught.prior(material.n_classes, np.flatnonzero(~held_out[n:]))
        without = replace(material, prior=prior.decide(prepared.blocks) if prior else None)
        fit = without.fit(recipe, np.flatnonzero(~held_out[:n]))
        weights, values[held_out] = prepared.weights(recipe, fit, prior)
        for blocks, w, stretch in zip(parts, weights, stretches, strict=True):
            rows = zip(blocks, np.split(held_out, [n]), strict=False)
            products = np.vstack([block[np.flatnonzero(own)] @ w for block, own in rows])
            values[held_out] += stretch[held_out, None] * products
    return log_probabilities(values, 1.0)


def _stretches(encoder: Encoder, blocks: list[Block]) -> Array:
    """How much longer each item's vector would be, had its text been new.

    The terms that only it has would then be dropped before the vector is scaled to length one.
    Without this, the model would be surer of new texts than its scores and thresholds allow for.
    """
    if not isinstance(encoder, Words):
        return np.ones(sum(block.shape[0] for block in blocks))
    spread = sum(np.bincount(block.indices, minlength=encoder.width) for block in blocks)
    shared = (spread > 1) | (encoder.idf < encoder.idf.max())
    lengths = np.concatenate([block.power(2) @ shared.astype(np.float32) for block in blocks])
    return np.asarray(np.where(lengths > 0, lengths, 1) ** -0.5)


@dataclass(frozen=True)
class Stacked:
    """Each from a fit without its item's fold. The logits are of the `sample` alone."""

    said: Array
    logits: Array
    teacher_logits: Array


def stack(
    opinions: Opinions,
    folds: Array,
    sample: Array,
    likelihood: Array,
    candidates: Candidates,
    aim: Aim,
) -> Stacked:
    """`sample` holds places among the opinions, of which the labelled items have the first."""
    n, shape = len(likelihood), (len(sample), likelihood.shape[1])
    found = Stacked(np.zeros(len(folds), int), np.zeros(shape), np.zeros(shape))
    for fold in np.unique(folds):
        seen, tested = np.flatnonzero(folds[:n] != fold), folds[sample] == fold
        lessons = opinions[lessons_among(sample if tested.all() else sample[~tested])]
        teacher = Teacher(lessons, opinions[seen], likelihood[seen], candidates.winner)
        committee = distil(teacher, lessons, candidates, aim)
        used = opinions.of([candidates.names.index(name) for name in committee.uses])
        found.teacher_logits[tested] = teacher.logits(opinions[sample[tested]])
        found.logits[tested] = committee.logits(
            used.own[sample[tested]], used.votes[sample[tested]]
        )
        places = np.flatnonzero(folds == fold)
        for piece in np.array_split(places, 1 + len(places) * shape[1] // LOGITS_AT_ONCE):
            found.said[piece] = committee.logits(used.own[piece], used.votes[piece]).argmax(axis=1)
    return found


def lessons_among(sample: Array) -> Array:
    """Last first, so that a student that reads only some gets the items that were not asked."""
    return sample[::-1]
