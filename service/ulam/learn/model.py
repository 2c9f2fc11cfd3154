"""A trained model: its encoders, a weight for each of their columns, and its report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from sys import float_info
from typing import Any

import numpy as np

from ulam.learn.encoders import Encoder, Numbers, encode
from ulam.learn.examples import Array, LearningError
from ulam.learn.scores import log_probabilities

ITEMS_AT_ONCE = 2000
Item = str | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What a job trains. Get it from `ulam.load_model`.

    Attributes:
        method: "svm+" or "svm".
        classes: The job's classes, in order.
        report: How good it is. `report["summary"]` says so in words.
    """

    method: str
    classes: list[str]
    report: dict[str, Any] = field(repr=False)
    _encoders: list[Encoder] = field(repr=False)
    _weights: list[Array] = field(repr=False)
    _intercepts: Array = field(repr=False)
    _sharpness: float = field(repr=False)

    def predict(self, items: Iterable[Item]) -> list[dict[str, Any]]:
        """Label new items.

        Args:
            items: Each is a string, or a mapping with `text`, `features` or both. Features are a
                list in the pool's column order or a mapping by name, with None for a missing value.

        Returns:
            For each item a `label`, and a `score`: the estimated chance that the label is right.

        Raises:
            ValueError: An item cannot be read. The message names it.

        Example:
            >>> model = ulam.load_model("model.ulam")
            >>> model.predict(["tasty fresh meal", {"text": "cold slow meal"}])
            [{'label': 'pos', 'score': ...}, {'label': 'neg', 'score': ...}]
        """
        if isinstance(items, str | Mapping):
            raise LearningError("predict takes a list of items. Put a single item in a list.")
        read = [self._read(item, f"items[{place}]") for place, item in enumerate(items)]
        predictions = []
        for start in range(0, len(read), ITEMS_AT_ONCE):
            texts, features = zip(*read[start : start + ITEMS_AT_ONCE], strict=True)
            values = self._intercepts + sum(
                encode(encoder, texts, np.array(features)).astype(np.float64) @ weights
                for encoder, weights in zip(self._encoders, self._weights, strict=True)
            )
            for chances in np.exp(log_probabilities(values, self._sharpness)):
                label, score = self.classes[chances.argmax()], round(float(chances.max()), 6)
                predictions.append({"label": label, "score": score})
        return predictions

    @property
    def feature_names(self) -> list[str]:
        """The numeric features that the model reads, in the pool's column order."""
        return [name for e in self._encoders if isinstance(e, Numbers) for name in e.names]

    def to_bytes(self) -> bytes:
        """The model as one file, which `ulam.load_model` reads."""
        from ulam.learn.model_file import write_model

        return write_model(self)

    def _read(self, item: Item, place: str) -> tuple[str, Array]:
        if isinstance(item, str):
            item = {"text": item}
        if not isinstance(item, Mapping):
            raise LearningError(f"{place} must be a string, or a mapping with text or features.")
        text, features = item.get("text"), item.get("features")
        names = self.feature_names
        reads_text = len(self._encoders) > bool(names)
        if not ((reads_text and text is not None) or (names and features is not None)):
            wanted = " or ".join(["text"] * reads_text + ["features"] * bool(names))
            raise LearningError(f"{place} has no {wanted}, which this model predicts from.")
        if not isinstance(text, str | None):
            raise LearningError(f"The text of {place} must be a string.")
        if features is None or not names:
            return text or "", np.full(len(names), np.nan)
        return text or "", _read_features(features, names, place)


def _read_features(features: Any, names: list[str], place: str) -> Array:
    if isinstance(features, Mapping):
        features = _in_order(features, names, place)
    if isinstance(features, str) or not isinstance(features, Iterable):
        raise LearningError(f"The features of {place} must be a list, or a mapping by name.")
    values = [value.item() if isinstance(value, np.generic) else value for value in features]
    if len(values) != len(names):
        raise LearningError(
            f"{place} has {len(values)} features, and this model was trained on {len(names)}."
        )
    for name, value in zip(names, values, strict=True):
        if value is not None and (
            not isinstance(value, int | float) or abs(value) > float_info.max
        ):
            raise LearningError(f"Feature {name!r} of {place} is not a finite number: {value!r}.")
    return np.array(values, np.float64)


def _in_order(features: Mapping[Any, Any], names: list[str], place: str) -> list[Any]:
    """Names match as the pool's headers do, whatever their case and outer spaces."""
    given = {str(name).strip().casefold(): value for name, value in features.items()}
    keys = [name.strip().casefold() for name in names]
    if unknown := sorted(given.keys() - set(keys)):
        raise LearningError(f"{place} has a feature that this model does not know: {unknown[0]!r}.")
    if missing := [name for name, key in zip(names, keys, strict=True) if key not in given]:
        raise LearningError(
            f"{place} lacks the feature {missing[0]!r}. Give null if its value is not known."
        )
    return [given[key] for key in keys]
