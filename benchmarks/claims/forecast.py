"""How often the forecast's range holds the answers that a claim took, on real crowds.

python -m benchmarks.claims.forecast DATA [--runs N]

The forecast is read every 25 answers until the first claim. A run that has made none after 600
answers ends, and the forecasts whose range it has passed are misses. Those still open are left out.
"""

from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.best.common import (
    CONFIDENCE,
    FIRST_SEED,
    TOLERANCE,
    Sample,
    engine_of,
    ulam_search,
    verdict,
)
from benchmarks.best.crowd import load, recorded_answers, replay
from benchmarks.claims.common import arguments

ITEMS, EVERY, MOST_ANSWERS = 1200, 25, 600


def trial(sample, recorded):
    """Whether each forecast that can be judged held, and the regret at the claim, if any."""
    search, ranges = sample.start(ulam_search), []
    for told, _ in enumerate(islice(replay(search, recorded), MOST_ANSWERS), 1):
        if search.confidence >= CONFIDENCE:
            return [low <= told <= high for low, high in ranges], sample.regret[search.leader]
        if told % EVERY == 0 and (forecast := engine_of(search).forecast(CONFIDENCE)):
            ranges.append((told + forecast.low, told + forecast.high))
    return [False for _, high in ranges if high <= MOST_ANSWERS], np.nan


def main():
    args = arguments(__doc__, runs=30)
    for folder in sorted(path.parent for path in args.data.glob("crowd/*/answers.csv")):
        pool, recorded = load(folder)
        samples = [Sample(pool, ITEMS, FIRST_SEED + run) for run in range(args.runs)]
        runs = [trial(sample, recorded_answers(sample, recorded)) for sample in samples]
        shares = [np.mean(held) for held, _ in runs if held]
        regrets = np.array([regret for _, regret in runs])
        claims, wrong = np.isfinite(regrets).sum(), (regrets > TOLERANCE + 1e-9).sum()
        print(f"{folder.name}: {claims} of {args.runs} runs claim, {wrong} wrongly")
        if shares:
            held = np.mean(shares)
            print(f"  {len(shares)} runs, range held ≥ 75 %: {held:.0%}, {verdict(held >= 0.75)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
