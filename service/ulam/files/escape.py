"""Keep text from running as a formula in a spreadsheet, in a way that import can undo.

Such text gets an apostrophe in front. So does text that already looks escaped, which is what
makes the escape reversible.
"""

import re

FORMULA_START = r"(?:[\t\r]|[ \n\t\r]*[-=+@＝＋－＠])"
_NEEDS_ESCAPE = re.compile(f"'*{FORMULA_START}")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def escaped(text: str) -> str:
    if _NEEDS_ESCAPE.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return "'" + text
    return text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _NEEDS_ESCAPE.match(text) else text
