"""A small file system that can be filled, for a PostgreSQL tablespace."""

import os
import subprocess
from pathlib import Path

from tests.support.processes import Process, find_program


class SmallDisk(Process):
    """A process mounts it privately, and PostgreSQL reaches it through that process's root."""

    def __init__(self, postgres, megabytes):
        self._account, self._megabytes = postgres.popen_options(), megabytes
        super().__init__()
        self.folder.chmod(0o755)
        (self.folder / "disk").mkdir()

    @property
    def path(self):
        return Path(f"/proc/{self.pid}/root{self.folder}/disk")

    def command(self):
        script = f"mount -t tmpfs -o size={self._megabytes}m disk disk && mkdir disk/tables"
        private = [find_program("unshare"), "--user", "--map-root-user", "--mount"]
        return [*private, "sh", "-c", f"{script} && echo mounted && exec sleep infinity"]

    def popen_options(self):
        return self._account

    def is_ready(self):
        return "mounted" in self.log.split()

    def fill(self):
        # PostgreSQL may take some of the room between the look and the taking.
        for _ in range(20):
            if not (room := os.statvfs(self.path)).f_bavail:
                return
            ballast = self.path / "ballast"
            size = (
                ballast.stat().st_size if ballast.exists() else 0
            ) + room.f_bavail * room.f_frsize
            subprocess.run(
                [find_program("fallocate"), "-l", str(size), ballast],
                capture_output=True,
                **self._account,
            )
        raise RuntimeError("The disk could not be filled.")

    def empty(self):
        subprocess.run(["rm", self.path / "ballast"], check=True, **self._account)
