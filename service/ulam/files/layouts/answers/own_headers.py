"""Who answered, and about which item, in a table whose headers are not Ulam's."""

import re
from collections.abc import Callable
from typing import Any

from ulam.files.batch import scalar_text
from ulam.files.errors import TableError, listed, quoted
from ulam.files.labels import folded, is_missing
from ulam.files.layouts.answers.sheet import Sheet, squashed
from ulam.files.layouts.row_index import INDEX, are_names
from ulam.files.roles import POOL_KEYS, is_prefixed

# Whether a column's first cells, under its name, are the "text" or the "image" of the job's items.
ShownAs = Callable[[list[Any], str], str | None]

_ANNOTATOR = "(worker|rater|coder|labell?er|annotator|turker|performer)(id|name|email)?"
_LIKE_A_TEXT = r"input[.:].*|(review|sentence|tweet|body|content|utterance)(text)?"
# Once its words are run together, such a header is no person's name.
_SUMMARY = re.compile(
    r"(gold|model|majority|consensus|final|(ground)?truth|pred(icted|iction)?|vote|label|class)+"
    r"|.*(suggestion|prediction).*|(llm|gpt).*"
)
_SAMPLE_ROWS = 20


def usual_names(sheet: Sheet) -> None:
    if sheet.has("label"):
        sheet.adopt(annotator=_ANNOTATOR, item="itemid" if not sheet.spare("id") else "")
        sheet.adopt(item="task" if sheet.header("annotator") == "worker" else "")  # as in Crowd-Kit


def spread_annotators(sheet: Sheet) -> None:
    """A table may have a column for each annotator, in which an empty cell is no answer."""
    if sheet.has("label") or sheet.has("annotator"):
        return
    is_class, columns = sheet.roles.is_class, {}
    for header in sheet.spare():
        words = squashed(header).replace(".", "")
        if not (is_prefixed(header) or folded(header) in POOL_KEYS or _SUMMARY.fullmatch(words)):
            texts = ((scalar_text(cell) or "").strip() for cell in sheet.batch.values(header))
            given = {r: t for r, t in enumerate(texts) if t and (is_class(t) or not is_missing(t))}
            # Half will do, so that a rater's typing slip is refused and does not drop their column.
            if 2 * sum(map(is_class, given.values())) >= len(given) > 0:
                columns[header] = given
    # One such column alone is more likely the label under another name.
    if sum(sheet.roles.holds_classes(list(given.values())) for given in columns.values()) > 1:
        sheet.drop(columns)
        sheet.spread([(r, name, text) for name in columns for r, text in columns[name].items()])
        sheet.warnings.append(f"Each of these columns was read as an annotator: {listed(columns)}.")


def check_one_annotator(sheet: Sheet, about: list[Any]) -> None:
    """Several answers about one thing may be several people's, whom another column names."""
    for header in sheet.spare() if len(set(about)) < len(about) else ():
        names = sheet.words(header)
        if len(set(zip(about, names, strict=True))) == len(about) and len(set(names)) < len(names):
            raise TableError(
                f"Some items have several rows, which {quoted(header)} tells apart. If it names "
                f'the annotators, map it with `columns`, as in {{"annotator": {quoted(header)}}}. '
                "If one person gave them all, give their name as `annotator`."
            )


def find_index(sheet: Sheet) -> str | None:
    """The index, if it names the items. Beside annotators' names, it may only count the rows."""
    headers, ids = [one for one in sheet.spare() if INDEX.fullmatch(folded(one))], None
    if not (sheet.has("item") or sheet.spare("id") or sheet.has("annotator")):
        ids = next((one for one in reversed(headers) if are_names(sheet.words(one))), None)
        sheet.adopt(item=re.escape(squashed(ids or "")))
    sheet.drop(header for header in headers if header != ids and not sheet.roles.is_mapped(header))
    return ids


def find_shown(sheet: Sheet, shown_as: ShownAs, all_shown: bool) -> str | None:
    """Another tool keeps an item's text under the name that it was given, and it checks the ids.

    Returns a text that annotators seem to have seen, if nothing that they saw is the job's.
    `all_shown` is for a tool that exports nothing else beside the answers.
    """
    columns: dict[tuple[str, str], list[Any]] = {}
    for header in () if sheet.has("text") else sheet.spare("(?!(id|query)$).*"):
        cells = sheet.batch.values(header)
        for key in cells[0] if isinstance(cells[0], dict) else ():
            columns[header, key] = [
                one.get(key) if isinstance(one, dict) else None for one in cells
            ]
        columns[header, ""] = cells
    samples = {place: cells[:_SAMPLE_ROWS] for place, cells in columns.items()}
    other = None
    # Of an item's several texts, the one that tells most items apart.
    for header, key in sorted(samples, key=lambda place: -len(set(map(str, samples[place])))):
        if sheet.roles.holds_classes(cells := samples[header, key]):
            continue
        if (role := shown_as(cells, key or header)) and not sheet.has(role):
            sheet.batch.columns[name := f"{header}.{key}".removesuffix(".")] = columns[header, key]
            sheet.roles.give(name, role)
        elif all_shown or re.fullmatch(_LIKE_A_TEXT, squashed(header)):
            texts = [one for one in cells if isinstance(one, str) and re.search(r"\D[ /]\D", one)]
            other = other or (texts[0] if 2 * len(texts) > len(cells) else None)
    return None if sheet.has("text") or sheet.has("image") else other
