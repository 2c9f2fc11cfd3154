import asyncio
from typing import Annotated, get_args

from fastapi import APIRouter, Path, Response

from ulam.api.dependencies import Admitting, DownloadTurn, Manager, Ulam, Verifier, Watcher
from ulam.api.downloads import download, serves
from ulam.errors import Invalid
from ulam.jobs.archive import pack
from ulam.jobs.reports import breakdowns, claims, exports
from ulam.jobs.reports.exports import Format, TableFormat
from ulam.schemas.base import Name
from ulam.schemas.reports import IssuedCertificates

router = APIRouter(prefix="/v1/jobs/{job}", tags=["files out"])
_ANY_FORMAT = serves(*get_args(Format))


@router.get("/answers", **_ANY_FORMAT)
def export_answers(
    service: Ulam, access: Watcher, _: DownloadTurn, format: Format = "jsonl"
) -> Response:
    """The standing answers, with their notes."""
    content = exports.export_answers(service, access, format)
    return download(content, f"answers-{access.job.id}", format)


@router.get("/labels", **_ANY_FORMAT)
def export_labels(
    service: Ulam,
    access: Watcher,
    _: DownloadTurn,
    format: Format = "jsonl",
    metadata: bool = False,
) -> Response:
    """Every item's posterior label, with its probability and, if asked, its metadata."""
    content = exports.export_labels(service, access, format, metadata)
    return download(content, f"labels{'-with-metadata' * metadata}-{access.job.id}", format)


@router.get("/ranking", **serves(*get_args(TableFormat)))
async def export_ranking(
    service: Ulam,
    admission: Admitting,
    access: Watcher,
    _: DownloadTurn,
    format: TableFormat = "jsonl",
    by: Name | None = None,
) -> Response:
    """Every hypothesis, best first. With `by`, it is the JSON of `GET …/hypotheses?by=`."""
    if by is not None:
        if format != "jsonl":
            raise Invalid("by: a ranking with slices comes as JSON alone. Leave out `format`.")
        sliced = await admission.analyses.shared(breakdowns.sliced_ranking, service, access, by)
        return Response(sliced.model_dump_json(), media_type="application/json")
    content = await asyncio.to_thread(exports.export_ranking, service, access, format)
    return download(content, f"ranking-{access.job.id}", format)


@router.get("/pool", **_ANY_FORMAT)
def export_pool(
    service: Ulam, access: Watcher, _: DownloadTurn, format: Format = "jsonl"
) -> Response:
    """The items and predictions, with all that has been added to them."""
    return download(exports.export_pool(service, access, format), f"pool-{access.job.id}", format)


@router.get("/certificate", **serves("certificate"))
def export_certificate(service: Ulam, access: Verifier, _: DownloadTurn) -> Response:
    """All that `ulam verify` needs to check the audit, with no server. 409 until certified."""
    content = claims.certificate(service, access)
    return download(content, f"certificate-{access.job.id}", "certificate")


@router.get("/certificates")
def list_certificates(service: Ulam, access: Watcher) -> IssuedCertificates:
    """Every certificate that the job has issued, and why any no longer stands."""
    return claims.issued(service, access)


@router.get("/certificates/{number}", **serves("certificate"))
def export_issued_certificate(
    service: Ulam, access: Verifier, number: Annotated[int, Path(ge=1, le=10**9)], _: DownloadTurn
) -> Response:
    """One of those, as it was issued."""
    content = claims.issued_file(service, access, number)
    return download(content, f"certificate-{access.job.id}-{number}", "certificate")


@router.get("/archive", **serves("archive"))
def export_archive(service: Ulam, access: Manager, _: DownloadTurn) -> Response:
    """The whole job, for `POST /v1/archives` on another server. It holds no accounts or tokens."""
    return download(pack.export_archive(service, access), f"job-{access.job.id}", "archive")
