"""Check a certificate. This stands alone: `python verify.py FILE [COMMITMENT]` needs only Python.

The claim: had these people labelled every item, no rival would agree with them on more than
`tolerance` of the items beyond the leader. For each rival we bet against the opposite, on items
in an order that was drawn before their labels were known. If the rival is too far ahead, each bet
is fair at best, so the wealth grows from 1 to 1 / risk with probability at most the risk (Ville's
inequality). The guesses, trust and shares only shape the bets: any values keep them fair, provided
that they were fixed before the draws. The commitment, which the job published then, shows that.

A *unit* is what one label is about: an item, or in a file with `outputs` one distinct output.
A file with a `metric` is about the precision, recall or F1 of one class: see `_beaten_by_class`.
A file with a `rubric` is about ratings. A label has a digit in its `radix` for each criterion.
A file with `pairs` is about votes between two outputs, and lists the `units` that have a label.
A file with a `traffic_margin` also claims that for the traffic that the items were sampled from.
"""

import bisect
import hashlib
import json
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

FORMAT, VERSION = "ulam-certificate", 2  # 1 had no commitment, traffic or late hypotheses
# Shares of the largest stake that cannot go bankrupt, each with its part of the wealth.
BETS = {0.03: 0.03, 0.1: 0.07, 0.35: 0.3, 0.65: 0.3, 0.95: 0.3}
TRAFFIC_STAKES, SCORE_STEPS = (0.05, 0.15, 0.35, 0.65, 0.95), 256
MOST_TRUST = 70  # percent
FIRST_ATTEMPT = 0.95  # its part of the risk. Attempt n gets 1 / (n (n - 1)) of the rest
OUTPUT_BITS, VOTE_STEPS = 28, 1000  # see `_pair`
A_HAIR = 1e-7  # of one rating or vote: beyond the tolerance, and beyond rounding
RECALL_WEIGHTS = {"precision": 0, "f1": 0.5, "recall": 1}
LATE_RIVALS = (
    "A rival that came after some labels may instead have been shown to be behind on the items "
    "that it had not seen."
)

Json = dict[str, Any]


class NotCertified(Exception):
    """The file does not show what it claims. The message says why."""


class Difference(NamedTuple):
    """A unit whose label matters between two hypotheses."""

    item: int
    unit: int
    low: float
    high: float
    gain: Callable[[int], float]  # the rival's, by label

    @property
    def entry(self) -> int:
        """Its place in the guesses, the trust and the draws. A pair has its lower output's."""
        return self.unit % (1 << OUTPUT_BITS)

    def is_drawn(self, file: Json) -> bool:
        return self.low < self.high and self.unit not in file["known"]

    def gained(self, labels: list[int | None]) -> float:
        """A unit without a label counts for the rival."""
        return self.high if (label := labels[self.unit]) is None else self.gain(label)


def check(text: bytes, published: str | None = None) -> Json:
    """The certificate, if it holds, and if it matches the commitment that its job `published`."""
    try:
        file: Json = json.loads(text)
        _check_form(file)
        _check_commitment(file, published)
        _check_duels(file)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise NotCertified(f"This is not a whole certificate ({error!r}).") from None
    except RecursionError:
        raise NotCertified("This is not a certificate of Ulam's.") from None
    return file


def canonical(value: Json) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def commitment(file: Json) -> str:
    """Of all that shapes the bets. Items that are added later have no guess, and leave it as is."""
    guesses = zip(file["guesses"], file["trust"], strict=True)
    fixed = {name: file[name] for name in ("seed", "attempt", "known")} | {
        "guesses": [(unit, *guess) for unit, guess in enumerate(guesses) if guess[1]],
        "shares": {hypothesis["name"]: hypothesis["share"] for hypothesis in file["hypotheses"]},
    }
    return hashlib.sha256(canonical(fixed)).hexdigest()


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise NotCertified(otherwise)


