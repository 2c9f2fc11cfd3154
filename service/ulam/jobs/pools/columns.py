"""A job's pool as arrays, and single items as callers see them."""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ulam import files
from ulam.errors import Invalid
from ulam.files import folded
from ulam.schemas.content import Content
from ulam.schemas.pools import Item
from ulam.schemas.queries import ShownItem
from ulam.store import parts
from ulam.store.database import Database
from ulam.store.jobs import JobRecord, Outline
from ulam.store.parts import StoredItem

Array = NDArray[Any]


class Header(BaseModel):
    format: int = 1
    hypotheses: list[str]
    # Each halfspace's weights and then its bias, kept to predict the items that come later.
    halfspaces: dict[str, list[float]] = {}


@dataclass(frozen=True)
class Columns:
    """All that a pool holds but its items' ids, what they show and their metadata."""

    header: Header
    predictions: Array
    features: Array
    gold: Array

    def stage(self, staging: parts.Staging) -> int:
        header = np.frombuffer(self.header.model_dump_json().encode(), np.uint8)
        return staging.add_arrays({**vars(self), "header": header})

    def item(self, stored: StoredItem, classes: list[str], feature_names: list[str]) -> Item:
        labels: list[str | None] = [*classes, None]  # so that -1 reads as None
        votes = (labels[vote] for vote in self.predictions[stored.position].tolist())
        numbers = (None if math.isnan(x) else x for x in self.features[stored.position].tolist())
        return Item(
            id=stored.id,
            text=stored.text,
            image=stored.image,
            **vars(Content.from_stored(stored.content)),
            predictions=dict(zip(self.header.hypotheses, votes, strict=True)),
            features=dict(zip(feature_names, numbers, strict=True)),
            gold=labels[self.gold[stored.position]],
            metadata=json.loads(stored.metadata or "{}"),
        )


def columns_of(file: files.PoolFile) -> Columns:
    return Columns(Header(hypotheses=file.hypotheses), file.predictions, file.features, file.gold)


def rows_of(file: files.PoolFile, rows: Sequence[int], first: int) -> Iterator[tuple[Any, ...]]:
    """Some of a file's items, with the fields of `StoredItem` and positions from `first`."""
    fields = (file.ids, file.texts, file.images, file.metadata, file.contents)
    values = (repeat(None) if field is None else map(field.__getitem__, rows) for field in fields)
    return zip(count(first), *values)


def load_header(database: Database, part: int) -> Header:
    return Header.model_validate_json(parts.load_array(database, part, "header").tobytes())


def load_columns(database: Database, outline: Outline) -> Columns:
    names = ("predictions", "features", "gold")
    arrays = (parts.load_array(database, outline.arrays, name) for name in names)
    return Columns(load_header(database, outline.arrays), *arrays)


def prior_weights(prior: dict[str, float] | None, hypotheses: list[str]) -> Array | None:
    if not prior:
        return None
    positions = {folded(name): position for position, name in enumerate(hypotheses)}
    weights = np.ones(len(hypotheses))
    for name, weight in prior.items():
        if folded(name) not in positions:
            raise Invalid(f"prior: the pool has no hypothesis named {name!r}.")
        weights[positions[folded(name)]] = weight
    return weights


def metadata_text(value: object) -> str | None:
    """As a table would hold it."""
    return (value or None) if value is None or isinstance(value, str) else json.dumps(value)


def shown_items(database: Database, job: JobRecord, items: Collection[int]) -> dict[int, ShownItem]:
    """Without predictions or gold, and with only the metadata that the job shows."""
    wanted, stored = set(map(folded, job.settings.show)), parts.items_at(database, job.id, items)
    return {position: _shown(item, wanted, job.classes) for position, item in stored.items()}


def _shown(stored: StoredItem, wanted: set[str], classes: list[str]) -> ShownItem:
    metadata = json.loads(stored.metadata) if wanted and stored.metadata else {}
    content = Content.from_stored(stored.content)
    return ShownItem(
        **vars(content),
        id=stored.id,
        text=content.as_text(stored.text),
        own_text=content.opening(stored.text) if content.has_words else None,
        offered=_offered(content.choices, classes),
        image=stored.image,
        metadata={name: value for name, value in metadata.items() if folded(name) in wanted},
    )


def _offered(choices: dict[str, str], classes: list[str]) -> list[str] | None:
    """The item's options, and classes such as "tie", which mean something without an option."""
    if not choices or not choices.keys() <= set(classes):
        return None
    if all(name == option for name, option in choices.items()):
        return list(choices)
    return [name for name in classes if name in choices or not (len(name) == 1 or name.isdigit())]
