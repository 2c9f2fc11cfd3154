"""The one random order that the audit, the measurement and teaching all draw from."""

import hashlib
import json
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.duels import MOST_TRUST

VERSION = 1
FIRST_ATTEMPT = 0.95  # its part of the risk; the later attempts share the rest
FLOOR = 0.05  # the part of an attempt's risk that all hypotheses share evenly
SHARPEN = 3  # the power on P(best): the search's favourite nearly always wins
_WHOLE = "known", "guesses", "trust", "earlier"


@dataclass(frozen=True, eq=False)
class Shuffle:
    """All that is fixed before the first draw, so that nothing after it can bias a result.

    Poor shares or guesses make an audit longer, and never wrong.
    """

    seed: str
    attempt: int  # 1, and one more for each earlier shuffle that was audited
    known: Indices  # the items that had a label by then, and so are not drawn
    shares: Floats  # per column of the predictions: its part of the risk
    guesses: Indices  # per item: the label that the search expected
    trust: Indices  # per item: how far the bets rely on that guess, in percent
    earlier: Indices  # per column: how many earlier shuffles held it, each a chance to pass a gate

    @classmethod
    def of(
        cls, seed: str, attempt: int, labelled: Mask, p_best: Floats, labels: tuple[Indices, Floats]
    ) -> "Shuffle":
        """Fix the search's beliefs: P(best) by column, and each item's label with its chance."""
        sharp, (guesses, chance) = p_best**SHARPEN, labels
        shares = (1 - FLOOR) * sharp / sharp.sum() + FLOOR / max(len(p_best), 1)
        trust = (MOST_TRUST * (2 * chance - 1).clip(0, 1)).astype(np.intp)
        known, earlier = np.flatnonzero(labelled), np.zeros(len(p_best), np.intp)
        return cls(seed, attempt, known, shares, guesses, trust, earlier)

    def following(self, last: "Shuffle") -> "Shuffle":
        """Columns are only ever added at the end."""
        return replace(self, earlier=np.append(last.earlier + 1, self.earlier)[: len(self.earlier)])

    @cached_property
    def order(self) -> Indices:
        """The other items, sorted by eight bytes each of the seed's SHAKE-256."""
        keys = hashlib.shake_256(self.seed.encode()).digest(8 * len(self.guesses))
        order = np.argsort(np.frombuffer(keys, ">u8").astype(np.uint64), kind="stable")
        return order[~np.isin(order, self.known)]

    def risk_of(self, columns: Mask, risk: float) -> float:
        """The risk allowed to these equal columns. Over all attempts, it sums to `risk` at most."""
        return risk * _part(self.attempt) * float(self.shares[columns].sum())

    def risk_of_pair(self, first: int, second: int, risk: float) -> float:
        """The same for a gate between two columns. One that it does not hold is new."""
        newer = max(first, second)
        return risk * _part(1 + int(self.earlier[newer]) if newer < len(self.earlier) else 1)

    def to_json(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.dumps({"version": VERSION, **values}, default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> "Shuffle":
        values = json.loads(text)
        if (version := values.pop("version")) != VERSION:
            raise ValueError(f"the shuffle has format {version}, and this Ulam reads {VERSION}")
        arrays = {name: np.array(values[name], np.intp) for name in _WHOLE}
        return cls(values["seed"], values["attempt"], shares=np.array(values["shares"]), **arrays)


def _part(attempt: int) -> float:
    return FIRST_ATTEMPT if attempt == 1 else (1 - FIRST_ATTEMPT) / (attempt * (attempt - 1))


def first_among(order: Indices, wanted: Mask) -> int | None:
    """The first item of the order that is wanted."""
    for start in range(0, len(order), 4096):
        block = order[start : start + 4096]
        if len(found := block[wanted[block]]):
            return int(found[0])
    return None
