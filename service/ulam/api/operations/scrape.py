"""The /metrics route. It holds only counts and times, so a token for it is optional."""

import secrets

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, disable_created_metrics, generate_latest
from pydantic import SecretStr

from ulam.api.operations.headers import bearer_token
from ulam.api.problems import problem


def add_metrics_route(app: FastAPI, token: SecretStr | None) -> None:
    disable_created_metrics()  # type: ignore[no-untyped-call]

    @app.get("/metrics", include_in_schema=False)
    def metrics(request: Request) -> Response:
        given = bearer_token(request.scope)
        if token and not secrets.compare_digest(given, token.get_secret_value().encode()):
            detail = "Send the server's ULAM_METRICS_TOKEN as a bearer token."
            return problem(401, detail, {"WWW-Authenticate": "Bearer"})
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
