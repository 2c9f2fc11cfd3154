"""The way in: a connection to one server, as one user."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, Self, Unpack
from urllib.parse import quote

from ulam.client import files
from ulam.client.address import find_server
from ulam.client.files import Reading, Table
from ulam.client.job import RemoteJob, with_named_classes
from ulam.client.model import RemoteModel
from ulam.client.transport import Transport, route
from ulam.errors import UlamError
from ulam.schemas.choices import Task
from ulam.schemas.jobs import Job, JobBrief, Jobs
from ulam.schemas.pools import Preview
from ulam.schemas.users import ListedUser, Role, User, Users, UserWithToken


class Client:
    """A connection to an Ulam server, as one user. Threads may share one.

    Args:
        url: The server's address. Without it, ULAM_URL, and then the server on this machine.
        token: Your token. Without it, ULAM_TOKEN, and then the admin's of the server on this
            machine.
        timeout: Seconds to wait for an ordinary reply.
        retry_seconds: How long to retry a call that is safe to repeat, so that a program outlives
            a restart of the server.

    Example:
        >>> with ulam.Client() as client:
        ...     client.me().role
        'admin'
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
        """Close the connections, as leaving a `with` block does."""
        self._transport.close()

    @property
    def url(self) -> str:
        """The server's address."""
        return self._transport.url

    def create_job(self, pool: Table | None = None, **options: Any) -> RemoteJob:
        """Create a job and, given a pool, start it.

        The server's warnings about the pool become Python warnings. A pool that is refused leaves
        no job behind.

        Args:
            pool: A table, as for `RemoteJob.set_pool`. Without one the job is a draft.
            **options: The job's settings (`name`, `budget`, `certify`, `precision`, ...), and how
                to read the pool, as for `RemoteJob.set_pool`.

        Returns:
            The new job.

        Example:
            >>> client.create_job("reviews.csv", name="Reviews", budget=500).info().state
            'searching'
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
        """Create a job from an archive that was saved here or on another server.

        Args:
            archive: A path or a binary file.

        Returns:
            The new job.

        Example:
            >>> job.export("archive", "reviews.zip")
            >>> client.import_job("reviews.zip").info().items
            120
        """
        path = route("archives")
        return self.job(
            files.upload(self._transport, Job, "POST", path, archive, {}, repeatable=False).id
        )

    def preview(
        self,
        table: Table,
        *,
        classes: Sequence[str] | None = None,
        task: Task | None = None,
        show: Sequence[str] | None = None,
        **reading: Unpack[Reading],
    ) -> Preview:
        """See what the server understands of a pool. Nothing is stored.

        Args:
            table: As for `RemoteJob.set_pool`.
            classes: The classes that the job would have. Without them, those in the table.
            task: `grade` to read the predictions as free text.
            show: The metadata that the job would show to annotators.
            **reading: As for `RemoteJob.set_pool`.

        Returns:
            The format, encoding, columns, classes, first items and warnings, and in
            `first_question` an item exactly as annotators will get it.

        Example:
            >>> client.preview("reviews.csv").classes
            ['neg', 'pos']
        """
        fields = with_named_classes({**reading, "classes": classes, "task": task, "show": show})
        return files.upload(self._transport, Preview, "POST", route("previews"), table, fields)

    def jobs(self) -> list[Job | JobBrief]:
        """The jobs that you may see. Annotators get only a brief of each."""
        return self._transport.get(Jobs, route("jobs")).jobs

    def job(self, id: str) -> RemoteJob:
        """A handle on a job that exists. No request is sent yet.

        Args:
            id: The job's id.

        Example:
            >>> client.job(job.id).info().hypotheses
            3
        """
        return RemoteJob(self._transport, id)

    def model(self, id: str) -> RemoteModel:
        """A handle on one version of a job's model. No request is sent yet.

        Args:
            id: The model's id.

        Example:
            >>> client.model(model.id).info().state
            'ready'
        """
        return RemoteModel(self._transport, id)

    def link(self) -> str:
        """The address of the list of jobs, with your own token in it.

        Example:
            >>> client.link()
            'http://.../#token=...'
        """
        return f"{self.url}/#token={quote(self._transport.token, safe='')}"

    def me(self) -> User:
        """The user whose token this is."""
        return self._transport.get(User, route("me"))

    def users(self, *, shared: bool = False) -> list[ListedUser]:
        """Every user for an admin, and for an engineer those that they created.

        Args:
            shared: Also the annotators and viewers who came from an admin or from single sign-on.

        Example:
            >>> client.users(shared=True)[0].name
            'admin'
        """
        return self._transport.get(Users, route("users"), params={"shared": shared}).users

    def create_user(
        self, name: str, role: Role, *, machine: bool = False, expert: bool = False
    ) -> UserWithToken:
        """Create a user who belongs to no job yet.

        Args:
            name: What others see them as.
            role: "admin", "engineer", "viewer" or "annotator".
            machine: Whether the annotator is a program, whose answers never count as a person's.
            expert: Whether their answers are the truth, in each job that they join.

        Returns:
            The user, with a `token` that is shown only this once.

        Example:
            >>> client.create_user("wall-screen", "viewer").token
            'ulam_...'
        """
        path = route("users")
        body = {"name": name, "role": role, "machine": machine, "expert": expert}
        return self._transport.call(UserWithToken, "POST", path, repeatable=False, json=body)

    def replace_token(self, user: str) -> UserWithToken:
        """Give a user a new token. The old one stops working.

        Args:
            user: Their id.

        Returns:
            The user, with the new `token`.

        Example:
            >>> client.replace_token(user.id).token == user.token
            False
        """
        path = route("users", user, "token")
        return self._transport.call(UserWithToken, "POST", path, repeatable=False)

    def revoke_token(self, user: str) -> None:
        """Stop a user's token from working. Their answers stay.

        Args:
            user: Their id.

        Example:
            >>> client.revoke_token(user.id)
        """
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
