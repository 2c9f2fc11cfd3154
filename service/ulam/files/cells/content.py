"""What an item shows besides its text and image, kept as one JSON object an item."""

import json
from collections.abc import Callable
from typing import Any

from ulam.files.batch import Batch, flaw, too_long
from ulam.files.cells.choices import by_class, options
from ulam.files.cells.media import address
from ulam.files.cells.messages import conversation
from ulam.files.cells.values import nested
from ulam.files.errors import TableError, TooLarge, listed, quoted
from ulam.files.labels import folded
from ulam.files.limits import MAX_IMAGE_LENGTH, MAX_TEXT_LENGTH
from ulam.files.roles import Roles

_SCHEMES = ("https://", "http://", "data:")


def _address(value: object) -> str | None:
    is_address = isinstance(value, str) and value.strip()[:8].lower().startswith(_SCHEMES)
    return str(value).strip() if is_address else None


def _addresses(value: object) -> list[str | None] | None:
    found = [_address(address(one)) for one in value] if isinstance(value, list) else []
    return found if found and all(found) else None


# By key: what reads a cell, giving None for another shape; the shape in words; and its limit.
_SHAPES: dict[str, tuple[Callable[[Any], Any], str, int]] = {
    "messages": (
        conversation,
        'a list such as [{"role": "user", "content": "Hi"}]',
        MAX_TEXT_LENGTH,
    ),
    "choices": (options, 'a list of options such as ["Paris", "Rome"]', MAX_TEXT_LENGTH),
    "images": (_addresses, "a list of URLs or data URIs", MAX_IMAGE_LENGTH),
    "audio": (_address, "a URL or a data URI", MAX_IMAGE_LENGTH),
}


class ContentReader:
    def __init__(self, roles: Roles, classes_given: bool) -> None:
        self._roles, self._classes_given = roles, classes_given
        self._seen: set[str] = set()  # the keys that have had a value
        self._warnings: list[str] = []

    @property
    def has_words(self) -> bool:
        return bool(self._seen - {"audio", "images"})

    def read(self, batch: Batch) -> list[str]:
        """An object for each row, or "" where it has nothing. `with_classes` completes them."""
        columns = {
            key: self._column(batch, header, key)
            for key in _SHAPES
            if (header := self._roles.one(key)) in batch.columns
        }
        if fields := {
            self._roles.headers[header][1]: batch.strings(header, MAX_TEXT_LENGTH)
            for header in self._roles.all("fields")
            if header in batch.columns
        }:
            self._seen.add("fields")
            columns["fields"] = [
                {name: text for name, text in zip(fields, texts, strict=True) if text}
                for texts in zip(*fields.values(), strict=True)
            ]
        if not columns:
            return [""] * len(batch)
        rows = zip(*columns.values(), strict=True)
        return [_json(dict(zip(columns, row, strict=True))) for row in rows]

    def with_classes(
        self, contents: list[str], metadata: list[str], labels: list[str]
    ) -> list[str]:
        """Put each option in `contents` under its class, and return those classes."""
        if "choices" not in self._seen:
            return []
        items = (json.loads(content or "{}").get("choices", {}) for content in contents)
        try:
            keyed = by_class(list(items), labels, self._classes_given)
        except TableError as error:
            if "choices" in self._roles.mapped:
                raise
            self._give_up_choices(contents, metadata, str(error))
            return []
        for row, choices in enumerate(keyed):
            if choices:
                contents[row] = _json(json.loads(contents[row]) | {"choices": choices})
        return list(dict.fromkeys(name for choices in keyed for name in choices))

    def _give_up_choices(self, contents: list[str], metadata: list[str], cause: str) -> None:
        """The name alone may mean something else than the classes."""
        header = self._roles.one("choices") or ""
        self._seen.remove("choices")
        self._roles.keep_as_metadata(header)
        self._warnings.append(f"The column {quoted(header)} is kept as metadata: {cause}")
        for row, content in enumerate(json.loads(one or "{}") for one in contents):
            if choices := content.pop("choices", None):
                kept = json.loads(metadata[row]) | {header.strip(): choices}
                contents[row], metadata[row] = _json(content), json.dumps(kept, ensure_ascii=False)

    def warnings(self) -> list[str]:
        hypotheses = set(map(folded, self._roles.names("hypotheses")))
        if named := [name for name in self._roles.names("fields") if folded(name) in hypotheses]:
            return [
                *self._warnings,
                f"Annotators will see the fields {listed(named)}, which have the names of "
                "hypotheses. That may bias them: rename the fields.",
            ]
        return self._warnings

    def _column(self, batch: Batch, header: str, key: str) -> list[Any]:
        read, shape, limit = _SHAPES[key]
        values: list[Any] = [None] * len(batch)
        for row, cell in enumerate(batch.values(header)):
            if isinstance(cell, str) and len(cell) > max(limit, MAX_IMAGE_LENGTH):
                raise batch.error(row, header, too_long(cell, limit), TooLarge)
            if (written := nested(cell)) in (None, "", [], {}):
                continue
            if (value := read(written)) is None:
                cause = f"{quoted(cell)} is not {shape}."
                if key in self._seen or key in self._roles.mapped:
                    raise batch.error(row, header, cause)
                # The name alone may mean something else, such as a count of messages.
                self._roles.keep_as_metadata(header)
                self._warnings.append(f"The column {quoted(header)} is kept as metadata: {cause}")
                break
            text = json.dumps(value, ensure_ascii=False)
            if len(text) > limit:
                raise batch.error(row, header, too_long(text, limit), TooLarge)
            if fault := flaw(text):
                raise batch.error(row, header, fault)
            self._seen.add(key)
            values[row] = value
        return values


def _json(content: dict[str, Any]) -> str:
    present = {key: value for key, value in content.items() if value}
    return json.dumps(present, ensure_ascii=False) if present else ""
