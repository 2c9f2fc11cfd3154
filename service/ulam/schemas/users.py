"""People, their tokens, and their places in jobs."""

from typing import Literal

from pydantic import Field

from ulam.schemas.base import Name, Reply, Request

Role = Literal["admin", "engineer", "annotator", "viewer"]


class NewUser(Request):
    name: Name = Field(examples=["annotator-1"])
    role: Role = Field(examples=["annotator"])


class User(Reply):
    id: str
    name: str
    role: Role


class UserWithToken(User):
    token: str
    """Shown this once: the server keeps only its hash."""


class Users(Reply):
    users: list[User]


class NewInvitation(Request):
    name: Name = Field(examples=["annotator-1"])
    role: Literal["annotator", "viewer"] = "annotator"


class Invitation(UserWithToken):
    path: str = Field(examples=["/label/3f9c2b7e1d5a4c60#token=ulam_…"])
    """Put the server's address in front to make the link."""
