"""Where a server keeps its files, and how a command on the same machine finds that server."""

import json
import os
from pathlib import Path

_ADDRESS_FILE = "server.json"
_FORMAT = 1


def default_data_dir() -> Path:
    return Path(os.environ.get("ULAM_DATA_DIR") or Path.home() / ".ulam").expanduser()


def publish_address(data_dir: Path, url: str, token: str) -> None:
    """Leave the server's address and a token where only this account can read them."""
    data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft = data_dir / f"{_ADDRESS_FILE}.{os.getpid()}"
    draft.touch(mode=0o600)
    draft.write_text(json.dumps({"format": _FORMAT, "url": url, "token": token}))
    draft.replace(data_dir / _ADDRESS_FILE)


def local_address(data_dir: Path) -> tuple[str, str] | None:
    """The URL and token of the server that last started on this data folder."""
    try:
        address = json.loads((data_dir / _ADDRESS_FILE).read_text())
        return address["url"], address["token"]
    except (OSError, ValueError, KeyError):
        return None
