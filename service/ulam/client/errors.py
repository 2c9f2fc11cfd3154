"""What a call to the server can raise."""

from ulam.errors import UlamError


class ApiError(UlamError):
    """The server refused a request. `detail` is its reason, and `status` the HTTP status."""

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
