"""`ulam.Search`: people give each item a class."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ulam.arrays import Floats, Mask
from ulam.files import AnswerRow, PoolFile
from ulam.kinds import Kind, kind_of
from ulam.notebook import tables
from ulam.notebook.base import BaseSearch
from ulam.notebook.described import Described
from ulam.notebook.names import Naming
from ulam.schemas.choices import Scope
from ulam.search import validation as check
from ulam.search.options import Goal, Options
from ulam.search.theory.bounds import TheoryReport, pool_report


class Search(BaseSearch):
    """Find the best of many hypotheses by asking for few labels, from people who err.

    Given a table, it speaks of hypotheses and classes by name; given an array, by number. An item
    is always a row's number. The method is Nowak's (2009) noisy generalized binary search. A bad
    argument raises `ValueError` and changes nothing. Use one search from one thread at a time.

    Args:
        predictions: A data frame, a dict of columns, or the path of a pool file or a folder of
            logs. If a frame has no `pred:` columns, all but `id`, `text`, `gold` and the like are
            hypotheses. Or an array of items × hypotheses, as classes from 0, with -1 to abstain.
            An int8 or int16 array may be kept without a copy, so leave it unchanged.
        n_classes: How many classes there are, if they are numbers. For an array it is 2 unless
            you say.
        target: `best` for the most accurate hypothesis, give or take `tolerance`; `exact` when
            one is known to be right on every item.
        strategy: `modified-ngbs`, `ngbs`, `gbs`, `repeated-gbs`, `agnostic` or `random`.
        noise: The chance that an answer is wrong, or None to learn it for each annotator.
        tolerance: A difference in the metric that does not matter.
        reask: Whether one annotator may be given one item again.
        seed: Fixes every random choice. None takes a fresh one.
        classes: Their names, if a table's predictions do not show them all.
        prior: A weight for each hypothesis, in any scale, as a list or by name. It steers the
            questions, and cannot raise the confidence. Zero rules one out.
        budget: The most answers to collect. The strategy `agnostic` needs one.
        gold: Each item's known label, or -1. A table may have a column `gold` instead.
        confidence: How sure `certify` and `precision` must be of the leader.
        certify: Go on until a risk-limiting audit has certified a leader. See `certified`.
        precision: Go on until the leader's score is measured to ± this much. See `measured`.
        metric: What best means: `accuracy`, `balanced-accuracy`, `macro-f1`, or `f1:K`,
            `precision:K` or `recall:K` of the class K.
        costs: One for each hypothesis, in any unit, as a list or by name. See `cheapest`.
        probabilities: Items × classes: the mean of those that the hypotheses state, or NaN.
            They are evidence for the label model of `best`. A table has `prob:` columns.
        scope: What the gate and `measured` are about: the `traffic` that the pool samples, or
            the `pool` alone.
        group: A value for each item, or a table's metadata column. Items with one value, such as
            the turns of a conversation, are one draw from the traffic.
        traffic_margin: With `certify`, go on until the margin on traffic is this narrow.
        **reading: How to read a table, as for an upload: `columns`, `extract` and the rest.

    Example:
        >>> truth = ["neg", "pos"] * 50
        >>> search = ulam.Search({"careful": truth, "gloomy": ["neg"] * 100})
        >>> while search.confidence < 0.95 and (item := search.ask()) is not None:
        ...     search.tell(item, truth[item])
        >>> search.leader
        'careful'
    """

    def __init__(
        self,
        predictions: Any,
        n_classes: int | None = None,
        target: str = "best",
        strategy: str = "modified-ngbs",
        noise: float | None = None,
        tolerance: float = 0.01,
        reask: bool = False,
        seed: int | None = 0,
        *,
        classes: Sequence[Any] | None = None,
        prior: ArrayLike | Mapping[Any, float] | None = None,
        budget: int | None = None,
        gold: ArrayLike | None = None,
        confidence: float = 0.95,
        certify: bool = False,
        precision: float | None = None,
        metric: str = "accuracy",
        costs: ArrayLike | Mapping[Any, float] | None = None,
        probabilities: ArrayLike | None = None,
        scope: Scope = "traffic",
        group: Any = None,
        traffic_margin: float | None = None,
        **reading: Any,
    ) -> None:
        kind, file = kind_of("classify", target), None
        if n_classes is not None:
            n_classes = check.whole("n_classes", n_classes, 2, check.MOST_CLASSES)
        tables.check_options(reading, predictions)
        if tables.is_table(predictions):
            file = _read(predictions, n_classes, classes, reading | {"group": group})
            given = _from_table(kind, file, gold)
            probabilities = _stated(file) if probabilities is None else probabilities
        elif classes is not None:
            raise ValueError("classes names those of a table: for an array, give n_classes")
        else:
            given = _from_array(kind, predictions, n_classes, gold)
        name, _, label = str(metric).partition(":")
        if label and given.classes.named:
            metric = f"{name}:{given.classes.number('the class of the metric', label)}"
        options = Options(
            strategy, noise, tolerance, reask, seed, prior, budget, metric, costs, probabilities
        )
        goal = Goal(confidence, certify, precision, scope, traffic_margin)
        super().__init__(kind, given, options, goal, group)
        for answer in file.answers if file else ():
            self._take(answer)

    def _take(self, answer: AnswerRow) -> None:
        """An annotation that came with the pool, as in an export from Label Studio."""
        if answer.label is None:
            self._skip(self._rows[answer.item], answer.annotator)
        elif not answer.excluded:
            self._tell(
                self._rows[answer.item],
                answer.label,
                answer.annotator,
                answer.machine,
                answer.expert,
            )

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.ids)}

    @property
    def classes(self) -> list[Any]:
        """Their names, or numbers."""
        return list(self._given.classes.names)

    def ask(
        self, annotator: str = "", *, expert: bool = False, pending: Iterable[int] | None = None
    ) -> int | None:
        """The row to ask this annotator about, or None when nothing is left to ask them.

        With `certify` or `precision`, it is also None once all that was asked for is reached.

        Args:
            annotator: Who will answer.
            expert: Make them an expert from now on, as for `tell`.
            pending: The items that others are answering, if you track open queries yourself.
                Otherwise each item is kept from others until its annotator answers, skips or
                asks again.

        Example:
            >>> ulam.Search([[0, 1], [1, 1]]).ask("a")  # the one item that tells them apart
            0
        """
        held = None if pending is None else [*map(self._item, pending)]
        return self._ask(annotator, held, expert)

    def tell(
        self,
        item: int,
        label: Any,
        annotator: str = "",
        *,
        machine: bool = False,
        expert: bool = False,
    ) -> None:
        """Record an answer, asked for or not. The refit waits for the next read.

        Args:
            item: The item's row.
            label: The class that they gave.
            annotator: Who gave it.
            machine: Whether a program did, such as an LLM. Its answers are evidence for the label
                model of `best`. They never count as a person's, end a search or enter an audit.
            expert: Make them an expert, in all of their answers. Experts' labels are the truth:
                once there is one, claims rest on those, and others' only guide the search.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.tell(0, 1, "a")
            >>> search.leader
            1
        """
        self._tell(*self._answer(item, label), annotator, machine, expert)

    def retract(self, item: int, label: Any, annotator: str = "", *, machine: bool = False) -> None:
        """Take back an answer.

        Unless it is among their last three, claims treat this as a later correction.

        Args:
            item: The item's row.
            label: The class that they gave.
            annotator: Who gave it.
            machine: Whether it was told as a program's.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.tell(0, 1, "a")
            >>> search.retract(0, 1, "a")
            >>> search.annotators()
            []
        """
        self._retract(*self._answer(item, label), annotator, machine)

    def _answer(self, item: int, label: Any) -> tuple[int, int]:
        return self._item(item), self._given.classes.number("label", label)

    def skip(self, item: int, annotator: str | None = None) -> None:
        """Never ask this annotator about the item or, without one, anybody.

        Args:
            item: The item's row.
            annotator: Who could not answer it.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.skip(0, "a")
            >>> search.ask("a"), search.ask("b")
            (None, 0)
        """
        self._skip(self._item(item), annotator)

    def open_items(self, annotator: str = "") -> Mask:
        """Which items this annotator has neither answered nor skipped.

        Args:
            annotator: Their name.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.tell(0, 1, "a")
            >>> search.open_items("a").tolist()
            [False, True]
        """
        return self._engine.eligibility.open_units(check.annotator_name(annotator))

    def labels(self) -> tuple[NDArray[Any], Floats]:
        """Each item's most probable label, and its probability."""
        label, probability = self._engine.labels()
        return self._given.classes.of(label), probability.copy()

    def report(self, alpha: float | None = None, confidence: float = 0.95) -> TheoryReport:
        """The pool's structure, and what Nowak's Theorem 2 promises for it.

        Args:
            alpha: A bound on the chance that an answer is wrong.
            confidence: The goal that the guarantee is for.

        Example:
            >>> ulam.Search([[0, 1], [1, 1], [1, 1]]).report().cells
            2
        """
        alpha = None if alpha is None else check.fraction("alpha", alpha, 0.5, zero=True)
        return pool_report(self._engine, alpha, check.fraction("confidence", confidence, 1))


