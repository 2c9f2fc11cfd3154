"""A small file system that can be filled, for a PostgreSQL tablespace or a server's files."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.processes import NotInstalled, Process, find_program
from tests.support.server import Server


class SmallDisk(Process):
    """A process mounts it privately, and PostgreSQL reaches it through that process's root."""

    def __init__(self, megabytes, postgres=None):
        self._account, self._megabytes = postgres.popen_options() if postgres else {}, megabytes
        super().__init__()
        self.folder.chmod(0o755)
        self.inside = self.folder / "disk"  # its path, to a command that has joined it
        self.inside.mkdir()

    @property
    def path(self):
        return Path(f"/proc/{self.pid}/root{self.folder}/disk")

    @property
    def joined(self):
        """The start of a command that is to use the disk. SQLite cannot reach it by `path`."""
        spaces = ["--target", self.pid, "--user", "--mount", "--preserve-credentials"]
        return [find_program("nsenter"), *spaces, f"--wd={self.folder}"]

    @property
    def free(self):
        return shutil.disk_usage(self.path).free

    def command(self):
        script = f"mount -t tmpfs -o size={self._megabytes}m disk disk && mkdir disk/tables"
        private = [find_program("unshare"), "--user", "--map-root-user", "--mount"]
        return [*private, "sh", "-c", f"{script} && echo mounted && exec sleep infinity"]

    def popen_options(self):
        return self._account

    def is_ready(self):
        return "mounted" in self.log.split()

    def wait_until_ready(self):
        try:
            return super().wait_until_ready()
        except RuntimeError as error:
            raise NotInstalled("this system does not let a user mount a file system") from error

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


class ServerOnSmallDisk(Server):
    """The folders that these variables name are on the disk. The server may be started again."""

    def __init__(self, disk, *variables):
        super().__init__(env=dict.fromkeys(variables or ["ULAM_DATA_DIR"], disk.inside))
        self._disk = disk

    def command(self):
        return [*self._disk.joined, *super().command()]
