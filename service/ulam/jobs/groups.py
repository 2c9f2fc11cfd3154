"""Items that belong together, such as the turns of a conversation, and so are one draw."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

import numpy as np

from ulam.errors import Invalid
from ulam.files import label_key, quoted
from ulam.jobs.naming import metadata_values, position
from ulam.jobs.pools.columns import Array, metadata_text
from ulam.store import parts
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.store.records import Settings

# Labels cannot tell a group from a category, whose items are alike too and yet are separate draws.
_NAME_OF_A_GROUP = re.compile(
    r"(.*[\W_])?(conv|conversation|chat|dialog|dialogue|thread|session|episode|doc|document|article"
    r"|user|customer|patient|speaker|author|group)[\W_]?(id|uuid|no|nr|number)?",
    re.IGNORECASE,
)
_ITEMS_READ = 5000


def groups_of(database: Database, job: JobRecord) -> Array | None:
    """Each is numbered by its first item, so that more items change no number."""
    if job.settings.group is None:
        return None
    values, firsts = metadata_values(database, job, job.settings.group, "group"), dict[str, int]()
    keys = (value and label_key(value) for value in values)
    return np.array([firsts.setdefault(key, at) if key else at for at, key in enumerate(keys)])


def check_group(group: str | None, metadata: list[str] | None) -> None:
    """Refuse a file whose items would all count as independent."""
    if group and not any(position(group, [*json.loads(one)]) is not None for one in metadata or ()):
        raise Invalid(
            f"group: the file has no metadata column {quoted(group)}, or no value in it. Give each "
            "item its group, and an item that stands alone a value of its own."
        )


def undeclared(settings: Settings, metadata: Iterable[str | None]) -> list[str]:
    """A warning, if some column seems to name groups that the job does not know of."""
    if settings.group or settings.scope != "traffic":
        return []
    columns: defaultdict[str, list[str]] = defaultdict(list)
    for item in islice(metadata, _ITEMS_READ):
        for name, value in json.loads(item or "{}").items():
            if _NAME_OF_A_GROUP.fullmatch(name) and (text := metadata_text(value)):
                columns[name].append(text)
    return [
        f"Some items have the same {quoted(name)}. If such items were sampled together, set "
        "`group` to that column. Until then each counts as a draw of its own, and claims about "
        "traffic may be too sure."
        for name, values in columns.items()
        if 1 < len(set(values)) < len(values)
    ][:1]


def undeclared_in(database: Database, job: JobRecord) -> list[str]:
    first = next(parts.items_between(database, job.id, 0, 1))
    if not any(map(_NAME_OF_A_GROUP.fullmatch, json.loads(first.metadata or "{}"))):
        return []  # items can be large, and a page asks for its gate again and again
    items = parts.items_between(database, job.id, 0, min(job.outline.items, _ITEMS_READ))
    return undeclared(job.settings, (item.metadata for item in items))
