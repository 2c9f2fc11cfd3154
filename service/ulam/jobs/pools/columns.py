"""A job's pool as arrays, and single items as callers see them."""

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, repeat
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ulam import files
from ulam.errors import Invalid
from ulam.files import TooLarge, folded, limits
from ulam.jobs import capabilities
from ulam.kinds.base import Kind
from ulam.schemas.content import Content
from ulam.schemas.pools import Item
from ulam.schemas.queries import Output, ShownItem
from ulam.search.outputs import OutputFacts
from ulam.search.population import NEVER, Origins
from ulam.store import outputs, parts
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.store.outputs import StoredOutput
from ulam.store.parts import StoredItem
from ulam.store.records import Outline

Array = NDArray[Any]
_OUTPUTS_AT_ONCE = 500


class Header(BaseModel):
    format: int = 3  # 2 added `probabilities`, and 3 all after it, and after `halfspaces`
    hypotheses: list[str]
    # Each halfspace's weights and then its bias, kept to predict the items that come later.
    halfspaces: dict[str, list[float]] = {}
    untuned: list[str] = []  # the hypotheses that were made without the job's labels
    absent: dict[str, list[tuple[int, int]]] = {}  # the ranges of items that each was not run on
    additions: list[int] = []  # where each later upload of items begins
    judges: list[str] = []


@dataclass(frozen=True)
class Columns:
    """All that a pool holds but its items' ids, what they show and their metadata."""

    header: Header
    predictions: Array
    features: Array
    gold: Array
    # Items × classes, summed over the hypotheses that gave any, so that more can be added later.
    # Classes past its last column have none.
    probabilities: Array
    # Per item: the first column that was added after it had a label. Items past its end have none.
    seen_by: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    # By output, with free text: each judge's score or NaN, and the length.
    scores: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    lengths: Array = field(default_factory=lambda: np.zeros(0, np.int32))

    @property
    def facts(self) -> OutputFacts | None:
        return OutputFacts(self.scores, self.lengths.astype(float)) if len(self.lengths) else None

    def origins(self, groups: Array | None = None) -> Origins:
        names, n_items = self.header.hypotheses, len(self.gold)
        groups, seen_by = np.arange(n_items) if groups is None else groups, np.full(n_items, NEVER)
        # What was fitted to one item of a group has seen something of the others.
        np.minimum.at(seen_by, groups[: len(self.seen_by)], self.seen_by)
        return Origins(
            groups,
            seen_by[groups],
            frozenset(map(names.index, self.header.untuned)),
            {names.index(name): spans for name, spans in self.header.absent.items()},
            self.header.additions,
        )

    def seen_now(self, labelled: Array) -> "Columns":
        """For the next column, which may have been fitted to these items and to the gold."""
        seen_by = self.origins().seen_by
        seen_by[labelled] = seen_by[labelled].clip(max=len(self.header.hypotheses))
        seen_by[self.gold >= 0] = seen_by[self.gold >= 0].clip(max=len(self.header.hypotheses))
        return replace(self, seen_by=seen_by.astype(np.int32))

    @classmethod
    def of_predictions(cls, hypotheses: list[str], predictions: Array) -> "Columns":
        nothing, gold = summed(len(predictions), ()), np.full(len(predictions), -1)
        return cls(Header(hypotheses=hypotheses), predictions, nothing, gold, nothing)

    def mean_probabilities(self, n_classes: int) -> Array | None:
        """NaN for an item that no hypothesis gave any for, and None if that is so of all."""
        if not self.probabilities.size:
            return None
        sums = with_classes(self.probabilities, n_classes).astype(np.float64)
        totals = sums.sum(axis=1, keepdims=True)
        return np.asarray(sums / np.where(totals > 0, totals, np.nan))

    def stage(self, staging: parts.Staging) -> int:
        header = np.frombuffer(self.header.model_dump_json().encode(), np.uint8)
        return staging.add_arrays({**vars(self), "header": header})

    def item(
        self,
        stored: StoredItem,
        labels: Sequence[str] | Mapping[int, str],
        feature_names: list[str],
    ) -> Item:
        """`labels` are the classes or the outputs' texts."""
        codes, gold = self.predictions[stored.position].tolist(), self.gold[stored.position]
        given = [
            (None, None) if code < 0 else files.without_context(labels[code]) for code in codes
        ]
        votes = dict(zip(self.header.hypotheses, given, strict=True))
        numbers = (None if math.isnan(x) else x for x in self.features[stored.position].tolist())
        return Item(
            id=stored.id,
            text=stored.text,
            image=stored.image,
            **vars(Content.from_stored(stored.content)),
            predictions={name: text for name, (text, _) in votes.items()},
            contexts={name: context for name, (_, context) in votes.items() if context},
            features=dict(zip(feature_names, numbers, strict=True)),
            gold=None if gold < 0 else labels[gold],
            metadata=json.loads(stored.metadata or "{}"),
        )


