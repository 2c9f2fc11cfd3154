"""Completes the OpenAPI document with the problem documents that every route can return."""

from typing import Any

from fastapi import FastAPI

from ulam.api.problems import MEDIA_TYPE
from ulam.schemas.base import Problem

_PROBLEMS = {
    "400": "The body cannot be parsed.",
    "401": "The token is missing, unknown or revoked.",
    "403": "The caller's role does not allow this.",
    "404": "There is no such thing among those that the caller may see.",
    "409": "The job is not in a state that allows this. Nothing has changed.",
    "413": "The request is past a stated limit.",
    "422": "The input is wrong. Nothing has changed.",
    "429": "Too many requests. Retry-After says when to try again.",
    "503": "The database is away or full. Retry-After says when to try again.",
}


def install(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        return app.openapi_schema or _completed(generate())

    app.openapi = openapi  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = Problem.model_json_schema(mode="serialization")
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in document["paths"].items():
        statuses = _PROBLEMS if path.startswith("/v1") else ["503"]
        for operation in operations.values():
            for status in statuses:
                operation["responses"][status] = {
                    "description": _PROBLEMS[status],
                    "content": content,
                }
    return document
