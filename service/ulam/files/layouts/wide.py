"""A wide table as a pool: items, the hypotheses' predictions, features and known labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulam.files import limits
from ulam.files.batch import Batch, Table, check_shape
from ulam.files.cells.beside import BesideReader
from ulam.files.cells.coding import NO_LABEL, LabelCoder, recoded
from ulam.files.cells.content import ContentReader
from ulam.files.cells.free_text import OutputCoder
from ulam.files.cells.ids import Ids
from ulam.files.cells.metadata import metadata_objects, sample_labels, unmapped_warnings
from ulam.files.cells.numbers import NumberReader
from ulam.files.cells.outputs import extractor
from ulam.files.cells.probabilities import ProbabilityReader
from ulam.files.cells.vocabularies import class_warnings
from ulam.files.errors import TableError, check_limit, listed, quoted
from ulam.files.layouts.answers.rows import annotation_rows
from ulam.files.model import AnswerRow, ColumnRole, PoolFile, Source
from ulam.files.roles import ROLE_OF_KEY, Roles
from ulam.wording import counted

_NO_ANNOTATIONS = "The annotations were left out: they do not say which output they are about."
_UNREAD_SHOWN = 5
_IMAGE_SCHEMES = ("https://", "http://", "data:")


def wide_pool(
    options: Source, table: Table, roles: Roles, classes: Sequence[str] | None
) -> PoolFile:
    builder = _PoolBuilder(options, table, roles, classes)
    for batch in table.batches:
        builder.add(batch)
    return builder.finish()


class _Matrix:
    """Rows gathered in pieces, which need not all have every column."""

    def __init__(self) -> None:
        self._pieces: list[tuple[int, list[str], NDArray[Any]]] = []

    def add(self, start: int, headers: list[str], values: NDArray[Any]) -> None:
        self._pieces.append((start, headers, values))

    def fill(
        self, matrix: NDArray[Any], headers: list[str], recode: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        if recode is not None and (np.diff(recode[:-1]) > 0).all():  # the codes are final already
            recode = None
        position = {header: index for index, header in enumerate(headers)}
        while self._pieces:
            start, own, values = self._pieces.pop()
            where = slice(None) if own == headers else [position[header] for header in own]
            matrix[start : start + len(values), where] = (
                values if recode is None else recoded(values.T, recode).T
            )
        return matrix


class _PoolBuilder:
    def __init__(
        self, source: Source, table: Table, roles: Roles, classes: Sequence[str] | None
    ) -> None:
        self._table, self._roles = table, roles
        self._lenient = source.unknown_labels == "abstain"
        self._outputs = OutputCoder(source) if source.free_text else None
        self._coder = LabelCoder(classes, source.labels)
        self._extract = extractor(source.extract, free_text=False)
        self._numbers = NumberReader(source.decimal, table.decimal_comma_likely)
        self._probabilities = ProbabilityReader(source, roles, self._coder, self._numbers)
        self._beside = BesideReader(roles, self._numbers)
        self._infers_classes = not classes and not source.free_text
        self._ids = Ids(table.ids_are_index)
        self._content = ContentReader(roles, classes_given=bool(classes) and not source.free_text)
        self._contents: list[str] = []
        self._texts: list[str] = []
        self._images: list[str] = []
        self._metadata: list[str] = []
        self._characters = 0
        self._predictions, self._features, self._gold = _Matrix(), _Matrix(), _Matrix()
        self._answers: list[AnswerRow] = []
        self._samples: dict[str, list[str]] = {}

    def add(self, batch: Batch) -> None:
        self._roles.add(batch.columns)
        start = len(self._ids.values)
        self._check_limits(start + len(batch))
        ids = self._ids.add(batch, self._roles.one("id"))
        self._keep(self._texts, self._strings(batch, "text", limits.MAX_TEXT_LENGTH))
        self._keep(self._images, self._strings(batch, "image", limits.MAX_IMAGE_LENGTH))
        self._keep(self._contents, self._content.read(batch))
        if not self._outputs:
            self._probabilities.add(batch, start)
        if self._outputs:
            self._add_outputs(self._outputs, batch, start)
        elif headers := self._present(batch, "hypotheses"):
            codes = self._coder.columns(batch, headers, self._lenient, self._extract)
            self._predictions.add(
                start, headers, codes.astype(_smallest_type(int(codes.max()) + 1))
            )
        if headers := self._present(batch, "gold"):
            self._gold.add(start, headers, self._coder.columns(batch, headers, lenient=False))
        if headers := self._present(batch, "features"):
            values = [self._numbers.column(batch, header) for header in headers]
            self._features.add(start, headers, np.column_stack(values))
        self._add_metadata(batch)
        self._answers += annotation_rows(batch, ids, self._coder, self._lenient)
        check_limit(len(self._answers), limits.MAX_ROWS, "annotations")

    def _add_outputs(self, coder: OutputCoder, batch: Batch, start: int) -> None:
        headers, warnings = self._present(batch, "hypotheses"), self._table.warnings
        self._predictions.add(start, headers, coder.columns(batch, headers))
        self._beside.add(batch, start)
        if gold := self._roles.one("gold"):
            self._roles.keep_as_metadata(gold)
            warnings.append(
                f"The column {quoted(gold)} is kept as metadata, since other wordings may be right "
                "too. Name it in the job's `show` for annotators to see it."
            )
        if any(batch.annotations):
            batch.annotations = ()
            warnings += [_NO_ANNOTATIONS] * (_NO_ANNOTATIONS not in warnings)

    def finish(self) -> PoolFile:
        if not self._ids.values:
            raise TableError("The table is empty: it has no rows of data.")
        roles, size = self._roles, len(self._ids.values)
        roles.check_all_found()
        self._numbers.finish()
        if self._outputs and roles.all("probabilities"):
            raise TableError("Probabilities are of classes, and this job takes free text.")
        outputs = list(self._outputs.codes) if self._outputs else None
        labels = [] if self._outputs else self._coder.sorted()[0]
        options = self._content.with_classes(self._contents, self._metadata, labels)
        for name in () if self._outputs else options:
            self._coder.one(name, "the column of choices", lenient=False)
        self._probabilities.complete_classes()
        classes, recode = self._coder.sorted()
        hypotheses, features = roles.all("hypotheses"), roles.all("features")
        kind = np.int32 if self._outputs else _smallest_type(len(classes))
        predictions = np.full((size, len(hypotheses)), NO_LABEL, kind)
        names, predictions, probabilities = self._probabilities.labelled(
            roles.names("hypotheses"),
            self._predictions.fill(predictions, hypotheses, None if self._outputs else recode),
        )
        outputs = outputs and self._beside.outputs(predictions, outputs, names)
        gold = np.full((size, 1), NO_LABEL, np.int16)
        pool = PoolFile(
            ids=self._ids.values,
            has_ids=roles.one("id") is not None and not self._ids.renumbered,
            texts=self._texts if roles.one("text") or self._content.has_words else None,
            images=[url.strip() or None for url in self._images] if roles.one("image") else None,
            contents=[item or None for item in self._contents] if any(self._contents) else None,
            metadata=self._metadata if self._metadata.count("{}") < size else None,
            classes=classes,
            hypotheses=names,
            predictions=predictions,
            feature_names=roles.names("features"),
            features=self._features.fill(np.full((size, len(features)), np.nan), features),
            gold=self._gold.fill(gold, roles.all("gold"), recode).ravel(),
            answers=[
                row if row.label is None else replace(row, label=int(recode[row.label]))
                for row in self._answers
            ],
            warnings=[*self._table.warnings, *self._ids.warnings(), *self._content.warnings()],
            format=self._table.format,
            encoding=self._table.encoding,
            columns=[
                ColumnRole(header, ROLE_OF_KEY.get(key, key), name)
                for header, (key, name) in roles.headers.items()
            ],
            unread={
                roles.headers[header][1]: outputs.most_common(_UNREAD_SHOWN)
                for header, outputs in self._coder.unread.items()
            },
            joined=False,
            outputs=outputs,
            ids_are_index=self._table.ids_are_index,
            header=self._table.header,
            from_logs=self._table.from_logs,
            probabilities=probabilities,
            judges=self._beside.judges(size, names),
        )
        pool.warnings.extend(self._probabilities.warnings)
        if self._infers_classes:
            pool.warnings.extend(class_warnings(pool))
        pool.warnings.extend(self._coder.warnings("abstentions"))
        if outputs is None and not self._table.from_logs:
            pool.warnings.extend(unmapped_warnings(self._samples, classes))
        pool.warnings.extend(_gap_warnings(pool))
        if not (pool.has_ids or pool.texts or pool.metadata) and (gap := self._ids.first_gap()):
            pool.warnings.append(
                f"Items are numbered without the empty rows, the first at {gap}. "
                "If those are items on which every hypothesis abstains, add an id column."
            )
        return pool

    def _check_limits(self, rows: int) -> None:
        roles = self._roles
        check_shape(rows, len(roles.headers))
        check_limit(len(roles.all("hypotheses")), limits.MAX_HYPOTHESES, "hypotheses")
        check_limit(rows * len(roles.all("features")), limits.MAX_FEATURE_CELLS, "feature values")

    def _present(self, batch: Batch, key: str) -> list[str]:
        return [header for header in self._roles.all(key) if header in batch.columns]

    def _strings(self, batch: Batch, key: str, limit: int) -> list[str]:
        headers = self._present(batch, key)
        return batch.strings(headers[0], limit) if headers else [""] * len(batch)

    def _keep(self, kept: list[str], strings: list[str]) -> None:
        self._characters += sum(map(len, strings))
        check_limit(self._characters, limits.MAX_TOTAL_TEXT, "characters of text and metadata")
        kept += strings

    def _add_metadata(self, batch: Batch) -> None:
        headers = self._present(batch, "metadata")
        if headers or batch.meta:
            names = {header: self._roles.headers[header][1] for header in headers}
            self._keep(self._metadata, metadata_objects(batch, names))
        else:
            self._metadata += ["{}"] * len(batch)
        # The user has already looked at those that are mapped.
        unseen = [h for h in headers if h not in self._samples and not self._roles.is_mapped(h)]
        self._samples |= sample_labels(batch, unseen)


def _smallest_type(classes: int) -> type[np.signedinteger[Any]]:
    return np.int8 if classes <= np.iinfo(np.int8).max else np.int16


def _gap_warnings(pool: PoolFile) -> list[str]:
    warnings = []
    if all(column.role == "metadata" for column in pool.columns):
        warnings.append(
            f"No header is one of Ulam's: {listed([column.header for column in pool.columns])}. "
            'Use id, text and pred:NAME, or map them with `columns`, such as {"text": "body"}. '
            "If the first row is an item, set `header` to false."
        )
    urls = filter(None, pool.images or ())
    if other := next((url for url in urls if not url[:8].lower().startswith(_IMAGE_SCHEMES)), None):
        warnings.append(f"A browser cannot show the image {quoted(other)}: give a URL or data URI.")
    highest = pool.predictions.max(axis=0).tolist()
    if silent := [name for name, top in zip(pool.hypotheses, highest, strict=True) if top < 0]:
        warnings.append(f"These hypotheses abstain on every item: {listed(silent)}.")
    if pool.texts is not None and not all(map(str.strip, pool.texts)):
        none = [None] * len(pool.ids)
        shown = zip(pool.ids, pool.texts, pool.images or none, pool.contents or none, strict=True)
        if blank := [id for id, text, image, more in shown if not (image or more or text.strip())]:
            warnings.append(
                f"There is no text for {counted(len(blank), 'item')}: {listed(blank, 5)}."
            )
    if missing := int(np.isnan(pool.features).sum()):
        warnings.append(f"Read as missing: {counted(missing, 'feature value')}.")
    return warnings
