"""What routes ask for: the service, the caller, and the caller's access to a job."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer

from ulam.api.admission import Admission
from ulam.auth import access
from ulam.auth.access import Access, Right
from ulam.errors import Forbidden, Unauthenticated
from ulam.jobs.service import Service
from ulam.schemas.base import WITHOUT_NUL
from ulam.schemas.users import User

Id = Annotated[str, Path(pattern=WITHOUT_NUL)]


def token_in(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send a token in the header `Authorization: Bearer TOKEN`.")
    return token.strip()


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> str:  # type: ignore[override]
        return token_in(request.headers.get("authorization", ""))


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _admission(request: Request) -> Admission:
    admission: Admission = request.app.state.admission
    return admission


Token = Annotated[str, Depends(_Bearer(scheme_name="token"))]
Ulam = Annotated[Service, Depends(_service)]
Admitting = Annotated[Admission, Depends(_admission)]


async def _import_turn(admission: Admitting, token: Token) -> AsyncIterator[None]:
    async with admission.imports.taken(token):
        yield


ImportTurn = Annotated[None, Depends(_import_turn, scope="function")]


def _caller(service: Ulam, token: Token) -> User:
    return access.authenticate(service.database, token)


def _creator(service: Ulam, token: Token) -> User:
    caller = access.authenticate(service.database, token)
    if caller.role not in ("admin", "engineer"):
        raise Forbidden("Only engineers and admins may create jobs.")
    return caller


def _to_job(right: Right) -> Callable[..., Access]:
    def check(service: Ulam, token: Token, job: Id) -> Access:
        return access.check(service.database, token, right, "job", job)

    return check


def _to_model(right: Right) -> Callable[..., Access]:
    def check(service: Ulam, token: Token, model: Id) -> Access:
        return access.check(service.database, token, right, "model", model)

    return check


Caller = Annotated[User, Depends(_caller)]
Creator = Annotated[User, Depends(_creator)]
Member = Annotated[Access, Depends(_to_job("see"))]
Answerer = Annotated[Access, Depends(_to_job("answer"))]
Watcher = Annotated[Access, Depends(_to_job("watch"))]
Verifier = Annotated[Access, Depends(_to_job("verify"))]
Manager = Annotated[Access, Depends(_to_job("manage"))]
ModelWatcher = Annotated[Access, Depends(_to_model("watch"))]
ModelManager = Annotated[Access, Depends(_to_model("manage"))]


async def _download_turn(admission: Admitting, job: Id) -> AsyncIterator[None]:
    """Name it after the access, so that only those who may read the job take its turns."""
    async with admission.downloads.taken(job):
        yield


DownloadTurn = Annotated[None, Depends(_download_turn, scope="function")]
