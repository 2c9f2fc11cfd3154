"""Which column is what: the standard headers, and the user's own as `columns` maps them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from ulam.files.batch import flaw, scalar_text
from ulam.files.errors import TableError, TooLarge, listed, quoted
from ulam.files.labels import folded, is_missing, unwrapped
from ulam.files.limits import MAX_COLUMNS, MAX_GLOBS, MAX_NAME_LENGTH, MAX_PATTERN_LENGTH

CONTENT_KEYS = ("messages", "choices", "audio", "images", "fields")
POOL_KEYS = (
    "id", "text", "image", *CONTENT_KEYS, "gold", "hypotheses", "probabilities", "features",
    "metadata",
)  # fmt: skip
LONG_KEYS = ("hypothesis", "prediction", "context")
ANSWER_KEYS = ("item", "annotator", "label", "note")
ANSWER_DETAILS = (
    "note_vector", "seconds", "answered_at", "purpose", "excluded", "machine", "expert", "text",
    "image",
)  # fmt: skip
# A column's role is the name of its key, but for these.
ROLE_OF_KEY: dict[str, Any] = {
    "hypotheses": "hypothesis",
    "probabilities": "probability",
    "features": "feature",
    "fields": "field",
}

_OPTIONAL = {"metadata", "gold", "note", *ANSWER_DETAILS} - {"text", "image"}
_CONTROL_KEYS = ("label", "note")  # for a pool, only Label Studio's controls
_GROUPS = {
    "pred": "hypotheses",
    "prob": "probabilities",
    "feature": "features",
    "field": "fields",
    "metadata": "metadata",
}
_PREFIXED = re.compile(
    r"\s*(pred|prob|feature|field|metadata)\s*[:：](.*)", re.IGNORECASE | re.DOTALL | re.ASCII
)
# With free text, these columns are about one hypothesis's output. Otherwise they are metadata.
BESIDE = re.compile(r"\s*(context|judge)\s*[:：](.*)", re.IGNORECASE | re.DOTALL | re.ASCII)


class Roles:
    """Sorts headers, as they turn up, under the keys of `columns`."""

    def __init__(
        self,
        columns: Mapping[str, Any] | None,
        keys: tuple[str, ...],
        class_of: Callable[[str], int | None] = lambda label: None,
    ) -> None:
        self.keys, self.class_of = keys, class_of
        self.mapped = _checked(columns, keys)
        self.headers: dict[str, tuple[str, str]] = {}  # header → its key and its name
        self.forgotten: set[str] = set()
        self._given: dict[str, str] = {}
        self._named: dict[tuple[str, str], str] = {}
        self._used: set[tuple[str, str]] = set()
        self._exact: dict[str, list[tuple[str, str]]] = {}
        self._globs: list[tuple[str, str]] = []
        for key, patterns in self.mapped.items():
            for pattern in patterns:
                self._exact.setdefault(folded(pattern), []).append((key, pattern))
                if key in _GROUPS.values() and ("*" in pattern or "?" in pattern):
                    self._globs.append((key, pattern))
        if len(self._globs) > MAX_GLOBS:
            raise TooLarge(f"`columns` has more than the limit of {MAX_GLOBS} globs.")

    def is_class(self, label: str) -> bool:
        return self.class_of(label) is not None

    def add(self, headers: Iterable[str]) -> None:
        for header in headers:
            if header not in self.headers:
                self.headers[header] = self._assign(header)

    def keep_as_metadata(self, header: str) -> None:
        key, _ = self.headers[header]
        del self._named[key, key]
        self.headers[header] = "metadata", header.strip()

    def give(self, header: str, key: str) -> None:
        """A role that the column's values show, whatever its header says."""
        self.forget(header)
        self._given[header] = key
        self.add([header])

    def forget(self, header: str) -> None:
        """For a column that a layout has taken away."""
        self.forgotten.add(header)
        if known := self.headers.pop(header, None):
            self._named.pop((known[0], folded(known[1])), None)

    def one(self, key: str) -> str | None:
        return self._named.get((key, key))

    def all(self, key: str) -> list[str]:
        return [header for header, (found, _) in self.headers.items() if found == key]

    def names(self, key: str) -> list[str]:
        return [name for found, name in self.headers.values() if found == key]

    def is_mapped(self, header: str) -> bool:
        name = folded(header)
        return bool(header in self._given or self._exact.get(name) or self._matching_globs(name))

    def mapped_names(self) -> list[str]:
        return [name for names in self.mapped.values() for name in names]

    def knows(self, cell: str) -> bool:
        """Whether this cell would mean something as a header, which marks the header row."""
        name = folded(cell)
        return bool(
            name in self._exact
            or (name in self.keys and name not in (*_GROUPS.values(), *LONG_KEYS))
            or _PREFIXED.match(cell)
            or any(folded(glob) != "*" for _, glob in self._matching_globs(name))
        )

    def is_optional(self, header: str) -> bool:
        """Whether a row may end before this column."""
        return self.key_of(header) in _OPTIONAL and folded(header) != "id"

    def holds_classes(self, cells: list[Any]) -> bool:
        """Whether a column's values are mostly the job's classes."""
        texts = Counter((scalar_text(cell) or "").strip() for cell in cells if cell != [])
        known = sum(count for text, count in texts.items() if self.is_class(text))
        others = sum(count for text, count in texts.items() if text and not is_missing(text))
        return known > 0.7 * others

    def take(self, key: str) -> str | None:
        """Withdraw a mapping that the format's reader applies itself."""
        names = self.mapped.get(key, [])
        for name in names:
            self._exact[folded(name)].remove((key, name))
            del self.mapped[key]
        return names[0] if names else None

    def mark_found(self, headers: Iterable[str]) -> None:
        for name in map(folded, headers):
            self._used.update(self._exact.get(name, ()), self._matching_globs(name))

    def as_columns(self) -> dict[str, Any]:
        """The mapping, less what was withdrawn and with what was given."""
        mapped = self.mapped | {key: [header] for header, key in self._given.items()}
        return {k: names if k in _GROUPS.values() else names[0] for k, names in mapped.items()}

    def check_all_found(self, keys: Iterable[str] = ()) -> None:
        for key in keys or self.mapped:
            for pattern in self.mapped.get(key, ()):
                if (key, pattern) not in self._used:
                    raise TableError(
                        f"`columns` gives {quoted(pattern)} for {key}, but no header matches it. "
                        f"The headers are {listed(self.headers, 30)}."
                    )

    def _matching_globs(self, name: str) -> list[tuple[str, str]]:
        # Only * and ? are wild: brackets are common in the names of models.
        return [
            (key, glob)
            for key, glob in self._globs
            if fnmatchcase(name, folded(glob).replace("[", "[[]"))
        ]

    def _assign(self, header: str) -> tuple[str, str]:
        if cause := flaw(header):
            raise TableError(f"The header {cause}")
        key = self.key_of(header)
        name = own_name(header, key) if key in _GROUPS.values() else key
        if (other := self._named.setdefault((key, folded(name)), header)) != header:
            raise TableError(
                f"The columns {quoted(other)} and {quoted(header)} have the same name, "
                f"{quoted(name)}. Rename or remove one."
            )
        return key, name

    def key_of(self, header: str) -> str:
        """An exact mapping comes first, then a standard header, then a glob."""
        name = folded(header)
        exact, globs = self._exact.get(name, []), self._matching_globs(name)
        self._used.update(exact, globs)
        if header in self._given:
            return self._given[header]
        # A glob comes before these too: "audio" is as likely the name of a hypothesis.
        if not exact and not (globs and name in CONTENT_KEYS):
            key = name.replace(" ", "_")
            if key in self.keys and key not in (*self.mapped, *_GROUPS.values()):
                return key
            if (prefixed := _PREFIXED.match(header)) and "hypotheses" in self.keys:
                return _GROUPS[prefixed[1].lower()]
        keys = sorted({key for key, _ in exact or globs})
        if len(keys) > 1:
            raise TableError(f"`columns` gives {quoted(header)} for both {' and '.join(keys)}.")
        if keys and keys[0] not in self.keys:
            raise TableError(
                f"`columns` takes {keys[0]} for answers and Label Studio tasks only. "
                f"Its keys here are {', '.join(self.keys)}."
            )
        return keys[0] if keys else "metadata"


