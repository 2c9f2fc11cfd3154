"""Running a search to its end, and judging a certificate by its own statement."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.best.common import TOLERANCE, engine_of

ITEMS, ERROR = 2000, 0.1


def arguments(description, runs):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the benchmarks' data folder")
    parser.add_argument("--runs", type=int, default=runs)
    return parser.parse_args()


def pools(data):
    paths = sorted((data / "pools").glob("*.npz"))
    if not paths:
        raise SystemExit(f"no pools/*.npz in {data}")
    return {path.stem: dict(np.load(path)) for path in paths}


def start_audit(search, seed):
    """Have a search audit its leader from now on, however unsure it is."""
    engine = engine_of(search)
    engine.aim(engine.goal._replace(certify=True), engine.new_shuffle(seed, 1))


def finish(search, said, at_once=1):
    """Answer each item once, with this many queries open, until none is asked. Counts answers."""
    told = 0
    while True:
        items = [search.ask(str(seat)) for seat in range(at_once)]
        if not (items := [item for item in items if item is not None]):
            return told
        for item in items:
            search.tell(item, said[item])
            search.skip(item)
        told += len(items)


def too_far_behind(predictions, labels, column, tolerance=TOLERANCE):
    agreement = (predictions == labels[:, None]).mean(0)
    return bool(agreement.max() - agreement[column] > tolerance + 1e-9)
