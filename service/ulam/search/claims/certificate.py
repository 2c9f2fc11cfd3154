"""The certificate as a file: all that `ulam/verify.py` needs, and nothing that it must trust."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ulam.search.arrays import Mask
from ulam.search.claims.shuffle import Shuffle
from ulam.search.ledger import Ledger
from ulam.search.outputs import GradedPool
from ulam.search.pool import Pool
from ulam.verify import FORMAT, VERSION, canonical


class Names(NamedTuple):
    job: str
    items: Sequence[str]
    hypotheses: Sequence[str]
    classes: Sequence[str]
    outputs: Sequence[str] = ()  # when grading: the SHA-256 of each text


def certificate_file(
    pool: Pool,
    ledger: Ledger,
    shuffle: Shuffle,
    leader: int,
    running: Mask,
    tolerance: float,
    risk: float,
    metric: str,
    names: Names,
) -> Iterator[bytes]:
    """Canonical JSON, a hypothesis at a time. The answers are read before this returns.

    It holds the columns that are in the running, and no others.
    """
    items, earliest = np.unique(ledger.items, return_index=True)
    labelled_by: list[str | None] = [None] * pool.n_items
    for item, annotator in zip(items.tolist(), ledger.annotators[earliest].tolist(), strict=True):
        labelled_by[item] = ledger.names[annotator] if pool.gold[item] < 0 else None
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "job": names.job,
        "leader": names.hypotheses[leader],
        "tolerance": tolerance,
        "risk": risk,
        "attempt": shuffle.attempt,
        "seed": shuffle.seed,
        "classes": list(names.classes),
        "items": list(names.items),
        "labels": [None if label < 0 else label for label in ledger.first.tolist()],
        "labelled_by": labelled_by,
        "known": shuffle.known.tolist(),
        "guesses": shuffle.guesses.tolist(),
        "trust": shuffle.trust.tolist(),
    }
    if isinstance(pool, GradedPool):
        fields["outputs"] = list(zip(pool.item_of.tolist(), names.outputs, strict=True))
    name, _, label = metric.partition(":")
    if label:
        fields["metric"] = f"{name}:{names.classes[int(label)]}"
    shares, columns = shuffle.shares.copy(), pool.hypothesis_of
    shares[leader] += shares[~running & (columns == columns[leader])].sum()
    hypotheses = (
        {
            "name": names.hypotheses[at],
            "share": shares[at],
            "predictions": _predictions(pool, columns[at]),
        }
        for at in np.flatnonzero(running).tolist()
    )
    return _with_digest(fields, hypotheses)


def _predictions(pool: Pool, hypothesis: int) -> list[int]:
    """Per item: its label or, when grading, its output. -1 is none."""
    predictions = pool.votes[pool.cell_of, hypothesis]
    if isinstance(pool, GradedPool):
        written, predictions = np.flatnonzero(predictions), np.full(pool.n_scored, -1)
        predictions[pool.item_of[written]] = written
    return list(predictions.tolist())


def _with_digest(fields: dict[str, Any], hypotheses: Iterator[dict[str, Any]]) -> Iterator[bytes]:
    digest = hashlib.sha256(head := canonical(fields))
    yield head[:-1] + b',"hypotheses":['
    for place, hypothesis in enumerate(hypotheses):
        digest.update(text := canonical(hypothesis))
        yield b"," * bool(place) + b"\n" + text
    yield f'],\n"digest":"{digest.hexdigest()}"}}\n'.encode()
