"""The cost of one ask and tell on a large pool, against one dense float32 matrix-vector product.

python -m benchmarks.scale [--items 100000] [--hypotheses 1000] [--classes 2]

Each measurement runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import ulam

TARGETS = {"exact": 1, "best": 1.5}  # matrix-vector products
GIGABYTES, ROUNDS, ERROR = 1.5, 60, 0.1


def generate(items, hypotheses, classes, perfect):
    """Classifiers of 70 to 90 % accuracy that find the same items hard, and the truth."""
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=items).astype(np.int8)
    errors = rng.uniform(0.1, 0.3, hypotheses).astype(np.float32)
    errors[0] *= not perfect
    predictions = np.empty((items, hypotheses), np.int8)
    for start in range(0, items, 2000):
        labels = truth[start : start + 2000, None]
        shape = (len(labels), hypotheses)
        hardness = rng.uniform(0, 2, labels.shape).astype(np.float32)
        wrong = rng.random(shape, np.float32) < hardness * errors
        other = (labels + rng.integers(1, classes, shape, np.int8)) % classes
        predictions[start : start + 2000] = np.where(wrong, other, labels)
    return predictions, truth


def time_product(items, hypotheses, classes):
    matrix = generate(items, hypotheses, classes, False)[0].astype(np.float32)
    vector, times = np.full(hypotheses, 1 / hypotheses, np.float32), []
    for _ in range(20):
        start = time.perf_counter()
        matrix @ vector
        times.append(time.perf_counter() - start)
    return np.median(times)


def rounds(search, truth, classes, count):
    """Seconds for each ask, tell and read of the confidence."""
    rng, times = np.random.default_rng(1), []
    for _ in range(count):
        start = time.perf_counter()
        item = search.ask()
        search.tell(item, (truth[item] + (rng.random() < ERROR)) % classes)
        assert search.confidence >= 0
        times.append(time.perf_counter() - start)
    return times


def time_search(target, items, hypotheses, classes):
    """Seconds to the first answer, mean seconds a round after it, and peak gigabytes."""
    predictions, truth = generate(items, hypotheses, classes, target == "exact")
    rounds(ulam.Search(predictions[:500, :20], classes, target), truth, classes, 3)  # compiles
    start = time.perf_counter()
    search = ulam.Search(predictions, classes, target)
    rounds(search, truth, classes, 1)
    first = time.perf_counter() - start
    each = np.mean(rounds(search, truth, classes, ROUNDS))
    return first, each, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def alone(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def verdict(figure, limit):
    return f"(target {limit}: {'met' if figure <= limit else 'MISSED'})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--hypotheses", type=int, default=1000)
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--target", choices=TARGETS, action="append")
    options = parser.parse_args()
    items, rest = options.items, (options.hypotheses, options.classes)
    product = alone(time_product, items, *rest)
    print(f"{items:,} × {rest[0]:,}, {rest[1]} classes: one product takes {1e3 * product:.1f} ms")
    for target in options.target or TARGETS:
        first, each, memory = alone(time_search, target, items, *rest)
        print(
            f"{target}: ask and tell {1e3 * each:.1f} ms = {each / product:.2f} products "
            f"{verdict(each / product, TARGETS[target])}, {memory:.2f} GB "
            f"{verdict(memory, GIGABYTES)}, first answer after {first:.1f} s",
            flush=True,
        )
        first, larger, memory = alone(time_search, target, 10 * items, *rest)
        print(
            f"  ten times the items: {1e3 * larger:.1f} ms = {larger / each:.1f} times as long "
            f"{verdict(larger / each, 10)}, {memory:.2f} GB, first answer after {first:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
