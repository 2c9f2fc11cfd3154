"""Turns an OpenID provider's claims about a person into a user, a role and a token."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from ulam.auth.accounts import issue_token
from ulam.errors import Forbidden
from ulam.schemas.base import MAX_NAME_LENGTH
from ulam.schemas.users import Role, User
from ulam.store import users
from ulam.store.database import Database


def sign_in(
    database: Database, rules: Sequence[tuple[str, Role]], claims: Mapping[str, Any]
) -> str:
    """Issue a new token. The person's older tokens stay valid, and get their current role."""
    # Only the issuer and subject identify someone: an email address can pass to another person.
    user_id = hashlib.sha256(json.dumps([claims["iss"], claims["sub"]]).encode()).hexdigest()[:32]
    said = str(claims.get("email") or claims.get("name") or claims["sub"])
    name = "".join(c if c.isprintable() else " " for c in said).strip()[:MAX_NAME_LENGTH]
    role = next((role for who, role in rules if _matches(who, claims)), None)
    with database.write() as connection:
        if role:
            user = User(id=user_id, name=name or user_id, role=role)
            users.save(connection, user, None)
            return issue_token(connection, user).token
        users.delete_tokens(connection, user_id)
    raise Forbidden(
        f"This server gives {name} no role. Its operator can add one to ULAM_OIDC_ROLES, by a "
        "group or by an address that the provider has verified."
    )


def _matches(who: str, claims: Mapping[str, Any]) -> bool:
    if who == "*":
        return True
    if who.startswith("group:"):
        groups = claims.get("groups")
        return who.removeprefix("group:") in (groups if isinstance(groups, list) else [groups])
    verified = claims.get("email_verified") in (True, "true")
    return verified and fnmatchcase(str(claims.get("email", "")).lower(), who.lower())
