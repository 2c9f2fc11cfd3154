"""Check a certificate. This file stands alone: `python verify.py FILE` needs only Python.

The claim: had these people labelled every item once, no rival would agree with them on more than
`tolerance` of the items beyond the leader. For each rival we bet against the opposite, on items
in an order that was drawn before their labels were known. If the rival is too far ahead, each bet
is fair at best, so the purse grows from 1 to 1 / risk with probability at most the risk (Ville's
inequality). The guesses, trust and shares only shape the bets: any values keep them fair.

A file with `outputs` is about free text. People then label each distinct output wrong (0) or right
(1), a hypothesis scores the items on which its output is right, and it is outputs that are drawn.

A file with a `metric` is about the precision, recall or F1 of one class: see `_beaten_by_class`.
"""

import bisect
import hashlib
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FORMAT, VERSION = "ulam-certificate", 1
# Shares of the largest stake that cannot go bankrupt, each with its part of the purse.
BETS = {0.03: 0.03, 0.1: 0.07, 0.35: 0.3, 0.65: 0.3, 0.95: 0.3}
MOST_TRUST = 70  # percent
FIRST_ATTEMPT = 0.95  # its part of the risk. Attempt n gets 1 / (n (n - 1)) of the rest
RECALL_WEIGHTS = {"precision": 0, "f1": 0.5, "recall": 1}

Json = dict[str, Any]


class NotCertified(Exception):
    """The file does not show what it claims. The message says why."""


def check(text: bytes) -> Json:
    """The certificate, if it holds."""
    try:
        file: Json = json.loads(text)
        _check_form(file)
        _check_duels(file)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise NotCertified(f"This is not a whole certificate ({error!r}).") from None
    return file


def canonical(value: Json) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise NotCertified(otherwise)


def _check_form(file: Json) -> None:
    _require(file.get("format") == FORMAT, "This is not a certificate of Ulam's.")
    _require(file["version"] == VERSION, f"Only version {VERSION} can be checked here.")
    hypotheses, n_items = file["hypotheses"], len(file["items"])
    fields = {name: value for name, value in file.items() if name not in ("hypotheses", "digest")}
    digest = hashlib.sha256(canonical(fields))
    for hypothesis in hypotheses:
        digest.update(canonical(hypothesis))
    _require(digest.hexdigest() == file["digest"], "The file was changed after it was issued.")
    n_labels = len(file["outputs"]) if "outputs" in file else n_items
    lengths = {len(file[name]) for name in ("labels", "guesses", "trust")}
    whole = lengths == {n_labels} and all(len(h["predictions"]) == n_items for h in hypotheses)
    _require(whole, "Its lists differ in length.")
    if "outputs" in file:
        _require(file["classes"] == ["wrong", "right"], "Outputs are either wrong or right.")
        of_item = {output: item for output, (item, _) in enumerate(file["outputs"])}
        written = (pair for h in hypotheses for pair in enumerate(h["predictions"]))
        own = all(output == -1 or of_item[output] == item for item, output in written)
        _require(own, "An output is given for an item that is not its own.")
    _require(not {"outputs", "metric"} <= file.keys(), "Outputs have no metric by class.")
    labels = {None, *range(len(file["classes"]))}
    _require(set(file["labels"]) <= labels, "A label is not one of the classes.")
    _require(set(file["guesses"]) <= labels - {None}, "A guess is not one of the classes.")
    _require(set(file["known"]) <= set(range(n_labels)), "A known item is not in the pool.")
    _require(set(file["trust"]) <= set(range(MOST_TRUST + 1)), "A guess is trusted too far.")
    shares = [hypothesis["share"] for hypothesis in hypotheses]
    _require(min(shares) >= 0 and sum(shares) <= 1 + 1e-9, "The shares exceed the risk.")
    _require(0 < file["risk"] < 1 and 0 <= file["tolerance"] < 1, "Its limits are out of range.")
    _require(isinstance(file["attempt"], int) and file["attempt"] >= 1, "Attempts count from 1.")


def _votes(file: Json, predictions: list[int]) -> list[int]:
    """The labels that it would agree with. Of outputs, it calls its own right and others wrong."""
    if "outputs" not in file:
        return predictions
    own = set(predictions)
    return [int(output in own) for output in range(len(file["outputs"]))]


def _check_duels(file: Json) -> None:
    hypotheses, attempt = file["hypotheses"], file["attempt"]
    [ours] = [h["predictions"] for h in hypotheses if h["name"] == file["leader"]]
    share = sum(h["share"] for h in hypotheses if h["predictions"] == ours)
    part = FIRST_ATTEMPT if attempt == 1 else (1 - FIRST_ATTEMPT) / (attempt * (attempt - 1))
    ours, risk = _votes(file, ours), file["risk"] * part * share
    keys = hashlib.shake_256(file["seed"].encode()).digest(8 * len(ours))
    order = sorted(range(len(ours)), key=lambda item: keys[8 * item : 8 * item + 8])
    duels = _beaten_by_class if "metric" in file else _beaten_by_agreement
    rivals = (_votes(file, rival["predictions"]) for rival in hypotheses)
    results = duels(file | {"order": order}, ours, rivals, risk)
    for rival, beaten in zip(hypotheses, results, strict=True):
        _require(beaten, f"The labels do not rule out that {rival['name']!r} is too far ahead.")


