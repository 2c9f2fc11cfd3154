"""A trained model: its encoders, a weight for each of their columns, and its report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ulam.learn.committee import Committee
from ulam.learn.encoders import Encoder, Numbers, encode
from ulam.learn.examples import Array, LearningError
from ulam.learn.items import folded, read_features, read_votes
from ulam.learn.scores import log_probabilities
from ulam.learn.softmax import softmax

ALONE, COMBINED, CASCADE, WINNER = "alone", "combined", "cascade", "winner"
NEVER = 2.0  # a threshold that no score reaches
ITEMS_AT_ONCE = 2000
Item = str | Mapping[str, Any]


class Calibration(NamedTuple):
    """The scale that turns logits into scores, and the least score that is `sure`."""

    sharpness: float
    threshold: float


class Unseen(NamedTuple):
    """The pool's items that training read, and each use's labels from models that had not."""

    items: Array
    labels: dict[str, Array]


class _Read(NamedTuple):
    text: str
    features: Array
    has_input: bool
    votes: list[int] | None


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What a job trains. Get it from `ulam.load_model`.

    Attributes:
        method: "svm+" or "svm".
        classes: The job's classes, in order.
        report: What to deploy, and how good it is. `report["summary"]` says so in words.
        unseen: Its held-out labels for the job's pool, with which it joins the job's hypotheses.
    """

    method: str
    classes: list[str]
    report: dict[str, Any] = field(repr=False)
    _encoders: list[Encoder] = field(repr=False)
    _weights: list[Array] = field(repr=False)
    _intercepts: Array = field(repr=False)
    _alone: Calibration = field(repr=False)
    _combined: tuple[Committee, Calibration] | None = field(repr=False)
    unseen: Unseen | None = field(repr=False)

    def predict(self, items: Iterable[Item]) -> list[dict[str, Any]]:
        """Label new items.

        Args:
            items: Each is a string, or a mapping with `text`, `features` or both. Features are a
                list in the pool's column order or a mapping by name, with None for a missing value.
                A mapping may also have `predictions`: a label or None from each hypothesis that
                the model `uses`. Those of other hypotheses are ignored.

        Returns:
            For each item a `label`; a `score`, the estimated chance that the label is right; and
            `sure`, which is true where the label may stand in for the `winner`'s.

        Raises:
            ValueError: An item cannot be read. The message names it.

        Example:
            >>> model = ulam.load_model("model.ulam")
            >>> model.predict(["tasty fresh meal", {"text": "cold slow meal"}])
            [{'label': 'pos', 'score': ..., 'sure': ...}, {'label': 'neg', 'score': ...}]
        """
        if isinstance(items, str | Mapping):
            raise LearningError("predict takes a list of items. Put a single item in a list.")
        read = [self._read(item, f"items[{place}]") for place, item in enumerate(items)]
        batches = (read[at : at + ITEMS_AT_ONCE] for at in range(0, len(read), ITEMS_AT_ONCE))
        return [prediction for batch in batches for prediction in self._predict(batch)]

    @property
    def uses(self) -> list[str]:
        """The hypotheses whose predictions it reads, if it is given them."""
        return list(self._combined[0].uses) if self._combined else []

    @property
    def winner(self) -> str | None:
        """The hypothesis that it may stand in for, and that a cascade asks where it is not sure."""
        return self.report.get("winner")

    @property
    def feature_names(self) -> list[str]:
        """The numeric features that the model reads, in the pool's column order."""
        return [name for e in self._encoders if isinstance(e, Numbers) for name in e.names]

    def to_bytes(self) -> bytes:
        """The model as one file, which `ulam.load_model` reads."""
        from ulam.learn.model_file import write_model

        return write_model(self)

    def _predict(self, batch: list[_Read]) -> list[dict[str, Any]]:
        texts, features = [one.text for one in batch], np.array([one.features for one in batch])
        values = self._intercepts + sum(
            encode(encoder, texts, features).astype(np.float64) @ weights
            for encoder, weights in zip(self._encoders, self._weights, strict=True)
        )
        own = log_probabilities(values, 1.0)
        logits, least = self._alone.sharpness * own, np.full(len(batch), self._alone.threshold)
        if self._combined and (voted := [n for n, one in enumerate(batch) if one.votes]):
            committee, (sharpness, least[voted]) = self._combined
            votes = np.array([batch[n].votes for n in voted])
            logits[voted] = sharpness * committee.logits(own[voted], votes)
        return [
            {
                "label": self.classes[chances.argmax()],
                "score": round(float(chances.max()), 6),
                "sure": bool(one.has_input and chances.max() >= threshold),
            }
            for one, chances, threshold in zip(batch, softmax(logits), least, strict=True)
        ]

    @cached_property
    def _class_numbers(self) -> dict[str, int]:
        exact = {name: number for number, name in enumerate(self.classes)}
        return {folded(name): number for name, number in exact.items()} | exact

    def _read(self, item: Item, place: str) -> _Read:
        if isinstance(item, str):
            item = {"text": item}
        if not isinstance(item, Mapping):
            raise LearningError(f"{place} must be a string, or a mapping with text or features.")
        text, features = item.get("text"), item.get("features")
        votes = read_votes(item.get("predictions"), self.uses, self._class_numbers, place)
        names = self.feature_names
        reads_text = len(self._encoders) > bool(names)
        if not ((reads_text and text is not None) or (names and features is not None) or votes):
            wanted = " or ".join(["text"] * reads_text + ["features"] * bool(names))
            raise LearningError(f"{place} has no {wanted}, which this model predicts from.")
        if not isinstance(text, str | None):
            raise LearningError(f"The text of {place} must be a string.")
        numbers = np.full(len(names), np.nan)
        if features is not None and names:
            numbers = read_features(features, names, place)
        has_input = bool(reads_text and text and text.strip()) or not np.isnan(numbers).all()
        return _Read(text or "", numbers, has_input, votes)
