"""Tables in a join. A wide one has a column for each hypothesis, and a long one a row."""

from pathlib import PurePosixPath

import numpy as np

from ulam.files.batch import Batch, Table, check_shape
from ulam.files.cells.ids import Ids
from ulam.files.errors import TableError, listed, quoted
from ulam.files.labels import folded
from ulam.files.layouts.joining.items import JoinedItems
from ulam.files.layouts.joining.outputs import OutputColumn, Outputs
from ulam.files.limits import MAX_ID_LENGTH, MAX_NAME_LENGTH
from ulam.files.model import Annotation
from ulam.files.roles import Roles

_FEW_NAMES = 3


def is_long(roles: Roles, named_by_file: bool) -> bool:
    """Beside pred: columns, "hypothesis" and "prediction" are words like any other."""
    if roles.mapped.keys() & {"hypothesis", "prediction"}:
        return _predicts(roles)
    named = named_by_file or roles.one("hypothesis")
    return bool(named and _predicts(roles) and not roles.all("hypotheses"))


def _predicts(roles: Roles) -> bool:
    """In a long table the header of a probability is prob:CLASS."""
    classes = roles.names("probabilities")
    return bool(roles.one("prediction") or any(":" not in name for name in classes))


def add_table(
    table: Table,
    roles: Roles,
    file: PurePosixPath,
    items: JoinedItems,
    outputs: Outputs,
    annotations: dict[int, list[Annotation]],
) -> None:
    columns: dict[str, OutputColumn] = {}
    rows: list[int] = []
    once = Ids()

    def column(header: str) -> OutputColumn:
        if header not in columns:
            columns[header] = outputs.add_column(OutputColumn(header, (), file, None))
        return columns[header]

    for batch in table.batches:
        roles.add(batch.columns)
        check_shape(len(rows) + len(batch), len(roles.headers))
        long = is_long(roles, named_by_file=True)
        if (id_header := _id_header(roles, long)) is None:
            table.warnings.append("Left out, as it has no ids and no predictions.")
            return
        batch.ids = (
            batch.required(id_header, "id", MAX_ID_LENGTH) if long else once.add(batch, id_header)
        )
        by_id = items.rows_of()
        new = [items.row(by_id, id) for id in batch.ids]
        rows += new
        own = {id_header}
        if long:
            name, prediction = roles.one("hypothesis"), roles.one("prediction") or ""
            own |= {name or "", prediction}
            names = [file.stem] * len(new)
            if name:
                names = batch.required(name, "hypothesis", MAX_NAME_LENGTH)
            for row, model, code in zip(
                new, names, _codes(batch, prediction, outputs), strict=True
            ):
                (one := column(f"pred:{model.strip()}")).rows.append(row)
                one.codes.append(code)
            for header in (one for one in roles.all("probabilities") if one in batch.columns):
                own.add(header)
                for row, model, value in zip(new, names, batch.values(header), strict=True):
                    wide = items.header(f"prob:{model.strip()}:{roles.headers[header][1]}")
                    items.add_cell(row, wide, "probabilities", value)
        for header in batch.columns:
            if header in own:
                continue
            if (role := roles.headers[header][0]) == "hypotheses":
                column(header).rows.extend(new)
                column(header).codes.extend(_codes(batch, header, outputs))
            else:
                _add_cells(items, batch, new, header, role)
        for row, written, meta in zip(new, batch.annotations, batch.meta, strict=False):
            annotations.setdefault(row, []).extend(written)
            for key, value in meta.items():
                items.add_cell(row, items.header(f"metadata:{key}"), "metadata", value)
    if not rows:
        table.warnings.append("Left out, as it has no rows.")
    items.check_texts(items.header(roles.one("text") or "text"), rows, prompts=False)
    table.warnings += once.warnings()
    if (
        is_long(roles, False)
        and len(columns) > max(_FEW_NAMES, len(rows) // 2)
        and (len(set(rows)) == len(rows))
    ):
        raise TableError(
            f"No item has two rows, so the column {quoted(roles.one('hypothesis'))} does not seem "
            "to name hypotheses. If it is part of the item, list it under metadata in `columns`."
        )


def _id_header(roles: Roles, long: bool) -> str | None:
    """A mapping for the id need not fit every file."""
    header = roles.one("id") or next((one for one in roles.headers if folded(one) == "id"), None)
    if header is None and (
        long or any(map(roles.all, ("hypotheses", "probabilities", "text", "image", "gold")))
    ):
        raise TableError(
            f"Rows are joined on the item's id, and the headers are {listed(roles.headers)}. "
            'Call one "id", or map it with `columns`, such as {"id": "your header"}.'
        )
    return header


def _add_cells(items: JoinedItems, batch: Batch, rows: list[int], header: str, role: str) -> None:
    known_as = items.header(header)
    role = "metadata" if role in ("hypothesis", "prediction") else role
    for row, value in zip(rows, batch.values(header), strict=True):
        items.add_cell(row, known_as, role, value)


def _codes(batch: Batch, header: str, outputs: Outputs) -> list[int]:
    batch.columns.setdefault(header, [None] * len(batch))
    cells = batch.coded(header)
    texts = [*cells.dictionary.to_pylist(), ""]
    table = np.array([outputs.code(outputs.shorten(text)) for text in texts])
    codes: list[int] = table[cells.indices.fill_null(len(texts) - 1).to_numpy()].tolist()
    return codes