def _from_array(kind: Kind, predictions: ArrayLike, n_classes: int | None, gold: Any) -> Described:
    matrix = check.prediction_matrix(predictions, n_classes or 2)
    if n_classes is None and matrix.all() and matrix.min(initial=0) < 0 < matrix.max(initial=0):
        raise ValueError(
            "predictions holds only -1 and 1. Write two classes as 0 and 1, or give n_classes=2 if "
            "-1 means that a hypothesis abstains"
        )
    n_classes = n_classes or 2
    known = None if gold is None else check.item_labels("gold", gold, len(matrix), n_classes, -1)
    return Described(
        kind.pool(matrix, n_classes, known),
        Naming(matrix.shape[1]),
        Naming(n_classes),
        None,
        matrix,
    )


def _read(table: Any, n_classes: int | None, classes: Any, reading: dict[str, Any]) -> PoolFile:
    """Among classes that are numbered from 0, -1 abstains as it does in an array."""
    if classes is not None:
        return tables.read(table, classes, **reading)
    if n_classes is None:
        file = tables.read(table, None, **reading)
        classes = [name for name in file.classes if name != "-1"]
        if classes == file.classes or "0" not in classes or not all(map(str.isdecimal, classes)):
            return file
    labels = {"-1": None, **(reading.get("labels") or {})}
    return tables.read(table, classes or range(n_classes or 0), **reading | {"labels": labels})


