"""A child process that can be started, stopped, killed and started again."""

import atexit
import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

# Generous, because a loaded machine may take this long to import the numerical libraries.
PATIENCE = 120


class NotInstalled(Exception):
    """A program is missing. A test that meets this is skipped, with the reason."""


def find_program(name, also=()):
    """The path of a program on PATH, or else in one of the folders `also`."""
    folders = [os.environ.get("PATH", ""), *map(str, also)]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return Path(found)
    raise NotInstalled(f"{name} is not installed")


def free_port():
    """A loopback port below the ephemeral range, so no client takes it during a restart."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def wait_until(condition, what="the condition", seconds=PATIENCE):
    """Poll until `condition()` is truthy, and return that value."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


class Process:
    """Subclasses give `command` and `is_ready`. `with` starts it, and cleans up after it."""

    stop_signal = signal.SIGTERM

    def __init__(self, folder=None):
        self._owns_folder = folder is None
        self.folder = Path(folder or tempfile.mkdtemp(prefix="ulam-test-"))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log_file = self.folder / f"{type(self).__name__.lower()}.log"
        self._child = None

    def command(self):
        raise NotImplementedError

    def is_ready(self):
        raise NotImplementedError

    def popen_options(self):
        return {}

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    @property
    def log(self):
        """All that it has printed, over every start."""
        return self.log_file.read_text(errors="replace")

    def start(self, wait=True):
        with self.log_file.open("ab") as log:
            self._child = subprocess.Popen(
                [str(word) for word in self.command()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                start_new_session=True,
                **self.popen_options(),
            )
        atexit.register(self.kill)
        return self.wait_until_ready() if wait else self

    def wait_until_ready(self):
        name = type(self).__name__
        wait_until(lambda: not self.running or self.is_ready(), f"{name} to start")
        if not self.running:
            raise RuntimeError(f"{name} ended as it started:\n{self.log[-4000:]}")
        return self

    def send_signal(self, number):
        """Signal the process and its children."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def stop(self, seconds=PATIENCE):
        """Ask it to end, wait, and return its exit status."""
        self._child.send_signal(self.stop_signal)
        try:
            return self._child.wait(seconds)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL the process and its children."""
        if self._child is not None:
            self.send_signal(signal.SIGKILL)
            self._child.wait()
            self._child = None
        atexit.unregister(self.kill)

    def restart(self):
        """Stop it if it runs, then start it on the same port with the same data."""
        if self.running:
            self.stop()
        return self.start()

    def close(self):
        self.kill()
        if self._owns_folder:
            shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()
