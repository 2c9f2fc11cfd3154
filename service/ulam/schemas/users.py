"""People, their tokens, and their places in jobs."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from ulam.schemas.base import NewName, Reply, Request

Role = Literal["admin", "engineer", "annotator", "viewer"]
Machine = Annotated[
    bool,
    Field(description="An annotator that is a program. Its answers never count as a person's."),
]
Expert = Annotated[
    bool,
    Field(description="Someone whose answers are the truth. A job's claims then rest on experts."),
]


class NewUser(Request):
    name: NewName = Field(examples=["annotator-1"])
    role: Role = Field(examples=["annotator"])
    machine: Machine = False
    expert: Expert = False


class User(Reply):
    id: str
    name: str
    role: Role
    machine: bool = False
    expert: bool = False


class UserWithToken(User):
    token: str
    """Shown this once: the server keeps only its hash."""


class ListedUser(User):
    revoked: bool = False
    """They have no token, until they are given a new one."""
    added_by: str | None = None
    """The name of whoever created them. Null for the first admin, and for single sign-on."""
    added_at: datetime | None = None
    managed: bool = False
    """The caller may replace or revoke their token."""


class Users(Reply):
    users: list[ListedUser]


class NewInvitation(Request):
    name: NewName = Field(examples=["annotator-1"])
    role: Literal["annotator", "viewer"] = "annotator"
    machine: Machine = False
    expert: Expert = False


class Invitation(UserWithToken):
    path: str = Field(examples=["/label/3f9c2b7e1d5a4c60#token=ulam_…"])
    """Put the server's address in front to make the link."""
    name_in_job: str
    """What the job's reports call them: their name, numbered if someone else has had it."""
