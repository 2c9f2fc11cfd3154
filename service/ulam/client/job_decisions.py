"""What a release is decided on."""

from collections.abc import Sequence
from typing import Any, Unpack

from ulam.client import files
from ulam.client.job_handle import JobHandle
from ulam.client.transport import SLOW, Parsed
from ulam.errors import Invalid
from ulam.schemas.decisions import (
    ClassReport,
    Comparison,
    GateResult,
    Requests,
    Slice,
    SlicedRanking,
)
from ulam.schemas.jobs import Job
from ulam.schemas.ratings import Criteria, CriterionRanking, HeadToHead, Judge, Judges


class JobDecisions(JobHandle):
    def _work_out(self, shape: type[Parsed], name: str, **params: Any) -> Parsed:
        given = {key: value for key, value in params.items() if value is not None}
        return self._transport.get(shape, self._route(name), params=given, timeout=SLOW)

    def compare(
        self,
        candidate: str,
        baseline: str,
        margin: float | None = None,
        *,
        where: str | None = None,
        criterion: str | None = None,
    ) -> Comparison:
        """Estimate the difference between two hypotheses, in the job's metric.

        Args:
            candidate: The one in question.
            baseline: The one to compare it with.
            margin: `probability` is that of its being no more than this behind.
            where: `COLUMN=VALUE`, to compare them on that slice alone.
            criterion: Compare them on this one alone.

        Example:
            >>> answers = job.labeller().run(judge)
            >>> job.compare("good", "poor").difference > 0
            True
        """
        return self._work_out(
            Comparison,
            "compare",
            candidate=candidate,
            baseline=baseline,
            margin=margin,
            where=where,
            criterion=criterion,
        )

    def gate(
        self,
        candidate: str,
        baseline: str,
        margin: float | None = None,
        *,
        where: str | None = None,
        criterion: str | None = None,
        predictions: files.Table | None = None,
        untuned: bool = False,
        collect: bool = False,
        **reading: Unpack[files.Reading],
    ) -> GateResult:
        """Ask whether the labels show a candidate to be no more than a margin behind a baseline.

        Args:
            candidate: The one that would ship.
            baseline: The one that it must not fall behind.
            margin: A share, like `tolerance`: by default 0.01, 0.05 for ratings and 0.1 for votes.
            where: `COLUMN=VALUE`, to gate on that slice alone.
            criterion: Gate on this one alone.
            predictions: A table with the candidate's, if the job lacks them. It is not stored.
            untuned: Those were made without this job's labels. Otherwise they can only fail.
            collect: If it is undecided, set the job to ask for the labels that decide it.
            **reading: How to read the table.

        Example:
            >>> started = job.gate("good", "poor", collect=True)
            >>> answers = job.labeller().run(judge)
            >>> job.gate("good", "poor").outcome
            'passed'
        """
        pair = {"candidate": candidate, "baseline": baseline, "margin": margin, "where": where}
        pair["criterion"] = criterion
        if predictions is not None:
            if collect:
                raise Invalid(
                    "A job can collect labels only for a hypothesis that it holds. Add it first."
                )
            path, form = self._route("gate"), {**pair, "untuned": untuned, **reading}
            return files.upload(self._transport, GateResult, "POST", path, predictions, form)
        if untuned:
            raise Invalid("untuned goes with a file. To declare a hypothesis so, add it again.")
        result = self._work_out(GateResult, "gate", **pair)
        if collect and result.outcome == "undecided" and not result.collecting:
            self._change(gate=pair)
            result = self._work_out(GateResult, "gate", **pair)
        return result

    def retire(self, *hypotheses: str, restore: bool = False) -> Job:
        """Take hypotheses out of the race. Their predictions stay, and the gate can use them.

        Args:
            *hypotheses: Their names.
            restore: Put them back instead.

        Example:
            >>> job.retire("poor").retired, job.retire("poor", restore=True).retired
            (['poor'], [])
        """
        named, retired = {name.casefold() for name in hypotheses}, self._get(Job).retired
        if restore and (unknown := named - {name.casefold() for name in retired}):
            raise Invalid(f"These are not retired: {', '.join(sorted(unknown))}.")
        others = [name for name in retired if name.casefold() not in named]
        return self._change(retired=others if restore else [*others, *hypotheses])

    def slices(self, by: str) -> list[Slice]:
        """The ranking within each value of a metadata column.

        Args:
            by: The column.

        Example:
            >>> items = {"text": ["gut", "good", "bad"], "language": ["de", "en", "en"]}
            >>> other = client.create_job(items | {"pred:a": [1, 1, 0], "pred:b": [0, 1, 1]})
            >>> [part.value for part in other.slices("language")]
            ['en', 'de']
        """
        return self._work_out(SlicedRanking, "hypotheses", by=by).slices or []

    def requests(self) -> Requests:
        """How far the job has got with the gate and the slice that it was asked to label."""
        return self._work_out(Requests, "requests")

    def focus(self, by: str, value: str | None, answers: int = 50) -> Job:
        """Spend the next answers on one slice, on the items that decide who leads there.

        A job holds one such request, so this replaces any earlier one.

        Args:
            by: A metadata column.
            value: The slice's value in it.
            answers: How many more of its items to label.

        Example:
            >>> items = {"text": ["gut", "good", "bad"], "language": ["de", "en", "en"]}
            >>> other = client.create_job(items | {"pred:a": [1, 1, 0], "pred:b": [0, 1, 1]})
            >>> other.focus("language", "de", answers=10).focus.labelled_items
            10
        """
        so_far = sum(part.labelled_items for part in self.slices(by) if part.value == value)
        return self._change(focus={"by": by, "value": value, "labelled_items": so_far + answers})

    def criteria(self) -> list[CriterionRanking]:
        """A ranking for each of the job's criteria."""
        return self._work_out(Criteria, "criteria").criteria

    def head_to_head(self) -> HeadToHead:
        """With free text: each of the top hypotheses against each, and how people's votes lean."""
        return self._work_out(HeadToHead, "head-to-head")

    def judges(self) -> list[Judge]:
        """With free text: how well each judge and machine tracks people, and whom it would pick."""
        return self._work_out(Judges, "judges").judges

    def class_report(self, hypothesis: str | None = None) -> ClassReport:
        """Each class's estimated precision and recall, and the confusion matrix.

        Args:
            hypothesis: Whose. The leader's if None.

        Example:
            >>> [each.name for each in job.class_report("good").classes]
            ['neg', 'pos']
        """
        return self._work_out(ClassReport, "classes", hypothesis=hypothesis)

    def download_summary(self, to: files.Destination, by: Sequence[str] = ()) -> None:
        """Save one self-contained HTML page, for a reader who has never seen Ulam.

        Args:
            to: A path, which is replaced only by a whole file; or a binary file.
            by: Metadata columns to slice by. If none, the first that have few values.

        Example:
            >>> job.download_summary("summary.html")
        """
        files.download(
            self._transport,
            self._route("summary"),
            to,
            by=[by] if isinstance(by, str) else list(by),
        )
