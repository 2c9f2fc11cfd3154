"""`ulam.RatedSearch`: people rate one free-text output at a time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ulam.kinds import kind_of
from ulam.notebook.texts import Texts, TextSearch
from ulam.schemas.choices import Scope
from ulam.search.options import Goal, Options
from ulam.search.rubric import Rubric


class RatedSearch(TextSearch):
    """Find which hypothesis has the highest mean rating, from few ratings by people who differ.

    One rating serves all who wrote the same output for an item, and each rater's leniency is
    learned. Scores are on the scale. A bad argument raises `ValueError` and changes nothing.

    Args:
        outputs: As for `GradedSearch`. A missing output gets the lowest rating.
        scale: The lowest and the highest rating.
        judges: Automatic scores, as judges × items × hypotheses or a dict of such tables by name.
            Higher is better, and NaN is none. A table's `judge:` columns are used too.
        seed: Fixes every random choice. None takes a fresh one.
        criteria: Names. A rating is then a dict, or a list, with a number for each.
        weights: Those of the criteria in the score, as a list or by name.
        tolerance: A difference in mean rating that does not matter, as a share of the scale.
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
        >>> search = ulam.RatedSearch({"terse": ["No."] * 40, "kind": ["Sorry, no."] * 40})
        >>> while search.confidence < 0.95 and (question := search.ask("a")) is not None:
        ...     item, output = question
        ...     search.tell(item, output, 4 if "Sorry" in output else 2, "a")
        >>> search.leader
        'kind'
    """

    def __init__(
        self,
        outputs: Any,
        scale: Sequence[float] = (1, 5),
        judges: Any = None,
        seed: int | None = 0,
        *,
        criteria: Sequence[str] | None = None,
        weights: Any = None,
        tolerance: float = 0.05,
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
        self._rubric = Rubric.of(scale, criteria, weights)
        texts = Texts(outputs, judges, group, match_case, reading)
        super().__init__(kind_of("rate").with_rubric(self._rubric), texts, options, goal, group)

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
            >>> ulam.RatedSearch([[4, 4], [8, -1]]).ask("a")
            (1, 8)
        """
        held = None if pending is None else [self._texts.number(*question) for question in pending]
        unit = self._ask(annotator, held, expert)
        return None if unit is None else self._texts.shown(unit)

    def tell(
        self,
        item: int,
        output: Any,
        rating: Any,
        annotator: str = "",
        *,
        machine: bool = False,
        expert: bool = False,
    ) -> None:
        """Record a rating, asked for or not.

        Args:
            item: The item's row.
            output: One of that row's outputs, as `ask` gives it.
            rating: Any number on the scale, or with criteria one for each.
            annotator: Who gave it.
            machine: Whether a program did, such as an LLM. It is then a judge, which steers the
                search as far as people bear it out, and proves nothing.
            expert: Make them an expert. Once there is one, claims rest on experts' answers alone.

        Example:
            >>> search = ulam.RatedSearch([[3, 8]])
            >>> search.tell(0, 3, 1.5, "a")
            >>> search.tell(0, 8, 4.0, "a")
            >>> search.leader
            1
        """
        unit, label = self._texts.number(item, output), self._rubric.label_given(rating)
        self._tell(unit, label, annotator, machine, expert)

    def retract(
        self, item: int, output: Any, rating: Any, annotator: str = "", *, machine: bool = False
    ) -> None:
        """Take back a rating.

        Args:
            item: The item's row.
            output: One of that row's outputs.
            rating: As it was told.
            annotator: Who gave it.
            machine: Whether it was told as a program's.

        Example:
            >>> search = ulam.RatedSearch([[3, 8]])
            >>> search.tell(0, 8, 4, "a")
            >>> search.retract(0, 8, 4, "a")
            >>> search.annotators()
            []
        """
        unit, label = self._texts.number(item, output), self._rubric.label_given(rating)
        self._retract(unit, label, annotator, machine)

    def skip(self, item: int, output: Any, annotator: str | None = None) -> None:
        """Never ask this annotator about the output or, without one, anybody.

        Args:
            item: The item's row.
            output: One of that row's outputs.
            annotator: Who could not rate it.

        Example:
            >>> search = ulam.RatedSearch([[8, -1]])
            >>> search.skip(0, 8, "a")
            >>> search.ask("a"), search.ask("b")
            (None, (0, 8))
        """
        self._skip(self._texts.number(item, output), annotator)
