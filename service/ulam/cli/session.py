"""The server that a command talks to, and the jobs, users and models that its arguments name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol
from urllib.parse import unquote

import typer

from ulam.cli.groups import OptionGroup
from ulam.cli.terminal import say_json
from ulam.errors import Conflict, NotFound

if TYPE_CHECKING:
    from ulam.client import Client
    from ulam.client.job import RemoteJob
    from ulam.client.model import RemoteModel

JobName = Annotated[
    str, typer.Argument(metavar="JOB", help="A job's name, its id or the start of it, or a link.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]

_LINK = re.compile(r"(https?://.+)/(?:label|dashboard)/([^/#?]+)/?(?:#token=([^&]+))?")
_PANEL = "Server (found by itself on the machine where it runs)"


class Named(Protocol):
    id: str
    name: str


@dataclass
class Session(OptionGroup):
    as_json: AsJson = False
    url: Annotated[
        str | None, typer.Option(help="Its address, or set ULAM_URL.", rich_help_panel=_PANEL)
    ] = None
    token: Annotated[
        str | None, typer.Option(help="Who you are, or set ULAM_TOKEN.", rich_help_panel=_PANEL)
    ] = None
    data_dir: Annotated[
        Path | None,
        typer.Option(help="The folder it serves, or set ULAM_DATA_DIR.", rich_help_panel=_PANEL),
    ] = None

    @cached_property
    def client(self) -> "Client":
        from ulam.client import Client
        from ulam.client.address import find_server

        data_dir = self.data_dir and self.data_dir.expanduser()
        return Client(*find_server(self.url, self.token, data_dir))

    def job(self, reference: str) -> "RemoteJob":
        if link := _LINK.fullmatch(reference.strip()):
            # Only a token that came with the link is sent to the address in it.
            if link[3]:
                self.url, self.token = link[1], unquote(link[3])
            return self.client.job(link[2])
        return self.client.job(find(reference, self.client.jobs(), "job", "ulam list"))

    def user(self, reference: str) -> str:
        return find(reference, self.client.users(shared=True), "user", "ulam users list")

    def model(self, reference: str) -> "RemoteModel":
        """A job's current model, or else the model with this id."""
        try:
            job = self.job(reference)
        except NotFound:
            return self._model_by_id(reference)
        for model in job.models():
            if model.state == "ready" and not model.outdated:
                return self.client.model(model.id)
        raise Conflict(
            "This job has no ready model that is current. See `ulam models`, or run `ulam train`."
        )

    def _model_by_id(self, reference: str) -> "RemoteModel":
        from ulam.client.errors import ApiError

        try:
            return self.client.model(self.client.model(reference or "-").info().id)
        except ApiError as error:
            if error.status == NotFound.status:
                raise NotFound(f"There is no job or model {reference!r}.") from None
            raise

    def printed_json(self, value: Any) -> bool:
        """Print `value` if JSON was asked for, and say whether it was."""
        if self.as_json:
            say_json(value)
        return self.as_json


def find(reference: str, candidates: Sequence[Named], kind: str, listing: str) -> str:
    """The id of the one candidate that has this id, this name, or an id that starts so."""
    wanted = reference.strip()
    for matches in (
        [one for one in candidates if one.id == wanted],
        [one for one in candidates if one.name == wanted],
        [one for one in candidates if one.name.casefold() == wanted.casefold()],
        [one for one in candidates if len(wanted) >= 4 and one.id.startswith(wanted)],
    ):
        if len(matches) == 1:
            return matches[0].id
        if matches:
            ids = ", ".join(one.id for one in matches[:10])
            raise Conflict(f"{len(matches)} {kind}s match {reference!r}. Give an id: {ids}")
    raise NotFound(f"There is no {kind} {reference!r}. See `{listing}`.")
