"""A real server for the demo, in a temporary folder, that cannot outlive the demo."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ulam.errors import UlamError
from ulam.places import local_address

START_SECONDS = 180
STOP_SECONDS = 20


class DemoServer:
    def __init__(self, folder: Path, process: subprocess.Popen[bytes]) -> None:
        self.folder = folder
        self._process = process

    def address(self) -> tuple[str, str]:
        """Its URL and an admin's token, once it listens."""
        deadline = time.monotonic() + START_SECONDS
        while not (address := local_address(self.folder)):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise self._failure("did not start")
            time.sleep(0.05)
        return address

    def wait(self) -> None:
        if self._process.wait() > 0:
            raise self._failure("stopped")

    def _failure(self, what: str) -> UlamError:
        log = (self.folder / "server.log").read_text(errors="replace")
        return UlamError(f"The demo's server {what}:\n{log[-2000:]}")


@contextmanager
def demo_server() -> Iterator[DemoServer]:
    # The user's own ULAM_* settings must not point the demo at a real database.
    environment = {name: value for name, value in os.environ.items() if name[:5].upper() != "ULAM_"}
    environment["ULAM_ADMIN_TOKEN"] = secrets.token_urlsafe(32)
    with (
        _cleaning_up_on_signals(),
        tempfile.TemporaryDirectory(prefix="ulam-demo-") as folder,
        Path(folder, "server.log").open("wb") as log,
    ):
        process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import _serve; _serve()"],
            cwd=folder,
            env=environment | {"ULAM_DATA_DIR": folder},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            yield DemoServer(Path(folder), process)
        finally:
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def _cleaning_up_on_signals() -> Iterator[None]:
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    before = {n: signal.signal(n, lambda number, _: sys.exit(128 + number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _serve() -> None:
    """Run `ulam serve` until stdin closes, which it does however the demo ends."""
    from ulam.cli import main

    # On Windows, loading a library waits for any read of standard input, so the pipe is moved.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def stop_with_the_demo() -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_the_demo, daemon=True).start()
    main(["serve", "--port", "0"])
