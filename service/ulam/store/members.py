"""Who takes part in a job, and under what name."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import bindparam, select

from ulam.schemas.users import Role, User
from ulam.store.database import Connection, Readable, fetch, upsert
from ulam.store.schema import members, users
from ulam.store.users import USERS, as_user


class Member(NamedTuple):
    name: str
    user_id: str | None = None  # None if their answers came in a file
    admitted: bool = False
    excluded: bool = False
    machine: bool = False
    expert: bool = False
    role: Role | None = None  # the user's

    @property
    def counts(self) -> bool:
        """Whether their answers are people's labels."""
        return not (self.excluded or self.machine)


_OF_JOB = members.c.job_id == bindparam("job")
_MEMBERS = select(*members.c[Member._fields[:-1]], users.c.role).outerjoin(users).where(_OF_JOB)


def by_name(source: Readable, job_id: str) -> dict[str, Member]:
    rows = fetch(source, _MEMBERS.order_by(members.c.name), job=job_id)
    return {row.name: Member(*row) for row in rows}


def experts(people: Iterable[Member], answered: Collection[str]) -> set[str]:
    """Those whose labels claims rest on. One who left without answering is not waited for."""
    return {p.name for p in people if p.expert and p.counts and (p.admitted or p.name in answered)}


def excluded(source: Readable, job_id: str) -> set[str]:
    return {row.name for row in fetch(source, _MEMBERS.where(members.c.excluded), job=job_id)}


def machines(source: Readable, job_id: str) -> set[str]:
    return {row.name for row in fetch(source, _MEMBERS.where(members.c.machine), job=job_id)}


def admitted_users(source: Readable, job_id: str) -> list[User]:
    """Each is an expert if they are one in this job."""
    admitted = USERS.add_columns(members.c.expert).join(members).where(_OF_JOB, members.c.admitted)
    rows = fetch(source, admitted, job=job_id)
    return [as_user(row).model_copy(update={"expert": row[-1]}) for row in rows]


def save(connection: Connection, job_id: str, people: Iterable[Member]) -> None:
    if rows := [{"job_id": job_id, **member._asdict()} for member in people]:
        connection.execute(upsert(members, *Member._fields[1:-1]), rows)
