"""Users, the hashes of their tokens, and whom a token belongs to."""

import time
from typing import Any, Literal, NamedTuple

from sqlalchemy import Select, bindparam, null, select

from ulam.errors import NotFound
from ulam.schemas.users import User
from ulam.store.database import Connection, Readable, fetch, upsert
from ulam.store.jobs import VISIBLE, JobRecord
from ulam.store.schema import jobs, members, models, queries, tokens, users

Target = Literal["nothing", "job", "summary", "model", "query"]

USERS = select(*users.c["id", "name", "role", "machine", "expert"]).order_by(users.c.created_at)
_CREATOR = users.alias("creator")
_HOLDER = USERS.order_by(None).join(tokens).where(tokens.c.hash == bindparam("hash"))


class Origin(NamedTuple):
    creator_id: str | None
    creator_name: str | None
    created_at: float


class Caller(NamedTuple):
    """A token's user, and their place in the job that they ask about."""

    user: User
    member_name: str | None = None
    admitted: bool | None = None
    owner_id: str | None = None  # None if there is no such job
    detail: str | None = None  # the summary as JSON, or the annotator whom the query was put to
    job: JobRecord | None = None


def _with_job(holder: Select[*tuple[Any, ...]], job_id: Any, *wanted: Any) -> Any:
    membership = (members.c.job_id == jobs.c.id) & (members.c.user_id == users.c.id)
    return (
        holder.add_columns(members.c.name, members.c.admitted, jobs.c.owner_id, *wanted)
        .outerjoin(jobs, (jobs.c.id == job_id) & VISIBLE)
        .outerjoin(members, membership)
    )


_ID = bindparam("id", type_=users.c.id.type)
_CALLERS: dict[Target, Any] = {
    "nothing": _HOLDER,
    "job": _with_job(_HOLDER, _ID, null(), jobs),
    "summary": _with_job(_HOLDER, _ID, jobs.c.convergence),
    "model": _with_job(
        _HOLDER.outerjoin(models, models.c.id == _ID), models.c.job_id, null(), jobs
    ),
    "query": _with_job(
        _HOLDER.outerjoin(queries, queries.c.id == _ID), queries.c.job_id, queries.c.annotator, jobs
    ),
}


def caller(source: Readable, token_hash: str, target: Target, id: str) -> Caller | None:
    """In one statement, to keep a poll cheap. For a summary, nothing else of the job is read."""
    for row in fetch(source, _CALLERS[target], hash=token_hash, id=id):
        job = JobRecord(*row[9:]) if row[9:] else None
        return Caller(as_user(row), *row[5:9])._replace(job=job)
    return None


def as_user(row: Any) -> User:
    return User(id=row[0], name=row[1], role=row[2], machine=row[3], expert=row[4])


def load(source: Readable, user_id: str) -> User:
    for row in fetch(source, USERS.where(users.c.id == user_id)):
        return as_user(row)
    raise NotFound(f"There is no user {user_id!r}.")


def created_by(source: Readable, creator_id: str | None) -> list[User]:
    """Oldest first. Without a creator, everyone."""
    chosen = USERS.where(users.c.created_by == creator_id) if creator_id else USERS
    return [as_user(row) for row in fetch(source, chosen)]


def shared(source: Readable) -> list[User]:
    """The annotators and viewers who are no one engineer's own."""
    no_engineers = _CREATOR.c.role.is_(None) | (_CREATOR.c.role == "admin")
    chosen = USERS.outerjoin(_CREATOR, _CREATOR.c.id == users.c.created_by)
    joiners = users.c.role.in_(["annotator", "viewer"])
    return [as_user(row) for row in fetch(source, chosen.where(joiners, no_engineers))]


def origins(source: Readable) -> dict[str, Origin]:
    chosen = select(users.c.id, _CREATOR.c.id, _CREATOR.c.name, users.c.created_at)
    joined = chosen.outerjoin_from(users, _CREATOR, _CREATOR.c.id == users.c.created_by)
    return {row[0]: Origin(*row[1:]) for row in fetch(source, joined)}


def save(connection: Connection, user: User, creator_id: str | None) -> None:
    """Writing the row also locks it, against replicas that start at the same time."""
    row = {**user.model_dump(), "created_by": creator_id, "created_at": time.time()}
    connection.execute(upsert(users, "name", "role", "created_by"), row)


def token_hashes(source: Readable, user_id: str, *, local: bool) -> set[str]:
    own = select(tokens.c.hash).where(tokens.c.user_id == user_id, tokens.c.local == local)
    return {row.hash for row in fetch(source, own)}


def without_token(source: Readable) -> set[str]:
    tokenless = select(users.c.id).outerjoin(tokens).where(tokens.c.hash.is_(None))
    return {row.id for row in fetch(source, tokenless)}


def save_token(connection: Connection, user_id: str, token_hash: str, *, local: bool) -> None:
    row = {"hash": token_hash, "user_id": user_id, "local": local}
    connection.execute(upsert(tokens, "user_id", "local"), row)


def delete_tokens(connection: Connection, user_id: str, *, keep_local: bool = False) -> None:
    theirs = tokens.delete().where(tokens.c.user_id == user_id)
    connection.execute(theirs.where(~tokens.c.local) if keep_local else theirs)
