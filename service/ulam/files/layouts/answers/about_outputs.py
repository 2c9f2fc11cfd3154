"""Answers about free text: which outputs each is about, and its ratings or its vote."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ulam.files.batch import scalar_text
from ulam.files.cells.beside import context_text
from ulam.files.cells.free_text import output_text
from ulam.files.cells.values import nested
from ulam.files.errors import TableError, listed, quoted
from ulam.files.labels import folded, is_missing, unlisted
from ulam.files.layouts.answers.sheet import Sheet
from ulam.files.model import Asks, Mention

_AUTHOR = "hypothesis|model|system|candidate"
_TEXT = "output|response|answer|completion|reply|text|summary|prediction"
_SURELY_OUTPUT = "output|response|completion|reply"  # An `answer` may be the reference.
_SIDES = "a|1|left|first", "b|2|right|second"
_VOTES = {
    **dict.fromkeys(("model_a", "a", "left"), "first"),
    **dict.fromkeys(("model_b", "b", "right"), "second"),
    **dict.fromkeys(
        ("tie (bothbad)", "tie (inconsistent)", "both_bad", "draw", "equal", "none"), "tie"
    ),
}
_SAMPLE_ROWS = 20


def keys_of(asks: Asks) -> tuple[str, ...]:
    """For each output: the keys of its text, its author and its context."""
    return tuple(key for column in asks.outputs for key in _keys(column, asks))


def _keys(column: str, asks: Asks) -> tuple[str, str, str]:
    prefix = f"{column}_" * (len(asks.outputs) > 1)
    return column, f"{prefix}hypothesis", f"{prefix}context"


def from_tasks(sheet: Sheet) -> list[str]:
    """A row for each annotation, with a column for each control. Returns the controls."""
    found = [(row, one) for row, own in enumerate(sheet.batch.annotations) for one in own]
    results = [json.loads(one.label or "{}") for _, one in found]
    sheet.batch = sheet.batch.take([row for row, _ in found])
    details = "annotator", "note", "seconds", "answered_at"
    sheet.put(**{name: [getattr(one, name) for _, one in found] for name in details})
    controls = list({name: None for each in results for name in each})
    sheet.drop(header for header in ["label", *controls] if header in sheet.batch.columns)
    sheet.batch.columns |= {name: [_alone(each.get(name)) for each in results] for name in controls}
    return controls


def _alone(values: Any) -> Any:
    return values[0] if values and len(values) == 1 else values


def arrange(sheet: Sheet, asks: Asks, controls: list[str]) -> None:
    """Put the outputs and the answer under Ulam's headers."""
    controls = controls + _unwrap_controls(sheet)
    if len(asks.outputs) == 1:
        sheet.adopt(hypothesis=_AUTHOR if not sheet.has("output") else "")
        _adopt_answer(sheet, "rating|score" if asks.rated and not asks.criteria else "")
        sheet.adopt(output=_SURELY_OUTPUT if sheet.has("hypothesis") else "")
    else:
        _arena(sheet, asks)
    _find_outputs(sheet, asks)
    if controls and not asks.criteria and not sheet.has("label"):
        if len(controls) > 1:
            raise TableError(
                f"There are several controls: {listed(controls)}. Give the job those as its "
                'criteria, or pick one with `columns`, as in {"label": "its name"}.'
            )
        sheet.roles.give(controls[0], "label")
    sheet.settled = bool(controls or asks.criteria)
    if len(asks.outputs) > 1 and (header := sheet.header("label")):
        sheet.batch.columns[header] = list(_votes(sheet, asks, header))


def _adopt_answer(sheet: Sheet, pattern: str) -> None:
    """Beside people's rating, a score is as likely a judge's."""
    if not sheet.has("label") and len(found := sheet.spare(pattern)) > 1:
        raise TableError(
            f"Several columns may hold the answers: {listed(found)}. "
            f'Pick one with `columns`, as in {{"label": {quoted(found[-1])}}}.'
        )
    sheet.adopt(label=pattern)


