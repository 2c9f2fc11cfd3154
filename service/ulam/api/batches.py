"""Large JSON bodies: read after the caller's rights are checked, and parsed off the event loop.

Parsed, a body can take 25 times its size, so its parts are counted before any of them is built.
"""

import asyncio
import json
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import ValidationError

from ulam.api.problems import describe
from ulam.errors import Invalid, PastLimit
from ulam.files.limits import MAX_COLUMNS, MAX_HYPOTHESES
from ulam.schemas import base
from ulam.schemas.models import MAX_ITEMS_TO_PREDICT, Inputs
from ulam.schemas.pools import Halfspaces

BATCHES = (Inputs, Halfspaces)
MAX_VALUES = 8_000_000  # 10,000 items of 784 features
# An entry is two containers: an object and a list. The limit allows twice as many, so that a body
# with slightly too many entries gets the schema's clearer message.
_MAX_CONTAINERS = 4 * max(MAX_HYPOTHESES, MAX_ITEMS_TO_PREDICT)
_STEP = 1 << 18

Batch = TypeVar("Batch", bound=base.Request)


def documented(kind: type[base.Request]) -> dict[str, Any]:
    """The OpenAPI request body, for a route that FastAPI does not see reading one."""
    schema = {"$ref": f"#/components/schemas/{kind.__name__}"}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _batch(kind: type[base.Request]) -> Any:
    async def receive(request: Request) -> base.Request:
        if not request.headers.get("content-type", "").partition(";")[0].lower().endswith("json"):
            raise Invalid("The body must be JSON, sent with Content-Type: application/json.")
        return await asyncio.to_thread(_parse, kind, await request.body())

    return Depends(receive)


def _parse(kind: type[Batch], body: bytes) -> Batch:
    _check_counts(body)
    try:
        # A hook written in Python also lets other threads run between one entry and the next.
        return kind.model_validate(json.loads(body.decode("utf-8-sig"), object_hook=_narrow))
    except ValidationError as error:
        raise Invalid(describe(error.errors(include_url=False))) from error
    except json.JSONDecodeError as error:
        raise Invalid(f"The body, at character {error.pos}, is not JSON: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The body is not JSON that can be read: {error}.") from error


def _check_counts(body: bytes) -> None:
    body = body.replace(b"\\\\", b"").replace(b'\\"', b"")  # now each quote opens or ends a text
    in_text = containers = values = 0
    for start in range(0, len(body), _STEP):
        pieces = body[start : start + _STEP].split(b'"')
        outside = b"".join(pieces[in_text::2])
        in_text = (in_text + len(pieces) - 1) % 2
        containers += outside.count(b"{") + outside.count(b"[")
        values += outside.count(b",") + outside.count(b":")
        if containers > _MAX_CONTAINERS or values > MAX_VALUES:
            raise PastLimit(
                f"The body holds more than {MAX_ITEMS_TO_PREDICT:,} entries or {MAX_VALUES:,} "
                "values. Send it in several requests."
            )


def _narrow(fields: dict[str, Any]) -> dict[str, Any]:
    """Refuse huge lists and objects, in which each wrong value would get its own error."""
    widths = (len(value) for value in fields.values() if isinstance(value, list))
    if len(fields) > MAX_COLUMNS or max(widths, default=0) > MAX_COLUMNS:
        raise PastLimit(f"A list or an object in the body has more than {MAX_COLUMNS:,} entries.")
    return fields


InputsBatch = Annotated[Inputs, _batch(Inputs)]
HalfspacesBatch = Annotated[Halfspaces, _batch(Halfspaces)]
