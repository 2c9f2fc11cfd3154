"""Sign-in by OpenID Connect: the code flow with PKCE, ending in a link with an ordinary token.

What the flow must remember is in a cookie, so any replica can finish what another began.
"""

import asyncio
import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from ulam.auth import identities
from ulam.errors import Invalid, Unauthenticated, Unavailable
from ulam.settings import Settings

log = logging.getLogger(__name__)

_COOKIE = "ulam-sign-in"
_SECONDS_TO_SIGN_IN = 600
_PAGE = re.compile(r"(label|dashboard)/[0-9a-f]{1,64}")
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}


def install(app: FastAPI, settings: Settings) -> None:
    methods = {"oidc": bool(settings.oidc_issuer)}
    app.add_route("/sign-in/methods", lambda _: JSONResponse(methods), include_in_schema=False)
    if settings.oidc_issuer:
        flow = _Flow(settings, settings.oidc_issuer)
        app.add_route("/sign-in", flow.begin, include_in_schema=False)
        app.add_route("/sign-in/callback", flow.finish, include_in_schema=False)


class _Flow:
    def __init__(self, settings: Settings, issuer: str) -> None:
        for needed in ("public_url", "oidc_client_id", "oidc_roles"):
            if not getattr(settings, needed):
                raise Invalid(f"ULAM_OIDC_ISSUER needs ULAM_{needed.upper()} too.")
        try:
            from authlib.integrations.starlette_client import OAuth
        except ImportError as error:
            raise Invalid(
                "ULAM_OIDC_ISSUER needs Ulam's extra `oidc`, as in ulam[oidc]."
            ) from error
        self._rules, self._root = settings.oidc_roles, (settings.public_url or "").rstrip("/")
        self._callback = f"{self._root}/sign-in/callback"
        secret = settings.oidc_client_secret
        self._provider: Any = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": settings.oidc_scopes,
                "code_challenge_method": "S256",
                "timeout": 30,
            },
        )
        root = urlsplit(self._root)
        self._cookie: dict[str, Any] = {"path": f"{root.path}/sign-in", "httponly": True}
        self._cookie["secure"] = root.scheme == "https"

    async def begin(self, request: Request) -> Response:
        page = request.query_params.get("page", "")
        with _as_our_errors():
            begun = await self._provider.create_authorization_url(self._callback)
        kept = [begun["state"], begun["nonce"], begun["code_verifier"]]
        kept.append(page if _PAGE.fullmatch(page) else "")
        response = RedirectResponse(begun["url"], 303, _PRIVATE)
        response.set_cookie(_COOKIE, ":".join(kept), _SECONDS_TO_SIGN_IN, **self._cookie)
        return response

    async def finish(self, request: Request) -> Response:
        given, kept = request.query_params, request.cookies.get(_COOKIE, "").split(":")
        state, nonce, verifier, page = kept if len(kept) == 4 else [""] * 4
        if not (state and secrets.compare_digest(state.encode(), given.get("state", "").encode())):
            raise Unauthenticated("This sign-in has expired, or began elsewhere. Sign in again.")
        if "code" not in given:
            raise Unauthenticated(f"The provider refused: {given.get('error', 'no code'):.100}.")
        with _as_our_errors():
            grant = await self._provider.fetch_access_token(
                self._callback, code=given["code"], code_verifier=verifier
            )
            claims = grant["userinfo"] = await self._provider.parse_id_token(grant, nonce)
            if not claims:
                raise Unauthenticated("The provider sent no ID token.")
            # Some providers keep groups, or whether an address is verified, out of the ID token.
            has_more = "userinfo_endpoint" in self._provider.server_metadata
            info = await self._provider.userinfo(token=grant) if has_more else {}
        database = request.app.state.service.database
        token = await asyncio.to_thread(identities.sign_in, database, self._rules, claims, info)
        page = page if _PAGE.fullmatch(page) else ""
        response = RedirectResponse(f"{self._root}/{page}#token={token}", 303, _PRIVATE)
        response.delete_cookie(_COOKIE, **self._cookie)
        return response


@contextmanager
def _as_our_errors() -> Iterator[None]:
    import httpx2
    from authlib.common.errors import AuthlibBaseError

    try:
        yield
    except AuthlibBaseError as error:
        log.warning("A sign-in was refused: %s", error)
        raise Unauthenticated(f"The sign-in was refused: {error.error}. Sign in again.") from error
    except (httpx2.HTTPError, ValueError) as error:
        log.warning("The OpenID provider cannot be used: %r", error)
        raise Unavailable(
            "The sign-in provider does not answer. Links and tokens still work."
        ) from error