def _votes(sheet: Sheet, asks: Asks, header: str) -> Iterator[Any]:
    """A vote may also name the hypothesis that won."""
    authors = [sheet.header(_keys(column, asks)[1]) for column in asks.outputs]
    names = {
        side: sheet.words(own) for side, own in zip(sheet.classes, authors, strict=False) if own
    }
    for row, cell in enumerate(sheet.batch.values(header)):
        word = folded(text := scalar_text(cell) or "")
        named = next((side for side in names if word and names[side][row] == word), None)
        if named and _VOTES.get(word, named) != named:
            raise sheet.batch.error(
                row, header, f"{quoted(text)} is a hypothesis, and also the other side."
            )
        is_plain = sheet.roles.is_class(word) or is_missing(text)
        yield cell if is_plain else named or _VOTES.get(word, cell)


def _unwrap_controls(sheet: Sheet) -> list[str]:
    """Label Studio's CSV has each result as JSON, such as [{"rating": 4}]."""
    found = []
    for header in list(sheet.batch.columns) if "annotation_id" in sheet.batch.columns else ():
        values = [_result(nested(cell)) for cell in sheet.batch.values(header)]
        if any(value is not None for value in values):
            sheet.batch.columns[header] = values
            found.append(header)
    return found


def _result(cell: Any) -> Any:
    match cell:
        case [{"rating": value} | {"number": value} | {"selected": value}]:
            return value
    return None


def _arena(sheet: Sheet, asks: Asks) -> None:
    for column, side in zip(asks.outputs, _SIDES, strict=True):
        if not sheet.has(column):
            sheet.adopt(**{f"{column}_hypothesis": f"({_AUTHOR})({side})"})
        if sheet.has(f"{column}_hypothesis"):
            sheet.adopt(**{column: f"({_SURELY_OUTPUT})({side})"})
    _adopt_answer(sheet, "winner|preference|preferred|vote")
    sheet.adopt(answered_at="tstamp")
    if not sheet.spare("id") and not sheet.has("item"):
        sheet.adopt(item="questionid")
        _check_one_turn(sheet)
    if folded(sheet.header("label") or "") == "winner":
        sheet.adopt(annotator="judge")
    marks = [sheet.spare(f"winner{end}") for end in ("modela", "modelb", "tie")]
    if all(marks) and not sheet.has("label"):
        rows = zip(*(sheet.words(header) for [header] in marks), strict=True)
        marked = (zip(sheet.classes, row, strict=True) for row in rows)
        sheet.put(label=[[name for name, on in row if on in ("1", "true")] for row in marked])
        sheet.drop(header for [header] in marks)
        for header in filter(re.compile("prompt|response_[ab]").fullmatch, sheet.batch.columns):
            texts = sheet.batch.text(header).to_pylist()  # This layout lists each one's turns.
            sheet.batch.columns[header] = [unlisted(text or "") for text in texts]


def _check_one_turn(sheet: Sheet) -> None:
    """MT-Bench has a vote on each turn of a question, all under the question's id."""
    for header in sheet.spare("turn") if (item := sheet.header("item")) else ():
        ids = sheet.words(item or "")
        if len(set(zip(ids, sheet.words(header), strict=True))) > len(set(ids)):
            raise TableError(
                f"Some questions have votes on several turns, which {quoted(header)} tells apart. "
                "Keep the rows of the job's turn, or give each row its item's id as `item`."
            )


def _find_outputs(sheet: Sheet, asks: Asks) -> None:
    """A column that holds the job's outputs is found by them. Of two, the names say the order."""
    lacking = [c for c in asks.outputs if not any(map(sheet.has, _keys(c, asks)[:2]))]
    shown = [*sheet.spare(), *filter(None, [sheet.header("text")])] if lacking else []
    samples = {
        h: [output_text(scalar_text(c) or "") for c in sheet.batch.values(h, _SAMPLE_ROWS)]
        for h in shown
    }
    found = [header for header, texts in samples.items() if asks.are_outputs(texts)]
    for column in lacking:
        side = _SIDES[asks.outputs.index(column)]
        named = f"({_TEXT})?[ _.-]?({side})|({side})[ _.-].*|.*[ _.-]({side})|.*[a-z]({side[2]})"
        fitting = [h for h in found if len(asks.outputs) == 1 or re.fullmatch(named, folded(h))]
        if len(fitting) != 1:
            text, author, _ = _keys(column, asks)
            raise TableError(
                f'Answers about free text need a column "{text}" with the output, or "{author}" '
                f"with who wrote it. The headers are {listed(sheet.batch.columns, 30)}. Rename "
                f'one, or map it with `columns`, as in {{"{text}": "your header"}}.'
            )
        sheet.roles.give(fitting[0], column)
        sheet.warnings.append(f"The column {quoted(fitting[0])} was read as {column}.")


