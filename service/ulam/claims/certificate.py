"""The certificate as a file: all that `ulam/verify.py` needs, and nothing that it must trust."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ulam import verify
from ulam.arrays import Mask
from ulam.claims.shuffle import Shuffle


class Sealed(NamedTuple):
    """A certificate without the predictions, which are large, and which its pool keeps."""

    fields: dict[str, Any]
    hypotheses: list[dict[str, Any]]

    def file(self, predictions_of: Callable[[str], list[int]]) -> Iterator[bytes]:
        """Canonical JSON, a hypothesis at a time. The pool may have grown since."""
        digest = hashlib.sha256(head := verify.canonical(self.fields))
        yield head[:-1] + b',"hypotheses":['
        for place, hypothesis in enumerate(self.hypotheses):
            predictions = predictions_of(hypothesis["name"])[: len(self.fields["items"])]
            digest.update(text := verify.canonical(hypothesis | {"predictions": predictions}))
            yield b"," * bool(place) + b"\n" + text
        yield f'],\n"digest":"{digest.hexdigest()}"}}\n'.encode()


def committed(shuffle: Shuffle, running: Mask, names: Sequence[str]) -> Sealed:
    """The part that is fixed before the first draw. It holds only the columns that are running."""
    fields = {
        "format": verify.FORMAT,
        "version": verify.VERSION,
        "attempt": shuffle.attempt,
        "seed": shuffle.seed,
        "known": shuffle.known.tolist(),
        "guesses": shuffle.guesses.tolist(),
        "trust": shuffle.trust.tolist(),
    }
    columns = np.flatnonzero(running).tolist()
    hypotheses = [{"name": names[column], "share": shuffle.shares[column]} for column in columns]
    fields["commitment"] = verify.commitment(fields | {"hypotheses": hypotheses})
    return Sealed(fields, hypotheses)
