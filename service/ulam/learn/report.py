"""What a training run found, in figures and in plain words.

A score's interval is from Wilson (1927), "Probable Inference, the Law of Succession, and
Statistical Inference". A gain's is from Bonett and Price (2012), "Adjusted Wald Confidence Interval
for a Difference of Binomial Proportions Based on Paired Data".
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binomtest

from ulam.learn.advice import advise
from ulam.learn.examples import Aim, Array
from ulam.learn.model import CASCADE, COMBINED, WINNER
from ulam.learn.tuning import CONTROL, SVM, SVM_PLUS

FEWEST_TO_JUDGE = 20
Z = 1.96
TOO_CLOSE = "there are too few labels to tell them apart"
NAMES = {SVM_PLUS: "SVM+", SVM: "SVM", CONTROL: "SVM+ with shuffled notes"}


@dataclass(frozen=True)
class Judgement:
    """Which labelled items each contender got right while they were held out."""

    right: dict[str, Array]
    fair: Array

    @property
    def has_fair_sample(self) -> bool:
        return int(self.fair.sum()) >= FEWEST_TO_JUDGE

    def better(self) -> str:
        """SVM+, unless the plain SVM leads by more than the standard error of their difference."""
        lead = self._judged(SVM).astype(float) - self._judged(SVM_PLUS)
        if len(lead) < FEWEST_TO_JUDGE:
            return SVM_PLUS
        return SVM if lead.mean() > lead.std(ddof=1) / np.sqrt(len(lead)) + 1e-12 else SVM_PLUS

    def score(self, contender: str) -> dict[str, Any]:
        """Accuracy with Wilson's 95 % interval."""
        right = self._judged(contender)
        low, high = map(float, binomtest(right.sum(), len(right)).proportion_ci(method="wilson"))
        return {"accuracy": float(right.mean()), "low": low, "high": high, "items": len(right)}

    def gain(self, first: str, second: str) -> dict[str, Any]:
        """A paired difference in accuracy, with Bonett and Price's 95 % interval."""
        a, b = self._judged(first), self._judged(second)
        wins, losses, n = int((a & ~b).sum()), int((b & ~a).sum()), len(a)
        p, q = (wins + 1) / (n + 2), (losses + 1) / (n + 2)
        half = Z * ((p + q - (p - q) ** 2) / (n + 2)) ** 0.5
        low, high = max(-1.0, p - q - half), min(1.0, p - q + half)
        return {"difference": (wins - losses) / n, "low": low, "high": high, "items": n}

    def _judged(self, contender: str) -> Array:
        right = self.right[contender]
        return np.asarray(right[self.fair]) if self.has_fair_sample else right


def write_report(
    judgement: Judgement, served: str, insisted: bool, aim: Aim, facts: dict[str, Any]
) -> dict[str, Any]:
    """`facts` go into the report as they are. The words are drawn from them."""
    counts, winner = facts["trained_on"], facts["winner"]
    names = NAMES | (
        {COMBINED: "With predictions", CASCADE: "Cascade", WINNER: winner} if winner else {}
    )
    gains = {}
    if counts["notes"] and len(judgement.fair) >= FEWEST_TO_JUDGE:
        gains["notes_over_none"] = judgement.gain(SVM_PLUS, SVM)
        gains["notes_over_shuffled"] = judgement.gain(SVM_PLUS, CONTROL)
    if judgement.has_fair_sample and winner:
        gains["model_over_leader"] = judgement.gain(served, WINNER)
        gains["combined_over_leader"] = judgement.gain(COMBINED, WINNER)
        gains["cascade_over_leader"] = judgement.gain(CASCADE, WINNER)
    deploy, advice = advise(facts, aim)
    details = [
        _how_it_was_scored(judgement, served, counts["labelled_items"]),
        _what_is_served(served, insisted, counts),
        facts["inputs"],
        _what_notes_bought(gains, counts["notes"], judgement.has_fair_sample),
    ]
    scores = [{"name": name} | judgement.score(contender) for contender, name in names.items()]
    return {
        "summary": " ".join(advice + details),
        "deploy": deploy,
        "advice": advice,
        "details": details,
        "metric": aim.metric,
        "tolerance": aim.tolerance,
        "scores": scores if judgement.has_fair_sample else [],
        "gains": gains,
        **facts,
    }


def _what_is_served(served: str, insisted: bool, counts: dict[str, int]) -> str:
    if insisted:
        why = "as was asked"
    elif served == SVM:
        why = "which did better than SVM+"
    else:
        why = "which a plain SVM did not clearly beat"
    data = f"{counts['labelled_items']:,} labelled items"
    if counts["pool_labels"]:
        data += f" and Ulam's best guess at the labels of {counts['pool_labels']:,} more"
    name = "SVM+" if served == SVM_PLUS else "a plain SVM"
    return f"This model is {name}, {why}. It learned from {data}."


def _how_it_was_scored(judgement: Judgement, served: str, labelled: int) -> str:
    estimated = (
        f"The estimates come from {labelled:,} labelled items, each held out in turn, and allow "
        "for the annotators' mistakes. They are not measurements."
    )
    if not judgement.has_fair_sample:
        return estimated
    score = judgement.score(served)
    return (
        f"{estimated} On the {score['items']:,} that were drawn at random, the model alone agreed "
        f"with {score['accuracy'] * 100:.0f} % of the labels as they were given (95 % interval "
        f"{score['low'] * 100:.0f} to {score['high'] * 100:.0f})."
    )


def _what_notes_bought(gains: dict[str, Any], notes: int, fair: bool) -> str:
    if not notes:
        return "No answer has a note, so SVM+ equals a plain SVM here."
    if "notes_over_none" not in gains:
        return "There are too few labels to tell what the notes bought."
    plain, shuffled = gains["notes_over_none"], gains["notes_over_shuffled"]
    if plain["low"] <= 0:
        verdict = "the notes hurt" if plain["high"] < 0 else TOO_CLOSE
    elif shuffled["low"] > 0:
        verdict = "the notes helped"
    else:
        verdict = "SVM+ helped, but what the notes say may not be the cause"
    where = "" if fair else " on the labelled items, which are not a fair sample"
    return (
        f"With notes on {notes:,} of the items, SVM+ scored {_points(plain)} against a plain SVM "
        f"and {_points(shuffled)} against shuffled notes{where}: {verdict}."
    )


def _points(gain: dict[str, Any]) -> str:
    difference, low, high = (100 * gain[key] for key in ("difference", "low", "high"))
    return f"{difference:+.1f} points ({low:+.1f} to {high:+.1f})"
