"""A job on the server."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Unpack
from urllib.parse import quote

from pydantic import RootModel

from ulam.client import files
from ulam.client.errors import TrainingFailed
from ulam.client.files import Destination, Format, Reading, Table
from ulam.client.labelling import Labeller
from ulam.client.model import RemoteModel
from ulam.client.transport import SLOW, Parsed, Transport, route
from ulam.client.waiting import changes, polls
from ulam.schemas import reports, users
from ulam.schemas.jobs import Job, JobBrief, Method
from ulam.schemas.models import Model, Models
from ulam.schemas.pools import AnswersImport, Item, Items, PoolChange

ITEMS_A_PAGE = 500
_JobReply = RootModel[Job | JobBrief]


def with_named_classes(fields: dict[str, Any]) -> dict[str, Any]:
    """A model's classes may be numbers or booleans, and a job's are their names."""
    classes = fields.get("classes")
    if classes is None or isinstance(classes, str):
        return fields
    return fields | {"classes": [str(name) for name in classes]}


class Invitation(users.Invitation):
    link: str
    """The page to send them, with their token in it."""


class RemoteJob:
    """A handle on one job. Get it from `Client.create_job` or `Client.job`."""

    def __init__(self, transport: Transport, id: str) -> None:
        self._transport = transport
        self.id = id
        self._last_convergence: tuple[str, reports.Convergence] | None = None

    def __repr__(self) -> str:
        return f"<RemoteJob {self.id} at {self._transport.url}>"

    def info(self) -> Job | JobBrief:
        """Its settings, state and counts. Annotators get only a brief."""
        return self._get(_JobReply).root

    def change(self, **settings: Any) -> Job:
        body = with_named_classes(settings)
        return self._transport.call(Job, "PATCH", self._route(), repeatable=True, json=body)

    def pause(self) -> Job:
        return self._transport.call(Job, "POST", self._route("pause"), repeatable=True)

    def resume(self) -> Job:
        return self._transport.call(Job, "POST", self._route("resume"), repeatable=True)

    def delete(self) -> None:
        """Delete it for good, with its answers and models."""
        self._transport.send("DELETE", self._route(), repeatable=False, timeout=SLOW)

    def link(self, page: Literal["dashboard", "label"] = "dashboard") -> str:
        """The address of a page, with your own token in it. Others get theirs from `invite`."""
        token = quote(self._transport.token, safe="")
        return f"{self._transport.url}/{page}/{self.id}#token={token}"

    # Tables in and out

    def set_pool(
        self, table: Table, *, dry_run: bool = False, **reading: Unpack[Reading]
    ) -> PoolChange:
        """Upload the pool, which starts the job. It can be replaced until the first answer."""
        return self._upload(PoolChange, "PUT", "pool", table, dry_run, reading)

    def add_items(
        self, table: Table, *, dry_run: bool = False, **reading: Unpack[Reading]
    ) -> PoolChange:
        return self._upload(PoolChange, "POST", "items", table, dry_run, reading)

    def add_hypotheses(
        self, table: Table, *, dry_run: bool = False, **reading: Unpack[Reading]
    ) -> PoolChange:
        """Add columns of predictions. The answers so far count for them too."""
        return self._upload(PoolChange, "POST", "hypotheses", table, dry_run, reading)

    def add_answers(
        self, table: Table, *, dry_run: bool = False, **reading: Unpack[Reading]
    ) -> AnswersImport:
        """Add labels collected elsewhere: `item`, `annotator`, `label` and `note`."""
        return self._upload(AnswersImport, "POST", "answers", table, dry_run, reading)

    def add_halfspaces(self, halfspaces: Sequence[Mapping[str, Any]]) -> PoolChange:
        """Add linear hypotheses, each a `name`, `weights` over the features, and a `bias`."""
        path, body = self._route("halfspaces"), {"halfspaces": list(halfspaces)}
        return self._transport.call(
            PoolChange, "POST", path, repeatable=False, json=body, timeout=SLOW
        )

    def items(self) -> Iterator[Item]:
        """The pool in file order, fetched a page at a time."""
        page = self._get(Items, "items", limit=ITEMS_A_PAGE)
        yield from page.items
        while page.next_cursor is not None:
            page = self._get(Items, "items", limit=ITEMS_A_PAGE, cursor=page.next_cursor)
            yield from page.items

    def export(
        self,
        what: Literal["answers", "labels", "ranking", "pool", "archive"],
        to: Destination,
        *,
        format: Format | None = None,
    ) -> None:
        """Save a table in the format that its name suggests, or the whole job as an archive."""
        params = {} if what == "archive" else {"format": files.format_of(to, format)}
        files.download(self._transport, self._route(what), to, **params)

    # People

    def invite(self, name: str, role: Literal["annotator", "viewer"] = "annotator") -> Invitation:
        """Create a user who belongs to this job, with a link to send them."""
        path, body = self._route("invitations"), {"name": name, "role": role}
        reply = self._transport.call(users.Invitation, "POST", path, repeatable=False, json=body)
        return Invitation(**reply.model_dump(), link=self._transport.url + reply.path)

    def members(self) -> list[users.User]:
        return self._get(users.Users, "members").users

    def add_member(self, user: str) -> None:
        self._transport.send("PUT", self._route("members", user), repeatable=True)

    def remove_member(self, user: str) -> None:
        self._transport.send("DELETE", self._route("members", user), repeatable=True)

    def labeller(self, token: str | None = None) -> Labeller:
        """Answer this job's queries as yourself, or as the holder of an invitation's token."""
        return Labeller(self._transport.with_token(token) if token else self._transport, self.id)

    def annotators(self) -> list[reports.Annotator]:
        """Everyone who has answered, with their estimated error."""
        return self._get(reports.Annotators, "annotators").annotators

    def exclude(self, annotator: str, excluded: bool = True) -> None:
        """Stop counting the answers given under this name, or count them again."""
        path, body = self._route("annotators", annotator), {"excluded": excluded}
        self._transport.send("PATCH", path, repeatable=True, json=body, timeout=SLOW)

    # Results

    def convergence(self) -> reports.Convergence:
        """Who leads and how surely. Cheap enough to poll."""
        last = self._last_convergence
        headers = {"If-None-Match": last[0]} if last else {}
        path = self._route("convergence")
        reply = self._transport.send("GET", path, repeatable=True, headers=headers)
        if last and not reply.is_success:
            return last[1].model_copy(deep=True)
        convergence = self._transport.parse(reports.Convergence, reply.content)
        if tag := reply.headers.get("ETag"):
            self._last_convergence = tag, convergence.model_copy(deep=True)
        return convergence

    def watch(self) -> Iterator[reports.Convergence]:
        """Convergence now and after each change, for as long as you iterate."""
        return changes(self._transport, self._route("events"))

    def wait_for_convergence(self, timeout: float | None = None) -> reports.Convergence:
        """Wait until the search converges or ends. If it ended short, `converged` is None."""
        for _ in polls(timeout, "convergence"):
            now = self.convergence()
            if now.converged or now.state in ("teaching", "done"):
                break
        return now

    def history(self) -> list[reports.HistoryPoint]:
        return self._get(reports.History, "history").points

    def ranking(self) -> list[reports.Hypothesis]:
        """Every hypothesis, best first."""
        return self._get(reports.Ranking, "hypotheses").hypotheses

    def disputes(self, limit: int = 20) -> list[reports.Dispute]:
        """The items whose answers disagree most, with their notes."""
        return self._get(reports.Disputes, "disputes", limit=limit).disputes

    def report(self, alpha: float | None = None) -> reports.PoolReport:
        """The pool's structure, and what Theorem 2 guarantees if answers err at rate `alpha`."""
        params = {} if alpha is None else {"alpha": alpha}
        path = self._route("report")
        return self._transport.get(reports.PoolReport, path, params=params, timeout=SLOW)

    # Models

    def train(self, method: Method | None = None) -> RemoteModel:
        """Start training now. Call `wait` on the result before predicting."""
        path, body = self._route("models"), {"method": method}
        model = self._transport.call(Model, "POST", path, repeatable=False, json=body)
        return RemoteModel(self._transport, model.id)

    def models(self) -> list[Model]:
        """Every version, newest first."""
        return self._get(Models, "models").models

    def wait_for_model(self, timeout: float | None = None) -> RemoteModel:
        """The newest model, once there is one and it is ready."""
        for _ in polls(timeout, "a model"):
            now, models = self.convergence(), self.models()
            if models and models[0].state in ("ready", "failed"):
                break
            if not models and now.state == "done" and not now.labels_suffice:
                raise TrainingFailed(
                    "The job ended before its labels sufficed, so no model will train by itself."
                )
        return RemoteModel(self._transport, models[0].id).wait()

    def _route(self, *rest: str) -> str:
        return route("jobs", self.id, *rest)

    def _get(self, shape: type[Parsed], *rest: str, **params: Any) -> Parsed:
        return self._transport.get(shape, self._route(*rest), params=params)

    def _upload(
        self,
        shape: type[Parsed],
        method: str,
        what: str,
        table: Table,
        dry_run: bool,
        reading: Reading,
    ) -> Parsed:
        fields = {**reading, "dry_run": dry_run}
        return files.upload(self._transport, shape, method, self._route(what), table, fields)
