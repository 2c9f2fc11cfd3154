"""`GradedSearch`: a `Search` over distinct outputs, spoken to in items and their codes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ulam.search import validation as check
from ulam.search.annotators import AnnotatorReport
from ulam.search.arrays import Floats, Indices, Mask
from ulam.search.claims.measurement import MeasuredScore
from ulam.search.facade import Search
from ulam.search.outputs import RIGHT, DistinctOutputs, GradedPool
from ulam.search.posteriors.base import Estimate


class GradedSearch:
    """Find which hypothesis writes the most right outputs, from few verdicts by people who err.

    One verdict serves all who wrote the same output for an item. Any number of an item's outputs
    may be right. A bad argument raises `ValueError` and changes nothing.

    Args:
        outputs: Items × hypotheses, as whole numbers. In a row, equal codes are equal outputs,
            and -1 is none, which is wrong.
        tolerance: A difference in the share of right outputs that does not matter.
        seed: Fixes every random choice. None takes a fresh one.
        noise: The chance that a verdict is wrong, or None to learn it for each annotator.
        reask: Whether one annotator may be given one output again.
        prior: A weight for each hypothesis, in any scale. Zero rules one out.
        budget: The most verdicts to collect.
        gold: Known verdicts, shaped like `outputs`: 1 for right, 0 for wrong, and -1 for unknown.
        confidence: How sure `certify` and `precision` must be of the leader.
        certify: Go on until a risk-limiting audit has certified a leader. See `certified`.
        precision: Go on until the leader's score is measured to ± this much. See `measured`.

    Example:
        >>> search = ulam.GradedSearch([[7, 7, 3], [2, 5, 5], [4, 1, 9]] * 30)
        >>> while search.confidence < 0.95 and (question := search.ask()) is not None:
        ...     item, output = question
        ...     search.tell(item, output, output in (7, 5, 1))
        >>> search.leader
        1
    """

    def __init__(
        self,
        outputs: ArrayLike,
        tolerance: float = 0.01,
        seed: int | None = 0,
        *,
        noise: float | None = None,
        reask: bool = False,
        prior: ArrayLike | None = None,
        budget: int | None = None,
        gold: ArrayLike | None = None,
        confidence: float = 0.95,
        certify: bool = False,
        precision: float | None = None,
    ) -> None:
        self._outputs = distinct = DistinctOutputs.of(check.output_matrix(outputs))
        known = check.gold_verdicts(gold, distinct)
        self._search = Search(
            GradedPool(distinct, known),
            noise=noise,
            tolerance=tolerance,
            reask=reask,
            seed=seed,
            prior=prior,
            budget=budget,
            confidence=confidence,
            certify=certify,
            precision=precision,
        )

    def ask(
        self, annotator: str = "", *, pending: Iterable[tuple[int, int]] | None = None
    ) -> tuple[int, int] | None:
        """The item and output to show this annotator, or None when nothing is left to ask them.

        With `certify` or `precision`, it is also None once all that was asked for is reached.

        Args:
            annotator: Who will answer.
            pending: The questions that others are answering, if you track them yourself.

        Example:
            >>> ulam.GradedSearch([[4, 4], [8, -1]]).ask("a")
            (1, 8)
        """
        held = None if pending is None else [self._row(*question) for question in pending]
        row = self._search.ask(annotator, pending=held)
        return None if row is None else (int(self._outputs.item[row]), int(self._outputs.code[row]))

    def tell(
        self, item: int, output: int, right: bool, annotator: str = "", *, machine: bool = False
    ) -> None:
        """Record a verdict, asked for or not.

        Args:
            item: The item's row.
            output: One of that row's codes.
            right: Their verdict.
            annotator: Who gave it.
            machine: Whether a program did, such as an LLM. Its verdicts are evidence, weighed by
                how they agree with people's. They never end a search or enter an audit.

        Example:
            >>> search = ulam.GradedSearch([[3, 8]])
            >>> search.tell(0, 8, True, "a")
            >>> search.leader
            1
        """
        self._search.tell(*self._verdict(item, output, right), annotator, machine=machine)

    def retract(
        self, item: int, output: int, right: bool, annotator: str = "", *, machine: bool = False
    ) -> None:
        """Take back a verdict, as if it had never been given.

        Args:
            item: The item's row.
            output: One of that row's codes.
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
        self._search.retract(*self._verdict(item, output, right), annotator, machine=machine)

    def skip(self, item: int, output: int, annotator: str | None = None) -> None:
        """Never ask this annotator about the output or, without one, anybody.

        Args:
            item: The item's row.
            output: One of that row's codes.
            annotator: Who could not grade it.

        Example:
            >>> search = ulam.GradedSearch([[8, -1]])
            >>> search.skip(0, 8, "a")
            >>> search.ask("a"), search.ask("b")
            (None, (0, 8))
        """
        self._search.skip(self._row(item, output), annotator)

    def _verdict(self, item: int, output: int, right: bool) -> tuple[int, int]:
        return self._row(item, output), check.whole("right", right, 0, 1)

    def _row(self, item: int, output: int) -> int:
        item = check.whole("item", item, 0, len(self._outputs.row_of) - 1)
        first, end = self._outputs.item.searchsorted([item, item + 1])
        found = np.flatnonzero(self._outputs.code[first:end] == check.whole("output", output, 0))
        if not len(found):
            raise ValueError(f"no hypothesis wrote the output {output} for item {item}")
        return int(first + found[0])

    def refit(self) -> None:
        """Take in the latest verdicts now. Every read does this by itself."""
        self._search.refit()

    @property
    def leader(self) -> int | None:
        """The column to choose now."""
        return self._search.leader

    @property
    def confidence(self) -> float:
        """The probability that the leader is within the tolerance of the best."""
        return self._search.confidence

    @property
    def certified(self) -> int | None:
        """The column that the audit has certified, if any.

        If these people had graded every output once, no other column would be more than
        `tolerance` ahead of it. The chance that this is false is at most 1 − `confidence`.
        """
        return self._search.certified

    @property
    def measured(self) -> MeasuredScore | None:
        """With `precision`, the share of items on which people find the leader right."""
        return self._search.measured

    @property
    def p_best(self) -> Floats:
        """Each column's probability of being the best. Duplicates share theirs."""
        return self._search.p_best

    @property
    def contenders(self) -> Indices:
        """The columns that may still be the right choice."""
        return self._search.contenders

    @property
    def halted(self) -> str | None:
        """Why the search cannot go on, if it cannot."""
        return self._search.halted

    def accuracy(self, hypotheses: ArrayLike | None = None) -> Estimate:
        """The share of items with a right output, as (mean, low, high), a 95 % interval.

        Args:
            hypotheses: The columns wanted, or None for all.

        Example:
            >>> ulam.GradedSearch([[3, 8], [5, 5]], gold=[[0, 1], [1, 1]]).accuracy().mean.round(2)
            array([0.5, 1. ])
        """
        return self._search.accuracy(hypotheses)

    def labels(self) -> tuple[Mask, Floats]:
        """Shaped like `outputs`: whether each is probably right, and the chance of that verdict."""
        (label, chance), rows = self._search.labels(), self._outputs.row_of
        return (label[rows] == RIGHT) & (rows >= 0), np.where(rows < 0, 1, chance[rows])

    def annotators(self) -> list[AnnotatorReport]:
        """Everyone with a standing verdict, by name."""
        return self._search.annotators()

    def answers_needed(self, confidence: float = 0.95) -> int | None:
        """About how many more verdicts reach this confidence. None if too soon to say, or never.

        Args:
            confidence: The goal.

        Example:
            >>> ulam.GradedSearch([[3, 8]], gold=[[0, 1]]).answers_needed(0.95)
            0
        """
        return self._search.answers_needed(confidence)

    def warnings(self) -> list[str]:
        """What may go wrong on this pool."""
        return self._search.warnings()

    def to_bytes(self) -> bytes:
        """The verdicts, the skips, the beliefs and the shuffle, for `restore`."""
        return self._search.to_bytes()

    def restore(self, data: bytes) -> None:
        """Go on from a snapshot of a search that was made with the same arguments.

        Args:
            data: What `to_bytes` gave.

        Example:
            >>> first, second = ulam.GradedSearch([[3, 8]]), ulam.GradedSearch([[3, 8]])
            >>> first.tell(0, 8, True)
            >>> second.restore(first.to_bytes())
            >>> second.leader
            1
        """
        self._search.restore(data)
