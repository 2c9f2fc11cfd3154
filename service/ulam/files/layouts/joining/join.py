"""Read each file into the items and the outputs, and give those again as one wide table."""

import json
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ulam.files.batch import Batch, Cells, Record, Table, scalar_text
from ulam.files.cells.free_text import output_text
from ulam.files.cells.outputs import extractor, translator
from ulam.files.errors import TableError, listed, quoted
from ulam.files.layouts.joining import classes as log_classes
from ulam.files.layouts.joining.items import JoinedItems, natural_order
from ulam.files.layouts.joining.outputs import (
    FIRST_OPTION,
    NO_OUTPUT,
    OutputColumn,
    Outputs,
    lacking_warnings,
)
from ulam.files.layouts.joining.tables import add_table
from ulam.files.layouts.logs.base import Log, Sample
from ulam.files.layouts.nested import dig
from ulam.files.limits import MAX_NAME_LENGTH
from ulam.files.model import Annotation, Source
from ulam.files.roles import Roles

_BATCH_CELLS = 200_000
_REFERENCE = "target"
_NOT_GOLD = (
    'The references are kept as the metadata "target". If they are certain, make them gold '
    'with `columns`: {"gold": "target"}.'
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
        roles.take("hypothesis")
        self._items = JoinedItems(roles.mapped_names())
        self._outputs = Outputs(_shortener(extractor(options.extract), options.free_text))
        self._annotations: dict[int, list[Annotation]] = {}
        self._models: dict[str, set[str]] = {}  # by run
        self._tables: list[Table] = []
        self._formats: dict[str, None] = {}
        self._warnings: list[str] = []

    def add_table(self, name: str, table: Table, roles: Roles) -> None:
        add_table(table, roles, PurePosixPath(name), self._items, self._outputs, self._annotations)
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
        if self.has_logs and (matrix == NO_OUTPUT).all():
            where = f" at {quoted(self._output_path)}" if self._output_path else ""
            raise TableError(
                f"The logs have no outputs{where}. Send the files of results, in which some call "
                "succeeded. lm-evaluation-harness writes them only with --log_samples."
            )
        self._warnings += lacking_warnings(headers, matrix, ids)
        options = self._spell_options(matrix)
        if self.has_logs and not self.classes:
            self.classes = options or self._classes_of_free_text(matrix)
        if self.has_logs and any(_REFERENCE in fields for fields in self._items.fields):
            self._note_references()
        if varying := self._items.varying:
            self._warnings.append(
                f"Left out, as they differ between the rows of one item: {listed(varying)}."
            )
        encodings = {table.encoding: None for table in self._tables if table.encoding}
        return Table(
            ", ".join(self._formats),
            ", ".join(encodings) or None,
            self._batches(ids, headers, matrix),
            list(dict.fromkeys(self._warnings)),
            any(table.decimal_comma_likely for table in self._tables),
        )

    def costs(self, hypotheses: list[str]) -> dict[str, dict[str, float]]:
        """Once there is a table. A tool that knows no prices writes zeros."""
        found = self._outputs.costs.items()
        return {unit: own for unit, own in found if any(own.values()) and {*own} == {*hypotheses}}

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
        for sample in samples:
            if not (id := scalar_text(sample.id)):
                raise TableError(f"Record {len(rows) + 1} has no id.")
            rows.append(row := items.row(by_id, id))
            items.add_sample(row, sample, log)
            if sample.choices and not items.choices[row]:
                items.choices[row] = [str(option) for option in sample.choices]
            if sample.hypothesis:
                if (column := columns.get(sample.hypothesis)) is None:
                    model, *details = map(str, sample.hypothesis)
                    column = self._outputs.add_column(OutputColumn(model, details, file, log.run))
                    columns[sample.hypothesis] = column
                column.rows.append(row)
                column.codes.append(self._code(row, sample))
                if sample.output is not None:
                    for amounts, amount in zip(column.spent, log.spent(sample), strict=True):
                        if type(amount) in (int, float):
                            amounts.append(amount)
        return rows

    def _code(self, row: int, sample: Sample) -> int:
        """The tool's own reading of the output stands, unless the user asks for another."""
        answer: Any = sample.answer
        output = dig(sample.record, self._output_path) if self._output_path else sample.output
        if self._output_path or answer is None or (self._extracts and output is not None):
            if output is None:
                return NO_OUTPUT
            nested = isinstance(output, dict | list)
            answer = json.dumps(output, ensure_ascii=False) if nested else scalar_text(output) or ""
        if isinstance(answer, str):
            label = self._outputs.shorten(answer)
            if not sample.choices or (answer := log_classes.chosen(label, sample.choices)) is None:
                return self._outputs.code(label)
        return FIRST_OPTION - self._items.option(row, sample.choices, answer)

    def _name_hypotheses(self) -> None:
        for column in self._outputs.columns:
            if column.run is not None:
                named = self._models.get(column.run, set())
                model = min(named) if len(named) == 1 else column.header or column.file.stem
                column.header = f"pred:{model}"

    def _spell_options(self, matrix: NDArray[np.int32]) -> list[str]:
        """Give each chosen option and each reference its label, and return all such labels."""
        items = self._items
        given = None if self._free_text else self.classes
        lettered = log_classes.are_lettered(items.choices, given, self._translate)
        labels: dict[str, None] = {}
        for row, options in enumerate(items.choices):
            if not options:
                continue
            fields = items.fields[row]
            if lettered:
                letters = list(map(log_classes.letter, range(len(options))))
                named = zip(map(self._translate, letters), options, strict=True)
                fields[items.header("choices")], options = dict(named), letters
            labels |= dict.fromkeys(options)
            codes, own = np.array(list(map(self._outputs.code, options))), matrix[row]
            own[own <= FIRST_OPTION] = codes[FIRST_OPTION - own[own <= FIRST_OPTION]]
            if type(index := fields.get(_REFERENCE)) is int:
                fields[_REFERENCE] = options[index] if index < len(options) else None
        return log_classes.distinct(map(self._translate, labels))

    def _classes_of_free_text(self, matrix: NDArray[np.int32]) -> list[str]:
        counts = np.bincount(matrix[matrix >= 0], minlength=len(self._outputs.texts)).tolist()
        outputs: Counter[str] = Counter()
        for text, count in zip(self._outputs.texts, counts, strict=True):
            outputs[self._translate(text)] += count
        references = [str(one[_REFERENCE]) for one in self._items.fields if _REFERENCE in one]
        translated = list(map(self._translate, references))
        return log_classes.of_free_text(translated, +outputs, self._warnings)

    def _batches(
        self, ids: list[str], headers: list[str], matrix: NDArray[np.int32]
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
            batch = Batch(columns, start + 1 + np.arange(len(rows)), "item")
            yield replace(batch, annotations=[self._annotations.get(row, ()) for row in rows])


def _shortener(extract: Callable[[str], str], free_text: bool) -> Callable[[str], str]:
    """No class is longer than a name may be, so that much of an output is enough to report it."""

    def shorten(output: str) -> str:
        label = extract(output).strip()
        if len(label) > MAX_NAME_LENGTH:
            label = label[:MAX_NAME_LENGTH] + "…"
        return label if label.isascii() else label.encode(errors="replace").decode()

    return (lambda output: output_text(extract(output))) if free_text else shorten
