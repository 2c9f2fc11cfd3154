"""Generated pools and simulated annotators."""

import numpy as np

import ulam


def engine_of(search):
    """For what only the service asks of a search."""
    return search._engine


def unmet(engine):
    return [requirement.purpose for requirement in engine.requirements.unmet()]


def thresholds(count, items_per_cell=1):
    cells = np.arange(count + 1)[:, None] > np.arange(count)
    return cells.repeat(items_per_cell, axis=0).astype(np.int8)


def halfplanes(count, seed=0):
    rng = np.random.default_rng(seed)
    weights, biases = rng.standard_normal((count, 2)), rng.uniform(-1, 1, count)
    return ulam.halfspace_predictions(ulam.halfspace_cells(weights, biases), weights, biases)


def classifiers(errors, n_items=300, n_classes=2, abstain=0.0, seed=0):
    """Predictions and the truth. A classifier with no error never abstains."""
    rng, errors = np.random.default_rng(seed), np.asarray(errors)
    truth, shape = rng.integers(n_classes, size=n_items), (n_items, len(errors))
    slips = (rng.random(shape) < errors) * rng.integers(1, n_classes, shape)
    predictions = (truth[:, None] + slips) % n_classes
    predictions[(rng.random(shape) < abstain) & (errors > 0)] = -1
    return predictions, truth


def fraud(n_items=1000, share=0.08, seed=0):
    """A cautious detector, a keen one, and one that never raises the alarm; and the truth."""
    rng = np.random.default_rng(seed)
    truth = (np.arange(n_items) < share * n_items).astype(int)
    rates = np.where(truth[:, None], [0.4, 0.9, 0], [0.002, 0.075, 0])
    return (rng.random((n_items, 3)) < rates).astype(int), truth


def noisy(label, error, rng, n_classes=2):
    return int(label + (rng.random() < error) * rng.integers(1, n_classes)) % n_classes


def run(search, truth, answers, error=0.0, seed=0, until=None):
    """One annotator answers until the count or the confidence is reached. Returns the answers."""
    rng, given, n_classes = np.random.default_rng([seed, 1]), [], max(2, int(truth.max()) + 1)
    while len(given) < answers and not (until and search.confidence >= until):
        if (item := search.ask()) is None:
            break
        given.append((item, noisy(truth[item], error, rng, n_classes)))
        search.tell(*given[-1])
    return given
