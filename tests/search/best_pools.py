"""Generated pools in which no hypothesis is perfect."""

import numpy as np


def families(seed, items=300, n_classes=2, sizes=(5, 4, 3)):
    """Families of hypotheses that share mistakes, on items of varied difficulty; and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=items)
    signal = np.eye(n_classes)[truth] * rng.gamma(4, 0.25, (items, 1))
    common, columns = rng.normal(0, 0.5, signal.shape), []
    for size in sizes:
        shared, skill = common + rng.normal(0, 0.6, signal.shape), rng.uniform(0.8, 1.8)
        for _ in range(size):
            own = rng.normal(0, 0.4, signal.shape)
            columns.append((signal * skill * rng.uniform(0.8, 1.2) + shared + own).argmax(1))
    return np.stack(columns, 1).astype(np.int8), truth


def with_errors(truth, error, rng, n_classes=2):
    wrong = rng.random(len(truth)) < error
    return (truth + wrong * rng.integers(1, n_classes, len(truth))) % n_classes


def accuracies(predictions, truth):
    return (predictions == truth[:, None]).mean(0)


def answer(search, answers, count, until=2.0):
    """Ask and tell up to `count` times, stopping at a confidence of `until`."""
    for told in range(count):
        if search.confidence >= until or (item := search.ask()) is None:
            return told
        search.tell(item, answers[item])
    return count
