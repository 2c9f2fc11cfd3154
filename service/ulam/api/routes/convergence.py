"""The stored summary, polled or pushed. It touches the search only after an upgrade."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from ulam.api.dependencies import Id, Token, Ulam, Watcher
from ulam.errors import UlamError
from ulam.jobs.reports import claims
from ulam.schemas.reports import Convergence

router = APIRouter(prefix="/v1/jobs/{job}", tags=["progress"])

_SECONDS_BETWEEN_EVENTS = 0.25
# Without Redis, this is how a stream learns of answers that another replica took.
_SECONDS_BETWEEN_CHECKS = 2


@router.get(
    "/convergence",
    response_model=Convergence,
    responses={304: {"description": "Nothing has changed since the ETag in If-None-Match."}},
)
async def read_convergence(request: Request, token: Token, job: Id) -> Response:
    """The leader, the confidence in it, and what the job still needs."""
    # Using asyncio's thread pool and not Starlette's saves a tenth of a poll's time.
    summary = await asyncio.to_thread(claims.convergence, request.app.state.service, token, job)
    etag = f'"{hashlib.blake2b(summary.encode(), digest_size=12).hexdigest()}"'
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(summary, headers=headers, media_type="application/json")


@router.get("/events", response_class=EventSourceResponse)
async def stream_convergence(
    request: Request, service: Ulam, token: Token, granted: Watcher
) -> AsyncIterator[ServerSentEvent]:
    """A `convergence` event at once, and then on each change."""
    job_id, sent = granted.job.id, None
    stopping: asyncio.Event = request.app.state.stopping
    # Access is checked at each read, so the stream ends with the token, the job or the database.
    with service.events.listen(job_id) as changed, suppress(UlamError):
        while not stopping.is_set():
            changed.clear()
            summary = await asyncio.to_thread(claims.convergence, service, token, job_id)
            if summary != sent:
                sent = summary
                yield ServerSentEvent(event="convergence", raw_data=sent)
            await asyncio.sleep(_SECONDS_BETWEEN_EVENTS)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _SECONDS_BETWEEN_CHECKS)
