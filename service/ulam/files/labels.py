"""The one rule for telling whether two spellings are the same label or the same header."""

import json
import os.path
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

from ulam.files.errors import TableError, TooLarge, quoted
from ulam.files.limits import MAX_CLASSES, MAX_NAME_LENGTH

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
# Leading zeros and bare exponents mark codes ("007", "1e3"), which stay as they are.
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})(\.[0-9]{1,20}(e[+-]?[01]?[0-9])?|,[0-9]{1,2})?")
_MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "\\n")
_LIST_OF_ONE = re.compile(
    r"""[\[(]\s*(?:np\.\w+\()?(?:'([^']*)'|"([^"]*)"|"""
    r"""(-?[0-9.]+|[Tt]rue|[Ff]alse)|None|nan|null)?\)?,?\s*[\])]"""
)


def folded(text: str) -> str:
    """Drop what a reader would not notice: letter case, outer spaces, how accents are stored."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).replace("−", "-")
    return unwrapped(text).casefold()


def unwrapped(text: str) -> str:
    """A spreadsheet wraps a long name, and a line break would let it pass for two rows."""
    return (
        text.strip()
        if text.isprintable()
        else " ".join(filter(None, map(str.strip, text.splitlines())))
    )


def label_key(label: str) -> str:
    """Equal for two labels exactly when they name one class."""
    key = folded(label)
    if _NUMBER.fullmatch(key):
        number = Decimal(key.replace(",", "."))
        if number == int(number):
            return str(int(number))
    return key


def is_missing(label: str) -> bool:
    """As R, pandas, SQL and spreadsheets write an empty cell. "none" is too likely a class."""
    return label.strip() == "None" or folded(label) in _MISSING


def unlisted(label: str) -> str:
    """The one label in a list that was saved as text, such as ['pos']; "" for an empty list."""
    found = _LIST_OF_ONE.fullmatch(label.strip())
    if found and found[2]:
        with suppress(ValueError):
            return str(json.loads(f'"{found[2]}"'))  # for its escapes
    return label if found is None else next(filter(None, found.groups()), "")


def plain_text(text: str) -> str:
    """Equal for two texts that differ only in spacing and in how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", unwrapped(name))


def shared_start(texts: Sequence[str]) -> int:
    """The number of characters with which all the texts begin."""
    return len(os.path.commonprefix(texts))  # noqa: RUF071


def class_name(label: str) -> str:
    """The name of a class that was inferred from this spelling of it."""
    key = label_key(label)
    return key if key != folded(label) else tidy_name(label)


def sorted_classes(names: Iterable[str]) -> list[str]:
    """Numbers by value, then words alphabetically, with "class 2" before "class 10"."""

    def order(name: str) -> tuple[bool, Decimal, str]:
        key = label_key(name)
        if _NUMBER.fullmatch(key):
            return False, Decimal(key.replace(",", ".")), key
        return True, Decimal(0), re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), key)

    return sorted(names, key=order)


def class_matcher(classes: Sequence[str]) -> Callable[[str], int | None]:
    """Return a function from a label to its class's index, or to None if it is no class."""
    if len(classes) > MAX_CLASSES:
        raise TooLarge(f"There are {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    indexes: dict[str, int] = {}
    for index, name in enumerate(classes):
        if len(name) > MAX_NAME_LENGTH:
            raise TooLarge(
                f"The class {quoted(name)} is longer than the limit of {MAX_NAME_LENGTH} "
                "characters."
            )
        key = label_key(name)
        if not key:
            raise TableError("A class needs a name, because an empty label means no label.")
        if indexes.setdefault(key, index) != index:
            raise TableError(
                f"The classes {quoted(classes[indexes[key]])} and {quoted(name)} cannot be told "
                "apart: labels match regardless of letter case and outer spaces, and 1.0 is 1."
            )
    return lambda label: indexes.get(label_key(label))
