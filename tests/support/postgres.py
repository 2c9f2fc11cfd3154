"""A private PostgreSQL, with its default, durable settings."""

import os
import pwd
import secrets
import signal
import subprocess
from pathlib import Path

import psycopg

from tests.support.processes import Process, find_program, free_port


def _programs():
    """Debian keeps the server's programs off PATH, in a folder for each version."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return find_program("initdb", also=versions).resolve().parent


class Postgres(Process):
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self):
        self.programs = _programs()
        super().__init__()
        self.port = free_port()
        self._account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=ulam", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", *options, "data"],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **self._account,
        )

    def command(self):
        return [self.programs / "postgres", "-Ddata", "-h127.0.0.1", f"-p{self.port}", "-k", ""]

    def popen_options(self):
        return self._account

    def is_ready(self):
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, database):
        return f"postgresql://ulam@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        """The URL of a new, empty database."""
        name = f"ulam_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def kill(self):
        """Crash it: no checkpoint is written, so the next start recovers from the log."""
        # Its children lead sessions of their own, so only it can end them and free their memory.
        if self.running:
            self._child.send_signal(signal.SIGQUIT)
            self._child.wait()
        super().kill()
