"""A file's answers about free text, as the numbers of the job's questions and answers."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from ulam import files
from ulam.errors import Invalid
from ulam.files import folded, listed, quoted
from ulam.jobs import capabilities, forms
from ulam.jobs.pools.columns import Array, load_columns
from ulam.store import outputs
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.store.outputs import StoredOutput
from ulam.wording import counted


class OutputFinder:
    """The outputs that a file's answers mention."""

    def __init__(self, database: Database, job: JobRecord) -> None:
        self._database, self._job = database, job

    @cached_property
    def _by_text(self) -> dict[str, list[StoredOutput]]:
        found = defaultdict(list)
        for one in outputs.first(self._database, self._job.id, self._job.outline.outputs):
            found[_key(self._job, one.text)].append(one)
        return dict(found)

    @cached_property
    def _by_item(self) -> dict[tuple[int, str], list[StoredOutput]]:
        found = defaultdict(list)
        for key, one in ((key, one) for key, each in self._by_text.items() for one in each):
            found[one.item, key].append(one)
        return dict(found)

    @cached_property
    def _written(self) -> dict[str, Array]:
        """By hypothesis: its output for each item."""
        pool = load_columns(self._database, self._job.outline)
        return dict(zip(map(folded, pool.header.hypotheses), pool.predictions.T, strict=True))

    def asks(self) -> files.Asks:
        kind = capabilities.kind(self._job.settings)
        columns, criteria = (column for column, _ in kind.outputs), self._job.settings.criteria
        return files.Asks(
            tuple(columns), bool(kind.rubric), tuple(criteria or ()), self._are_outputs
        )

    def _are_outputs(self, texts: list[str]) -> bool:
        return 2 * sum(_key(self._job, text) in self._by_text for text in texts) > len(texts)

    def position(self, item: int, named: files.Mention, row: files.AnswerRow) -> int:
        where = f"for the item {quoted(row.item)} ({row.place})"
        if named.text is None:
            return self._of_author(item, named.hypothesis or "", where)
        found = self._by_item.get((item, _key(self._job, named.text)), [])
        if not found:
            raise Invalid(
                f"No hypothesis wrote {quoted(named.text)} {where}. Give the output as the job "
                "has it, after any `extract`. If it is the same output, name only its author."
            )
        if len(found) > 1 and named.hypothesis:
            found = [
                one
                for one in found
                if one.position == self._of_author(item, named.hypothesis, where)
            ]
        elif len(found) > 1 and named.context is not None:
            context = _key(self._job, named.context)
            found = [one for one in found if _key(self._job, one.context or "") == context]
        if len(found) != 1:
            raise Invalid(
                f"Several hypotheses wrote {quoted(named.text)} {where}, from different contexts. "
                "Say which, with a column for the hypothesis or for its context."
            )
        return found[0].position

    def _of_author(self, item: int, name: str, where: str) -> int:
        if (written := self._written.get(folded(name))) is None:
            raise Invalid(
                f"The job has no hypothesis {quoted(name)}, which is named {where}. "
                f"It has {listed(self._written)}."
            )
        if written[item] < 0:
            raise Invalid(f"{quoted(name)} has no output {where}.")
        return int(written[item])


def with_questions(
    job: JobRecord, finder: OutputFinder, positions: dict[str, int], rows: list[files.AnswerRow]
) -> tuple[list[files.AnswerRow], list[str]]:
    """Each row with the number of its question and of its answer, and warnings."""
    kind, kept, equal = capabilities.kind(job.settings), [], []
    for row in rows:
        if row.item not in positions:
            raise Invalid(f"The job has no item {quoted(row.item)} ({row.place}).")
        shown = tuple(finder.position(positions[row.item], one, row) for one in row.outputs)
        if len(set(shown)) < len(shown):
            equal.append(row.place)
            continue
        label = _rated(job, row) if row.ratings else row.label
        kept.append(replace(row, label=label, question=kind.unit_of(positions[row.item], shown)))
    left_out = f"Left out {counted(len(equal), 'vote')} between equal outputs, which tie"
    return kept, [f"{left_out}: the first is at {place}." for place in equal[:1]]


def _rated(job: JobRecord, row: files.AnswerRow) -> int:
    criteria = job.settings.criteria
    try:
        if criteria:
            return forms.number_of(job, None, dict(zip(criteria, row.ratings, strict=True)))
        return forms.number_of(job, row.ratings[0])
    except Invalid as error:
        raise Invalid(f"At {row.place}: {error}") from error


def _key(job: JobRecord, text: str) -> str:
    return text if job.settings.match_case else text.lower()
