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

Claims = Mapping[str, Any]
_VERIFIED = ("email_verified", "xms_edov")  # the second is Microsoft Entra's


def sign_in(
    database: Database, rules: Sequence[tuple[str, Role]], id_token: Claims, user_info: Claims
) -> str:
    """Issue a new token. The person's older tokens stay valid, and get their current role."""
    claims = {**user_info, **id_token}
    # Only the issuer and subject identify someone: an email address can pass to another person.
    user_id = hashlib.sha256(json.dumps([claims["iss"], claims["sub"]]).encode()).hexdigest()[:32]
    # Each vouches only for the address that it gives itself.
    address = _verified_address(id_token) or _verified_address(user_info)
    name = _name(address, claims)
    role = next((role for who, role in rules if _matches(who, address, claims)), None)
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


def _verified_address(claims: Claims) -> str:
    verified = any(claims.get(name) in (True, "true", "1") for name in _VERIFIED)
    return str(claims.get("email") or "") if verified else ""


def _name(address: str, claims: Claims) -> str:
    said = address or str(claims.get("email") or claims.get("name") or claims["sub"])
    if "@" in said and not address:  # admins add people to jobs by name
        said = f"(unverified) {said}"
    return "".join(c if c.isprintable() else " " for c in said).strip()[:MAX_NAME_LENGTH]


def _matches(who: str, address: str, claims: Claims) -> bool:
    if who == "*":
        return True
    if not who.startswith("group:"):
        return bool(address) and fnmatchcase(address.lower(), who.lower())
    groups = claims.get("groups")
    if groups is None and "groups" in (claims.get("_claim_names") or ()):
        raise Forbidden(
            "You are in too many groups for the provider to list, so your role is unknown. The "
            "operator can have it send only the groups that are assigned to this application."
        )
    return who.removeprefix("group:") in (groups if isinstance(groups, list) else [groups])
