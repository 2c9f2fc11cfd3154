"""When an answer was given, as seconds since the epoch. A time with no zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import cast

from dateutil import parser

from ulam.files.batch import scalar_text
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
_ASK = 'Give `dates` as "day-first" or "month-first".'


def timestamp(value: object, day_first: bool = False) -> float | None:
    if not (text := (scalar_text(value) or "").strip()) or is_missing(text) or text == "NaT":
        return None
    if (epoch := _EPOCH.fullmatch(text)) and not _TO_THE_MINUTE.fullmatch(text):
        return float(f"{epoch[1]}.{epoch[2]}{epoch[3] or 0}")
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


class DateOrder:
    """Whether 03/04/2025 is in March or in April, as the file's other dates show."""

    def __init__(self, stated: str | None) -> None:
        self._stated = stated
        self._proof: dict[str, str] = {}  # a date for each order that one needs
        self._doubt = ""

    def note(self, value: object, place: str) -> bool:
        """Returns whether the order matters to this value."""
        date = _YEAR_LAST.search(text := scalar_text(value) or "")
        if date is None or int(date[1]) == int(date[3]):
            return False
        cell = f"{quoted(text)} at {place}"
        if int(date[3]) > 12:
            self._proof.setdefault("month-first", cell)
        elif int(date[1]) > 12 or "." in date[2]:
            self._proof.setdefault("day-first", cell)
        else:
            self._doubt = self._doubt or cell
        return True

    def is_day_first(self) -> bool:
        orders = {*self._proof, *filter(None, [self._stated])}
        if len(orders) > 1:
            cells = " and ".join(f"{cell} is {order}" for order, cell in self._proof.items())
            raise TableError(
                f"The dates must all be {self._stated or 'in one order'}, but {cells}."
            )
        if not orders and self._doubt:
            raise TableError(
                f"The date {self._doubt} could start with the day or the month. {_ASK}"
            )
        return orders == {"day-first"}
