"""One small pool, and ways to write it and to compare what was read."""

import csv
import io

import openpyxl

from ulam.schemas.content import readable

CLASSES = ["bug", "idea"]
HEADER = ["id", "text", "pred:rules", "pred:llm"]
ROWS = [
    ["042", "Crème brûlée tab won't open", "bug", "bug"],
    ["42", 'Add "undo", please; soon', "idea", ""],
    ["2e5", "N/A", "bug", "idea"],
    ["98765432109876543210", "Two\nlines", "idea", "idea"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_workbook(rows=(HEADER, *ROWS)):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def labels(pool):
    return [[pool.classes[code] if code >= 0 else "" for code in row] for row in pool.predictions]


def table(pool):
    """The pool as rows like HEADER and ROWS."""
    rows = zip(pool.ids, pool.texts, labels(pool), strict=True)
    header = ["id", "text", *(f"pred:{name}" for name in pool.hypotheses)]
    return [header, *([id, text, *row] for id, text, row in rows)]


def choice(label, control="kind"):
    return {"from_name": control, "type": "choices", "value": {"choices": [label]}}


def mentions(message, *words):
    return all(word in message for word in words)


def votes(pool):
    """Each hypothesis's labels, with "-" where it abstains."""
    columns = zip(*labels(pool), strict=True)
    spelled = (" ".join(label or "-" for label in column) for column in columns)
    return dict(zip(pool.hypotheses, spelled, strict=True))


def seen(pool):
    """All that an annotator reads of each item."""
    none = [None] * len(pool.ids)
    return list(map(readable, pool.texts or none, pool.contents or none))
