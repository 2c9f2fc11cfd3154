"""The columns that have no role, kept as one JSON object an item."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from ulam.files.batch import Batch, flaw, scalar_text, too_long
from ulam.files.errors import TooLarge, listed
from ulam.files.labels import label_key
from ulam.files.limits import MAX_CLASSES, MAX_TEXT_LENGTH

_SAMPLE_ROWS = 200
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=scalar_text)


def metadata_objects(batch: Batch, names: Mapping[str, str]) -> list[str]:
    """`names` is by header. Empty cells are left out, so every format gives the same objects."""
    columns = [batch.values(header) for header in names]
    objects = []
    for row, cells in enumerate(zip(*columns, strict=True) if columns else [()] * len(batch)):
        values = dict(batch.meta[row]) if batch.meta else {}
        for name, cell in zip(names.values(), cells, strict=True):
            if cell is not None and cell != "" and cell == cell:
                values[name] = cell
        text = _json(values)
        if len(text) > MAX_TEXT_LENGTH:
            longest = max(values, key=lambda name: len(str(values[name])))
            raise batch.error(row, longest, too_long(text, MAX_TEXT_LENGTH), TooLarge)
        if not text.isascii() and (cause := flaw(text)):
            flawed = next(item[0] for item in values.items() if flaw(_json(item)))
            raise batch.error(row, flawed, cause)
        objects.append(text)
    return objects


def sample_labels(batch: Batch, headers: Sequence[str]) -> dict[str, list[str]]:
    """Each column's first values, as they would be matched if they were labels."""
    samples = {}
    for header in headers:
        texts = map(scalar_text, batch.values(header, _SAMPLE_ROWS))
        samples[header] = [key for text in texts if (key := label_key((text or "")[:100]))]
    return samples


def unmapped_warnings(samples: dict[str, list[str]], classes: Sequence[str]) -> list[str]:
    """Point out metadata that holds the classes or, when none are known, shares a few values."""
    keys = set(map(label_key, classes))
    if keys:
        alike = [name for name, labels in samples.items() if _mostly_in(labels, keys)]
    else:
        repeating = {
            name: frozenset(labels)
            for name, labels in list(samples.items())[:MAX_CLASSES]
            if 1 < len(set(labels)) < min(len(labels), _SAMPLE_ROWS // 4)
        }
        alike = [
            name
            for name, labels in repeating.items()
            if any(labels & others for other, others in repeating.items() if other != name)
        ]
    if not alike:
        return []
    return [
        f"Kept as metadata, though the values look like labels: {listed(alike)}. For predictions, "
        'start the header with "pred:" or list it under hypotheses in `columns`; for known '
        "labels, give it as gold."
    ]


def _mostly_in(labels: list[str], keys: set[str]) -> bool:
    return sum(label in keys for label in labels) > 0.7 * len(labels)


def _json(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(_finite(value))


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return scalar_text(value)
    return value
