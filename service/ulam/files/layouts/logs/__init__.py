"""The logs of evaluation tools. Each is a module whose `read` gives a `Log`, or None."""

from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import first_object
from ulam.files.layouts.logs import batches, helm, inspect_ai, lm_eval, promptfoo
from ulam.files.layouts.logs.base import Log

LOGS = (lm_eval.read, inspect_ai.read, promptfoo.read, batches.read, helm.read)


def read_log(file: OpenFile) -> Log | None:
    first = first_object(file)
    return next(filter(None, (read(file, first) for read in LOGS)), None)
