"""Who is calling, and what they may do. One statement answers both, to keep a poll cheap."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Column, Row, Select, and_, bindparam, select

from ulam.errors import Forbidden, NotFound, Unauthenticated
from ulam.jobs.records import JobRecord, no_such_job
from ulam.jobs.service import Service
from ulam.schemas.users import User
from ulam.store.schema import jobs, members, models, queries, tokens, users

Right = Literal["see", "answer", "watch", "manage"]

_RIGHTS_OF_MEMBERS = {
    "annotator": {"see", "answer"},
    "viewer": {"see", "watch"},
    "engineer": {"see", "watch"},
}
_REFUSALS = {
    "answer": "Only a job's annotators, its owner and admins may answer.",
    "watch": "Annotators cannot see a job's predictions, progress or other people's answers.",
    "manage": "Only a job's owner and admins may do this.",
}

_CALLER = (
    select(users.c.id.label("user_id"), users.c.name.label("user_name"), users.c.role)
    .join_from(tokens, users)
    .where(tokens.c.hash == bindparam("hash"))
)


def _with_job(
    statement: Select[*tuple[Any, ...]], job_id: Any, columns: Iterable[Column[Any]] = jobs.c
) -> Select[*tuple[Any, ...]]:
    membership = and_(members.c.job_id == jobs.c.id, members.c.user_id == users.c.id)
    return (
        statement.add_columns(*columns, members.c.name.label("member_name"), members.c.admitted)
        .outerjoin(jobs, jobs.c.id == job_id)
        .outerjoin(members, membership)
    )


_TO_JOB = _with_job(_CALLER, bindparam("id"))
_TO_SUMMARY = _with_job(_CALLER, bindparam("id"), (jobs.c.id, jobs.c.owner_id, jobs.c.summary))
_TO_MODEL = _with_job(_CALLER.outerjoin(models, models.c.id == bindparam("id")), models.c.job_id)
_TO_QUERY = _with_job(
    _CALLER.add_columns(queries.c.annotator).outerjoin(queries, queries.c.id == bindparam("id")),
    queries.c.job_id,
)


@dataclass(frozen=True)
class Access:
    user: User
    job: JobRecord
    member_name: str | None  # None for an owner or admin who has not yet answered
    rights: set[str]


def token_hash(token: str) -> str:
    """Tokens are long and random, so a fast hash without salt is safe."""
    return hashlib.sha256(token.encode()).hexdigest()


def rights_of(user: User, owner_id: str, admitted: bool) -> set[str]:
    if user.role == "admin" or user.id == owner_id:
        return {"see", "answer", "watch", "manage"}
    return _RIGHTS_OF_MEMBERS[user.role] if admitted else set()


def authenticate(service: Service, token: str) -> User:
    return _user(_look_up(service, _CALLER, token))


def to_job(service: Service, token: str, job_id: str, right: Right) -> Access:
    return _granted(_look_up(service, _TO_JOB, token, id=job_id), right, no_such_job(job_id))


def summary_of(service: Service, token: str, job_id: str) -> str:
    """A job's convergence as JSON, for those who may watch it. Nothing else is read."""
    row = _look_up(service, _TO_SUMMARY, token, id=job_id)
    _rights_including("watch", _user(row), row, no_such_job(job_id))
    return str(row.summary)


def to_model(service: Service, token: str, model_id: str) -> Access:
    missing = NotFound(f"There is no model {model_id!r} in a job of yours.")
    return _granted(_look_up(service, _TO_MODEL, token, id=model_id), "watch", missing)


def to_query(service: Service, token: str, query_id: str) -> Access:
    row = _look_up(service, _TO_QUERY, token, id=query_id)
    access = _granted(row, "answer", NotFound(f"There is no query {query_id!r} in a job of yours."))
    if row.annotator != access.member_name:
        raise Forbidden(f"Query {query_id!r} was put to another annotator.")
    return access


def _look_up(
    service: Service, statement: Select[*tuple[Any, ...]], token: str, **parameters: str
) -> Row[*tuple[Any, ...]]:
    with service.database.read() as connection:
        row = connection.execute(statement, {"hash": token_hash(token), **parameters}).first()
    if row is None:
        raise Unauthenticated("This token is unknown, or has been revoked.")
    return row


def _user(row: Row[*tuple[Any, ...]]) -> User:
    return User(id=row.user_id, name=row.user_name, role=row.role)


def _granted(row: Row[*tuple[Any, ...]], right: Right, missing: NotFound) -> Access:
    user = _user(row)
    rights = _rights_including(right, user, row, missing)
    return Access(user, JobRecord(row), row.member_name, rights)


def _rights_including(
    right: Right, user: User, row: Row[*tuple[Any, ...]], missing: NotFound
) -> set[str]:
    rights = rights_of(user, row.owner_id, row.admitted)
    if row.id is None or not rights:
        raise missing
    if right not in rights:
        raise Forbidden(_REFUSALS[right])
    return rights