def _check_form(file: Json) -> None:
    _require(file.get("format") == FORMAT, "This is not a certificate of Ulam's.")
    _require(file["version"] in (1, VERSION), f"Only versions up to {VERSION} can be checked here.")
    hypotheses, n_items = file["hypotheses"], len(file["items"])
    fields = {name: value for name, value in file.items() if name not in ("hypotheses", "digest")}
    digest = hashlib.sha256(canonical(fields))
    for hypothesis in hypotheses:
        digest.update(canonical(hypothesis))
    _require(digest.hexdigest() == file["digest"], "The file was changed after it was issued.")
    n_labels = len(file["outputs"]) if "outputs" in file else n_items
    lengths = {len(file[name]) for name in ("labels", "guesses", "trust")["pairs" in file :]}
    whole = lengths == {n_labels} and all(len(h["predictions"]) == n_items for h in hypotheses)
    _require(whole, "Its lists differ in length.")
    if "outputs" in file:
        two = _is_averaged(file) or file["classes"] == ["wrong", "right"]
        _require(two, "Outputs are either wrong or right.")
        of_item = {output: item for output, (item, _) in enumerate(file["outputs"])}
        written = (pair for h in hypotheses for pair in enumerate(h["predictions"]))
        own = all(output == -1 or of_item[output] == item for item, output in written)
        _require(own, "An output is given for an item that is not its own.")
    _require(not {"outputs", "metric"} <= file.keys(), "Outputs have no metric by class.")
    labels = _possible_labels(file)
    given = set(file["labels"]) - {None}
    _require(all(_is_in(one, labels) for one in given), "A label is not one of the classes.")
    guessed = all(_is_in(one, labels) for one in set(file["guesses"]))
    _require(guessed, "A guess is not one of the classes.")
    listed = all(0 <= unit < n_labels or "pairs" in file for unit in file["known"])
    _require(listed, "A known item is not in the pool.")
    _require(set(file["trust"]) <= set(range(_most_trust(file) + 1)), "A guess is trusted too far.")
    for name, count in (("draws", n_labels), ("groups", n_items)):
        numbered = all(0 <= number < count + n_items for number in file.get(name, ()))
        _require(numbered, f"Its {name} are not numbered from 0.")
    shares = [hypothesis["share"] for hypothesis in hypotheses]
    _require(min(shares) >= 0 and sum(shares) <= 1 + 1e-9, "The shares exceed the risk.")
    limits = file["risk"], file["tolerance"], file.get("traffic_margin", 0)
    _require(limits[0] > 0 and all(0 <= one <= 1 for one in limits), "Its limits are out of range.")
    _require(isinstance(file["attempt"], int) and file["attempt"] >= 1, "Attempts count from 1.")


def _is_averaged(file: Json) -> bool:
    return "rubric" in file or "pairs" in file


def _most_trust(file: Json) -> int:
    return 0 if _is_averaged(file) else MOST_TRUST


def _is_in(label: object, labels: range) -> bool:
    return isinstance(label, int) and label in labels


def _possible_labels(file: Json) -> range:
    if not _is_averaged(file):
        return range(len(file["classes"]))
    _require("outputs" in file, "Ratings and votes are of outputs.")
    if "pairs" in file:
        return range(2 * VOTE_STEPS + 2)
    weights = file["rubric"]["weights"]
    _require(min(weights) >= 0 and abs(sum(weights) - 1) < 1e-9, "The weights do not sum to one.")
    return range(file["rubric"]["radix"] ** len(weights))


def _check_commitment(file: Json, published: str | None) -> None:
    found, what = commitment(file), "Its seed, guesses or shares are not those"
    _require(file["version"] == 1 or file["commitment"] == found, f"{what} of its commitment.")
    same = published is None or published.strip().lower() == found
    _require(same, f"{what} that the job committed to before it drew.")


