"""What can go wrong in a use case. Each message is written for the caller."""


class UlamError(Exception):
    """The base of every error that Ulam raises for a request. Its message names the cause."""

    status = 400


class Unauthenticated(UlamError):
    status = 401


class Forbidden(UlamError):
    status = 403


class NotFound(UlamError):
    status = 404


class Conflict(UlamError):
    status = 409


class PastLimit(UlamError):
    status = 413


class Invalid(UlamError):
    status = 422


class Unavailable(UlamError):
    """The database is away or full. The same request may succeed later."""

    status = 503


class OutOfMemory(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "The server lacks the memory to search this job's pool. All that was stored is kept, "
            "and the job goes on once the server has more."
        )
