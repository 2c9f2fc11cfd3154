"""The busiest routes. Each checks access and builds its JSON itself, saving two thread switches."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ulam.api.dependencies import Answerer, Id, Token, Ulam
from ulam.auth import access
from ulam.jobs.labelling.batching import Submission
from ulam.jobs.labelling.own_answers import own_answers
from ulam.jobs.labelling.rounds import take_turn
from ulam.jobs.members import own_name
from ulam.jobs.service import Service
from ulam.schemas.base import WITHOUT_NUL, Reply
from ulam.schemas.queries import Answer, Next, OwnAnswers, Turn

router = APIRouter(prefix="/v1", tags=["labelling"])


@router.post("/jobs/{job}/queries", response_model=Turn)
def ask(service: Ulam, token: Token, job: Id) -> Response:
    """Lease the next item. Asking again returns the caller's open query."""
    granted = access.check(service.database, token, "answer", "job", job)
    return _json(take_turn(service, job, own_name(service, granted)))


@router.put("/queries/{query}/answer", response_model=Next)
def answer(service: Ulam, token: Token, query: Id, given: Answer) -> Response:
    """Answer a query, even if it has expired. Sending a different body corrects the answer."""
    return _submit(service, token, Submission(query, "answer", given))


@router.delete("/queries/{query}/answer", response_model=Next)
def undo(service: Ulam, token: Token, query: Id) -> Response:
    """Withdraw the answer. The query can be answered again."""
    return _submit(service, token, Submission(query, "undo"))


@router.post("/queries/{query}/skip", response_model=Next)
def skip(service: Ulam, token: Token, query: Id) -> Response:
    """The caller will not get the item again, but others may."""
    return _submit(service, token, Submission(query, "skip"))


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


def _submit(service: Service, token: str, submission: Submission) -> Response:
    granted = access.check(service.database, token, "answer", "query", submission.query_id)
    turn = take_turn(service, granted.job.id, own_name(service, granted), submission)
    return _json(Next(next=turn))


def _json(reply: Reply) -> Response:
    return Response(reply.model_dump_json(), media_type="application/json")
