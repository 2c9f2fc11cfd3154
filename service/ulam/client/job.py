"""A job on the server."""

from typing import Any, Literal
from urllib.parse import quote

from pydantic import RootModel

from ulam.client.errors import TrainingFailed
from ulam.client.job_decisions import JobDecisions
from ulam.client.job_results import JobResults
from ulam.client.job_tables import JobTables
from ulam.client.job_webhooks import JobWebhooks
from ulam.client.labelling import Labeller
from ulam.client.model import RemoteModel
from ulam.client.transport import SLOW
from ulam.client.waiting import polls
from ulam.schemas import reports, users
from ulam.schemas.jobs import Job, JobBrief, Method
from ulam.schemas.models import Model, Models

_JobReply = RootModel[Job | JobBrief]


def with_named_classes(fields: dict[str, Any]) -> dict[str, Any]:
    """A model's classes may be numbers or booleans, and a job's are their names."""
    classes = fields.get("classes")
    if classes is None or isinstance(classes, str):
        return fields
    return fields | {"classes": [str(name) for name in classes]}


class InvitationWithLink(users.Invitation):
    """A new member of a job, with their `token`."""

    link: str
    """The page to send them, with their token in it."""


class RemoteJob(JobTables, JobResults, JobDecisions, JobWebhooks):
    """A handle on one job. Get it from `Client.create_job` or `Client.job`.

    Example:
        >>> job = client.create_job("reviews.csv")
        >>> answers = job.labeller().run(judge, limit=30)
        >>> job.convergence().leader
        'good'
    """

    def __repr__(self) -> str:
        return f"<RemoteJob {self.id} at {self._transport.url}>"

    def info(self) -> Job | JobBrief:
        """Its settings, state and counts. Annotators get only a brief."""
        return self._get(_JobReply).root

    def change(self, **settings: Any) -> Job:
        """Change some settings. The answers so far are weighed again.

        Args:
            **settings: Any of the job's settings. The rest stay as they are.

        Returns:
            The job's settings, state and counts.

        Example:
            >>> job.change(budget=200, tolerance=0.02).budget
            200
        """
        return self._change(**with_named_classes(settings))

    def pause(self) -> Job:
        """Make annotators wait. Answers to open queries are still kept."""
        return self._transport.call(Job, "POST", self._route("pause"), repeatable=True)

    def resume(self) -> Job:
        """Let annotators go on."""
        return self._transport.call(Job, "POST", self._route("resume"), repeatable=True)

    def delete(self) -> None:
        """Delete it for good, with its answers and models."""
        self._transport.send("DELETE", self._route(), repeatable=False, timeout=SLOW)

    def link(self, page: Literal["dashboard", "label"] = "dashboard") -> str:
        """The address of a page, with your own token in it. Others get theirs from `invite`.

        Args:
            page: "dashboard" or "label".

        Example:
            >>> job.link()
            'http://.../dashboard/...#token=...'
        """
        token = quote(self._transport.token, safe="")
        return f"{self._transport.url}/{page}/{self.id}#token={token}"

    # People

    def invite(
        self,
        name: str,
        role: Literal["annotator", "viewer"] = "annotator",
        *,
        machine: bool = False,
        expert: bool = False,
    ) -> InvitationWithLink:
        """Create a user who belongs to this job.

        Args:
            name: What the job's reports call them.
            role: "annotator", or "viewer" for the dashboard.
            machine: Whether the annotator is a program, whose answers never count as a person's.
            expert: Whether their answers are the truth. The job's claims then rest on experts.

        Returns:
            The user, with their `token` and the `link` to send them.

        Example:
            >>> job.invite("annotator-1").link
            'http://.../label/...#token=...'
        """
        path = self._route("invitations")
        body = {"name": name, "role": role, "machine": machine, "expert": expert}
        reply = self._transport.call(users.Invitation, "POST", path, repeatable=False, json=body)
        return InvitationWithLink(**reply.model_dump(), link=self._transport.url + reply.path)

    def members(self) -> list[users.ListedUser]:
        """The users who belong to this job."""
        return self._get(users.Users, "members").users

    def add_member(self, user: str) -> None:
        """Let a user who already exists into this job.

        Args:
            user: Their id.

        Example:
            >>> job.add_member(user.id)
        """
        self._transport.send("PUT", self._route("members", user), repeatable=True)

    def remove_member(self, user: str) -> None:
        """Take a user out of this job. Their answers still count, unless you `exclude` them.

        Args:
            user: Their id.

        Example:
            >>> job.add_member(user.id)
            >>> job.remove_member(user.id)
        """
        self._transport.send("DELETE", self._route("members", user), repeatable=True)

    def labeller(self, token: str | None = None) -> Labeller:
        """One annotator's side of this job.

        Args:
            token: The token of an invitation, to answer as its holder. Without it, as yourself.

        Example:
            >>> job.labeller(job.invite("rules").token).ask().status
            'query'
        """
        return Labeller(self._transport.with_token(token) if token else self._transport, self.id)

    def annotators(self) -> list[reports.Annotator]:
        """Everyone who has answered, with their estimated error."""
        return self._get(reports.Annotators, "annotators").annotators

    def exclude(self, annotator: str, excluded: bool = True) -> None:
        """Stop counting an annotator's answers, or count them again. They are kept either way.

        Args:
            annotator: Their name in this job.
            excluded: False takes an exclusion back.

        Example:
            >>> invitation = job.invite("annotator-2")
            >>> answers = job.labeller(invitation.token).run(judge, limit=2)
            >>> job.exclude("annotator-2")
            >>> job.convergence().answers
            0
        """
        path, body = self._route("annotators", annotator), {"excluded": excluded}
        self._transport.send("PATCH", path, repeatable=True, json=body, timeout=SLOW)

    def mark_machine(self, annotator: str, machine: bool = True) -> None:
        """Treat all of an annotator's answers in this job as a program's.

        Args:
            annotator: Their name in this job.
            machine: False takes the mark back.

        Example:
            >>> answers = job.labeller(job.invite("llm").token).run(judge, limit=2)
            >>> job.mark_machine("llm")
            >>> job.convergence().machine_answers
            2
        """
        path, body = self._route("annotators", annotator), {"machine": machine}
        self._transport.send("PATCH", path, repeatable=True, json=body, timeout=SLOW)

    def mark_expert(self, annotator: str, expert: bool = True) -> None:
        """Take all of an annotator's answers in this job for the truth.

        Once a job has an expert, the gate, the certificate and the score rest on experts' labels.

        Args:
            annotator: Their name in this job.
            expert: False takes the mark back.

        Example:
            >>> invitation = job.invite("reviewer")
            >>> job.mark_expert("reviewer")
            >>> job.convergence().labels_by
            'experts'
        """
        path, body = self._route("annotators", annotator), {"expert": expert}
        self._transport.send("PATCH", path, repeatable=True, json=body, timeout=SLOW)

    # Models

    def train(self, method: Method | None = None) -> RemoteModel:
        """Start training now.

        Args:
            method: "svm+", "svm", or "auto" for the better. Without it, the job's `method`.

        Returns:
            The new version. Call its `wait` before predicting.

        Example:
            >>> answers = job.labeller().run(judge, limit=12)
            >>> job.train("svm").wait().info().method
            'svm'
        """
        path, body = self._route("models"), {"method": method}
        model = self._transport.call(Model, "POST", path, repeatable=False, json=body)
        return RemoteModel(self._transport, model.id)

    def models(self) -> list[Model]:
        """Every version, newest first."""
        return self._get(Models, "models").models

    def wait_for_model(self, timeout: float | None = None) -> RemoteModel:
        """Wait until the job has a model, and its newest is ready and not outdated.

        Args:
            timeout: Seconds, after which `TimeoutError` is raised. None waits for ever.

        Returns:
            That model.

        Raises:
            TrainingFailed: It failed, or the job ended before its labels sufficed.

        Example:
            >>> answers = job.labeller().run(judge)
            >>> job.wait_for_model(timeout=120).info().state
            'ready'
        """
        for _ in polls(timeout, "a model"):
            now, models = self.convergence(), self.models()
            models = models if models and not models[0].outdated else []
            if models and models[0].state in ("ready", "failed"):
                break
            if not models and now.state == "done" and not now.labels_suffice:
                raise TrainingFailed(
                    "The job ended before its labels sufficed, so no model will train by itself."
                )
        return RemoteModel(self._transport, models[0].id).wait()
