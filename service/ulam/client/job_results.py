"""What a job has found."""

from collections.abc import Iterator

from ulam.client import files
from ulam.client.job_handle import JobHandle
from ulam.client.transport import SLOW
from ulam.client.waiting import changes, has_verdict, polls
from ulam.schemas import reports
from ulam.schemas.jobs import Job


class JobResults(JobHandle):
    _last_convergence: tuple[str, reports.Convergence] | None = None

    def convergence(self) -> reports.Convergence:
        """The `verdict`, and the figures behind it. Cheap enough to poll."""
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
        """Wait for the verdict: with `certify` or `precision`, until they are reached too.

        Args:
            timeout: Seconds, after which `TimeoutError` is raised. None waits for ever.

        Returns:
            The convergence. If the search ended short, or has nothing to compare, `converged` is
            None and `verdict` says why.

        Example:
            >>> answers = job.labeller().run(judge)
            >>> job.wait_for_convergence(timeout=60).converged.leader
            'good'
        """
        for _ in polls(timeout, "convergence"):
            now = self.convergence()
            if has_verdict(now, lambda: self._get(Job)):
                break
        return now

    def download_certificate(self, to: files.Destination, number: int | None = None) -> None:
        """Save the file that `ulam verify` checks. It holds every prediction.

        Args:
            to: A path, which is replaced only by a whole file; or a binary file.
            number: One of `certificates`, as it was issued. None is the one that stands now.

        Raises:
            ApiError: With the status 409 and the reason, while nothing is certified.

        Example:
            >>> answers = job.labeller().run(judge)
            >>> job.wait_for_convergence().verdict.kind
            'certified'
            >>> job.download_certificate("certificate.json")
        """
        path = ["certificate"] if number is None else ["certificates", str(number)]
        files.download(self._transport, self._route(*path), to)

    def certificates(self) -> list[reports.IssuedCertificate]:
        """Every certificate that the job has issued, newest first, and why any no longer stands."""
        return self._get(reports.IssuedCertificates, "certificates").certificates

    def history(self) -> list[reports.HistoryPoint]:
        """The leader and the confidence as the answers came in."""
        return self._get(reports.History, "history").points

    def ranking(self, criterion: str | None = None) -> list[reports.Hypothesis]:
        """Every hypothesis, best first.

        Args:
            criterion: Rank them by this one alone, in a job that has criteria.

        Example:
            >>> len(job.ranking()) == job.info().hypotheses
            True
        """
        only = {} if criterion is None else {"criterion": criterion}
        return self._get(reports.Ranking, "hypotheses", **only).hypotheses

    def disputes(self, limit: int = 20) -> list[reports.Dispute]:
        """The items whose answers disagree most, with their notes.

        Args:
            limit: The most to list.

        Example:
            >>> split = {"item": ["001", "001"], "annotator": ["a", "b"], "label": ["pos", "neg"]}
            >>> added = job.add_answers(split)
            >>> [dispute.item.id for dispute in job.disputes(limit=5)]
            ['001']
        """
        return self._get(reports.Disputes, "disputes", limit=limit).disputes

    def report(self, alpha: float | None = None) -> reports.PoolReport:
        """The pool's structure, and what Nowak's Theorem 2 guarantees on it.

        Args:
            alpha: The highest chance that any answer is wrong.

        Example:
            >>> job.report(alpha=0.1).duplicates
            []
        """
        params = {} if alpha is None else {"alpha": alpha}
        path = self._route("report")
        return self._transport.get(reports.PoolReport, path, params=params, timeout=SLOW)
