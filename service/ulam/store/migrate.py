"""Brings a database to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import exc, func, select

from ulam.errors import Conflict
from ulam.store.database import Database, first_line

_MIGRATION_LOCK = int.from_bytes(b"ulam")


def alembic_config() -> Config:
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "migrations", package.parents[1] / "migrations"
    config = Config()
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """All or nothing, and one process at a time: those that wait find nothing left to do."""
    config = alembic_config()
    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Conflict(f"This database was written by a newer Ulam: {error}.") from error
        except exc.ProgrammingError as error:
            raise Conflict(
                f"Ulam cannot set up its tables: {first_line(error.orig)}. It needs a schema "
                "on which its account has USAGE and CREATE: GRANT ALL ON SCHEMA public TO …"
            ) from error
