"""The certificate as a file: all that `ulam/verify.py` needs, and nothing that it must trust."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.claims.scoring import Names, Scoring
from ulam.claims.shuffle import Shuffle
from ulam.verify import FORMAT, VERSION, canonical


class Statement(NamedTuple):
    """What is certified, by column of the predictions."""

    leader: int
    running: Mask  # the columns that it is compared with. The file holds no others
    hypothesis_of: Indices
    tolerance: float
    risk: float


def certificate_file(
    scoring: Scoring,
    statement: Statement,
    shuffle: Shuffle,
    labels: Indices,
    labelled_by: list[str | None],
    names: Names,
) -> Iterator[bytes]:
    """Canonical JSON, a hypothesis at a time. The labels are read before this returns."""
    leader, running, hypothesis_of, tolerance, risk = statement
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
        "labels": [None if label < 0 else label for label in labels.tolist()],
        "labelled_by": labelled_by,
        "known": shuffle.known.tolist(),
        "guesses": shuffle.guesses.tolist(),
        "trust": shuffle.trust.tolist(),
        **scoring.to_json(names),
    }
    shares = shuffle.shares.copy()
    shares[leader] += shares[~running & (hypothesis_of == hypothesis_of[leader])].sum()
    hypotheses = (
        {
            "name": names.hypotheses[column],
            "share": shares[column],
            "predictions": scoring.predictions(hypothesis_of[column]),
        }
        for column in np.flatnonzero(running).tolist()
    )
    return _with_digest(fields, hypotheses)


def _with_digest(fields: dict[str, Any], hypotheses: Iterator[dict[str, Any]]) -> Iterator[bytes]:
    digest = hashlib.sha256(head := canonical(fields))
    yield head[:-1] + b',"hypotheses":['
    for place, hypothesis in enumerate(hypotheses):
        digest.update(text := canonical(hypothesis))
        yield b"," * bool(place) + b"\n" + text
    yield f'],\n"digest":"{digest.hexdigest()}"}}\n'.encode()
