"""Users and their tokens."""

import secrets
import time

from sqlalchemy import Connection, delete, exists, insert, select

from ulam.errors import Forbidden, NotFound
from ulam.jobs.access import token_hash
from ulam.jobs.records import new_id
from ulam.jobs.service import Service
from ulam.schemas.users import NewUser, Role, User, UserWithToken
from ulam.store.database import upsert
from ulam.store.schema import tokens, users

_FIRST_ADMIN = "admin"
_MAY_CREATE: dict[Role, set[Role]] = {
    "admin": {"admin", "engineer", "annotator", "viewer"},
    "engineer": {"annotator", "viewer"},
}
USERS = select(users.c.id, users.c.name, users.c.role).order_by(users.c.created_at)


def ensure_admin(service: Service, configured: str | None) -> str | None:
    """Give the first admin the configured token. With none, make one if needed, and return it."""
    admin = {"id": _FIRST_ADMIN, "name": "admin", "role": "admin", "created_at": time.time()}
    own_tokens = (tokens.c.user_id == _FIRST_ADMIN) & ~tokens.c.local
    with service.database.write() as connection:
        # Writing the row also locks it against replicas that start at the same moment.
        connection.execute(upsert(users, "role"), admin)
        if configured:
            connection.execute(delete(tokens).where(own_tokens))
            connection.execute(delete(tokens).where(tokens.c.hash == token_hash(configured)))
            _issue_token(connection, _FIRST_ADMIN, configured)
        elif not connection.scalar(select(exists().where(own_tokens))):
            return _issue_token(connection, _FIRST_ADMIN)
    return None


def local_token(service: Service, previous: str | None) -> str:
    """An admin's token for commands run on this machine: the previous one, while it is valid."""
    with service.database.write() as connection:
        valid = exists().where(tokens.c.hash == token_hash(previous or ""), tokens.c.local)
        if previous and connection.scalar(select(valid)):
            return previous
        return _issue_token(connection, _FIRST_ADMIN, local=True)


def create_user(service: Service, caller: User, new: NewUser) -> UserWithToken:
    with service.database.write() as connection:
        return insert_user(connection, caller, new)


def insert_user(connection: Connection, caller: User, new: NewUser) -> UserWithToken:
    if new.role not in _MAY_CREATE.get(caller.role, set()):
        raise Forbidden(f"The role {caller.role} cannot create users with the role {new.role}.")
    user = {"id": new_id(), "name": new.name, "role": new.role}
    connection.execute(insert(users).values(**user, created_by=caller.id, created_at=time.time()))
    return UserWithToken.model_validate({**user, "token": _issue_token(connection, user["id"])})


def list_users(service: Service, caller: User) -> list[User]:
    if caller.role not in _MAY_CREATE:
        raise Forbidden("Only engineers and admins may list users.")
    chosen = USERS if caller.role == "admin" else USERS.where(users.c.created_by == caller.id)
    with service.database.read() as connection:
        return [User(**row) for row in connection.execute(chosen).mappings()]


def replace_token(service: Service, caller: User, user_id: str) -> UserWithToken:
    with service.database.write() as connection:
        user = _revoke(connection, caller, user_id)
        return UserWithToken(**user.model_dump(), token=_issue_token(connection, user.id))


def revoke_token(service: Service, caller: User, user_id: str) -> None:
    with service.database.write() as connection:
        _revoke(connection, caller, user_id)


def load_user(connection: Connection, user_id: str) -> User:
    row = connection.execute(USERS.where(users.c.id == user_id)).mappings().first()
    if row is None:
        raise NotFound(f"There is no user {user_id!r}.")
    return User(**row)


def _revoke(connection: Connection, caller: User, user_id: str) -> User:
    user = load_user(connection, user_id)
    creator = connection.scalar(select(users.c.created_by).where(users.c.id == user_id))
    if caller.role != "admin" and caller.id not in (user.id, creator):
        raise Forbidden("A token can be changed only by its user, their creator or an admin.")
    connection.execute(delete(tokens).where(tokens.c.user_id == user_id))
    return user


def _issue_token(
    connection: Connection, user_id: str, token: str | None = None, *, local: bool = False
) -> str:
    token = token or f"ulam_{secrets.token_urlsafe(24)}"
    connection.execute(insert(tokens).values(hash=token_hash(token), user_id=user_id, local=local))
    return token
