"""Databases as operators really provide them."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.service.drivers import refusal
from tests.support import Server, wait_until
from tests.support.jobs import checked, made_up_pool
from tests.support.pgbouncer import PgBouncer
from ulam.errors import UlamError
from ulam.schemas.users import User
from ulam.store import users
from ulam.store.database import Database
from ulam.store.migrate import migrate


def store_name(url, name):
    with closing(Database(url)) as database:
        migrate(database)
        with database.write() as connection:
            users.save(connection, User(id="one", name=name, role="viewer"), None)
        return users.load(database, "one").name


@pytest.mark.slow
def test_labelling_goes_through_pgbouncer_in_transaction_mode(postgres):
    with (
        PgBouncer(postgres) as pooler,
        Server(database_url=pooler.before(postgres.new_database())) as server,
    ):
        with Crowd(server.admin, [server.url], pool=made_up_pool(300, 4)) as crowd:
            crowd.wait_for_answers(60)
        assert not crowd.setbacks
        audit(crowd, server)


def test_statements_are_still_prepared_without_a_pooler(postgres):
    with closing(Database(postgres.new_database())) as database, database.read() as connection:
        count = "SELECT count(*) FROM pg_prepared_statements"
        assert [connection.exec_driver_sql(count).scalar() for _ in range(10)][-1] == 1


def test_a_read_only_database_is_unavailable_until_it_takes_writes_again(postgres_server, postgres):
    server, name = postgres_server, postgres_server.database_url.rpartition("/")[2]
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as operator:
        operator.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        try:
            others = (
                "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = %s"
            )
            operator.execute(others, [name])
            wait_until(lambda: server.admin.get("/v1/me").is_success, "a new connection")
            assert "read-only" in refusal(server.admin.post("/v1/jobs", json={}), 503)
            assert "read-only" in refusal(server.anonymous.get("/readyz"), 503)
        finally:
            operator.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    wait_until(lambda: server.anonymous.get("/readyz").is_success, "readiness")
    wait_until(lambda: server.admin.post("/v1/jobs", json={}).is_success, "a write")
    assert checked(server.admin.get("/v1/jobs"))["jobs"]


def test_sql_ascii_keeps_any_text_and_latin1_says_what_it_cannot(postgres):
    ascii, latin = (
        postgres.new_database(f"ENCODING '{encoding}' TEMPLATE template0")
        for encoding in ("SQL_ASCII", "LATIN1")
    )
    assert store_name(ascii, "naïve 日本語") == "naïve 日本語"
    with pytest.raises(UlamError, match="not UTF8"):
        store_name(latin, "日本語")


def test_options_in_the_url_are_taken_or_named(postgres):
    url = postgres.new_database()
    assert store_name(f"{url}?pgbouncer=true", "a") == "a"
    with pytest.raises(UlamError, match="connection_limit"):
        store_name(f"{url}?connection_limit=1", "a")


def test_an_account_that_may_not_create_tables_is_told_what_to_grant(postgres):
    url = postgres.new_database()
    with psycopg.connect(url) as operator:
        operator.execute("CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(UlamError, match=r"permission denied for schema public.*GRANT"):
        store_name(url.replace("ulam@", "guest@"), "a")


def test_an_sqlite_without_returning_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UlamError, match=r"SQLite 3\.35"):
        Database(f"sqlite:///{tmp_path / 'ulam.db'}")
