"""True labels for items that a job already has."""

from dataclasses import replace

from ulam import files
from ulam.errors import Conflict, Invalid
from ulam.files import folded, quoted
from ulam.jobs.pools.columns import Array
from ulam.jobs.pools.matching import ItemMatcher
from ulam.store.parts import StoredItem


def with_gold(
    gold: Array, stored: list[StoredItem], source: files.Source, classes: list[str]
) -> tuple[Array, list[str]]:
    """The job's gold with the file's, and warnings. A pool file with a column `gold` will do."""
    headers = {folded(header): header for header, _, _ in files.read_headers(source)}
    if "gold" in headers:
        source = replace(source, columns={"label": headers["gold"], **(source.columns or {})})
    matcher, gold, places = ItemMatcher(stored), gold.copy(), dict[int, str]()
    file = files.read_answers(source, classes, matcher.shown_as, as_gold=True)
    matcher.check_numbers(file)
    rows = [row for row in file.rows if row.label is not None]
    if not rows:
        raise Invalid("The file has no labels. Give it the columns `id` and `gold`.")
    if guess := next((row for row in rows if row.machine), None):
        raise Invalid(f"The label at {guess.place} is a machine's, and so cannot be gold.")
    for row in rows:
        item = matcher.find(row.item, row.text, row.image, row.place)
        if (before := gold[item.position]) not in (-1, row.label):
            if item.position in places:
                raise Invalid(
                    f"The file gives the item {quoted(item.id)} two gold labels, "
                    f"at {places[item.position]} and {row.place}."
                )
            raise Conflict(
                f"The item {quoted(item.id)} already has the gold label {quoted(classes[before])}, "
                f"and {row.place} gives another. Gold cannot be changed."
            )
        if before < 0:
            gold[item.position], places[item.position] = row.label, row.place
    return gold, file.warnings + matcher.warnings()
