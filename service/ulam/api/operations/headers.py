"""Request headers, read straight from the ASGI scope."""

from starlette.types import Scope


def header(scope: Scope, name: bytes) -> bytes:
    """Empty when absent."""
    return next((value for key, value in scope["headers"] if key == name), b"")


def bearer_token(scope: Scope) -> bytes:
    """The same however the scheme is spelt or spaced. Empty when absent."""
    return header(scope, b"authorization").partition(b" ")[2].strip()
