from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import HTMLResponse

from ulam.api.dependencies import Admitting, Ulam, Verifier, Watcher
from ulam.api.uploads import GateForm, GateUpload, documented
from ulam.jobs.reports import breakdowns, comparing, metadata, requested, summary
from ulam.schemas.base import Name
from ulam.schemas.decisions import ClassReport, Comparison, GateResult, MetadataColumns, Requests
from ulam.schemas.jobs import Gate, Margin, Where

router = APIRouter(prefix="/v1/jobs/{job}", tags=["decisions"])

_OF_THE_SUMMARY = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "X-Content-Type-Options": "nosniff",
}


async def _pair(
    candidate: Name,
    baseline: Name,
    margin: Margin | None = None,
    where: Where | None = None,
    criterion: Name | None = None,
) -> Gate:
    return Gate(
        candidate=candidate, baseline=baseline, margin=margin, where=where, criterion=criterion
    )


Pair = Annotated[Gate, Depends(_pair)]


@router.get("/compare")
async def compare(service: Ulam, admission: Admitting, access: Watcher, pair: Pair) -> Comparison:
    """The estimated difference between any two hypotheses, in the job's metric."""
    return await admission.comparisons.shared(comparing.compare, service, access, pair)


@router.get("/gate")
async def read_gate(service: Ulam, admission: Admitting, access: Watcher, pair: Pair) -> GateResult:
    """Whether the labels show that the candidate is no more than `margin` behind the baseline.

    It may be asked as often as you like. The job's setting `gate` collects the labels it lacks.
    """
    return await admission.comparisons.shared(comparing.gate, service, access, pair)


@router.post("/gate", openapi_extra=documented(GateForm))
def gate_file(service: Ulam, access: Verifier, upload: GateUpload) -> GateResult:
    """The same, for a candidate whose predictions are in the file. Nothing is stored."""
    pair = Gate(**upload.form.model_dump(include=set(Gate.model_fields)))
    return comparing.gate(service, access, pair, upload.sources, upload.form.untuned)


@router.get("/requests")
async def read_requests(service: Ulam, admission: Admitting, access: Watcher) -> Requests:
    """How far the job has got with the gate and the slice that it was asked to label."""
    return await admission.tallies.shared(requested.requested, service, access)


@router.get("/metadata")
async def list_metadata(service: Ulam, admission: Admitting, access: Watcher) -> MetadataColumns:
    """The pool's metadata columns, and the values of those that it can be sliced by."""
    return await admission.tallies.shared(_metadata_columns, service, access)


def _metadata_columns(service: Ulam, access: Watcher) -> MetadataColumns:
    return MetadataColumns(columns=metadata.metadata_columns(service.database, access.job))


@router.get("/classes")
async def read_classes(
    service: Ulam, admission: Admitting, access: Watcher, hypothesis: Name | None = None
) -> ClassReport:
    """Each class's precision and recall, and the confusion matrix, of the leader or another."""
    return await admission.analyses.shared(breakdowns.class_report, service, access, hypothesis)


@router.get("/summary", response_class=HTMLResponse)
async def read_summary(
    service: Ulam,
    admission: Admitting,
    access: Watcher,
    by: Annotated[
        list[Name], Query(default_factory=list, max_length=10, description="Metadata to slice by.")
    ],
) -> HTMLResponse:
    """The result as one self-contained HTML page."""
    name = {"Content-Disposition": f'attachment; filename="summary-{access.job.id}.html"'}
    page = await admission.analyses.shared(summary.summary_page, service, access, by)
    return HTMLResponse(page, headers=_OF_THE_SUMMARY | name)
