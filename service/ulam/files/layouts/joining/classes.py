"""The classes of a log, where the job names none, and the labels that its options stand for."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from string import ascii_uppercase

from ulam.files.cells.coding import free_text_advice
from ulam.files.cells.outputs import bare
from ulam.files.errors import TableError, listed
from ulam.files.labels import class_matcher, class_name, is_missing, label_key, sorted_classes
from ulam.files.limits import MAX_NAME_LENGTH

_FEW, _MOST_GUESSED = 3, 100
_LIKE_A_LABEL = re.compile(r"[^\s:,.!?]{1,30}( [^\s:,.!?]{1,30})?")
_NUMBER = re.compile(r"\W{0,2}[0-9][0-9.,/]*")
_LETTER = re.compile(r"(?s)\(?([A-Za-z])(?:[.):]\s*(.*))?")


def letter(index: int) -> str:
    return ascii_uppercase[index] if index < len(ascii_uppercase) else str(index + 1)


def chosen(label: str, choices: Sequence[str]) -> int | None:
    """The option that a label names: by its letter, in full, or both."""
    keys = [label_key(bare(option)) for option in choices]
    found = _LETTER.fullmatch(label := bare(label))
    index = ascii_uppercase.index(found[1].upper()) if found else len(keys)
    if found and index < len(keys) and label_key(bare(found[2] or "")) in ("", keys[index]):
        return index
    return keys.index(label_key(label)) if label_key(label) in keys else None


def are_lettered(
    choices: Iterable[Sequence[str]], classes: Sequence[str] | None, translate: Callable[[str], str]
) -> bool:
    """Options are the classes if all items share them. Otherwise the classes are A, B, C."""
    sets = {frozenset(options) for options in choices if options}
    if not classes or not sets:
        return len(sets) > 1
    match = class_matcher(classes)
    if match(translate("A")) is None:
        return False
    return len(sets) > 1 or any(match(translate(option)) is None for option in sets.pop())


def distinct(labels: Iterable[str]) -> list[str]:
    """The first spelling of each."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(label_key(label), class_name(label))
    return [name for key, name in spellings.items() if key]


def of_free_text(references: list[str], outputs: Counter[str], warnings: list[str]) -> list[str]:
    """The references, or else the outputs, if they are a closed set. Outputs count once an item."""
    written = distinct(bare(text) for text, _ in outputs.most_common() if not is_missing(text))
    labels, source = Counter(references), "references"
    if len(distinct(references)) < 2 or len(references) < outputs.total() / 100:
        labels, source = outputs + labels, "outputs"
    classes = sorted_classes(distinct(bare(text) for text in labels if not is_missing(text)))
    if not _are_closed(labels, written) or not (
        source == "references" or _look_like_classes(classes)
    ):
        is_long = not references and 2 * sum(len(text) > 100 for text in written) > len(written)
        raise TableError(
            f"The outputs are open answers, not classes: {listed(written, 5)}. "
            + free_text_advice("prefer" if is_long else "grade")
        )
    warnings.append(
        f"The classes were taken from the {source}: {listed(classes)}. "
        "If those are wrong, give the job's `classes`."
    )
    return classes


def _are_closed(labels: Counter[str], outputs: list[str]) -> bool:
    """The share of labels that occur once is the chance that the next is new (Good-Turing)."""
    counts: Counter[str] = Counter()
    for label, count in labels.items():
        counts[label_key(bare(label))] += count
    if len(counts) > _MOST_GUESSED or max(map(len, counts), default=0) > MAX_NAME_LENGTH:
        return False
    others = [key for key in map(label_key, outputs) if key not in counts]
    are_numbers = all(map(_NUMBER.fullmatch, counts))
    if are_numbers and len(set(filter(_NUMBER.fullmatch, others))) > max(1, len(counts) // 5):
        return False
    if list(counts.values()).count(1) <= max(1, 0.2 * counts.total()):
        return True
    # A short trial run may show each of a few classes only once.
    if len(counts) > _FEW + (counts.total() > len(counts)):
        return False
    is_scale = are_numbers and all(len(key) == 1 for key in counts)
    return (is_scale or not are_numbers) and (counts.total() > len(counts) or not others)


def _look_like_classes(names: list[str]) -> bool:
    """A word or two each, and none such as "not positive" beside "positive"."""
    if not all(map(_LIKE_A_LABEL.fullmatch, names)):
        return False
    words = {word for name in names if " " in name for word in name.split()}
    return set(map(label_key, words)).isdisjoint(map(label_key, names))
