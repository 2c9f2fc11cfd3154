"""An OpenID provider on loopback, from the package oidc-provider-mock."""

from pathlib import Path

import httpx

from tests.support.processes import NotInstalled, Process, free_port

_PROGRAM = Path(__file__).parents[2] / ".venv-provider/bin/oidc-provider-mock"


class Provider(Process):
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