def columns_of(file: files.PoolFile) -> Columns:
    header, sums = (
        Header(hypotheses=file.hypotheses),
        summed(len(file.ids), file.probabilities.values()),
    )
    return Columns(header, file.predictions, file.features, file.gold, sums)


def summed(items: int, probabilities: Collection[Array]) -> Array:
    n_classes = max((one.shape[1] for one in probabilities), default=0)
    start = np.zeros((items, n_classes), np.float32)
    return sum((with_classes(one, n_classes) for one in probabilities), start)


def with_classes(probabilities: Array, n_classes: int) -> Array:
    return np.pad(probabilities, [(0, 0), (0, n_classes - probabilities.shape[1])])


def rows_of(file: files.PoolFile, rows: Sequence[int], first: int) -> Iterator[tuple[Any, ...]]:
    """Some of a file's items, with the fields of `StoredItem` and positions from `first`."""
    fields = (file.ids, file.texts, file.images, file.metadata, file.contents)
    values = (repeat(None) if one is None else map(one.__getitem__, rows) for one in fields)
    return zip(count(first), *values)


def load_header(database: Database, part: int) -> Header:
    return Header.model_validate_json(parts.load_array(database, part, "header").tobytes())


def load_columns(database: Database, outline: Outline) -> Columns:
    header, load = (
        load_header(database, outline.arrays),
        partial(parts.load_array, database, outline.arrays),
    )
    probabilities = load("probabilities") if header.format > 1 else summed(outline.items, ())
    later = {name: load(name) for name in ("seen_by", "scores", "lengths") if header.format > 2}
    header = Header(**header.model_dump(exclude={"format"}))  # as it would be stored again
    return Columns(
        header, load("predictions"), load("features"), load("gold"), probabilities, **later
    )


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


def whole_items(
    database: Database, job: JobRecord, columns: Columns, start: int, stop: int
) -> Iterator[tuple[StoredItem, Item]]:
    """With their predictions, as those who manage the job see them."""
    step, texts = 1 + _OUTPUTS_AT_ONCE // (1 + job.outline.hypotheses), {}
    for stored in parts.items_between(database, job.id, start, stop):
        if job.outline.outputs and (stored.position - start) % step == 0:
            wanted = np.unique(columns.predictions[stored.position : stop][:step]).tolist()
            texts = {
                at: files.with_context(*one[2:])
                for at, one in outputs.at(database, job.id, wanted).items()
            }
        yield stored, columns.item(stored, texts or job.classes, job.outline.features)


def asked_about(
    database: Database, job: JobRecord, units: Collection[int]
) -> dict[int, tuple[StoredItem, list[StoredOutput]]]:
    """For each unit: its item, and the outputs that it shows, unless the pool has gone."""
    shows = {unit: capabilities.kind(job.settings).outputs_of(unit) for unit in units}
    found = outputs.at(database, job.id, {output for each in shows.values() for output in each})
    item_of = {
        unit: found[each[0]].item if each else unit
        for unit, each in shows.items()
        if found.keys() >= set(each)
    }
    items = parts.items_at(database, job.id, set(item_of.values()))
    return {
        unit: (items[item], [found[output] for output in shows[unit]])
        for unit, item in item_of.items()
        if item in items
    }


class Showing(TypedDict):
    item: ShownItem
    output: Output | None
    outputs: list[Output] | None


def shown_items(database: Database, job: JobRecord, units: Collection[int]) -> dict[int, Showing]:
    """Without predictions, authors or gold, and with only the metadata that the job shows."""
    kind, show = capabilities.kind(job.settings), job.settings.show
    asked = asked_about(database, job, units).items()
    return {unit: showing(kind, item, texts, show, job.classes) for unit, (item, texts) in asked}


def showing(
    kind: Kind, item: StoredItem, texts: list[StoredOutput], show: Sequence[str], classes: list[str]
) -> Showing:
    titled = zip(kind.outputs, texts, strict=True)
    each = [Output(text=one.text, context=one.context, title=title) for (_, title), one in titled]
    narrowed = [] if kind.classes else classes  # which an item's own options can narrow
    return Showing(
        item=_shown(item, set(map(folded, show)), narrowed),
        output=each[0] if len(each) == 1 else None,
        outputs=each if len(each) > 1 else None,
    )


def _shown(stored: StoredItem, wanted: set[str], classes: list[str]) -> ShownItem:
    metadata = json.loads(stored.metadata) if wanted and stored.metadata else {}
    content = Content.from_stored(stored.content)
    return ShownItem(
        **vars(content),
        id=stored.id,
        text=content.as_text(stored.text),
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


def check_limits(items: int, hypotheses: int) -> None:
    sizes = (
        (items, limits.MAX_ROWS, "items"),
        (hypotheses, limits.MAX_HYPOTHESES, "hypotheses"),
        (items * hypotheses, limits.MAX_CELLS, "predictions"),
    )
    for size, limit, what in sizes:
        if size > limit:
            raise TooLarge(f"The job would have {size:,} {what}; the limit is {limit:,}.")
