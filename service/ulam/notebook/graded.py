"""`ulam.GradedSearch`: people say whether a free-text output is right."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ulam.arrays import Floats, Mask
from ulam.kinds import kind_of
from ulam.notebook.texts import Texts, TextSearch
from ulam.schemas.choices import Scope
from ulam.search import validation as check
from ulam.search.options import Goal, Options
from ulam.search.rubric import Rubric


class GradedSearch(TextSearch):
    """Find which hypothesis writes the most right outputs, from few verdicts by people who err.

    One verdict serves all who wrote the same output for an item. Any number of an item's outputs
    may be right. Given a table, it speaks of hypotheses by name and of outputs by their text;
    given an array, by number. A bad argument raises `ValueError` and changes nothing.

    Args:
        outputs: A data frame, a dict of columns or a path, as for `Search`. Or an array of
            items × hypotheses, as whole numbers. In a row, equal codes are equal outputs, and -1
            is none, which is wrong.
        tolerance: A difference in the share of right outputs that does not matter.
        seed: Fixes every random choice. None takes a fresh one.
        noise: The chance that a verdict is wrong, or None to learn it for each annotator.
        reask: Whether one annotator may be given one output again.
        prior: A weight for each hypothesis, in any scale, as a list or by name. Zero rules one out.
        budget: The most verdicts to collect.
        gold: Known verdicts, as items × hypotheses: 1 for right, 0 for wrong, and -1 for unknown.
        confidence: How sure `certify` and `precision` must be of the leader.
        certify: Go on until a risk-limiting audit has certified a leader. See `certified`.
        precision: Go on until the leader's score is measured to ± this much. See `measured`.
        costs: One for each hypothesis, in any unit, as a list or by name. See `cheapest`.
        match_case: Whether a table's outputs that differ only in case are different outputs.
        scope: What the gate and `measured` are about: the `traffic` that the pool samples, or
            the `pool` alone.
        group: A value for each item, or a table's metadata column. Items with one value, such as
            the turns of a conversation, are one draw from the traffic.
        traffic_margin: With `certify`, go on until the margin on traffic is this narrow.
        judges: Automatic scores, as for `RatedSearch`.
        criteria: Names. A verdict is then a dict of true or false by criterion.
        weights: Those of the criteria in the score, as a list or by name.
        **reading: How to read a table, as for an upload: `columns`, `extract` and the rest.

    Example:
        >>> search = ulam.GradedSearch({"small": ["Lyon", "4"] * 40, "large": ["Paris", "4"] * 40})
        >>> while search.confidence < 0.95 and (question := search.ask()) is not None:
        ...     item, output = question
        ...     search.tell(item, output, output in ("Paris", "4"))
        >>> search.leader
        'large'
    """

    def __init__(
        self,
        outputs: Any,
        tolerance: float = 0.01,
        seed: int | None = 0,
        *,
        noise: float | None = None,
        reask: bool = False,
        prior: ArrayLike | Mapping[Any, float] | None = None,
        budget: int | None = None,
        gold: ArrayLike | None = None,
        confidence: float = 0.95,
        certify: bool = False,
        precision: float | None = None,
        costs: ArrayLike | Mapping[Any, float] | None = None,
        match_case: bool = False,
        scope: Scope = "traffic",
        group: Any = None,
        traffic_margin: float | None = None,
        judges: Any = None,
        criteria: Sequence[str] | None = None,
        weights: Any = None,
        **reading: Any,
    ) -> None:
        texts = Texts(outputs, judges, group, match_case, reading)
        kind = kind_of("grade").with_rubric(Rubric.of((0, 1), criteria, weights))
        if kind.rubric and gold is not None:
            raise ValueError("gold cannot go with criteria: tell those verdicts as an expert's")
        options = Options(
            noise=noise,
            tolerance=tolerance,
            reask=reask,
            seed=seed,
            prior=prior,
            budget=budget,
            costs=costs,
        )
        goal = Goal(confidence, certify, precision, scope, traffic_margin)
        super().__init__(
            kind, texts, options, goal, group, check.gold_verdicts(gold, texts.distinct)
        )

    def ask(
        self,
        annotator: str = "",
        *,
        expert: bool = False,
        pending: Iterable[tuple[int, Any]] | None = None,
    ) -> tuple[int, Any] | None:
        """The item and output to show this annotator, or None when nothing is left to ask them.

        With `certify` or `precision`, it is also None once all that was asked for is reached.

        Args:
            annotator: Who will answer.
            expert: Make them an expert from now on, as for `tell`.
            pending: The questions that others are answering, if you track them yourself.

        Example:
            >>> ulam.GradedSearch([[4, 4], [8, -1]]).ask("a")
            (1, 8)
        """
        held = None if pending is None else [self._texts.number(*question) for question in pending]
        unit = self._ask(annotator, held, expert)
        return None if unit is None else self._texts.shown(unit)

    def tell(
        self,
        item: int,
        output: Any,
        right: bool | Mapping[str, bool],
        annotator: str = "",
        *,
        machine: bool = False,
        expert: bool = False,
    ) -> None:
        """Record a verdict, asked for or not.

        Args:
            item: The item's row.
            output: One of that row's outputs, as `ask` gives it or as the table has it.
            right: Their verdict.
            annotator: Who gave it.
            machine: Whether a program did, such as an LLM. Its verdicts are evidence, weighed by
                how they agree with people's. They never end a search or enter an audit.
            expert: Make them an expert, in all of their answers. Experts' labels are the truth:
                once there is one, claims rest on those, and others' only guide the search.

        Example:
            >>> search = ulam.GradedSearch([[3, 8]])
            >>> search.tell(0, 8, True, "a")
            >>> search.leader
            1
        """
        self._tell(*self._verdict(item, output, right), annotator, machine, expert)

    def retract(
        self,
        item: int,
        output: Any,
        right: bool | Mapping[str, bool],
        annotator: str = "",
        *,
        machine: bool = False,
    ) -> None:
        """Take back a verdict.

        Unless it is among their last three, claims treat this as a later correction.

        Args:
            item: The item's row.
            output: One of that row's outputs.
            right: Their verdict.
            annotator: Who gave it.
            machine: Whether it was told as a program's.

        Example:
            >>> search = ulam.GradedSearch([[3, 8]])
            >>> search.tell(0, 8, True, "a")
            >>> search.retract(0, 8, True, "a")
            >>> search.annotators()
            []
        """
        self._retract(*self._verdict(item, output, right), annotator, machine)

    def skip(self, item: int, output: Any, annotator: str | None = None) -> None:
        """Never ask this annotator about the output or, without one, anybody.

        Args:
            item: The item's row.
            output: One of that row's outputs.
            annotator: Who could not grade it.

        Example:
            >>> search = ulam.GradedSearch([[8, -1]])
            >>> search.skip(0, 8, "a")
            >>> search.ask("a"), search.ask("b")
            (None, (0, 8))
        """
        self._skip(self._texts.number(item, output), annotator)

    def labels(self) -> tuple[Mask, Floats]:
        """As items × hypotheses: whether each is probably right, and the chance of that verdict."""
        (label, chance), units = self._engine.labels(), self._texts.distinct.row_of
        if self._engine.kind.rubric:
            raise ValueError("with criteria, no output is simply right: see ranking")
        return (label[units] == 1) & (units >= 0), np.where(units < 0, 1, chance[units])

    def _verdict(self, item: int, output: Any, right: Any) -> tuple[int, int]:
        rubric = self._engine.kind.rubric
        label = rubric.label_given(right) if rubric else check.whole("right", right, 0, 1)
        return self._texts.number(item, output), label
