"""Who is calling, and what they may do."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from ulam.errors import Forbidden, NotFound, Unauthenticated
from ulam.schemas.users import User
from ulam.store import users
from ulam.store.database import Database
from ulam.store.jobs import JobRecord, no_such_job
from ulam.store.users import Caller, Target

Right = Literal["see", "answer", "watch", "verify", "manage"]

_RIGHTS_OF_MEMBERS = {
    "annotator": {"see", "answer"},
    "viewer": {"see", "watch"},
    "engineer": {"see", "watch", "verify"},
}
_REFUSALS = {
    "answer": "Only a job's annotators, its owner and admins may answer.",
    "watch": "Annotators cannot see a job's predictions, progress or other people's answers.",
    "verify": "Only a job's engineers and admins may download its certificate.",
    "manage": "Only a job's owner and admins may do this.",
}


@dataclass(frozen=True)
class Access:
    user: User
    job: JobRecord
    member_name: str | None  # None for an owner or admin who has not yet answered
    rights: set[str]


def token_hash(token: str) -> str:
    """Tokens are long and random, so a fast hash without salt is safe."""
    return hashlib.sha256(token.encode()).hexdigest()


def rights_of(user: User, owner_id: str, admitted: bool | None) -> set[str]:
    if user.role == "admin" or user.id == owner_id:
        return {"see", "answer", "watch", "verify", "manage"}
    return _RIGHTS_OF_MEMBERS[user.role] if admitted else set()


def authenticate(database: Database, token: str) -> User:
    return _caller(database, token, "nothing", "").user


def summary_of(database: Database, token: str, job_id: str) -> str | None:
    """A job's convergence as JSON, for those who may watch it. None if none is stored."""
    caller = _caller(database, token, "summary", job_id)
    _rights_including("watch", caller, "job", job_id)
    return caller.detail


def check(database: Database, token: str, right: Right, target: Target, id: str) -> Access:
    """The caller's access to the job with this id, or to the one that has this model or query."""
    caller = _caller(database, token, target, id)
    rights = _rights_including(right, caller, target, id)
    if target == "query" and caller.detail != caller.member_name:
        raise Forbidden(f"Query {id!r} was put to another annotator.")
    assert caller.job
    return Access(caller.user, caller.job, caller.member_name, rights)


def _caller(database: Database, token: str, target: Target, id: str) -> Caller:
    if caller := users.caller(database, token_hash(token), target, id):
        return caller
    raise Unauthenticated("This token is unknown, or has been revoked.")


def _rights_including(right: Right, caller: Caller, target: Target, id: str) -> set[str]:
    rights = rights_of(caller.user, caller.owner_id, caller.admitted) if caller.owner_id else set()
    if not rights:
        missing = NotFound(f"There is no {target} {id!r} in a job of yours.")
        raise no_such_job(id) if target == "job" else missing
    if right not in rights:
        raise Forbidden(_REFUSALS[right])
    return rights
