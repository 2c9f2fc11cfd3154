"""The way in: a connection to one server, as one user."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, Self, Unpack

from ulam.client import files
from ulam.client.address import find_server
from ulam.client.files import Reading, Table
from ulam.client.job import RemoteJob, with_named_classes
from ulam.client.model import RemoteModel
from ulam.client.transport import Transport, route
from ulam.errors import UlamError
from ulam.schemas.jobs import Job, JobBrief, Jobs
from ulam.schemas.pools import Preview
from ulam.schemas.users import Role, User, Users, UserWithToken


class Client:
    """A connection to an Ulam server. Threads may share one.

    `url` and `token` default to ULAM_URL and ULAM_TOKEN, and then to the server that runs on
    this machine. `timeout` bounds the wait for an ordinary reply. A call that is safe to repeat is
    retried for `retry_seconds`, so that a program outlives a restart of the server.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 60,
        retry_seconds: float = 60,
    ) -> None:
        self._transport = Transport(*find_server(url, token), timeout, retry_seconds)

    def __repr__(self) -> str:
        return f"<Client at {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    @property
    def url(self) -> str:
        return self._transport.url

    def create_job(self, pool: Table | None = None, **options: Any) -> RemoteJob:
        """Create a job and, given a pool, start it.

        `options` are the job's settings (`name`, `classes`, `budget`, ...) and how to read the
        pool (`columns`, `encoding`, `sheet`, ...). The server's warnings about the
        pool become Python warnings. A pool that is refused leaves no job behind.
        """
        reading = {name: options.pop(name) for name in Reading.__annotations__ if name in options}
        body = with_named_classes(options)
        created = self._transport.call(Job, "POST", route("jobs"), repeatable=False, json=body)
        job = self.job(created.id)
        if pool is not None:
            with deleted_on_failure(job):
                for warning in job.set_pool(pool, **reading).warnings:
                    warnings.warn(warning, stacklevel=2)
        return job

    def import_job(self, archive: files.Location | IO[bytes]) -> RemoteJob:
        """Create a job from what `job.export("archive", ...)` saved, here or on another server."""
        path = route("archives")
        return self.job(
            files.upload(self._transport, Job, "POST", path, archive, {}, repeatable=False).id
        )

    def preview(
        self, table: Table, *, classes: Sequence[str] | None = None, **reading: Unpack[Reading]
    ) -> Preview:
        """What the server understands of a pool. Nothing is stored."""
        fields = with_named_classes({**reading, "classes": classes})
        return files.upload(self._transport, Preview, "POST", route("previews"), table, fields)

    def jobs(self) -> list[Job | JobBrief]:
        return self._transport.get(Jobs, route("jobs")).jobs

    def job(self, id: str) -> RemoteJob:
        return RemoteJob(self._transport, id)

    def model(self, id: str) -> RemoteModel:
        return RemoteModel(self._transport, id)

    def me(self) -> User:
        return self._transport.get(User, route("me"))

    def users(self) -> list[User]:
        return self._transport.get(Users, route("users")).users

    def create_user(self, name: str, role: Role) -> UserWithToken:
        path, body = route("users"), {"name": name, "role": role}
        return self._transport.call(UserWithToken, "POST", path, repeatable=False, json=body)

    def replace_token(self, user: str) -> UserWithToken:
        """Give a user a new token. The old one stops working."""
        path = route("users", user, "token")
        return self._transport.call(UserWithToken, "POST", path, repeatable=False)

    def revoke_token(self, user: str) -> None:
        self._transport.send("DELETE", route("users", user, "token"), repeatable=True)


@contextmanager
def deleted_on_failure(job: RemoteJob) -> Iterator[None]:
    try:
        yield
    except BaseException:
        # The first failure is the one to report.
        with suppress(UlamError):
            job.delete()
        raise
