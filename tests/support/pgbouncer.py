"""PgBouncer in transaction mode, with fewer server connections than it has clients."""

import os

import psycopg

from tests.support.processes import Process, find_program, free_port


class PgBouncer(Process):
    def __init__(self, postgres):
        self._program = find_program("pgbouncer", also=["/usr/sbin"])
        super().__init__()
        self.port = free_port()
        self._direct = f":{postgres.port}/"
        self._postgres = postgres
        (self.folder / "users").write_text('"ulam" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )
        self.folder.chmod(0o755)

    def command(self):
        account = ["--user=nobody"] if os.geteuid() == 0 else []  # It refuses to run as root.
        return [self._program, *account, "pgbouncer.ini"]

    def is_ready(self):
        try:
            psycopg.connect(self.before(self._postgres.url("postgres"))).close()
        except psycopg.OperationalError:
            return False
        return True

    def before(self, url):
        """The URL that reaches the same database through the pooler."""
        return url.replace(self._direct, f":{self.port}/")
