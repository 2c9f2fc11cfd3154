"""Logs as one JSON object a line, with no tokens and none of the text that people wrote."""

import json
import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from ulam.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# A token can reach a path, as when a mail program escapes the # of a link.
_SECRET = re.compile(r'(?<=token=)[^\s"\\]+|ulam_[\w-]{20,}')


def configure_logging(settings: Settings) -> None:
    """Send every log to standard error. Other libraries are heard from warnings up."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("ulam").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)


class JsonFormatter(logging.Formatter):
    """`extra={"fields": {...}}` adds to a line's keys."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if current_request := request_id.get():
            entry["request_id"] = current_request
        if record.exc_info and (error := record.exc_info[1]):
            entry |= _describe(error)
        return _SECRET.sub("[hidden]", json.dumps(entry, default=str))


def _describe(error: BaseException) -> dict[str, object]:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    # Database drivers and validators quote the data they refused, after their first line.
    first_line = str(error).partition("\n")[0]
    frames = traceback.extract_tb(error.__traceback__)
    return {
        "error": f"{type(error).__name__}: {first_line:.300}",
        "traceback": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
    }
