import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import inspect

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.support import Server
from tests.support.jobs import checked, create_job, made_up_pool
from ulam.errors import Conflict, Invalid, NotFound
from ulam.store.backup import backup, restore
from ulam.store.database import Database
from ulam.store.migrate import migrate
from ulam.store.schema import metadata


def contents(url):
    with closing(Database(url)) as database, database.read() as connection:
        return {
            name: set(map(tuple, connection.execute(metadata.tables[name].select())))
            for name in inspect(connection).get_table_names()
            if name != "alembic_version"
        }


def test_a_backup_taken_under_load_restores_into_either_database(
    running, database_url, postgres, tmp_path
):
    [server] = running(Server(database_url=database_url))
    file = tmp_path / "ulam 100% #1.backup"
    with Crowd(server.admin, [server.url]) as crowd:
        crowd.wait_for_answers()
        before = {receipt.query for receipt in list(crowd.receipts)}
        backup(database_url, file)
        crowd.wait_for_answers()
    assert file.stat().st_mode & 0o077 == 0

    saved = contents(f"sqlite:///{file.rename(tmp_path / 'plain')}")
    urls = [f"sqlite:///{tmp_path / 'new' / 'ulam.db'}", postgres.new_database()]
    for url in urls:
        restore(url, tmp_path / "plain")
        assert contents(url) == saved
    kept = {query for _, _, query, *_ in saved["answers"]}
    assert before <= kept
    crowd.receipts = [receipt for receipt in crowd.receipts if receipt.query in kept]
    for restored in running(*(Server(database_url=url) for url in urls)):
        audit(crowd, restored)
        job = create_job(restored.admin, made_up_pool(20, 3))
        assert checked(restored.admin.post(f"/v1/jobs/{job}/queries"))["status"] == "query"


@pytest.fixture
def file(tmp_path):
    url = f"sqlite:///{tmp_path / 'source.db'}"
    with closing(Database(url)) as database:
        migrate(database)
    backup(url, tmp_path / "backup")
    return tmp_path / "backup"


def test_nothing_is_overwritten(database_url, file):
    restore(database_url, file)
    with pytest.raises(Conflict, match="not empty"):
        restore(database_url, file)
    with pytest.raises(Conflict, match="exists already"):
        backup(database_url, file)


def test_a_bad_file_leaves_the_database_empty(database_url, file):
    cut = file.with_name("cut")
    cut.write_bytes(file.read_bytes()[:-5000])
    with pytest.raises(Invalid, match="damaged"):
        restore(database_url, cut)
    with pytest.raises(NotFound):
        restore(database_url, file.with_name("absent"))
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(Conflict, match="newer Ulam"):
        restore(database_url, file)
    assert contents(database_url) == {}


def test_a_failed_backup_leaves_no_file(database_url, tmp_path):
    with pytest.raises((Invalid, NotFound), match=r"no database|none of Ulam's tables"):
        backup(database_url, tmp_path / "backup")
    assert list(tmp_path.iterdir()) == []
