"""Read each file into the items and the outputs, and give those again as one wide table."""

import json
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ulam.files.batch import Batch, Cells, Record, Table, scalar_text
from ulam.files.cells.beside import CONTEXT, context_text, scores_in
from ulam.files.cells.coding import free_text_advice
from ulam.files.cells.free_text import output_text
from ulam.files.cells.outputs import bare, extractor, translator
from ulam.files.errors import HOW_TO_MAP, TableError, listed, quoted
from ulam.files.labels import label_key
from ulam.files.layouts.joining import classes as log_classes
from ulam.files.layouts.joining.items import JoinedItems, natural_order
from ulam.files.layouts.joining.outputs import (
    FIRST_OPTION,
    NO_OUTPUT,
    OWN_CONTEXT,
    OutputColumn,
    Outputs,
    lacking_warnings,
)
from ulam.files.layouts.joining.tables import TableJoiner
from ulam.files.layouts.logs.base import Asked, Log, Sample
from ulam.files.layouts.nested import dig
from ulam.files.limits import MAX_NAME_LENGTH
from ulam.files.model import Source
from ulam.files.roles import Roles

_BATCH_CELLS = 200_000
_TOO_MANY_FOR_CHANCE = 10
_REFERENCE = "target"
_NOT_GOLD = (
    'The references are kept as the metadata "target". If they are certain, make them gold '
    'with `columns`, as in {"gold": "target"}.'
)


