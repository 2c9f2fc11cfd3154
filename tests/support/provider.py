"""OpenID providers on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import httpx
from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.processes import NotInstalled, Process, free_port

_PROGRAM = Path(__file__).parents[2] / ".venv-provider/bin/oidc-provider-mock"


class Provider(Process):
    """From the package oidc-provider-mock."""

    def __init__(self):
        if not _PROGRAM.exists():
            raise NotInstalled("the OpenID provider is not installed: `make provider` does that")
        super().__init__()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def command(self):
        return [_PROGRAM, "--port", self.port]

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/jwks", trust_env=False, verify=False).is_success
        except httpx.TransportError:
            return False

    def describe(self, subject, **claims):
        httpx.put(
            f"{self.url}/users/{subject}", json=claims, trust_env=False, verify=False
        ).raise_for_status()

    def trusted_by(self, server, roles):
        """The server, set up to sign people in here. It must not have started."""
        server.env |= {
            "ULAM_PUBLIC_URL": server.url,
            "ULAM_OIDC_ISSUER": self.url,
            "ULAM_OIDC_CLIENT_ID": "ulam",
            "ULAM_OIDC_CLIENT_SECRET": "client-secret-for-tests",
            "ULAM_OIDC_ROLES": roles,
        }
        return server


class ScriptedProvider(ThreadingHTTPServer):
    """Its ID token and its UserInfo can differ. The code that it redeems is taken as the nonce."""

    trusted_by = Provider.trusted_by

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Scripted)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = RSAKey.generate_key(2048, auto_kid=True)
        self.id_token, self.user_info = {}, {}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        url, info = self.server.url, self.server.user_info
        ends = {
            f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")
        }
        pages = {
            "/.well-known/openid-configuration": {"issuer": url, "jwks_uri": f"{url}/keys", **ends},
            "/keys": {"keys": [self.server.key.as_dict(private=False)]},
            "/userinfo": info and {"sub": "1", **info},
        }
        self._reply(pages[self.path])

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        key, now = self.server.key, int(time.time())
        claims = {"iss": self.server.url, "sub": "1", "aud": "ulam", "iat": now, "exp": now + 60}
        claims |= {"nonce": form["code"], **self.server.id_token}
        signed = jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)
        self._reply({"access_token": "access", "token_type": "Bearer", "id_token": signed})

    def _reply(self, body):
        self.send_response(200 if body else 500)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
