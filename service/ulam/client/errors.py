"""What a call to the server can raise."""

from ulam.errors import UlamError


class ApiError(UlamError):
    """The server refused a request.

    Args:
        status: The HTTP status.
        detail: The server's reason.

    Example:
        >>> try:
        ...     client.job("0123456789abcdef").info()
        ... except ulam.ApiError as error:
        ...     error.status
        404
    """

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class Unreachable(UlamError):
    """No Ulam server answered."""


class TrainingFailed(UlamError):
    """The model that was waited for failed, or will never be trained."""
