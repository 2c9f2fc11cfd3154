"""What a job asks for, and its answers as numbers and back."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypedDict

import numpy as np

from ulam.errors import Invalid
from ulam.files import class_matcher, folded, label_key, listed, quoted
from ulam.jobs import capabilities
from ulam.schemas.jobs import Criterion, Form, Point
from ulam.search.pool import Pool
from ulam.search.rubric import Rubric
from ulam.store.jobs import JobRecord
from ulam.store.records import Settings

_VERDICTS = dict.fromkeys(("false", "no", "fail", "0"), 0)
_VERDICTS |= dict.fromkeys(("true", "yes", "pass", "1"), 1)


class Said(TypedDict):
    label: str
    labels: dict[str, str] | None


def number_of(job: JobRecord, label: str | None, labels: Mapping[str, str] | None = None) -> int:
    """Raises Invalid with the cause."""
    rubric = capabilities.kind(job.settings).rubric
    if rubric and rubric.criteria:
        if labels is None or label is not None:
            raise Invalid(
                f"labels: in place of label, answer each of {listed(rubric.criteria, 20)}."
            )
        return _rated(rubric, {name: _point(rubric, one) for name, one in labels.items()})
    if label is None or labels is not None:
        raise Invalid("label: this job has no criteria, so give a label and no labels.")
    if rubric:
        return _rated(rubric, label)
    if (number := _matcher(tuple(job.classes))(label)) is None:
        raise Invalid(f"label: {label!r} is not one of this job's classes: {listed(job.classes)}.")
    return number


def said(job: JobRecord, number: int) -> Said:
    if (rubric := capabilities.kind(job.settings).rubric) is None:
        return Said(label=job.classes[number], labels=None)
    each = dict(zip(rubric.criteria, rubric.spelled(number), strict=False))
    return Said(label=rubric.overall(number), labels=each or None)


def agreed(job: JobRecord, pool: Pool, label: int) -> Said:
    """The same for a unit's label in the engine, which may be a mean of several answers."""
    return said(job, int(pool.classes_of(np.array([label]))[0]) if pool.paired else label)


def is_answer(job: JobRecord, number: int) -> bool:
    rubric = capabilities.kind(job.settings).rubric
    return number < (rubric.n_labels if rubric else len(job.classes))


def form_of(settings: Settings) -> Form | None:
    """Raises Invalid if the rubric's words are for something that the job does not ask."""
    rubric, given = capabilities.kind(settings).rubric, settings.rubric or {}
    if rubric is None:
        if given:
            raise Invalid("rubric: it describes a scale or criteria. Put the rest in instructions.")
        return None
    words = {_place(rubric, key): text for key, text in given.items()}
    criteria = []
    for name in rubric.criteria or [None]:
        own = {point: text for (of, point), text in words.items() if of is None}
        own |= {point: text for (of, point), text in words.items() if of == name}
        about = own.pop(None, None)
        labels = rubric.classes if rubric.keyed else sorted(filter(None, own), key=float)
        points = [Point(label=label, words=own.get(label)) for label in labels]
        criteria.append(Criterion(name=name, words=about, points=points))
    return Form(low=rubric.low, high=rubric.high, keyed=rubric.keyed, criteria=criteria)


def _place(rubric: Rubric, key: str) -> tuple[str | None, str | None]:
    """The criterion and the point that a key of the rubric is about."""
    criteria, (name, _, point) = {folded(one): one for one in rubric.criteria}, key.rpartition(":")
    if folded(key) in criteria:
        return criteria[folded(key)], None
    plain = Rubric(rubric.low, rubric.high, names=rubric.names)
    try:
        [point] = plain.spelled(plain.label_of([_point(rubric, point)]))
        if point in rubric.classes or not rubric.keyed:
            return criteria[folded(name)] if name else None, point
    except (ValueError, KeyError):
        pass
    raise Invalid(f"rubric: {quoted(key)} is no point of the scale, criterion or CRITERION:POINT.")


def _point(rubric: Rubric, text: str) -> str | int:
    return _VERDICTS.get(label_key(text), folded(text)) if rubric.names else text


def _rated(rubric: Rubric, given: object) -> int:
    try:
        return rubric.label_given(given)
    except ValueError as error:
        raise Invalid(f"{error}.") from error


@lru_cache(256)
def _matcher(classes: tuple[str, ...]) -> Callable[[str], int | None]:
    return class_matcher(classes)