class Join:
    def __init__(self, options: Source, roles: Roles, classes: Sequence[str] | None) -> None:
        self.classes = classes  # as given or, once there is a table, as the logs imply
        self.has_logs = False
        self._roles, self._free_text = roles, options.free_text
        # People grade what was written, unless a filter is asked for.
        self._extracts = bool(options.extract) or (options.free_text and not options.filter)
        self._translate = translator(options.labels)
        self._id_header = roles.mapped.get("id", ["id"])[0]
        self._output_path = roles.take("prediction")
        self._context_path, self._log_scores = roles.take("context"), options.log_scores
        roles.take("hypothesis")
        self._items = JoinedItems(roles.mapped_names(), options.free_text)
        self._outputs = Outputs(_shortener(options))
        self._joiner = TableJoiner(self._items, self._outputs, options.free_text)
        self._models: dict[str, set[str]] = {}  # by run
        self._tables: list[Table] = []
        self._formats: dict[str, None] = {}
        self._warnings: list[str] = []

    @property
    def has_ids(self) -> bool:
        return not self._joiner.numbers

    def add_table(self, name: str, table: Table, roles: Roles) -> None:
        self._joiner.add(table, roles, PurePosixPath(name))
        self._tables.append(table)
        self._formats[table.format] = None
        self._warnings += (f"In {quoted(name, 200)}: {warning}" for warning in table.warnings)
        self._outputs.check_size()

    def add_log(self, name: str, log: Log, warnings: list[str]) -> None:
        self.has_logs = True
        self._formats[log.format] = None
        if log.model and log.run:
            self._models.setdefault(log.run, set()).add(log.model)
        samples = iter(log.samples)
        if first := next(samples, None):
            rows = self._add_samples(PurePosixPath(name), log, first, chain([first], samples))
            self._items.check_texts(self._items.header("text"), rows, prompts=True)
        elif log.samples != ():
            warnings.append(f"Left out {quoted(name, 200)}, which has no samples.")
        self._warnings += warnings
        self._outputs.check_size()

    def table(self) -> Table:
        self._name_hypotheses()
        # These may be renamed or left out, and have still matched what `columns` gives.
        self._roles.mark_found(
            [*(one.header for one in self._outputs.columns), *self._items.varying]
        )
        ids = self._items.full_ids()
        headers, matrix = self._outputs.matrix(ids)
        if self._output_path and not headers and not self.has_logs:
            raise TableError(
                f"`columns` gives {quoted(self._output_path)} for prediction, but no file has it."
            )
        if self._joiner.numbers and self.has_logs:
            raise TableError("A table that is sent with logs needs the items' ids.")
        unused = self._items.varying if ids else self._joiner.left_out
        if unused and not (headers or self.has_logs or self._items.has_probabilities):
            raise TableError(
                f"None of these is known as predictions: {listed(unused, 30)}. {HOW_TO_MAP}"
            )
        if self.has_logs and (matrix == NO_OUTPUT).all():
            where = f" at {quoted(self._output_path)}" if self._output_path else ""
            raise TableError(
                f"The logs have no outputs{where}. Send the files of results, in which some call "
                "succeeded. lm-evaluation-harness writes them only with --log_samples, and HELM "
                "in scenario_state.json."
            )
        self._warnings += lacking_warnings(headers, matrix, ids)
        options = self._spell_options(matrix)
        if self.has_logs and not self.classes:
            self.classes = options or self._classes_of_free_text(matrix)
            lacking = [id for id, own in zip(ids, self._items.choices, strict=True) if not own]
            if options and len(lacking) > len(ids) / 50:
                raise TableError(
                    f"Some items have options and others have none, such as {listed(lacking, 3)}. "
                    f"Send one kind of task at a time. {free_text_advice()}"
                )
        if self.has_logs and any(_REFERENCE in fields for fields in self._items.fields):
            self._note_references()
        beside, contexts = self._outputs.beside()
        self._check_beside(beside)
        # A field that one hypothesis had to itself must not be shown with the others' outputs.
        spellings = {
            self._items.header(p + n) for n in contexts for p in ("", "field:", "metadata:")
        }
        varying = [name for name in self._items.varying if name not in spellings]
        self._items.varying |= dict.fromkeys(spellings)
        if varying:
            self._warnings.append(
                f"Left out, as they differ between the rows of one item: {listed(varying)}."
            )
        encodings = {table.encoding: None for table in self._tables if table.encoding}
        return Table(
            ", ".join(self._formats),
            ", ".join(encodings) or None,
            self._batches(ids, headers, matrix, beside),
            list(dict.fromkeys(self._warnings + self._items.notes[:1])),
            any(table.decimal_comma_likely for table in self._tables),
            from_logs=self.has_logs,
            header=next((one.header for one in self._tables if one.header is not None), None),
        )

    def costs(self, hypotheses: list[str]) -> dict[str, float]:
        """Once there is a table. A tool that knows no prices writes zeros."""
        costs = self._outputs.costs
        return costs if any(costs.values()) and {*costs} == {*hypotheses} else {}

    def _note_references(self) -> None:
        roles = self._roles
        if not roles.is_mapped(_REFERENCE) and _REFERENCE not in self._items.varying:
            roles.give(_REFERENCE, "metadata")
            self._warnings += [_NOT_GOLD] * (not self._free_text)

    def _add_samples(
        self, file: PurePosixPath, log: Log, first: Sample, samples: Iterable[Sample]
    ) -> list[int]:
        items, by_id = self._items, self._items.rows_of(log.task, first)
        columns: dict[tuple[str, ...], OutputColumn] = {}
        rows: list[int] = []
        asked: dict[int, Asked] = {}
        for sample in samples:
            if not (id := scalar_text(sample.id)):
                raise TableError(f"Record {len(rows) + 1} has no id.")
            rows.append(row := items.row(by_id, id))
            if items.is_news(row, sample):
                asked[row] = log.asked(sample)
            if sample.hypothesis:
                if (column := columns.get(sample.hypothesis)) is None:
                    model, *details = map(str, sample.hypothesis)
                    column = self._outputs.add_column(OutputColumn(model, details, file, log.run))
                    columns[sample.hypothesis] = column
                column.rows.append(row)
                column.codes.append(self._code(row, sample))
                if self._free_text:
                    self._add_beside(column, row, sample)
                if sample.output is not None and type(sample.price) in (int, float):
                    column.prices.append(sample.price)
        if asked:
            items.describe(asked, log.few_shot, own_text="text" in self._roles.mapped)
        return rows

    def _add_beside(self, column: OutputColumn, row: int, sample: Sample) -> None:
        path = self._context_path
        fields = {name: one for name, one in sample.fields().items() if CONTEXT.fullmatch(name)}
        own = (
            {OWN_CONTEXT: dig(sample.record, path)}
            if path
            else fields | {OWN_CONTEXT: sample.context()}
        )
        for key, value in own.items():
            if text := context_text(value):
                column.beside[key][row] = text
        for name, score in scores_in(sample.scores() if self._log_scores else {}).items():
            column.beside[f"judge:{name}"][row] = score

    def _check_beside(self, beside: Iterable[str]) -> None:
        found = {header.partition(":")[0] for header in beside}
        if self._context_path and "context" not in found:
            raise TableError(
                f"`columns` gives {quoted(self._context_path)} for context, but no output has "
                "one there. Only the tasks grade, rate and prefer read contexts."
            )
        if self._log_scores and "judge" not in found:
            self._warnings.append(
                "`log_scores` found none. It reads promptfoo's and Inspect's, for free text."
            )

    def _code(self, row: int, sample: Sample) -> int:
        """The tool's own reading of the output stands, unless the user asks for another."""
        answer, choices = sample.answer, sample.choices
        output = dig(sample.record, self._output_path) if self._output_path else sample.output
        # The letters in an output mean nothing to people who see the options in another order.
        as_written = self._free_text and list(choices) == list(self._items.choices[row])
        extracts = self._extracts and (as_written or not self._free_text) and output is not None
        if self._output_path or answer is None or extracts:
            if output is None:
                return NO_OUTPUT
            nested = isinstance(output, dict | list)
            answer = json.dumps(output, ensure_ascii=False) if nested else scalar_text(output) or ""
        if isinstance(answer, str):
            label = self._outputs.shorten(answer)
            lines = label.split("\n") if choices and not as_written else [""]
            found = {log_classes.chosen(line, choices) for line in {lines[0], lines[-1]} - {""}}
            if len(options := [index for index in found if index is not None]) != 1:
                return self._outputs.code(label)
            [answer] = options
        return FIRST_OPTION - self._items.option(row, choices, answer)

    def _name_hypotheses(self) -> None:
        for column in self._outputs.columns:
            if column.run is not None:
                named = self._models.get(column.run, set())
                model = min(named) if len(named) == 1 else column.header or column.file.stem
                column.header = f"pred:{model}"

    def _spell_options(self, matrix: NDArray[np.int32]) -> list[str]:
        """Give each chosen option and each reference its label, and return all such labels."""
        items = self._items
        lettered = self._free_text or log_classes.are_lettered(
            items.choices, self.classes, self._translate
        )
        labels: dict[str, None] = {}
        places: list[int] = []
        for row, options in enumerate(items.choices):
            if not options:
                continue
            fields = items.fields[row]
            if isinstance(index := fields.get(_REFERENCE), str):
                index = log_classes.chosen(index, options)
            if lettered:
                letters = list(map(log_classes.letter, range(len(options))))
                named = zip(map(self._translate, letters), options, strict=True)
                fields[items.header("choices")] = dict(named)
                options = options if self._free_text else letters
            labels |= dict.fromkeys(options)
            codes, own = np.array(list(map(self._outputs.code, options))), matrix[row]
            own[own <= FIRST_OPTION] = codes[FIRST_OPTION - own[own <= FIRST_OPTION]]
            if index is not None:
                fields[_REFERENCE] = options[index]
                places.append(index)
        if lettered and len(places) >= _TOO_MANY_FOR_CHANCE and len(set(places)) == 1:
            self._warnings.append(
                f"The reference is option {log_classes.letter(places[0])} of every item, which "
                "annotators may notice. Shuffle the options in the task."
            )
        return log_classes.distinct(map(self._translate, labels))

    def _classes_of_free_text(self, matrix: NDArray[np.int32]) -> list[str]:
        texts = [self._translate(text) for text in self._outputs.texts]
        keys = [label_key(bare(text)) for text in texts]
        outputs = Counter(
            text
            for row in matrix.tolist()
            for text in {keys[code]: texts[code] for code in set(row) if code >= 0}.values()
            if text
        )
        references = [str(one[_REFERENCE]) for one in self._items.fields if _REFERENCE in one]
        translated = list(map(self._translate, references))
        return log_classes.of_free_text(translated, outputs, self._warnings)

    def _batches(
        self,
        ids: list[str],
        headers: list[str],
        matrix: NDArray[np.int32],
        beside: dict[str, dict[int, Any]],
    ) -> Generator[Batch]:
        fields: list[Record] = self._items.fields
        names = {name: None for item in fields for name in item if name not in self._items.varying}
        names.pop(self._id_header, None)
        order = list(range(len(ids))) if self._tables else natural_order(ids)
        texts = pa.array([*self._outputs.texts, None], pa.string())
        matrix[matrix == NO_OUTPUT] = len(texts) - 1
        step = 1 + _BATCH_CELLS // (1 + len(names) + len(headers))
        for start in range(0, len(ids), step):
            rows = order[start : start + step]
            columns: dict[str, Cells] = {self._id_header: [ids[row] for row in rows]}
            columns |= {name: [fields[row].get(name) for row in rows] for name in names}
            columns |= zip(headers, map(texts.take, matrix[rows].T), strict=True)
            columns |= {name: list(map(cells.get, rows)) for name, cells in beside.items()}
            written = [self._joiner.annotations.get(row, ()) for row in rows]
            yield Batch(columns, start + 1 + np.arange(len(rows)), "item", annotations=written)


def _shortener(options: Source) -> Callable[[str], str]:
    """No class is longer than a name may be, so an output's start and last line are enough."""
    extract = extractor(options.extract, options.free_text)

    def shorten(output: str) -> str:
        label = extract(output).strip()
        if len(label) > MAX_NAME_LENGTH:
            last = label[label.rfind("\n") :]
            label = f"{label[:MAX_NAME_LENGTH]}…" + last * (1 < len(last) <= MAX_NAME_LENGTH)
        return label if label.isascii() else label.encode(errors="replace").decode()

    return (lambda output: output_text(extract(output))) if options.free_text else shorten
