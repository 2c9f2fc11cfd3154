"""Which server to talk to, and as whom."""

import os
import re
from pathlib import Path

import httpx

from ulam.client.errors import Unreachable
from ulam.errors import UlamError
from ulam.places import default_data_dir, local_address


def find_server(
    url: str | None, token: str | None, data_dir: Path | None = None
) -> tuple[str, str]:
    """Fill in what is missing from the environment, and then from the local server's file.

    A `data_dir` names one server outright, so the environment does not override it.
    """
    if data_dir is None:
        url = url or os.environ.get("ULAM_URL")
        token = token or os.environ.get("ULAM_TOKEN")
        data_dir = default_data_dir()
    local_url, local_token = local_address(data_dir) or (None, None)
    url = url or local_url
    if not url:
        raise Unreachable(
            f"No server has run on {data_dir}. Start one with `ulam serve`, set ULAM_DATA_DIR to "
            "the folder of one on this machine, or set ULAM_URL and ULAM_TOKEN."
        )
    url = _checked_url(url)
    if not token and local_url and url == _checked_url(local_url):
        token = local_token
    if not token:
        raise UlamError(f"There is no token for {url}. Pass one, or set ULAM_TOKEN.")
    if not re.fullmatch(r"[ -~]+", token.strip()):
        raise UlamError("The token is blank, or has characters that no token has.")
    return url, token.strip()


def _checked_url(url: str) -> str:
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL as error:
        raise UlamError(f"The server's address is not a URL: {error}") from None
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.query or parsed.fragment:
        raise UlamError("The server's address should look like http://127.0.0.1:8000.")
    return str(parsed).rstrip("/")
