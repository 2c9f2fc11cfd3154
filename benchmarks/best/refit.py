"""The CPU time of a refit and of each ask, as answers accumulate on 10,000 items × 100 hypotheses.

python -m benchmarks.best.refit
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

import ulam
from benchmarks.best.common import verdict

ITEMS, HYPOTHESES, PEOPLE, REPEATS = 10_000, 100, 8, 40


def timed(function, *args, **options):
    began = time.process_time()
    function(*args, **options)
    return 1000 * (time.process_time() - began)


def main():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=ITEMS)
    errors = rng.beta(1, 3, (ITEMS, 1)) * rng.uniform(0.6, 1.4, HYPOTHESES)
    predictions = (truth[:, None] ^ (rng.random(errors.shape) < errors)).astype(np.int8)
    answers = truth ^ (rng.random(ITEMS) < 0.1)
    search, told, refits = ulam.Search(predictions), 0, []
    dense, vector = predictions.astype(np.float32), np.ones(HYPOTHESES, np.float32)
    product = np.median([timed(dense.dot, vector) for _ in range(REPEATS)])
    print(f"one dense matrix-vector product: {product:.2f} ms")
    pending = range(ITEMS - PEOPLE + 1, ITEMS)
    for count in (50, 500, 5000):
        times = []
        for item in range(told, count + REPEATS):
            search.tell(item, answers[item], str(item % PEOPLE))
            if item >= count:
                refit = timed(search.refit)
                times.append([refit, *(timed(search.ask, name, pending=pending) for name in "01")])
        told = count + REPEATS
        refit, first, further = np.median(times, 0)
        refits.append(refit)
        print(f"{count:5} answers: refit {refit:.1f}, first ask {first:.1f}, next {further:.2f} ms")
    ratio = refits[2] / refits[1]
    print(f"refit at 5,000 ÷ at 500 ≤ 2: {ratio:.2f}, {verdict(ratio <= 2)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
