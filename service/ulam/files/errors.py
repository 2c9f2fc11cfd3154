"""Why a file is refused, and how its contents are quoted in messages."""

import json
from collections.abc import Collection
from itertools import islice

from ulam.files.limits import MAX_NESTING

HOW_TO_MAP = (
    'Map the text and the hypotheses with `columns`, as in {"text": "body", "hypotheses": ["a"]}. '
    'Where each model has a file, map the prediction with `columns`, as in {"prediction": "reply"}.'
)


class TableError(ValueError):
    """The file cannot be read as it stands. The message names the cause and the place."""


class TooLarge(TableError):
    """The file is past one of the limits in `limits`."""


def quoted(value: object, length: int = 60) -> str:
    """Show a user's value briefly, with whatever could not be printed or stored escaped."""
    text = str(value)
    if len(text) > length:
        text = text[:length] + "…"
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace").decode()


def listed(values: Collection[object], most: int = 12) -> str:
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def too_deep(place: str) -> TooLarge:
    return TooLarge(f"At {place}: the nesting is deeper than the limit of {MAX_NESTING} levels.")


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLarge(f"The file has more than the limit of {limit:,} {what}.")
