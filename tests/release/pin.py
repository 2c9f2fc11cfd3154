"""Pin a release: python -m tests.release.pin CHECKOUT

Runs the Ulam in CHECKOUT, and writes what it stores, what it says of that, and its interface to a
new folder here, named after its version. The tests beside this file take up every such folder.
"""

import argparse
import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import ulam
from tests.release import facts, interface, story
from tests.support import Postgres, Server
from tests.support.jobs import checked

YEAR_2100 = 4_102_444_800


def pin(folder):
    with Server() as server:
        said = story.live_through(server)
        said |= ask_about(server, said)
        download(server, said, folder)
        write(folder / "openapi.json", checked(server.anonymous.get("/openapi.json")))
        server.stop()
        keep_open(server.data_dir, said["open"]["id"])
        shutil.make_archive(folder / "data-folder", "zip", server.data_dir)
        back_up(server, folder)
    said["searches"] = {target: snapshot(target, folder) for target in ("best", "exact")}
    said["fitted"] = facts.fitted_attributes()
    write(folder / "said.json", said)
    write(folder / "python.json", interface.python_names(ulam))
    write(folder / "commands.json", interface.commands())


def ask_about(server, said):
    admin, jobs = server.admin, said["jobs"]
    started = {name: job for name, job in jobs.items() if name != "draft"}
    return {
        "inputs": story.INPUTS,
        "users": checked(admin.get("/v1/users"))["users"],
        "people": facts.people_facts(server, said["tokens"], jobs["best"]),
        "facts": {name: facts.job_facts(admin, job, story.INPUTS) for name, job in jobs.items()},
        "labels": {name: facts.undisputed_labels(admin, job) for name, job in started.items()},
        "history": {name: facts.history(admin, job) for name, job in started.items()},
    }


def download(server, said, folder):
    [model] = said["facts"]["best"]["models"]
    assert model["state"] == "ready", model["error"]
    paths = {f"{name}.zip": f"/v1/jobs/{said['jobs'][name]}/archive" for name in said["labels"]}
    for name, path in (paths | {"model.ulam": f"/v1/models/{model['id']}/file"}).items():
        (folder / name).write_bytes(server.admin.get(path).raise_for_status().content)


def keep_open(data_dir, query):
    """No setting makes a lease last as long as these files will."""
    with closing(sqlite3.connect(data_dir / "ulam.db", isolation_level=None)) as database:
        database.execute("UPDATE leases SET expires_at = ? WHERE query_id = ?", (YEAR_2100, query))


def back_up(server, folder):
    """The release also moves its backup into PostgreSQL, so one record describes all three."""
    backup = server.folder / "backup"
    interface.run_ulam("backup", backup, database_url=server.database_url)
    (folder / "backup.gz").write_bytes(gzip.compress(backup.read_bytes()))
    with Postgres() as postgres:
        url = postgres.new_database()
        interface.run_ulam("restore", backup, database_url=url)
        dump = subprocess.check_output([postgres.programs / "pg_dump", "--no-owner", url])
    dump = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)  # which an older psql does not know
    (folder / "postgresql.sql.gz").write_bytes(gzip.compress(dump))


def snapshot(target, folder):
    arguments = story.search_arguments(target)
    search, answers = story.searched(arguments)
    (folder / f"search-{target}.bytes").write_bytes(search.to_bytes())
    open_items = {name: search.open_items(name).tolist() for name in ("a", "b", "newcomer")}
    return {"arguments": arguments, "answers": answers, "open_items": open_items}


def write(file, value):
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    file.write_text(text + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    source = parser.parse_args().checkout.resolve() / "service"
    if os.environ.get("PYTHONPATH") != str(source):  # The servers inherit it.
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONPATH": str(source)})
    if not Path(ulam.__file__).is_relative_to(source):
        parser.error(f"There is no Ulam in {source}.")
    folder = Path(__file__).parent / ulam.__version__
    if folder.exists():
        parser.error(f"{ulam.__version__} is pinned already.")
    with tempfile.TemporaryDirectory() as draft:
        pin(Path(draft))
        shutil.copytree(draft, folder)


if __name__ == "__main__":
    main()
