"""Results from Mechanical Turk, Toloka and Appen, which keep the work that was rejected."""

from collections.abc import Iterator
from typing import Any

from ulam.files.cells.values import nested
from ulam.files.errors import quoted
from ulam.files.labels import is_missing
from ulam.files.layouts.answers.sheet import Sheet, squashed

_MARKS = r"assignment(\W?(status|(assignment|worker)?id))?|hitid|tasksuiteid|tainted"
_STATUS = r"(assignment\W?)?status"
_NOT_COUNTED = {
    _STATUS: ("rejected", "expired", "skipped").__contains__,
    "reject": lambda reason: bool(reason) and not is_missing(reason),
    "accept:verdict": "-".__eq__,
    "tainted": "true".__eq__,
}


def read(sheet: Sheet) -> None:
    for header in sheet.spare(r"assignment|answer\.taskanswers"):
        _spread_objects(sheet, header)
    if not sheet.spare(_MARKS) and "workerid" not in map(squashed, sheet.batch.columns):
        for header in sheet.spare(rf"(.*\.)?{_STATUS}"):
            if "rejected" in sheet.words(header):
                sheet.warnings.append(
                    f"Rows that {quoted(header)} calls rejected were counted, since that may be "
                    "the item's status. If it is the work's, name the column AssignmentStatus."
                )
        return
    verdicts = [
        map(is_out, sheet.words(header))
        for pattern, is_out in _NOT_COUNTED.items()
        for header in sheet.spare(pattern)
    ]
    sheet.leave_out(list(map(any, zip(*verdicts, strict=True))), "as rejected")
    sheet.adopt(
        item=r"input[.:](id|item)",
        text=r"input[.:]text",
        image=r"input[.:]image(url)?",
        annotator="(assignment:)?workerid",
        answered_at="submittime|assignment:submitted",
        seconds="worktimeinseconds",
    )
    if not sheet.has("label"):
        answers = {one: sheet.batch.values(one) for one in sheet.spare(r"(answer\.|output:).+")}
        if not _read_buttons(sheet, list(answers)) and (label := sheet.holding_classes(answers)):
            sheet.roles.give(label, "label")


def _read_buttons(sheet: Sheet, headers: list[str]) -> bool:
    """Radio buttons give a column of true and false for each class: Answer.pos.on, Answer.q.pos."""
    buttons = {
        header: name
        for header in headers
        if sheet.roles.is_class(name := header.removesuffix(".on").rpartition(".")[2])
        and {*sheet.words(header)} <= {"true", "false", ""}
    }
    if len(buttons) > 1:
        rows = zip(*map(sheet.words, buttons), strict=True)
        pressed = (zip(buttons.values(), row, strict=True) for row in rows)
        sheet.put(label=[[name for name, on in row if on == "true"] for row in pressed])
        sheet.drop(buttons)
    return len(buttons) > 1


def _spread_objects(sheet: Sheet, header: str) -> None:
    """A column for each value inside, as Mechanical Turk itself makes of its other forms."""
    prefix, size = header.partition(".")[0], len(sheet.batch)
    for row, cell in enumerate(sheet.batch.values(header)):
        for name, value in _leaves(prefix, nested(cell)):
            if name != prefix:
                sheet.batch.columns.setdefault(name, [None] * size)[row] = value


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    match value:
        case [dict(inner)] | dict(inner):
            for key, one in inner.items():
                yield from _leaves(f"{name}.{key}", one)
        case _:
            yield name, value