def _check_duels(file: Json) -> None:
    """A hypothesis that is `late` may have been fitted to the items `seen_by` that many or fewer.

    A late leader must also win on the other items, where a margin on traffic counts by their share
    of its differences from the rival. A later rival is also beaten if it is behind on the items
    that it had not seen, and on traffic like them.
    """
    hypotheses, attempt = file["hypotheses"], file["attempt"]
    [leader] = [h for h in hypotheses if h["name"] == file["leader"]]
    ours, late = leader["predictions"], leader.get("late", -1)
    rivals = {tuple(h["predictions"]): h for h in hypotheses if h["predictions"] != ours}.values()
    part = FIRST_ATTEMPT if attempt == 1 else (1 - FIRST_ATTEMPT) / (attempt * (attempt - 1))
    risk = file["risk"] * part
    share = sum(h["share"] for h in hypotheses if h["predictions"] == ours)
    by_class, margin = "metric" in file, file.get("traffic_margin", 1)
    file = file | {"known": set(file["known"])} | (_marked(file) if by_class else {})
    if "pairs" in file:
        file["labels"] = defaultdict(lambda: None, zip(file["units"], file["labels"], strict=True))

    within = _within_by_class if by_class else _within_by_agreement

    def unseen(arrival: int) -> list[int]:
        seen_by = file.get("seen_by", [0] * len(ours))
        return [item for item in range(len(ours)) if seen_by[item] > arrival]

    def beaten(theirs: list[int], arrival: int, tolerance: float) -> bool:
        duel = _beaten_by_class if by_class else _beaten_by_agreement
        items = unseen(arrival)
        return bool(items) and duel(file, items, ours, theirs, tolerance, risk * share)

    def differing(theirs: list[int], arrival: int) -> int:
        pair = [_marks(said, file["class"]) if by_class else said for said in (ours, theirs)]
        return sum(one.low < one.high for one in _differences(file, unseen(arrival), *pair))

    for rival in rivals:
        name, theirs, later = rival["name"], rival["predictions"], rival.get("late", -1)
        won = all(beaten(theirs, arrival, file["tolerance"]) for arrival in {-1, late})
        won = won and (late < 0 or differing(theirs, late) > 0 or not differing(theirs, -1))
        if not won and later > late and beaten(theirs, later, -1e-8):
            won = within(file, unseen(later), ours, theirs, 0, risk * share)
        _require(won, f"The labels do not rule out that {name!r} is too far ahead.")
    for arrival, rival in product({-1, late} if margin < 1 else (), rivals):
        theirs, here = rival["predictions"], margin
        if arrival >= 0:  # fitting to the seen items hides its losses there
            left, seen_items = differing(theirs, arrival), len(ours) - len(unseen(arrival))
            seen = min(2 * (differing(theirs, -1) - left) + margin * len(ours), 2 * seen_items)
            here = margin * (left + 1) / (left + 1 + seen)
        shown = within(file, unseen(arrival), ours, theirs, here, risk / len(rivals))
        _require(shown, f"The labels do not show the margin on traffic against {rival['name']!r}.")


def _differences(
    file: Json, items: list[int], ours: list[int], theirs: list[int]
) -> list[Difference]:
    found = []
    for item in items:
        our, their = ours[item], theirs[item]
        if our != their and "outputs" not in file:
            by_label = {our: -1, their: 1}
            found.append(Difference(item, item, -1, 1, defaultdict(int, by_label).__getitem__))
        elif our != their and "pairs" in file:
            found.append(_pair(item, our, their))
        elif our != their:
            found += [Difference(item, our, -1, 0, partial(_earned, file, -1))] * (our >= 0)
            found += [Difference(item, their, 0, 1, partial(_earned, file, 1))] * (their >= 0)
    return found