def mentions(sheet: Sheet, asks: Asks) -> Iterator[tuple[Mention, ...]]:
    batch, sides = sheet.batch, []
    for column in asks.outputs:
        text, author, context = map(sheet.roles.one, _keys(column, asks))
        blank = [""] * len(batch)
        texts, authors = (
            [one or "" for one in batch.text(h).to_pylist()] if h else blank for h in (text, author)
        )
        contexts = batch.converted(context, context_text) if context else [None] * len(batch)
        named = zip(map(output_text, texts), map(str.strip, authors), contexts, strict=True)
        sides.append(side := [Mention(a or None, b or None, c) for a, b, c in named])
        for row in (row for row, one in enumerate(side) if not (one.text or one.hypothesis)):
            raise batch.error(row, text or author, "the output is missing.")
    return zip(*sides, strict=True)


def take_ratings(sheet: Sheet, asks: Asks) -> list[tuple[str, ...]]:
    """As written, with none for a row that is a skip. The column `label` is left empty."""
    if asks.criteria and sheet.spare("criterion|aspect|dimension"):
        _one_row_each(sheet, asks)
    headers = [_column_of(sheet, name) for name in asks.criteria] or [sheet.header("label") or ""]
    if not all(headers):
        lacking = [
            name
            for name, header in zip(asks.criteria or ["label"], headers, strict=True)
            if not header
        ]
        raise TableError(
            f"These answers need a column for {listed(lacking, 20)}. The headers are "
            f"{listed(sheet.batch.columns, 30)}. Give each annotator's answer a row of its own."
        )
    cells = zip(*(map(_rating, sheet.batch.text(h).to_pylist()) for h in headers), strict=True)
    ratings = [row if any(row) else () for row in cells]
    sheet.roles.mark_found(headers)
    sheet.drop(headers)
    sheet.put(label=[None] * len(ratings))
    return ratings


def _column_of(sheet: Sheet, criterion: str) -> str:
    wanted = folded(f"label:{criterion}"), folded(criterion)
    return next((h for name in wanted for h in sheet.batch.columns if folded(h) == name), "")


def _rating(text: str | None) -> str:
    text = (text or "").strip().replace("−", "-")
    return "" if is_missing(text) else re.sub(r"^(-?[0-9]+),([0-9]{1,2})$", r"\1.\2", text)


def _one_row_each(sheet: Sheet, asks: Asks) -> None:
    """From a row for each criterion."""
    _adopt_answer(sheet, "rating|score|value")
    if not (label := sheet.header("label")):
        return
    named = sheet.spare("criterion|aspect|dimension")[0]
    keys = [sheet.header(key) for key in ("item", "text", "annotator", *keys_of(asks))]
    about = zip(*map(sheet.batch.values, [*filter(None, keys), *sheet.spare("id")]), strict=True)
    firsts, given = dict[str, int](), dict[tuple[int, str], Any]()
    cells = zip(about, sheet.words(named), sheet.batch.values(label), strict=True)
    for row, (key, name, value) in enumerate(cells):
        if name not in map(folded, asks.criteria):
            raise sheet.batch.error(
                row, named, f"the job's criteria are {listed(asks.criteria, 20)}."
            )
        if given.setdefault((firsts.setdefault(str(key), row), name), value) != value:
            raise sheet.batch.error(
                row, label, "an earlier row gives this criterion another answer."
            )
    sheet.batch = sheet.batch.take(list(firsts.values()))
    sheet.drop([named])
    for name in asks.criteria:
        sheet.batch.columns[f"label:{name}"] = [
            given.get((r, folded(name))) for r in firsts.values()
        ]
