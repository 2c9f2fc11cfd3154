"""Pin a release: python -m tests.release.pin CHECKOUT VERSION

Runs the Ulam in CHECKOUT, and writes what it stores, and what it says of that, to a new folder
here named VERSION. The tests beside this file take up every such folder.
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
from tests.release import facts, pools, searches, story
from tests.support import Postgres, Server
from tests.support.jobs import checked
from tests.support.receiver import Receiver
from tests.support.server import run_ulam

YEAR_2100 = 4_102_444_800


def pin(folder):
    env = {"ULAM_WEBHOOK_NETWORKS": "127.0.0.1"}
    with Receiver() as receiver, Server(env=env) as server:
        said = story.live_through(server, receiver)
        keep_from_expiring(server.data_dir, said["open"]["id"])
        (server.data_dir / "ulam.db-reserve").unlink()  # 16 MB of noise
        shutil.make_archive(folder / "data-folder", "zip", server.data_dir)
        back_up(server, folder)
        server.start()  # Only now, so that the files hold the job as the kill left it.
        said |= ask_about(server, said)
        download(server, said, folder)
    said["searches"] = {}
    for name, (search, record) in searches.all_searches().items():
        (folder / f"search-{name}.bytes").write_bytes(search.to_bytes())
        said["searches"][name] = record
    text = json.dumps(said, ensure_ascii=False, separators=(",", ":"))
    (folder / "said.json.gz").write_bytes(gzip.compress(text.encode()))


def ask_about(server, said):
    admin, jobs = server.admin, said["jobs"]
    started = {name: job for name, job in jobs.items() if name != "draft"}
    return {
        "inputs": pools.INPUTS,
        "users": checked(admin.get("/v1/users"))["users"],
        "people": facts.people_facts(server, said["tokens"], jobs["best"]),
        "facts": {name: facts.job_facts(admin, job, pools.INPUTS) for name, job in jobs.items()},
        "labels": {name: facts.undisputed_labels(admin, job) for name, job in started.items()},
        "history": {name: facts.history(admin, job) for name, job in started.items()},
        "claims": {name: facts.claims(admin, job) for name, job in started.items()},
        "webhooks": facts.webhooks(admin, jobs["steered"]),
        "probabilities": facts.probabilities(admin, jobs["steered"]),
    }


def download(server, said, folder):
    [model] = said["facts"]["best"]["models"]
    assert model["state"] == "ready", model["error"]
    paths = {f"{name}.zip": f"/v1/jobs/{said['jobs'][name]}/archive" for name in said["labels"]}
    assert said["claims"]["auditing"]["certificate"]["state"] == "auditing"
    for name in ("certified", "by-class", "graded"):
        paths[f"certificate-{name}.json"] = f"/v1/jobs/{said['jobs'][name]}/certificate"
    for name, path in (paths | {"model.ulam": f"/v1/models/{model['id']}/file"}).items():
        (folder / name).write_bytes(server.admin.get(path).raise_for_status().content)


def keep_from_expiring(data_dir, query):
    """No setting makes a lease or a webhook's log last as long as these files will."""
    with closing(sqlite3.connect(data_dir / "ulam.db", isolation_level=None)) as database:
        database.execute("UPDATE leases SET expires_at = ? WHERE query_id = ?", (YEAR_2100, query))
        database.execute("UPDATE deliveries SET created_at = ?", (YEAR_2100,))


def back_up(server, folder):
    """The release also moves its backup into PostgreSQL, so one record describes all three."""
    backup = server.folder / "backup"
    run_ulam("backup", backup, database_url=server.database_url)
    (folder / "backup.gz").write_bytes(gzip.compress(backup.read_bytes()))
    with Postgres() as postgres:
        url = postgres.new_database()
        run_ulam("restore", backup, database_url=url)
        dump = subprocess.check_output([postgres.programs / "pg_dump", "--no-owner", url])
    dump = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)  # which an older psql does not know
    (folder / "postgresql.sql.gz").write_bytes(gzip.compress(dump))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("version")
    arguments = parser.parse_args()
    source = arguments.checkout.resolve() / "service"
    if os.environ.get("PYTHONPATH") != str(source):  # The servers inherit it.
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONPATH": str(source)})
    if not Path(ulam.__file__).is_relative_to(source):
        parser.error(f"There is no Ulam in {source}.")
    folder = Path(__file__).parent / arguments.version
    if folder.exists():
        parser.error(f"{arguments.version} is pinned already.")
    with tempfile.TemporaryDirectory() as draft:
        pin(Path(draft))
        shutil.copytree(draft, folder)


if __name__ == "__main__":
    main()
