"""Making users, and issuing and revoking their tokens."""

import secrets
from datetime import UTC, datetime

from ulam.auth.access import token_hash
from ulam.errors import Forbidden, Invalid
from ulam.schemas.users import ListedUser, NewUser, Role, User, Users, UserWithToken
from ulam.store import users
from ulam.store.database import Connection, Database, new_id

FIRST_ADMIN = User(id="admin", name="admin", role="admin")
_MAY_CREATE: dict[Role, set[Role]] = {
    "admin": {"admin", "engineer", "annotator", "viewer"},
    "engineer": {"annotator", "viewer"},
}


def ensure_admin(database: Database, configured: str | None) -> str | None:
    """Give the first admin the configured token. With none, make one if needed, and return it."""
    held = users.token_hashes(database, FIRST_ADMIN.id, local=False)
    if held == {token_hash(configured)} if configured else held:
        return None  # without a write, which a full disk would refuse
    with database.write() as connection:
        users.save(connection, FIRST_ADMIN, None)
        if configured:
            users.delete_tokens(connection, FIRST_ADMIN.id, keep_local=True)
            users.save_token(connection, FIRST_ADMIN.id, token_hash(configured), local=False)
        elif not users.token_hashes(connection, FIRST_ADMIN.id, local=False):
            return issue_token(connection, FIRST_ADMIN).token
    return None


def local_token(database: Database, previous: str | None) -> str:
    """An admin's token for commands run on this machine: the previous one, while it is valid."""
    with database.write() as connection:
        valid = users.token_hashes(connection, FIRST_ADMIN.id, local=True)
        if previous and token_hash(previous) in valid:
            return previous
        return issue_token(connection, FIRST_ADMIN, local=True).token


def create_user(database: Database, caller: User, new: NewUser) -> UserWithToken:
    with database.write() as connection:
        return insert_user(connection, caller, new)


def insert_user(connection: Connection, caller: User, new: NewUser) -> UserWithToken:
    if new.role not in _MAY_CREATE.get(caller.role, set()):
        raise Forbidden(f"The role {caller.role} cannot create users with the role {new.role}.")
    if new.machine and new.role != "annotator":
        raise Invalid(f"machine: only an annotator can be one, not the role {new.role}.")
    if new.expert and (new.machine or new.role == "viewer"):
        raise Invalid("expert: only a person who labels can be one, and no machine or viewer.")
    user = User(id=new_id(), **new.model_dump())
    users.save(connection, user, caller.id)
    return issue_token(connection, user)


def list_users(database: Database, caller: User, *, shared: bool) -> list[User]:
    if caller.role not in _MAY_CREATE:
        raise Forbidden("Only engineers and admins may list users.")
    if caller.role == "admin":
        return users.created_by(database, None)
    return users.created_by(database, caller.id) + (users.shared(database) if shared else [])


def listed(database: Database, caller: User, people: list[User]) -> Users:
    revoked, origins = users.without_token(database), users.origins(database)

    def described(user: User) -> ListedUser:
        origin = origins[user.id]
        return ListedUser(
            **user.model_dump(),
            revoked=user.id in revoked,
            added_by=origin.creator_name,
            added_at=datetime.fromtimestamp(origin.created_at, UTC),
            managed=caller.role == "admin" or caller.id in (user.id, origin.creator_id),
        )

    return Users(users=[described(user) for user in people])


def names(database: Database, user_ids: set[str]) -> dict[str, str]:
    return {user_id: users.load(database, user_id).name for user_id in user_ids}


def replace_token(database: Database, caller: User, user_id: str) -> UserWithToken:
    with database.write() as connection:
        return issue_token(connection, _revoke(connection, caller, user_id))


def revoke_token(database: Database, caller: User, user_id: str) -> None:
    with database.write() as connection:
        _revoke(connection, caller, user_id)


def _revoke(connection: Connection, caller: User, user_id: str) -> User:
    user = users.load(connection, user_id)
    if caller.role != "admin" and user not in (caller, *users.created_by(connection, caller.id)):
        raise Forbidden("A token can be changed only by its user, their creator or an admin.")
    users.delete_tokens(connection, user_id)
    return user


def issue_token(connection: Connection, user: User, *, local: bool = False) -> UserWithToken:
    token = f"ulam_{secrets.token_urlsafe(24)}"
    users.save_token(connection, user.id, token_hash(token), local=local)
    return UserWithToken(**user.model_dump(), token=token)
