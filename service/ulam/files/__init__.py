"""Files in and out.

`formats` turn bytes into rows, `layouts` turn rows into a pool or answers with the help of `cells`,
and `writing` goes the other way. All four load on first use, because pyarrow is slow to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ulam.files.errors import HOW_TO_MAP, TableError, TooLarge, listed, quoted
from ulam.files.labels import class_matcher, folded, label_key, plain_text
from ulam.files.model import (
    ANONYMOUS,
    Annotation,
    AnswerFile,
    AnswerRow,
    Asks,
    ColumnRole,
    Mention,
    PoolFile,
    Source,
    Task,
    with_context,
    without_context,
)

if TYPE_CHECKING:
    from ulam.files.headers import read_headers as read_headers
    from ulam.files.layouts.answers.rows import read_answers as read_answers
    from ulam.files.layouts.joining.items import differing_texts as differing_texts
    from ulam.files.reading import read_pool as read_pool
    from ulam.files.writing.label_studio import write_tasks as write_tasks
    from ulam.files.writing.tables import write_table as write_table


__all__ = [
    "ANONYMOUS",
    "HOW_TO_MAP",
    "Annotation",
    "AnswerFile",
    "AnswerRow",
    "Asks",
    "ColumnRole",
    "Mention",
    "PoolFile",
    "Source",
    "TableError",
    "Task",
    "TooLarge",
    "class_matcher",
    "folded",
    "label_key",
    "listed",
    "plain_text",
    "quoted",
    "with_context",
    "without_context",
]
_HOMES = {
    "differing_texts": "layouts.joining.items",
    "read_answers": "layouts.answers.rows",
    "read_headers": "headers",
    "read_pool": "reading",
    "write_table": "writing.tables",
    "write_tasks": "writing.label_studio",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
