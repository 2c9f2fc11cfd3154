from fastapi import APIRouter

from ulam.api import local_access
from ulam.api.dependencies import Caller, Id, Manager, Ulam
from ulam.auth import accounts
from ulam.jobs import members
from ulam.schemas.users import Invitation, NewInvitation, NewUser, User, Users, UserWithToken

router = APIRouter(prefix="/v1", tags=["people"])


@router.get("/me")
async def read_me(caller: Caller) -> User:
    """Whom the token belongs to."""
    return caller


@router.post("/users", status_code=201)
def create_user(service: Ulam, caller: Caller, user: NewUser) -> UserWithToken:
    """Admins create anyone; engineers create annotators and viewers."""
    return accounts.create_user(service.database, caller, user)


@router.get("/users")
def list_users(service: Ulam, caller: Caller, shared: bool = False) -> Users:
    """Everyone for an admin; for an engineer, those that they created.

    `shared` adds the annotators and viewers who came from an admin or from single sign-on.
    """
    found = accounts.list_users(service.database, caller, shared=shared)
    return accounts.listed(service.database, caller, found)


@router.post("/users/{user}/token")
def replace_token(service: Ulam, caller: Caller, user: Id) -> UserWithToken:
    """Issue a new token. The old one stops working at once."""
    replaced = accounts.replace_token(service.database, caller, user)
    if user == accounts.FIRST_ADMIN.id:
        local_access.renew(service)
    return replaced


@router.delete("/users/{user}/token", status_code=204)
def revoke_token(service: Ulam, caller: Caller, user: Id) -> None:
    """Revoke the user's token. Their answers are kept."""
    accounts.revoke_token(service.database, caller, user)


@router.get("/jobs/{job}/members")
def list_members(service: Ulam, access: Manager) -> Users:
    """The users who have been admitted to the job."""
    return accounts.listed(service.database, access.user, members.list_members(service, access))


@router.put("/jobs/{job}/members/{user}", status_code=204)
def add_member(service: Ulam, access: Manager, user: Id) -> None:
    """An annotator may then answer in the job; a viewer or another engineer may watch it."""
    members.add_member(service, access, user)


@router.delete("/jobs/{job}/members/{user}", status_code=204)
def remove_member(service: Ulam, access: Manager, user: Id) -> None:
    """Remove a member. Their answers are kept, and still count."""
    members.remove_member(service, access, user)


@router.post("/jobs/{job}/invitations", status_code=201)
def invite(service: Ulam, access: Manager, invitation: NewInvitation) -> Invitation:
    """Create a user, admit them to the job, and make their link."""
    return members.invite(service, access, invitation)