def _earned(file: Json, sign: int, label: int) -> float:
    """An output earns its author the item if it is right, or its rating's share of the scale."""
    if "rubric" not in file:
        return sign * label
    radix, weights = file["rubric"]["radix"], enumerate(file["rubric"]["weights"])
    return float(sign * sum(w * (label // radix**at % radix) for at, w in weights) / (radix - 1))


def _pair(item: int, our: int, their: int) -> Difference:
    """Half of a label is the lower output's share of the vote, in steps. An output beats none."""
    low, high = sorted([our, their])
    if low < 0:
        gain = 0.5 if our < 0 else -0.5
        return Difference(item, high, gain, gain, lambda _: gain)
    sign, unit = 1 if their == low else -1, low + ((high + 1) << OUTPUT_BITS)
    return Difference(item, unit, -0.5, 0.5, lambda label: sign * (label // 2 / VOTE_STEPS - 0.5))


def _in_order(file: Json, numbers: Iterable[int]) -> list[int]:
    """Each number has its own eight bytes of the seed's SHAKE-256."""
    numbers = sorted(set(numbers))
    keys = hashlib.shake_256(file["seed"].encode()).digest(8 * (max(numbers, default=0) + 1))
    return sorted(numbers, key=lambda number: keys[8 * number : 8 * number + 8])


def _beaten_by_agreement(
    file: Json, items: list[int], ours: list[int], theirs: list[int], tolerance: float, risk: float
) -> bool:
    differences = _differences(file, items, ours, theirs)
    reach = tolerance * len(items)
    too_far = reach + A_HAIR if _is_averaged(file) else math.floor(reach + 1e-9) + 1
    return not _refuted(file, differences, too_far) and _beaten(file, differences, too_far, risk)


def _refuted(file: Json, differences: list[Difference], too_far: float) -> bool:
    """Whether the labelled draws suggest, by a standard error, that the rival is too far ahead."""
    labels, draws = file["labels"], _draws(file, differences)
    least = sum(d.low if labels[d.unit] is None else d.gained(labels) for d in differences)
    seen = [d for draw in draws for d in draw if labels[d.unit] is not None]
    rest = sum(d.high - d.low for draw in draws for d in draw if labels[d.unit] is None)
    width = sum(d.high - d.low for d in seen) or 1e-9
    error = math.sqrt(_reach(draws) * rest * (rest + width) / width / 2)
    likely = least + rest * sum(d.gained(labels) - d.low for d in seen) / width - error
    return max(least, likely) >= too_far + 1e-9 * (least < too_far)


def _draws(file: Json, differences: list[Difference]) -> list[list[Difference]]:
    """The units that were not known, in order. Those with one number are drawn together."""
    numbers, draws = file.get("draws", range(len(file["trust"]))), defaultdict(list)
    for one in differences:
        if one.is_drawn(file):
            draws[numbers[one.entry]].append(one)
    return [draws[number] for number in _in_order(file, draws)]


def _reach(draws: list[list[Difference]]) -> float:
    return max((sum(d.high - d.low for d in draw) / 2 for draw in draws), default=0)


def _beaten(file: Json, differences: list[Difference], too_far: float, risk: float) -> bool:
    """Whether the labels rule out that the rival gains `too_far`."""
    labels, draws = file["labels"], _draws(file, differences)
    if sum(one.gained(labels) for one in differences) < too_far:
        return True  # whatever the missing labels are

    def expected(one: Difference) -> float:
        middle, guessed = (one.low + one.high) / 2, one.gain(file["guesses"][one.entry])
        return float(middle + file["trust"][one.entry] / 100 * (guessed - middle))

    # What the rival must gain on the draws, beyond what the guesses give it.
    lacking = too_far - sum(one.gained(labels) for one in differences if not one.is_drawn(file))
    lacking -= math.fsum(expected(one) for draw in draws for one in draw)
    wealth, most = dict(BETS), (1 + _most_trust(file) / 100) * _reach(draws)
    for drawn, draw in enumerate(draws):
        needed = lacking / (len(draws) - drawn)
        surprise = sum(one.gained(labels) - expected(one) for one in draw)
        for bet in wealth if needed < most - 1e-9 else ():
            wealth[bet] *= 1 + bet * (needed - surprise) / (most - needed)
        if sum(wealth.values()) * risk >= 1 - 1e-9:
            return True
        lacking -= surprise
    return False


def _marked(file: Json) -> Json:
    """The labels and guesses as 1 for the metric's class and 0 for any other."""
    name, _, of = file["metric"].partition(":")
    label = file["classes"].index(of)
    marked = {key: _marks(file[key], label) for key in ("labels", "guesses")}
    return marked | {"class": label, "weight": RECALL_WEIGHTS[name]}


def _marks(labels: list[Any], label: int) -> list[Any]:
    return [None if each is None else int(each == label) for each in labels]


def _beaten_by_class(
    file: Json, items: list[int], ours: list[int], theirs: list[int], tolerance: float, risk: float
) -> bool:
    """A score is hits / size. Given the leader's, "too far ahead" is a gain on "this class or not".

    Half of the risk bounds the leader's hits and misses, by duels with "never" and "always".
    """

    def size(labelled: int, predicted: int) -> float:
        return float(file["weight"] * max(labelled, 1) + (1 - file["weight"]) * max(predicted, 1))

    def most_right(first: list[int], second: list[int]) -> int:
        """On how many of the items where they differ the second can be right, at most."""
        count = len(differences := _differences(file, items, first, second))
        return bisect.bisect_left(
            range(1, count + 1),
            True,
            key=lambda n: _beaten(file, differences, 2 * n - count, risk / 8),
        )

    ours, theirs = _marks(ours, file["class"]), _marks(theirs, file["class"])
    predicted, other = (sum(said[item] for item in items) for said in (ours, theirs))
    if (key := f"bounds of {len(items)}") not in file:  # they serve every rival
        never, always, rest = [0] * len(ours), [1] * len(ours), len(items) - predicted
        hits = predicted - most_right(ours, never), most_right(never, ours)
        file[key] = hits, (rest - most_right(always, ours), most_right(ours, always))
    hits, misses = file[key]
    ahead = min(
        (score + tolerance) * size(labelled, other) - score * size(labelled, predicted)
        for score in (h / size(h + m, predicted) for h in hits for m in misses)
        for labelled in (min(hits) + min(misses), max(hits) + max(misses))
    )
    differences = _differences(file, items, ours, theirs)
    too_far = math.floor(predicted - other + 2 * ahead + 1e-9) + 1
    refuted = _refuted(file, differences, too_far)
    return not refuted and _beaten(file, differences, too_far, risk / 2)


def _positive(file: Json, items: list[int], returns: Sequence[float], risk: float) -> bool:
    """Whether betting on each group's mean, in order, shows that they are positive on average."""
    groups, totals = file.get("groups", range(len(file["items"]))), defaultdict[int, float](float)
    for item, value in zip(items, returns, strict=True):
        totals[groups[item]] += value
    wealth, sizes = dict.fromkeys(TRAFFIC_STAKES, 1.0), Counter(groups[item] for item in items)
    for group in _in_order(file, totals):
        for stake in wealth:
            wealth[stake] *= 1 + stake * totals[group] / sizes[group]
        if sum(wealth.values()) / len(wealth) * risk >= 1 - 1e-9:
            return True
    return False


def _within_by_agreement(
    file: Json, items: list[int], ours: list[int], theirs: list[int], margin: float, risk: float
) -> bool:
    gains = dict.fromkeys(items, 0.0)
    for one in _differences(file, items, ours, theirs):
        gains[one.item] += one.gained(file["labels"])
    return _positive(file, items, [(margin - gain) / (1 - margin) for gain in gains.values()], risk)


def _within_by_class(
    file: Json, items: list[int], ours: list[int], theirs: list[int], margin: float, risk: float
) -> bool:
    """If the leader scores s, hit - s * size has a mean of 0, and the rival's at s + margin less.

    That is linear in s, so it is shown at both ends of a range that half of the risk buys.
    """
    ours, theirs = _marks(ours, file["class"]), _marks(theirs, file["class"])

    def excess(said: int, label: int, score: float) -> float:
        return float(said * label - score * (file["weight"] * label + (1 - file["weight"]) * said))

    def positive(value: Callable[[int, int], float], risk: float) -> bool:
        labels = ((0, 1) if file["labels"][i] is None else [file["labels"][i]] for i in items)
        worst = [min(value(i, y) for y in ys) for i, ys in zip(items, labels, strict=True)]
        return _positive(file, items, worst, risk)

    def end(sign: int) -> float:
        def ruled_out(score: float) -> bool:
            return positive(lambda item, label: sign * excess(ours[item], label, score), risk / 4)

        scores = [step / SCORE_STEPS for step in range(SCORE_STEPS + 1)][::-sign]
        return scores[bisect.bisect_left(scores, True, hi=SCORE_STEPS, key=ruled_out)]

    def shown(score: float) -> bool:
        ahead = score + margin
        return positive(
            lambda i, label: excess(ours[i], label, score) - excess(theirs[i], label, ahead),
            risk / 2,
        )

    if (key := f"range of {len(items)} at {risk}") not in file:
        file[key] = end(1), end(-1)
    return all(map(shown, file[key]))


def _ahead(file: Json, share: float) -> str:
    if "pairs" in file:
        return f"preferred to it in more than {50 + 100 * share:.4g} % of the votes"
    low, high = file["rubric"]["scale"] if "rubric" in file else (0, 1)
    if (low, high) == (0, 1):
        return f"more than {100 * share:.4g} in 100 ahead"
    return f"more than {(high - low) * share:.3g} ahead on the scale of {low:g} to {high:g}"


def statement(file: Json, published: str | None = None) -> str:
    """What a certificate that holds says, with names quoted so that they stay text."""
    labelled = sum(label is not None for label in file["labels"])
    everything = f"labelled all {len(file['items']):,} items"
    if "outputs" in file:
        everything = f"judged all {len(file['outputs']):,} outputs of {len(file['items']):,} items"
    if "pairs" in file:
        everything = f"compared every pair of outputs of {len(file['items']):,} items"
    metric = f" in {file['metric']!r}" if "metric" in file else ""
    people = "the experts" if file.get("labels_by") == "experts" else "these people"
    traffic = "It shows nothing about other items."
    if file.get("traffic_margin", 1) < 1:
        traffic = f"On traffic like these items, none is {_ahead(file, file['traffic_margin'])}."
    arrivals = {h["name"]: h.get("late", -1) for h in file["hypotheses"]}
    if max(arrivals.values()) > arrivals[file["leader"]]:
        traffic = f"{LATE_RIVALS}\n{traffic}"
    fixed = "The seed, guesses and shares are those that the job committed to before it drew."
    if published is None:
        fixed = (
            "Nor did it check that the seed, guesses and shares were fixed before the draws. For "
            f"that, give the commitment that the job published, which must be {commitment(file)}."
        )
    return (
        f"Certified: {file['leader']!r}, of {len(file['hypotheses']):,} hypotheses.\n"
        f"If {people} had {everything}, no rival would be "
        f"{_ahead(file, file['tolerance'])}{metric}.\n{traffic}\n"
        f"The chance that a claim is false is at most {100 * file['risk']:.4g} %. "
        f"It rests on {labelled:,} labels.\n"
        "This cannot check that the labels are true or as they were given, that the items are a "
        "fair sample of traffic, that the job has not withdrawn it since, or who made this file.\n"
        f"{fixed}\nSHA-256 of its content: {file['digest']}"
    )


if __name__ == "__main__":
    try:
        print(statement(check(Path(sys.argv[1]).read_bytes(), *sys.argv[2:3]), *sys.argv[2:3]))
    except NotCertified as reason:
        sys.exit(f"Not certified. {reason}")
