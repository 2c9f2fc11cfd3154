"""Who takes part in a job."""

from itertools import count

from sqlalchemy import Connection, delete, insert, select, update

from ulam.errors import NotFound
from ulam.jobs import rounds
from ulam.jobs.access import Access
from ulam.jobs.accounts import USERS, insert_user, load_user
from ulam.jobs.records import load_job, revise_job, start_epoch
from ulam.jobs.service import Service
from ulam.schemas.base import MAX_NAME_LENGTH
from ulam.schemas.users import Invitation, NewInvitation, NewUser, User
from ulam.store.schema import leases, members, users


def list_members(service: Service, access: Access) -> list[User]:
    of_job = USERS.join(members, members.c.user_id == users.c.id).where(
        members.c.job_id == access.job.id, members.c.admitted
    )
    with service.database.read() as connection:
        return [User(**row) for row in connection.execute(of_job).mappings()]


def add_member(service: Service, access: Access, user_id: str) -> str:
    """Returns the name under which they answer in this job."""
    with service.database.write() as connection:
        return _admit(connection, access.job.id, load_user(connection, user_id))


def invite(service: Service, access: Access, invitation: NewInvitation) -> Invitation:
    with service.database.write() as connection:
        user = insert_user(connection, access.user, NewUser(**invitation.model_dump()))
        _admit(connection, access.job.id, user)
    page = "label" if user.role == "annotator" else "dashboard"
    return Invitation(**user.model_dump(), path=f"/{page}/{access.job.id}#token={user.token}")


def remove_member(service: Service, access: Access, user_id: str) -> None:
    """Their answers stay, and still count."""
    with service.database.write() as connection:
        job = load_job(connection, access.job.id, lock=True)
        name = connection.scalar(
            update(members)
            .where(members.c.job_id == job.id, members.c.user_id == user_id)
            .values(admitted=False)
            .returning(members.c.name)
        )
        if name is not None:
            _release_lease(connection, job.id, name)
            revise_job(connection, job)
    rounds.refresh(service, job.id)


def set_excluded(service: Service, access: Access, name: str, excluded: bool) -> None:
    with service.database.write() as connection:
        job = load_job(connection, access.job.id, lock=True)
        member = (members.c.job_id == job.id) & (members.c.name == name)
        was_excluded = connection.scalar(select(members.c.excluded).where(member))
        if was_excluded is None:
            raise NotFound(f"This job has no annotator named {name!r}.")
        if was_excluded != excluded:
            connection.execute(update(members).where(member).values(excluded=excluded))
            _release_lease(connection, job.id, name)
            start_epoch(connection, job)
    rounds.refresh(service, job.id)


def _admit(connection: Connection, job_id: str, user: User) -> str:
    job = load_job(connection, job_id, lock=True)
    revise_job(connection, job)  # warnings about too few annotators may no longer hold
    of_job = members.c.job_id == job_id
    rows = connection.execute(select(members.c.name, members.c.user_id).where(of_job))
    holders: dict[str, str | None] = {row.name: row.user_id for row in rows}
    name = next((name for name, holder in holders.items() if holder == user.id), None)
    if name is None:
        # A name that only a file has used so far is taken to be this same person.
        stem = user.name[: MAX_NAME_LENGTH - 10]
        names = (user.name if n == 1 else f"{stem} ({n})" for n in count(1))
        name = next(name for name in names if holders.get(name) is None)
    place = {"user_id": user.id, "admitted": True}
    if name in holders:
        connection.execute(update(members).where(of_job, members.c.name == name).values(place))
    else:
        connection.execute(insert(members).values(job_id=job_id, name=name, **place))
    return name


def _release_lease(connection: Connection, job_id: str, name: str) -> None:
    connection.execute(delete(leases).where(leases.c.job_id == job_id, leases.c.annotator == name))
