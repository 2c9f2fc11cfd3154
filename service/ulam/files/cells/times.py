"""When an answer was given, as seconds since the epoch. A time with no zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import cast

from dateutil import parser

from ulam.files.batch import Batch, scalar_text
from ulam.files.errors import TableError, quoted
from ulam.files.labels import is_missing

# Seconds from 1973 on, or the same in thousandths, millionths or billionths.
_EPOCH = re.compile(r"([0-9]{9,10})((?:[0-9]{3}){0,3})(?:\.([0-9]+))?")
_TO_THE_MINUTE = re.compile(r"20[0-9]{10}")  # as milliseconds it would be in 1976
_YEAR_LAST = re.compile(
    r"(?<![0-9:./-])([0-9]{1,2})([/.-]|\. | )([0-9]{1,2})\2([0-9]{4}|[0-9]{2})(?![0-9:])"
)
_AS_GO_WRITES = re.compile(r"(?<=[+-][0-9]{4}) [A-Z]{2,5}$")
_AS_JAVASCRIPT_WRITES = re.compile(r"(?:GMT|UTC)(?=[+-])|\(.*\)$")  # dateutil would flip the sign
# Hours ahead of UTC. CST, IST and BST each name more than one zone.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES |= {"CET": 1, "CEST": 2, "JST": 9}
_LONGEST = 100
_SERIAL = re.compile(r"[3-6][0-9]{4}([.,][0-9]+)?")  # a spreadsheet's days, from 1982 to 2091
_SERIAL_OF_1970 = 25569
# A workbook gives a duration as a time on its day zero.
_DURATION = re.compile(
    r"(?:([0-9]{1,4}) days?,? |1899-12-3[01] )?"
    r"([0-9]{1,5}):([0-5][0-9]):([0-5][0-9](?:[.,][0-9]+)?)"
)


def timestamp(value: object, day_first: bool = False) -> float | None:
    if not (text := (scalar_text(value) or "").strip()) or is_missing(text) or text == "NaT":
        return None
    if (epoch := _EPOCH.fullmatch(text)) and not _TO_THE_MINUTE.fullmatch(text):
        return float(f"{epoch[1]}.{epoch[2]}{epoch[3] or 0}")
    if _SERIAL.fullmatch(text):
        return round((float(text.replace(",", ".")) - _SERIAL_OF_1970) * 86400, 3)
    with suppress(ValueError, OverflowError):
        moment = _parsed(text, day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    raise TableError(
        f"{quoted(text)} is not a whole date in a zone that is clear. "
        "Write it in ISO 8601, such as 2025-01-31T14:05:00Z."
    )


def _parsed(text: str, day_first: bool) -> datetime:
    if not text.isdigit():  # Python would read some numbers as dates with no hyphens.
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if len(text) > _LONGEST:
        raise ValueError(text)
    text = _AS_GO_WRITES.sub("", _AS_JAVASCRIPT_WRITES.sub("", text))
    day_first &= bool(_YEAR_LAST.search(text))
    # What the text lacks is taken from the default, so two defaults show whether it lacks any.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if one != other:
        raise ValueError(text)
    return cast(datetime, one)


def _zone(name: str, offset: int) -> tzinfo:
    if name and offset is None and name not in _ZONES:
        raise ValueError(name)
    return timezone(timedelta(seconds=3600 * _ZONES.get(name, 0) if offset is None else offset))


def is_day_first(batch: Batch, header: str | None, stated: str | None) -> bool:
    """Whether 03/04/2025 is in April, as the column's other dates show."""
    cells: dict[str | None, str] = {}  # a date for each order that one needs, and one in doubt
    for row, value in enumerate(batch.values(header) if header else ()):
        if (date := _YEAR_LAST.search(scalar_text(value) or "")) and int(date[1]) != int(date[3]):
            order = "day-first" if int(date[1]) > 12 or "." in date[2] else None
            if (order := "month-first" if int(date[3]) > 12 else order) not in cells:
                cells[order] = f"{quoted(value)} at {batch.place(row)}"
    if len(orders := {*cells, stated} - {None}) > 1:
        found = " and ".join(f"{cell} is {order}" for order, cell in cells.items() if order)
        raise TableError(f"The dates must all be {stated or 'in one order'}, but {found}.")
    if cells and not orders:
        raise TableError(
            f"The date {cells[None]} could start with the day or the month. "
            'Give `dates` as "day-first" or "month-first".'
        )
    return orders == {"day-first"}


def duration(value: object) -> object:
    """The seconds in 0:01:35, as spreadsheets and pandas write it. Other cells stay as they are."""
    if not isinstance(value, str) or ":" not in value:
        return value
    if not (found := _DURATION.fullmatch(value.strip())):
        raise TableError(f"{quoted(value)} is not a clear duration. Write seconds, or h:mm:ss.")
    days, hours, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in found.groups()
    )
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
