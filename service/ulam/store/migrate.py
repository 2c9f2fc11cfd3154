"""Brings a database to the current schema. Alembic is slow to load, so only an old one needs it."""

from pathlib import Path

from sqlalchemy import (
    Column,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    exc,
    func,
    inspect,
    select,
)

from ulam.errors import Conflict
from ulam.store import schema
from ulam.store.database import Connection, Database, first_line

_MIGRATION_LOCK = int.from_bytes(b"ulam")
_VERSION = Table(  # as Alembic makes it
    "alembic_version",
    MetaData(),
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def migrate(database: Database) -> None:
    """All or nothing, and one process at a time: those that wait find nothing left to do."""
    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        try:
            if (revision := revision_of(connection)) is None:
                schema.metadata.create_all(connection, checkfirst=False)
                _VERSION.create(connection, checkfirst=True)
                connection.execute(_VERSION.insert().values(version_num=schema.REVISION))
            elif revision != schema.REVISION:
                upgrade(connection, schema.REVISION, "This database")
        except exc.ProgrammingError as error:
            raise Conflict(
                f"Ulam cannot set up its tables: {first_line(error.orig)}. It needs a schema "
                "on which its account has USAGE and CREATE: GRANT ALL ON SCHEMA public TO …"
            ) from error


def revision_of(connection: Connection) -> str | None:
    """None if the database holds none of Ulam's tables."""
    is_ours = inspect(connection).has_table(_VERSION.name)
    return connection.execute(select(_VERSION)).scalar() if is_ours else None


def upgrade(connection: Connection, revision: str, origin: str) -> None:
    """Run the migrations up to this one. `origin` names what is at fault if it is unknown."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "migrations", package.parents[1] / "migrations"
    config = Config(attributes={"connection": connection})
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise Conflict(f"{origin} was written by a newer Ulam: {error}.") from error
