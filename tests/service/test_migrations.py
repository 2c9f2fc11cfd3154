from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, inspect

from ulam.errors import Conflict
from ulam.store.database import Database
from ulam.store.migrate import migrate, revision_of, upgrade
from ulam.store.schema import REVISION, metadata


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as database:
        migrate(database)
        yield database


def described(connection):
    found = inspect(connection)
    kinds = "columns", "foreign_keys", "indexes", "unique_constraints", "check_constraints"
    return {
        (table, kind): sorted(map(str, getattr(found, f"get_{kind}")(table)))
        for table in found.get_table_names()
        for kind in kinds
    } | {table: found.get_pk_constraint(table) for table in found.get_table_names()}


def test_a_new_database_is_the_same_as_one_that_went_through_every_migration(database):
    migrate(database)
    with database.write() as connection:
        new, tables = described(connection), MetaData()
        tables.reflect(connection)
        tables.drop_all(connection)
        upgrade(connection, "head", "This database")
        assert revision_of(connection) == REVISION
        assert described(connection) == new
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_release_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match="newer"):
        migrate(database)