def is_prefixed(cell: str) -> bool:
    return bool(_PREFIXED.match(cell) or BESIDE.match(cell))


def own_name(header: str, key: str) -> str:
    prefixed = _PREFIXED.match(header)
    if key == "metadata":
        return (prefixed[2] if prefixed and prefixed[1].lower() == key else header).strip()
    name = unwrapped(prefixed[2] if prefixed else header)
    if not name:
        raise TableError(f"The header {quoted(header)} needs a name after the colon.")
    if len(name) > MAX_NAME_LENGTH * (2 if key == "probabilities" else 1):
        raise TooLarge(
            f"The header {quoted(header)} is longer than the limit of {MAX_NAME_LENGTH} characters."
        )
    return name


def _checked(columns: object, keys: tuple[str, ...]) -> dict[str, list[str]]:
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise TableError('`columns` must be an object, such as {"text": "body"}.')
    mapped = {}
    for key, value in columns.items():
        if key not in (*keys, *_CONTROL_KEYS, *(LONG_KEYS if "id" in keys else ())):
            raise TableError(f"`columns` has no key {quoted(key)}. Its keys are {', '.join(keys)}.")
        many = key in _GROUPS.values()
        if value is None:
            continue
        names = list(value) if many and isinstance(value, list | tuple) else [value]
        if len(names) > MAX_COLUMNS or not all(map(_is_pattern, names)):
            wanted = "a list of headers or globs" if many else "one header"
            raise TableError(f"`columns` must give {wanted} for {key}, not {quoted(value)}.")
        mapped[key] = names
    return mapped


def _is_pattern(name: object) -> bool:
    return isinstance(name, str) and 0 < len(name.strip()) <= MAX_PATTERN_LENGTH
