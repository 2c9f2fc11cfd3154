"""Files in and out.

Each format's reader turns a file into batches of columns (`formats`), which `pool` and `answers`
interpret. The readers and writers load on first use, because pyarrow is slow to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ulam.files.errors import TableError, TooLarge
from ulam.files.labels import class_matcher
from ulam.files.model import Annotation, AnswerRow, AnswerTable, Column, Pool, Source, Task

if TYPE_CHECKING:
    from ulam.files.answers import read_answers
    from ulam.files.pool import read_pool
    from ulam.files.writing import write_table, write_tasks

__all__ = [
    "Annotation",
    "AnswerRow",
    "AnswerTable",
    "Column",
    "Pool",
    "Source",
    "TableError",
    "Task",
    "TooLarge",
    "class_matcher",
    "read_answers",
    "read_pool",
    "write_table",
    "write_tasks",
]
_HOMES = {
    "read_answers": "answers",
    "read_pool": "pool",
    "write_table": "writing",
    "write_tasks": "writing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
