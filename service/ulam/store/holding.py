"""Adding many entries to a job's log, all or none, while other jobs go on.

PostgreSQL does it in one transaction. SQLite has one writer, so there it takes many, and the job is
*held* between them. Nothing else changes a held job, and no reader looks past its revision, which
only the last transaction moves. If that never comes, the entries are taken out again.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from ulam.errors import NotFound, Unavailable
from ulam.store import answers, jobs
from ulam.store.answers import Entry
from ulam.store.database import Connection, Database, writer_released
from ulam.store.inserting import slices
from ulam.store.jobs import JobRecord

_SECONDS_UNTIL_ABANDONED = 3


class Hold:
    """A locked job. A pause commits what has been written, so write after `append`."""

    def __init__(self, database: Database, connection: Connection, job: JobRecord) -> None:
        self._database, self.connection, self.job = database, connection, job

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Other jobs may write meanwhile. The connection may read."""
        if not self._database.is_sqlite:
            yield
            return
        self._mark(time.time())
        with writer_released(self.connection):
            yield
        if jobs.peek(self.connection, self.job.id).held_at != self.job.held_at:
            raise Unavailable("Another server on this database undid the change. Send it again.")

    def append(self, entries: Sequence[Entry], new: Collection[str] = ()) -> None:
        """As `answers.append`, with no query twice. What follows is in the last transaction."""
        before = last = self.job.revision
        for some in slices(entries, answers.stored_bytes):
            if last > before:
                with self.paused():
                    self._database.check_room(sum(map(answers.stored_bytes, some)))
            last += len(answers.write_after(self.connection, self.job.id, last, some, new))
        if entries:
            answers.reveal(self.connection, self.job, last)
        if self.job.held_at is not None:
            self._mark(None)

    def take_back(self) -> None:
        while answers.drop_unrevealed(self.connection, self.job):
            with self.paused():
                pass
        # An import that has been worked out meanwhile may rest on what is now gone.
        jobs.update(self.connection, self.job.id, held_at=None, epoch=self.job.epoch + 1)

    def _mark(self, at: float | None) -> None:
        jobs.update(self.connection, self.job.id, held_at=at)
        self.job.held_at = at


@contextmanager
def holding(database: Database, job_id: str) -> Iterator[Hold]:
    """A block that pauses must then call `append`, if only with no entries."""
    hold = None
    try:
        with database.write() as connection:
            hold = Hold(database, connection, jobs.load(connection, job_id, lock=True))
            database.holds[hold] = job_id
            yield hold
            assert hold.job.held_at is None
    except BaseException:
        if hold and database.is_sqlite:
            with suppress(Unavailable):  # `end_abandoned` tries again
                _take_back(database, job_id, but_for=hold)
        raise
    finally:
        database.holds.pop(hold, None)


def end_abandoned(database: Database) -> None:
    """Undo what a process that died had begun, also where a backup has caught it half done."""
    for job_id in jobs.held_since(database, time.time() - _SECONDS_UNTIL_ABANDONED):
        _take_back(database, job_id)


def _take_back(database: Database, job_id: str, but_for: Hold | None = None) -> None:
    with suppress(NotFound), database.with_reserve(), database.write() as connection:
        job = jobs.peek(connection, job_id, lock=True)
        in_hand = any(
            id == job_id and hold is not but_for for hold, id in [*database.holds.items()]
        )
        if job.held_at is not None and not in_hand:
            Hold(database, connection, job).take_back()
    database.shrink()
