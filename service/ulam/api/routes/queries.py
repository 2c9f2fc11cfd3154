"""These routes check access inside the handler, which saves each a trip to another thread."""

from typing import Annotated

from fastapi import APIRouter, Query

from ulam.api.dependencies import Answerer, Id, Token, Ulam
from ulam.jobs import access, answering
from ulam.schemas.queries import Answer, Next, OwnAnswers, Turn

router = APIRouter(prefix="/v1", tags=["labelling"])


@router.post("/jobs/{job}/queries")
def ask(service: Ulam, token: Token, job: Id) -> Turn:
    """Lease the next item. Asking again returns the caller's open query."""
    return answering.ask(service, access.to_job(service, token, job, "answer"))


@router.put("/queries/{query}/answer")
def answer(service: Ulam, token: Token, query: Id, given: Answer) -> Next:
    """The same body again changes nothing; another is a correction. A late answer is kept."""
    return Next(
        next=answering.answer(service, access.to_query(service, token, query), query, given)
    )


@router.delete("/queries/{query}/answer")
def undo(service: Ulam, token: Token, query: Id) -> Next:
    """Withdraw the answer. The query can be answered again."""
    return Next(next=answering.undo(service, access.to_query(service, token, query), query))


@router.post("/queries/{query}/skip")
def skip(service: Ulam, token: Token, query: Id) -> Next:
    """The caller will not get the item again, but others may."""
    return Next(next=answering.skip(service, access.to_query(service, token, query), query))


@router.get("/jobs/{job}/my-answers")
def list_own_answers(
    service: Ulam, access: Answerer, limit: Annotated[int, Query(ge=0, le=100)] = 20
) -> OwnAnswers:
    """How many answers the caller has given, and the latest of them."""
    return answering.own_answers(service, access, limit)
