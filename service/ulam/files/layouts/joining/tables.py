"""Tables in a join. A wide one has a column for each hypothesis, and a long one a row."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

import numpy as np

from ulam.files.batch import Batch, Table, check_shape
from ulam.files.cells.beside import CONTEXT, context_text
from ulam.files.cells.ids import Ids
from ulam.files.errors import TableError, listed, quoted
from ulam.files.labels import folded
from ulam.files.layouts.joining.items import JoinedItems
from ulam.files.layouts.joining.outputs import OWN_CONTEXT, OutputColumn, Outputs
from ulam.files.limits import MAX_ID_LENGTH, MAX_NAME_LENGTH
from ulam.files.model import Annotation
from ulam.files.roles import BESIDE, CONTENT_KEYS, LONG_KEYS, Roles

_FEW_NAMES = 3
_SHOWN = ("text", "image", *CONTENT_KEYS)
_SHARD = re.compile(r"-[0-9]{5}-of-[0-9]{5}.*")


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


class TableJoiner:
    def __init__(self, items: JoinedItems, outputs: Outputs, free_text: bool) -> None:
        self._items, self._outputs, self._free_text = items, outputs, free_text
        self.annotations: dict[int, list[Annotation]] = {}  # by the item's row
        self.left_out: dict[str, None] = {}  # the headers of tables that gave nothing
        self._has_ids = False
        # For tables with no ids: each item's number, and how often hypotheses have met each text.
        self.numbers: dict[tuple[str, int], str] = {}
        self._met: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, table: Table, roles: Roles, file: PurePosixPath) -> None:
        items, rows, once = self._items, list[int](), Ids()
        columns: dict[str, OutputColumn] = {}

        def column(header: str) -> OutputColumn:
            if header not in columns:
                columns[header] = self._outputs.add_column(OutputColumn(header, (), file, None))
            return columns[header]

        for batch in table.batches:
            roles.add(batch.columns)
            check_shape(len(rows) + len(batch), len(roles.headers))
            long, name = is_long(roles, named_by_file=True), roles.one("hypothesis")
            names = [_SHARD.sub("", file.stem)] * len(batch)
            if long and name:
                names = [one.strip() for one in batch.required(name, "hypothesis", MAX_NAME_LENGTH)]
            # A mapping for the id need not fit every file.
            id = roles.one("id") or next((h for h in roles.headers if folded(h) == "id"), "")
            if id:
                batch.ids = batch.required(id, "id", MAX_ID_LENGTH) if long else once.add(batch, id)
            elif long or any(map(roles.all, ("hypotheses", "probabilities", "gold", *_SHOWN))):
                own = names if long else [str(sorted(roles.all("hypotheses")))] * len(batch)
                batch.ids = self._numbered(batch, roles, own, is_first=not rows)
            else:
                self.left_out |= dict.fromkeys(roles.headers)
                table.warnings.append("Left out, as it has no ids and no predictions.")
                return
            rows += (new := [items.row(items.rows_of(), one) for one in batch.ids])
            self._has_ids |= bool(id)
            if self.numbers and self._has_ids:
                raise _lacking_ids("only some of these files have one", roles)
            prediction = roles.one("prediction") or ""
            if long:
                codes = _codes(batch, prediction, self._outputs)
                for row, model, code in zip(new, names, codes, strict=True):
                    (one := column(f"pred:{model}")).rows.append(row)
                    one.codes.append(code)
            for header in (h for h in batch.columns if h not in (id, *(name, prediction) * long)):
                role, own_name = roles.headers.get(header, ("", ""))
                if role == "hypotheses":
                    column(header).rows.extend(new)
                    column(header).codes.extend(_codes(batch, header, self._outputs))
                    continue
                if long and self._free_text and (key := _beside(header, role, roles)):
                    cells = batch.values(header)
                    cells = cells if key.startswith("judge:") else list(map(context_text, cells))
                    for row, model, cell in zip(new, names, cells, strict=True):
                        if cell not in (None, ""):
                            column(f"pred:{model}").beside[key][row] = cell
                    if not CONTEXT.fullmatch(key):
                        continue
                role = "metadata" if role in LONG_KEYS else role
                wide = {one: items.header(header) for one in set(names)}
                if long and role == "probabilities":
                    wide = {one: items.header(f"prob:{one}:{own_name}") for one in wide}
                for row, model, value in zip(new, names, batch.values(header), strict=True):
                    items.add_cell(row, wide[model], role, value)
            for row, written, meta in zip(new, batch.annotations, batch.meta, strict=False):
                self.annotations.setdefault(row, []).extend(written)
                for key, value in meta.items():
                    items.add_cell(row, items.header(f"metadata:{key}"), "metadata", value)
        items.check_texts(items.header(roles.one("text") or "text"), rows, prompts=False)
        table.warnings += once.warnings() if rows else ["Left out, as it has no rows."]
        is_one_each = len(columns) > max(_FEW_NAMES, len(rows) // 2) and len({*rows}) == len(rows)
        if is_one_each and is_long(roles, named_by_file=False):
            raise TableError(
                f"No item has two rows, so the column {quoted(roles.one('hypothesis'))} does not "
                "seem to name hypotheses. If it is part of the item, list it under metadata in "
                "`columns`."
            )

    def _numbered(self, batch: Batch, roles: Roles, whose: list[str], is_first: bool) -> list[str]:
        """With no ids, shards go end to end, and other hypotheses' rows go by what they show."""
        shown = [h for key in _SHOWN for h in sorted(roles.all(key)) if h in batch.columns]
        texts = list(map(str, zip(*map(batch.values, shown), strict=True))) or [""] * len(batch)
        met, known = self._met[whose[0]], len(self.numbers)
        if is_first and shown and all(text in met for text in texts):
            met.clear()  # This is another run of the same hypotheses.
        is_newcomer, ids = not met, []
        for name, text in zip(whose, texts, strict=True):
            self._met[name][text] += 1
            ids.append(
                self.numbers.setdefault((text, self._met[name][text]), str(len(self.numbers) + 1))
            )
        if (len(self._met) > 1 and not shown) or (is_newcomer and min(map(int, ids)) > known > 0):
            raise _lacking_ids("no text shows which rows belong together", roles)
        return ids


def _beside(header: str, role: str, roles: Roles) -> str | None:
    """What a long table's column is kept under, if it may be about the output of its row."""
    if roles.is_mapped(header):
        return OWN_CONTEXT if role == "context" else None
    if (found := BESIDE.match(header)) and found[1].lower() == "judge":
        return f"judge:{found[2].strip()}"
    return header if CONTEXT.fullmatch(header) else None


def _lacking_ids(cause: str, roles: Roles) -> TableError:
    return TableError(
        f"Rows are joined on the item's id, and {cause}. The headers are {listed(roles.headers)}. "
        'Map the id or the text with `columns`, such as {"id": "your header"}.'
    )


def _codes(batch: Batch, header: str, outputs: Outputs) -> list[int]:
    batch.columns.setdefault(header, [None] * len(batch))
    cells = batch.coded(header)
    texts = [*cells.dictionary.to_pylist(), ""]
    table = np.array([outputs.code(outputs.shorten(text)) for text in texts])
    codes: list[int] = table[cells.indices.fill_null(len(texts) - 1).to_numpy()].tolist()
    return codes
