"""Completes the OpenAPI document with an introduction, and the problems that routes can return."""

from typing import Any

from fastapi import FastAPI
from fastapi.encoders import jsonable_encoder
from pydantic.json_schema import models_json_schema

from ulam.api.batches import BATCHES
from ulam.api.problems import MEDIA_TYPE
from ulam.schemas.base import Problem

_INTRODUCTION = """\
Every call under `/v1` needs a token. The first `ulam serve` prints the admin's, and an invitation
link ends in its holder's. Send it as a header:

```sh
curl -H "Authorization: Bearer $ULAM_TOKEN" http://127.0.0.1:8000/v1/me
# {"id": "3f9c2b7e1d5a4c60", "name": "admin", "role": "admin"}
```

To try a call here, give **Authorize** your token, open the call and press **Execute**. It acts on
this server's real jobs. A job needs five kinds of call:

1. `POST /v1/jobs` creates it.
2. `PUT /v1/jobs/{job}/pool` uploads a table with `id`, `text`, and `pred:NAME` for each candidate.
3. `POST /v1/jobs/{job}/queries` asks which item to label.
4. `PUT /v1/queries/{query}/answer` labels it, and returns the next query.
5. `GET /v1/jobs/{job}/convergence` says who leads, and how surely.

An error is an RFC 9457 problem document, whose `detail` names the cause.
"""
# In the order in which a job needs them.
_TAGS = ("jobs", "files in", "labelling", "progress", "files out", "models", "people", "webhooks")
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
    app.description = _INTRODUCTION
    app.openapi_tags = [{"name": name} for name in _TAGS]
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        return app.openapi_schema or _completed(generate())

    app.openapi = openapi  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = Problem.model_json_schema(mode="serialization")
    requests = [(batch, "validation") for batch in BATCHES]
    _, batches = models_json_schema(requests, ref_template="#/components/schemas/{model}")  # type: ignore[arg-type]
    schemas |= jsonable_encoder(batches["$defs"], exclude_none=True)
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
