"""What the public searches over free text share: their outputs, and their judges."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.files import without_context
from ulam.files.cells.free_text import output_text
from ulam.kinds import Kind
from ulam.notebook import tables
from ulam.notebook.base import BaseSearch
from ulam.notebook.described import Described
from ulam.notebook.names import Naming
from ulam.search import validation as check
from ulam.search.judging import JudgeReport, judge_reports
from ulam.search.options import Goal, Options
from ulam.search.outputs import DistinctOutputs, OutputFacts, first_spellings
from ulam.search.race.judges import MOST_JUDGES, by_output


class Texts:
    """A pool's distinct outputs, which callers name by their text, or in an array by their code."""

    def __init__(
        self, outputs: Any, judges: Any, group: Any, match_case: bool, reading: dict[str, Any]
    ) -> None:
        tables.check_options(reading, outputs)
        self._match_case, self._file, self._lengths = match_case, None, None
        if tables.is_table(outputs):
            self._file = file = tables.read(outputs, None, group, free_text=True, **reading)
            # Nothing here shows a context, so the text alone is the output.
            texts = [without_context(one)[0] for one in file.outputs or ()]
            outputs = first_spellings(file.predictions, texts, str if match_case else str.lower)
        self.distinct = distinct = DistinctOutputs.of(check.output_matrix(outputs))
        self.written: list[Any] = distinct.code.tolist()
        if self._file and self._file.outputs:
            self.written = [texts[code] for code in self.written]
            self._lengths = np.array(list(map(len, self.written)), float)
        self.judges: dict[str, Any] = self._file.judges if self._file else {}
        self.judges |= _judges(judges, distinct.row_of.shape)

    def described(self, kind: Kind, gold: Indices | None = None) -> Described:
        file, row_of, count = self._file, self.distinct.row_of, len(self.written)
        scores = [by_output(each, row_of, count) for each in self.judges.values()]
        facts = OutputFacts(np.reshape(scores, (-1, count)), self._lengths)
        return Described(
            kind.pool(row_of, len(kind.classes), gold, facts),
            Naming(file.hypotheses if file else row_of.shape[1]),
            Naming(kind.classes),
            file.ids if file else None,
            row_of,
            self.written,
            file.warnings if file else (),
            file.texts if file else None,
            file.metadata if file else None,
        )

    def number(self, item: int, output: Any) -> int:
        item = check.whole("item", item, 0, len(self.distinct.row_of) - 1)
        first, end = self.distinct.item.searchsorted([item, item + 1]).tolist()
        written = self.written[first:end]
        written = written if self._file is None else [self._key(one) for one in written]
        if (key := self._key(output)) not in written:
            raise ValueError(f"no hypothesis wrote the output {output!r} for item {item}")
        return int(first + written.index(key))

    def shown(self, *numbers: int) -> tuple[Any, ...]:
        """Their item, and then each as the caller knows it."""
        return int(self.distinct.item[numbers[0]]), *(self.written[number] for number in numbers)

    def _key(self, output: Any) -> int | str:
        """Equal for outputs that share an answer."""
        if self._file is None:
            return check.whole("output", output, 0)
        text = output_text(str(output))
        return text if self._match_case else text.lower()


def _judges(given: Any, shape: tuple[int, ...]) -> dict[str, Floats]:
    if given is None:
        return {}
    named = isinstance(given, Mapping)
    scores = check.numbers("judges", list(given.values()) if named else given).astype(float)
    if len(scores) and scores.shape[1:] != shape:
        raise ValueError(
            f"judges must be judges × items × hypotheses, {('any', *shape)}, not {scores.shape}"
        )
    if len(scores) > MOST_JUDGES or np.isinf(scores).any():
        raise ValueError(f"judges takes up to {MOST_JUDGES}, with finite scores or NaN for none")
    return dict(zip(map(str, given if named else range(len(scores))), scores, strict=True))


class TextSearch(BaseSearch):
    def __init__(
        self,
        kind: Kind,
        texts: Texts,
        options: Options,
        goal: Goal,
        group: Any,
        gold: Indices | None = None,
    ) -> None:
        super().__init__(kind, texts.described(kind, gold), options, goal, group)
        self._texts = texts

    def judges(self) -> list[JudgeReport]:
        """For each judge and machine: how it tracks people, and its own `pick` of a winner.

        Example:
            >>> search = ulam.RatedSearch([[0, 1]] * 20, judges={"llm": [[2, 5]] * 20})
            >>> [(judge.name, judge.pick) for judge in search.judges()]
            [('llm', 1)]
        """
        reports = judge_reports(self._current, list(self._texts.judges))
        return [one._replace(pick=self._given.hypotheses.name(one.pick)) for one in reports]