def _from_table(kind: Kind, file: PoolFile, gold: Any) -> Described:
    if len(file.classes) < 2:
        raise ValueError("the table shows fewer than two classes: name them all in classes")
    classes = Naming(file.classes)
    if all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in file.classes):
        classes.names = [int(name) for name in file.classes]
    known = file.gold.astype(np.intp)
    if isinstance(gold, str):
        raise ValueError(f'gold takes labels: for a column, give columns={{"gold": "{gold}"}}')
    if gold is not None:
        unknown = {"None", "nan", "<NA>", "", "-1", "-1.0"} - set(file.classes)
        numbers = [-1 if str(one) in unknown else classes.number("gold", one) for one in gold]
        known = check.item_labels("gold", numbers, len(known), len(file.classes), -1)
    matrix = file.predictions
    pool = kind.pool(matrix, len(file.classes), known)
    hypotheses = Naming(file.hypotheses)
    return Described(
        pool, hypotheses, classes, file.ids, matrix, (), file.warnings, file.texts, file.metadata
    )


def _stated(file: PoolFile) -> Floats | None:
    if not file.probabilities:
        return None
    sums = np.sum(list(file.probabilities.values()), axis=0, dtype=float)
    totals = sums.sum(axis=1, keepdims=True)
    return np.asarray(sums / np.where(totals > 0, totals, np.nan))