def _beaten_by_agreement(
    file: Json, ours: list[int], rivals: Iterator[list[int]], risk: float
) -> Iterator[bool]:
    lead = math.floor(file["tolerance"] * len(file["items"]) + 1e-9) + 1
    for theirs in rivals:
        # An output gains its author 1 if right, and loses it 1 if wrong.
        too_far = 2 * lead - (sum(theirs) - sum(ours)) if "outputs" in file else lead
        yield _beaten(file, ours, theirs, too_far, risk)


def _beaten_by_class(
    file: Json, ours: list[int], rivals: Iterator[list[int]], risk: float
) -> Iterator[bool]:
    """A score is hits / size. Given the leader's, "too far ahead" is a gain on "this class or not".

    Half of the risk bounds the leader's hits and misses, by duels with "never" and "always".
    """
    name, _, of = file["metric"].partition(":")
    weight, label = RECALL_WEIGHTS[name], file["classes"].index(of)

    def marks(labels: list[Any]) -> list[Any]:
        return [None if each is None else int(each == label) for each in labels]

    def size(labelled: int, predicted: int) -> float:
        return weight * max(labelled, 1) + (1 - weight) * max(predicted, 1)

    def most_right(first: list[int], second: list[int]) -> int:
        """On how many of the items where they differ the second can be right, at most."""
        count = sum(a != b for a, b in zip(first, second, strict=True))
        return bisect.bisect_left(
            range(1, count + 1),
            True,
            key=lambda n: _beaten(file, first, second, 2 * n - count, risk / 8),
        )

    file = file | {"labels": marks(file["labels"]), "guesses": marks(file["guesses"])}
    ours, never, always = marks(ours), [0] * len(ours), [1] * len(ours)
    predicted = sum(ours)
    hits = predicted - most_right(ours, never), most_right(never, ours)
    misses = len(ours) - predicted - most_right(always, ours), most_right(ours, always)
    scores = [h / size(h + m, predicted) for h in hits for m in misses]
    for theirs in map(marks, rivals):
        other = sum(theirs)
        ahead = min(
            (score + file["tolerance"]) * size(labelled, other) - score * size(labelled, predicted)
            for score in scores
            for labelled in (min(hits) + min(misses), max(hits) + max(misses))
        )
        too_far = math.floor(predicted - other + 2 * ahead + 1e-9) + 1
        yield _beaten(file, ours, theirs, too_far, risk / 2)


def _beaten(file: Json, ours: list[int], theirs: list[int], too_far: int, risk: float) -> bool:
    """Whether the labels rule out that `theirs` gains `too_far` where the two differ."""

    def gain(item: int, label: int | None) -> int:
        """The rival's. An item without a label counts for it."""
        return 1 if label is None else (theirs[item] == label) - (ours[item] == label)

    labels, known = file["labels"], set(file["known"])
    differing = [item for item in file["order"] if theirs[item] != ours[item]]
    draws = [item for item in differing if item not in known]
    if sum(gain(item, labels[item]) for item in differing) < too_far:
        return True  # whatever the missing labels are
    # What the rival must gain on the draws, beyond what the guesses give it.
    guessed = {
        item: file["trust"][item] * gain(item, file["guesses"][item]) / 100 for item in draws
    }
    room = too_far - sum(gain(item, labels[item]) for item in differing if item in known)
    lacking, most = room - math.fsum(guessed.values()), 1 + MOST_TRUST / 100
    purse = dict(BETS)
    for drawn, item in enumerate(draws):
        needed, surprise = lacking / (len(draws) - drawn), gain(item, labels[item]) - guessed[item]
        for bet in purse if needed < most else ():
            purse[bet] *= 1 + bet * (needed - surprise) / (most - needed)
        if sum(purse.values()) * risk >= 1 - 1e-9:
            return True
        lacking -= surprise
    return False


def statement(file: Json) -> str:
    """What a certificate that holds says, with names quoted so that they stay text."""
    labelled = sum(label is not None for label in file["labels"])
    everything = f"labelled all {len(file['items']):,} items"
    if "outputs" in file:
        everything = f"graded all {len(file['outputs']):,} outputs of {len(file['items']):,} items"
    metric = f" in {file['metric']!r}" if "metric" in file else ""
    return (
        f"Certified: {file['leader']!r}, of {len(file['hypotheses']):,} hypotheses.\n"
        f"If these people had {everything} once, no rival would be "
        f"more than {100 * file['tolerance']:.4g} in 100 ahead{metric}.\n"
        f"The chance of certifying that falsely is at most {100 * file['risk']:.4g} %. "
        f"It rests on {labelled:,} labels.\n"
        "It does not show that the labels are true, that other items would give the same result, "
        "or who made this file.\n"
        f"SHA-256 of its content: {file['digest']}"
    )


if __name__ == "__main__":
    try:
        print(statement(check(Path(sys.argv[1]).read_bytes())))
    except NotCertified as reason:
        sys.exit(f"Not certified. {reason}")
