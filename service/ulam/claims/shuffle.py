"""The one random order that the audit, the gate, the measurement and teaching all draw from."""

import hashlib
import json
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Hashes, Indices, Mask
from ulam.claims.duels import MOST_TRUST
from ulam.verify import OUTPUT_BITS

VERSION = 2  # version 1 ended at `earlier`, and drew each unit by itself
FIRST_ATTEMPT = 0.95  # its part of the risk; the later attempts share the rest
FLOOR = 0.05  # the part of an attempt's risk that all hypotheses share evenly
SHARPEN = 3  # the power on P(best): the search's favourite nearly always wins
_WHOLE = "known", "guesses", "trust", "earlier", "items", "retries"


@dataclass(frozen=True, eq=False)
class Shuffle:
    """All that is fixed before the first draw, so that nothing after it can bias a result.

    Poor shares or guesses make an audit longer, and never wrong.
    """

    seed: str
    attempt: int  # 1, and one more for each earlier shuffle that was audited
    known: Indices  # the units that had a label by then, and so are not drawn
    shares: Floats  # per column of the predictions: its part of the risk
    guesses: Indices  # per unit: the label that the search expected
    trust: Indices  # per unit: how far the bets rely on that guess, in percent
    earlier: Indices  # per column: how many earlier shuffles held it, each a chance to pass a gate
    items: Indices  # per unit: its item, whose units are one draw
    # A gate on traffic keeps the first order that held both columns, so a reshuffle costs it
    # nothing. Only a change in whose answers count is another try, unless it appoints experts.
    seeds: tuple[str, ...]  # per column: the seed of the first shuffle that held it
    retries: Indices  # per column: how many such changes there have been since
    had_experts: bool = False  # now, or at an earlier shuffle

    @classmethod
    def of(
        cls,
        seed: str,
        attempt: int,
        items: Indices,
        labelled: Mask,
        p_best: Floats,
        labels: tuple[Indices, Floats],
    ) -> "Shuffle":
        """Fix the search's beliefs: P(best) by column, and each unit's label with its chance."""
        sharp, (guesses, chance) = p_best**SHARPEN, labels
        shares = (1 - FLOOR) * sharp / sharp.sum() + FLOOR / max(len(p_best), 1)
        trust = (MOST_TRUST * (2 * chance - 1).clip(0, 1)).astype(np.intp)
        known, none = np.flatnonzero(labelled), np.zeros(len(p_best), np.intp)
        return cls(
            seed, attempt, known, shares, guesses, trust, none, items, (seed,) * len(none), none
        )

    def following(self, last: "Shuffle") -> "Shuffle":
        """Columns are only ever added at the end. The first claim by experts is a new claim."""
        count = len(self.earlier)
        return replace(
            self,
            attempt=1 if self.had_experts and not last.had_experts else self.attempt,
            earlier=np.append(last.earlier + 1, self.earlier)[:count],
            seeds=(last.seeds + self.seeds)[:count],
            retries=np.append(last.retries, self.retries)[:count],
            had_experts=self.had_experts or last.had_experts,
        )

    def extended(self, items: Indices) -> "Shuffle":
        """For a pool that has grown. The new items fall in among the old, whose order stays."""
        more = 0, len(items) - len(self.items)
        # Version 1 numbered its draws by unit, so there new items must take other numbers.
        after = items[len(self.items) :]
        after = after + max(self.items.max(initial=-1) + 1 - after.min(initial=len(items)), 0)
        guesses, trust = np.pad(self.guesses, more), np.pad(self.trust, more)
        return replace(self, guesses=guesses, trust=trust, items=np.append(self.items, after))

    def part(self, units: Indices) -> "Shuffle":
        """For a pool of these units alone, which keep their order."""
        known = np.flatnonzero(np.isin(units, self.known))
        at = units % 2**OUTPUT_BITS  # a pair of outputs has the entry of the lower
        guesses, trust, items = self.guesses[at], self.trust[at], self.items[at]
        return replace(self, known=known, guesses=guesses, trust=trust, items=items)

    @cached_property
    def whole_order(self) -> Indices:
        return in_order(self.seed, keys(self.seed, self.items))

    @cached_property
    def order(self) -> Indices:
        """The units that are not known."""
        return self.whole_order[~np.isin(self.whole_order, self.known)]

    def risk_of(self, columns: Mask, risk: float) -> float:
        """The risk allowed to these equal columns. Over all attempts, it sums to `risk` at most."""
        return risk * part_of_risk(self.attempt) * float(self.shares[columns].sum())

    def of_pair(self, first: int, second: int, traffic: bool) -> tuple[str, float]:
        """The seed of a gate between two columns, and its part of the risk.

        A candidate from a file may have been tried at any time, so it has its baseline's.
        """
        newer = max(column for column in (first, second) if column < len(self.earlier))
        if traffic:
            return self.seeds[newer], part_of_risk(1 + int(self.retries[newer]))
        return self.seed, part_of_risk(1 + int(self.earlier[newer]))

    def to_json(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.dumps({"version": VERSION, **values}, default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> "Shuffle":
        values = json.loads(text)
        if not 1 <= (version := values.pop("version")) <= VERSION:
            raise ValueError(f"the shuffle has format {version}, and this Ulam reads {VERSION}")
        if version == 1:
            values["items"], values["retries"] = range(len(values["trust"])), values["earlier"]
            values["seeds"] = [values["seed"]] * len(values["shares"])
        values |= {name: np.array(values[name], np.intp) for name in _WHOLE}
        values |= {"seeds": tuple(values["seeds"]), "shares": np.array(values["shares"])}
        return cls(**values)


def keys(seed: str, numbers: Indices) -> Hashes:
    """What draws are sorted by: for each number, its own eight bytes of the seed's SHAKE-256."""
    stream = hashlib.shake_256(seed.encode()).digest(8 * (int(numbers.max(initial=0)) + 1))
    return np.frombuffer(stream, ">u8").astype(np.uint64)[numbers]


def in_order(seed: str, draws: Hashes | Indices) -> Indices:
    """The units by their draws, and at random within one.

    People who take turns would otherwise each get one hypothesis's outputs, and a harsh one's
    hypothesis would lose.
    """
    mixed = np.argsort(keys(f"{seed} within", np.arange(len(draws))))
    return mixed[np.argsort(draws[mixed], kind="stable")]


def part_of_risk(attempt: int) -> float:
    return FIRST_ATTEMPT if attempt == 1 else (1 - FIRST_ATTEMPT) / (attempt * (attempt - 1))


def first_among(order: Indices, wanted: Mask) -> int | None:
    """The first unit of the order that is wanted."""
    for start in range(0, len(order), 4096):
        block = order[start : start + 4096]
        if len(found := block[wanted[block]]):
            return int(found[0])
    return None
