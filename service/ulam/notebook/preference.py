"""`ulam.PreferenceSearch`: people say which of two free-text outputs is better."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ulam.kinds import kind_of
from ulam.notebook.texts import Texts, TextSearch
from ulam.schemas.choices import Scope
from ulam.search.options import Goal, Options
from ulam.search.posterior import Estimate, Lean
from ulam.search.ranking import head_to_head


class PreferenceSearch(TextSearch):
    """Find the hypothesis that no rival beats head to head by more than a tolerance.

    Sides are drawn at random, and equal outputs tie without being asked about. A score is a win
    rate against the others, with a tie as half. A bad argument raises `ValueError`.

    Args:
        outputs: As for `GradedSearch`. A missing output loses to any other.
        judges: Automatic scores, as for `RatedSearch`.
        seed: Fixes every random choice. None takes a fresh one.
        tolerance: How far above 50 % a rival's win rate against the leader may be.
        reask: Whether one annotator may be given one question again.
        prior: A weight for each hypothesis, in any scale, as a list or by name. Zero rules one out.
        budget: The most answers to collect.
        confidence: How sure `certify` and `precision` must be of the leader.
        certify: Go on until a risk-limiting audit has certified a leader. See `certified`.
        precision: Go on until the leader's score is measured to ± this share. See `measured`.
        costs: One for each hypothesis, in any unit, as a list or by name. See `cheapest`.
        match_case: Whether a table's outputs that differ only in case are different outputs.
        scope: What the gate and `measured` are about: `traffic`, or the `pool` alone.
        group: A value for each item, or a table's metadata column, as for `GradedSearch`.
        traffic_margin: With `certify`, go on until the margin on traffic is this narrow.
        **reading: How to read a table, as for an upload: `columns`, `extract` and the rest.

    Example:
        >>> search = ulam.PreferenceSearch({"terse": ["No."] * 40, "kind": ["Sorry, no."] * 40})
        >>> while search.confidence < 0.95 and (question := search.ask("a")) is not None:
        ...     item, first, second = question
        ...     search.tell(item, first, second, "first" if "Sorry" in first else "second", "a")
        >>> search.leader
        'kind'
    """

    def __init__(
        self,
        outputs: Any,
        judges: Any = None,
        seed: int | None = 0,
        *,
        tolerance: float = 0.1,
        reask: bool = False,
        prior: ArrayLike | Mapping[Any, float] | None = None,
        budget: int | None = None,
        confidence: float = 0.95,
        certify: bool = False,
        precision: float | None = None,
        costs: ArrayLike | Mapping[Any, float] | None = None,
        match_case: bool = False,
        scope: Scope = "traffic",
        group: Any = None,
        traffic_margin: float | None = None,
        **reading: Any,
    ) -> None:
        options = Options(
            tolerance=tolerance, reask=reask, seed=seed, prior=prior, budget=budget, costs=costs
        )
        goal = Goal(confidence, certify, precision, scope, traffic_margin)
        texts = Texts(outputs, judges, group, match_case, reading)
        super().__init__(kind_of("prefer"), texts, options, goal, group)

    def ask(
        self,
        annotator: str = "",
        *,
        expert: bool = False,
        pending: Iterable[tuple[int, Any, Any]] | None = None,
    ) -> tuple[int, Any, Any] | None:
        """The item and two outputs, in the order to show, or None when nothing is left to ask.

        With `certify` or `precision`, it is also None once all that was asked for is reached.

        Args:
            annotator: Who will answer.
            expert: Make them an expert from now on, as for `tell`.
            pending: The questions that others are answering, if you track them yourself.

        Example:
            >>> item, *outputs = ulam.PreferenceSearch([[4, 4], [8, 9]]).ask("a")
            >>> item, sorted(outputs)
            (1, [8, 9])
        """
        held = None if pending is None else [self._question(*each) for each in pending]
        question = self._ask(annotator, held, expert)
        return (
            None if question is None else self._texts.shown(*self._engine.kind.outputs_of(question))
        )

    def tell(
        self,
        item: int,
        first: Any,
        second: Any,
        vote: str,
        annotator: str = "",
        *,
        machine: bool = False,
        expert: bool = False,
    ) -> None:
        """Record a vote, asked for or not.

        Args:
            item: The item's row.
            first: The output that was shown first, as `ask` gives it.
            second: The other.
            vote: `first`, `second` or `tie`.
            annotator: Who gave it.
            machine: Whether a program did, such as an LLM. It is then a judge, which steers the
                search as far as people bear it out, and proves nothing.
            expert: Make them an expert. Once there is one, claims rest on experts' answers alone.

        Example:
            >>> search = ulam.PreferenceSearch([[3, 8]])
            >>> search.tell(0, 8, 3, "first", "a")
            >>> search.leader
            1
        """
        question, label = (
            self._question(item, first, second),
            self._given.classes.number("vote", vote),
        )
        self._tell(question, label, annotator, machine, expert)

    def retract(
        self,
        item: int,
        first: Any,
        second: Any,
        vote: str,
        annotator: str = "",
        *,
        machine: bool = False,
    ) -> None:
        """Take back a vote.

        Args:
            item: The item's row.
            first: The output that was shown first, as `ask` gives it.
            second: The other.
            vote: As it was told.
            annotator: Who gave it.
            machine: Whether it was told as a program's.

        Example:
            >>> search = ulam.PreferenceSearch([[3, 8]])
            >>> search.tell(0, 8, 3, "tie", "a")
            >>> search.retract(0, 8, 3, "tie", "a")
            >>> search.annotators()
            []
        """
        question, label = (
            self._question(item, first, second),
            self._given.classes.number("vote", vote),
        )
        self._retract(question, label, annotator, machine)

    def skip(self, item: int, first: Any, second: Any, annotator: str | None = None) -> None:
        """Never ask this annotator about the pair, in either order. Without one, ask nobody.

        Args:
            item: The item's row.
            first: The output that was shown first, as `ask` gives it.
            second: The other.
            annotator: Who could not compare them.

        Example:
            >>> search = ulam.PreferenceSearch([[3, 8]])
            >>> search.skip(0, 8, 3, "a")
            >>> search.ask("a") is None
            True
        """
        self._skip(self._question(item, first, second), annotator)

    def head_to_head(self) -> Estimate:
        """Hypotheses × hypotheses: the row's win rate against the column, as (mean, low, high).

        Example:
            >>> ulam.PreferenceSearch([[3, 3, -1]]).head_to_head().mean[0].tolist()
            [0.5, 0.5, 1.0]
        """
        return head_to_head(self._current, np.arange(len(self.hypotheses)))

    def leans(self) -> dict[str, Lean]:
        """How often, ties aside, people chose the `first` output and, given texts, the `longer`.

        Example:
            >>> search = ulam.PreferenceSearch([[3, 8]])
            >>> search.tell(0, 8, 3, "first", "a")
            >>> search.leans()["first"].value
            1.0
        """
        return self._engine.posterior.leans()

    def _release(self, unit: int, annotator: str | None) -> None:
        kind = self._engine.kind
        for question in unit, kind.unit_of(0, kind.outputs_of(unit)[::-1]):
            super()._release(question, annotator)

    def _question(self, item: int, first: Any, second: Any) -> int:
        outputs = self._texts.number(item, first), self._texts.number(item, second)
        if outputs[0] == outputs[1]:
            raise ValueError("first and second are the same output, which ties without a vote")
        return self._engine.kind.unit_of(item, outputs)
