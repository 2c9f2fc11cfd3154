"""Which item a row is about. Other tools renumber items, so its text outranks its id."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ulam.errors import Invalid
from ulam.files import AnswerFile, plain_text, quoted
from ulam.schemas.content import Content, readable
from ulam.store.parts import StoredItem
from ulam.wording import counted

_LONG_FOR_CHANCE = 20  # characters: no other column holds such a text by accident


class ItemMatcher:
    def __init__(self, stored: Iterable[StoredItem]) -> None:
        self._stored = stored  # read only if there is something to match
        self._moved: list[tuple[str, str]] = []

    def find(self, id: str, text: str | None, image: str | None, place: str) -> StoredItem:
        item, found = self._by_id.get(id), self._showing(id, text, image)
        if item and (found is None or id in found):
            return item
        if found and len(found) == 1:
            [own] = found
            if id:
                self._moved.append((id, own))
            return self._by_id[own]
        if found is None:
            raise Invalid(f"The job has no item {quoted(id or text or image)} ({place}).")
        raise Invalid(
            f"At {place}: the {'text' if text else 'image'} {quoted(text or image)} "
            + (f"is not that of the job's item {quoted(id)}, and " if item else "")
            + f"belongs to {'several' if found else 'none'} of the job's items. If the ids are "
            "right, send the file without that column."
        )

    def check_numbers(self, file: AnswerFile) -> None:
        """Any table has a row 1, so numbers that are the job's ids may still not mean its items."""
        if file.other_text and (self._by_text or self._by_image):
            raise Invalid(
                f"No text or image in the file is one of the job's, such as "
                f"{quoted(file.other_text)}, so these answers seem to be about other items. If "
                'the ids are right, map them to the item with `columns`, as in {"item": "id"}.'
            )
        if not file.index or any(id != str(n) for n, id in enumerate(self._by_id, 1)):
            return
        if str(len(self._by_id)) not in (row.item for row in file.rows):
            raise Invalid(
                "The file's index may count from 0, as in pandas, and the job's items count from "
                "1. Send each item's text too. If the index holds the job's ids, map it to the "
                f'item with `columns`, as in {{"item": {quoted(file.index)}}}.'
            )

    def shown_as(self, cells: Iterable[object], header: str = "") -> str | None:
        """Whether these are the items' "text" or "image". Numbers could be anything."""
        texts = [cell for cell in cells if isinstance(cell, str) and any(map(str.isalpha, cell))]
        field = self._fields.get(header.removeprefix("field:"), {})
        known = [text for text in map(plain_text, texts) if text in self._by_text or text in field]
        if 2 * len(known) > len(texts) or any(len(text) >= _LONG_FOR_CHANCE for text in known):
            return "text"
        if texts and 2 * sum(text.strip() in self._by_image for text in texts) > len(texts):
            return "image"
        return None

    def is_elsewhere(self, id: str, text: str | None, image: str | None) -> bool:
        """Whether this is what some other item shows."""
        found = self._showing(id, text, image)
        return bool(found and id not in found)

    def _showing(self, id: str, text: str | None, image: str | None) -> set[str] | None:
        """The ids of the items that show this, or None if there is nothing to compare."""
        item, image = self._by_id.get(id), (image or "").strip()
        if item and text in (None, "", item.text) and image in ("", item.image):
            return {id}
        found: set[str] | None = None
        if (text := plain_text(text or "")) and self._by_text:
            indexes = self._by_text, *self._fields.values()
            found = set[str]().union(*(index.get(text, ()) for index in indexes))
        # A tool may have given the image an address of its own, and then the text has to do.
        if image and self._by_image and (found is None or image in self._by_image):
            showing = self._by_image.get(image, set())
            found = showing if found is None else found & showing
        return found

    def warnings(self) -> list[str]:
        return [
            f"Matched by text or image, as their ids are not the job's: "
            f"{counted(len(self._moved), 'row')}. "
            f"The file's {quoted(id)} is the job's {quoted(own)}."
            for id, own in self._moved[:1]
        ]

    @cached_property
    def _by_id(self) -> dict[str, StoredItem]:
        return {item.id: item for item in self._stored}

    @cached_property
    def _by_text(self) -> dict[str, set[str]]:
        """An item's own text, and all of its words as a Label Studio export has them."""
        return _index(
            (plain_text(text or ""), id)
            for id, item in self._by_id.items()
            for text in {item.text, readable(item.text, item.content)}
        )

    @cached_property
    def _fields(self) -> dict[str, dict[str, set[str]]]:
        """In a job with no texts, by name: the fields that tell most items apart."""
        if any(item.text for item in self._by_id.values()):
            return {}
        pairs = defaultdict(list)
        for id, item in self._by_id.items():
            for name, text in Content.from_stored(item.content).fields.items():
                pairs[name].append((plain_text(text), id))
        indexes = {name: _index(own) for name, own in pairs.items()}
        return {name: one for name, one in indexes.items() if 2 * len(one) > len(self._by_id)}

    @cached_property
    def _by_image(self) -> dict[str, set[str]]:
        """And by recording, whose address tells an item as well."""
        return _index(
            (address or "", id)
            for id, item in self._by_id.items()
            for address in (item.image, item.content and Content.from_stored(item.content).audio)
        )


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    ids = defaultdict(set)
    for shown, id in pairs:
        if shown:
            ids[shown].add(id)
    return ids
