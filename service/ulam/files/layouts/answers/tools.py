"""The flat exports of labelling tools, which hold more than people's standing answers."""

from typing import Any

from ulam.files.cells.values import nested
from ulam.files.errors import TableError, listed, quoted
from ulam.files.layouts.answers.sheet import Sheet, squashed
from ulam.files.roles import POOL_KEYS, is_prefixed

_LABEL_STUDIOS_OWN = ("annotationid", "createdat", "updatedat", "leadtime", "agreement")
_PRODIGYS_ANSWERS = {"accept", "reject", "ignore"}


def label_studio(sheet: Sheet) -> None:
    """CSV and JSON-MIN have a row for each annotation, and a column for each control."""
    if not (ids := sheet.spare("annotationid")) or not sheet.has("annotator"):
        return
    sheet.leave_out([not id for id in sheet.words(ids[0])])
    for header in sheet.spare("lastaction"):
        sheet.leave_out([action == "rejected" for action in sheet.words(header)], "as rejected")
    if "label" not in sheet.roles.mapped and not sheet.settled:
        controls = {
            header: sheet.batch.values(header)
            for header in (*sheet.spare(), *filter(None, [sheet.header("label")]))
            if not is_prefixed(header) and squashed(header) not in (*POOL_KEYS, *_LABEL_STUDIOS_OWN)
        }
        if (control := sheet.holding_classes(controls) or "label") != "label":
            sheet.warnings.append(f"The answers were taken from the column {quoted(control)}.")
            sheet.drop([control])
            sheet.put(label=controls[control])
    sheet.adopt(answered_at="updatedat", seconds="leadtime")
    sheet.adopt(answered_at="createdat")


def prodigy(sheet: Sheet) -> None:
    """`answer` says whether `label`, or the options in `accept`, are right."""
    if (
        not sheet.spare("answer")
        or not {*sheet.words(answer := sheet.spare("answer")[0])} <= _PRODIGYS_ANSWERS
    ):
        return
    sheet.adopt(annotator="annotatorid", answered_at="timestamp")
    sheet.adopt(annotator="sessionid")
    verdicts, asked = sheet.words(answer), sheet.header("label")
    if "accept" in sheet.batch.columns:
        labels, others = sheet.batch.values("accept"), None
    elif asked and sheet.roles.holds_classes(labels := sheet.batch.values(asked)):
        others = sheet.classes[::-1] if len(sheet.classes) == 2 else None
    else:  # The question is no class, so the classes must be its yes and no.
        labels, others = verdicts, None
        verdicts = [verdict.replace("reject", "accept") for verdict in verdicts]

    def meant(label: Any, verdict: str) -> Any:
        if (
            verdict == "reject"
            and others
            and (code := sheet.roles.class_of(str(label))) is not None
        ):
            return others[code]
        return None if verdict == "ignore" else label

    sheet.put(label=list(map(meant, labels, verdicts)))
    sheet.drop([answer, *sheet.spare("accept")])
    why = "as a reject does not say which class is right"
    sheet.leave_out([verdict == "reject" and not others for verdict in verdicts], why)


def argilla(sheet: Sheet) -> None:
    """Only a response that was submitted counts: no draft, and no model's suggestion."""
    if {"annotation", "annotation_agent", "status"} <= sheet.batch.columns.keys():  # version 1
        sheet.leave_out([one != "validated" for one in sheet.words("status")], "as not validated")
        sheet.adopt(label="annotation", annotator="annotationagent")
    elif questions := _responses(sheet):
        wanted = sheet.roles.mapped.get("label", [""])[0].removesuffix(".responses")
        values = {name: [one.get("value") for _, one in own] for name, own in questions.items()}
        if (name := wanted or sheet.holding_classes(values)) not in questions:
            raise TableError(
                f"Argilla's questions are {listed(questions)}. Name the one that has the job's "
                'classes with `columns`, as in {"label": "its name"}.'
            )
        said = questions[name]
        sheet.spread([(row, one.get("user_id"), one.get("value")) for row, one in said])
        statuses = [one.get("status") or "submitted" for _, one in said]
        sheet.leave_out([one != "submitted" for one in statuses], "as a draft or discarded")


def _responses(sheet: Sheet) -> dict[str, list[tuple[int, dict[str, Any]]]]:
    """By question, each with its row: from three columns of lists, or from objects."""
    found: dict[str, list[tuple[int, dict[str, Any]]]] = {}
    columns = sheet.batch.columns
    for header in columns:
        parts = [header, f"{header}.users", f"{header}.status"]
        if parts[1] in columns:
            lists = [map(nested, sheet.batch.values(part)) for part in parts if part in columns]
            found[header.removesuffix(".responses")] = [
                (row, dict(zip(("value", "user_id", "status"), one, strict=False)))
                for row, cells in enumerate(zip(*lists, strict=True))
                if all(isinstance(cell, list) for cell in cells)
                for one in zip(*cells, strict=False)
            ]
        elif header == "responses" or f"{header}-suggestion" in columns:
            for row, cell in enumerate(map(nested, sheet.batch.values(header))):
                for name, own in (cell if isinstance(cell, dict) else {header: cell}).items():
                    for one in own if isinstance(own, list) else ():
                        if isinstance(one, dict) and "user_id" in one:
                            found.setdefault(name, []).append((row, one))
    return found
