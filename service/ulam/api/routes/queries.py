"""The busiest routes. Each checks access and builds its JSON itself, saving two thread switches."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response

from ulam.api.dependencies import Answerer, Id, Token, Ulam
from ulam.auth import access
from ulam.jobs.labelling.batching import Submission, Ticket
from ulam.jobs.labelling.own_answers import own_answers
from ulam.jobs.labelling.rounds import take_turn
from ulam.jobs.members import own_name
from ulam.jobs.service import Service
from ulam.schemas.base import WITHOUT_NUL, Reply
from ulam.schemas.queries import Answer, Next, OwnAnswers, Turn
from ulam.store.users import Target

router = APIRouter(prefix="/v1", tags=["labelling"])


@router.post("/jobs/{job}/queries", response_model=Turn)
async def ask(service: Ulam, token: Token, job: Id) -> Response:
    """Lease the next item. Asking again returns the caller's open query."""
    return _json(await _turn(service, token, "job", job))


@router.put("/queries/{query}/answer", response_model=Next)
async def answer(service: Ulam, token: Token, query: Id, given: Answer) -> Response:
    """Answer a query, even if it has expired. Sending a different body corrects the answer."""
    return await _submit(service, token, Submission(query, "answer", given))


@router.delete("/queries/{query}/answer", response_model=Next)
async def undo(service: Ulam, token: Token, query: Id) -> Response:
    """Withdraw the answer. The query can be answered again."""
    return await _submit(service, token, Submission(query, "undo"))


@router.post("/queries/{query}/skip", response_model=Next)
async def skip(service: Ulam, token: Token, query: Id) -> Response:
    """The caller will not get the item again, but others may."""
    return await _submit(service, token, Submission(query, "skip"))


@router.get("/jobs/{job}/my-answers")
def list_own_answers(
    service: Ulam,
    access: Answerer,
    limit: Annotated[int, Query(ge=0, le=100)] = 20,
    query: Annotated[
        str | None, Query(pattern=WITHOUT_NUL, description="List only this query's answer.")
    ] = None,
) -> OwnAnswers:
    """How many answers the caller has given, and the latest of them."""
    return own_answers(service, access, limit, query)


async def _submit(service: Service, token: str, submission: Submission) -> Response:
    return _json(Next(next=await _turn(service, token, "query", submission.query_id, submission)))


async def _turn(
    service: Service, token: str, target: Target, id: str, submission: Submission | None = None
) -> Turn:
    def hand_in() -> Ticket:
        granted = access.check(service.database, token, "answer", target, id)
        return take_turn(service, granted.job.id, own_name(service, granted), submission)

    ticket = await asyncio.to_thread(hand_in)
    return ticket.result() if ticket.done() else await asyncio.wrap_future(ticket)


def _json(reply: Reply) -> Response:
    return Response(reply.model_dump_json(), media_type="application/json")
