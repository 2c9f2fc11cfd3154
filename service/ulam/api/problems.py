"""Every error is returned as an RFC 9457 problem document."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException

from ulam.errors import UlamError
from ulam.files import TableError, TooLarge
from ulam.learn.examples import LearningError
from ulam.schemas.base import Problem

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_FAULTS_NAMED = 5


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    printable = detail.encode(errors="backslashreplace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable)
    headers = {**_HEADERS.get(status, {}), **(headers or {})}
    return Response(json.dumps(body.model_dump()), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    refusals = UlamError, TableError, LearningError, HTTPException, RequestValidationError
    for kind in (*refusals, MemoryError):
        app.add_exception_handler(kind, _handle)


async def _handle(_: Request, error: Exception) -> Response:
    match error:
        case UlamError():
            return problem(error.status, str(error))
        case MemoryError():
            return problem(503, "The server lacks the memory for this just now. Try again later.")
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return problem(422, describe(error.errors()))
        case _:
            return problem(413 if isinstance(error, TooLarge) else 422, str(error))


def describe(faults: Sequence[ErrorDetails]) -> str:
    """pydantic's validation errors as sentences, each starting with the name of its field."""
    return " ".join(map(_sentence, faults[:_FAULTS_NAMED]))


def _sentence(fault: ErrorDetails) -> str:
    steps = fault["loc"][1:] if fault["loc"][:1] in (("body",), ("query",)) else fault["loc"]
    place = ".".join(f"{step!s:.80}" for step in steps) or "body"
    if fault["type"] == "json_invalid":
        in_body = fault["loc"][0] == "body"
        where = f"The body, at character {place}," if in_body else place
        return f"{where} is not JSON: {fault['ctx']['error']}."
    if fault["type"] == "extra_forbidden":
        return f"{place}: there is no such field."
    if fault["type"] == "string_pattern_mismatch" and "\\x00" in fault["msg"]:
        return f"{place}: text cannot hold the NUL character."
    if isinstance(fault.get("input"), bytes):
        return "The body must be JSON, sent with Content-Type: application/json."
    return f"{place}: {fault['msg']}."
