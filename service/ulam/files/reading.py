"""Read a pool from whatever was sent: one wide table as it is, and anything else through a join."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ulam.files.batch import Table
from ulam.files.cells.coding import LabelCoder
from ulam.files.errors import TableError, check_limit, quoted
from ulam.files.formats.decoding import OpenFile
from ulam.files.layouts import open_table, opened
from ulam.files.layouts.joining.join import Join
from ulam.files.layouts.joining.tables import is_long
from ulam.files.layouts.logs import read_log
from ulam.files.layouts.wide import wide_pool
from ulam.files.limits import MAX_BYTES, MAX_FILES
from ulam.files.model import PoolFile, Source
from ulam.files.roles import LONG_KEYS, POOL_KEYS, Roles


def read_pool(
    sources: Source | Sequence[Source],
    classes: Sequence[str] | None = None,
    *,
    named_by_file: bool = False,
) -> PoolFile:
    """Read all of the files or raise TableError.

    Args:
        sources: One file or several, with the same options.
        classes: Without them, the files' labels are the classes.
        named_by_file: Whether a lone table's `prediction` column is a hypothesis with the file's
            name, as it is among several files.
    """
    sources = [sources] if isinstance(sources, Source) else sources
    check_limit(len(sources), MAX_FILES, "files")
    check_limit(sum(source.path.stat().st_size for source in sources), MAX_BYTES, "bytes")
    options, alone = sources[0], len(sources) == 1
    if options.annotator or options.dates:
        raise TableError("`annotator` and `dates` are for answers, not for predictions.")
    roles = Roles(options.columns, POOL_KEYS)
    class_of = LabelCoder(classes, options.labels).class_of
    join = Join(options, roles, classes)
    for source in sources:
        with _naming(None if alone else source.name), opened(source) as file:
            if _added_log(join, file):
                continue
            own = Roles(source.columns, POOL_KEYS + LONG_KEYS, class_of)
            with open_table(file, own) as table:
                own.add(table.headers())
                if alone and not is_long(own, named_by_file):
                    return _as_it_is(source, table, own, classes)
                join.add_table(source.name or "table", table, own)
                if alone:
                    own.check_all_found(LONG_KEYS)
            roles.mark_found(own.forgotten)
            for key in "label", "note":  # Label Studio's controls, which its layout has applied
                if key not in own.mapped:
                    roles.take(key)
    table = join.table()
    unknown = options.unknown_labels or ("abstain" if join.has_logs else "error")
    options = replace(options, unknown_labels=unknown, extract=None)  # The join has extracted.
    pool = wide_pool(options, table, roles, join.classes)
    return replace(pool, joined=True, has_ids=join.has_ids, costs=join.costs(pool.hypotheses))


def _added_log(join: Join, file: OpenFile) -> bool:
    try:
        if log := read_log(file):
            join.add_log(file.source.name or "log", log, file.warnings)
    except TableError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        # A layout reads the fields that its tool writes, and does not check each one first.
        cause = f"lacks {quoted(error.args[0])}" if type(error) is KeyError else "has another shape"
        raise TableError(
            f"The file starts as an evaluation log, but one of its records {cause}."
        ) from error
    return log is not None


def _as_it_is(source: Source, table: Table, own: Roles, classes: Sequence[str] | None) -> PoolFile:
    own.check_all_found(LONG_KEYS)
    if "hypothesis" in own.mapped:
        raise TableError('A long table needs a column "prediction". Map it with `columns`.')
    roles = Roles(own.as_columns(), POOL_KEYS)
    roles.mark_found(own.forgotten)
    return wide_pool(source, table, roles, classes)


@contextmanager
def _naming(name: str | None) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        if name is None:
            raise
        raise type(error)(f"In {quoted(name, 200)}: {error}") from error
