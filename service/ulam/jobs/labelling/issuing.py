"""Keeping each certificate that a job earns, and saying why one no longer stands."""

import json
import time

from ulam.claims.scoring import Names
from ulam.files import with_context
from ulam.jobs import naming
from ulam.jobs.live import LiveJob
from ulam.schemas.reports import Convergence, IssuedCertificate
from ulam.search import certifying
from ulam.store import certificates, outputs, parts
from ulam.store.database import Connection, Database
from ulam.store.jobs import JobRecord
from ulam.store.records import Issued, Summary

_LISTED = 3  # in a job's convergence
_NARROWER = 0.95  # a margin on traffic that has shrunk to this share is worth keeping anew
_TERMS = {"leader", "commitment", "risk", "items"}


def review(live: LiveJob, job: JobRecord, summary: Convergence) -> None:
    """Bring the summary's list of certificates up to date with its audit."""
    listed = [IssuedCertificate(**one.model_dump()) for one in job.summary.certificates]
    last, now = next(iter(listed), None), _earned(live, job, summary, listed)
    if now and last and now.model_dump(include=_TERMS) == last.model_dump(include=_TERMS):
        if (
            last.ended
            or last.labels_by != now.labels_by
            or not _NARROWER * last.traffic_margin <= now.traffic_margin <= last.traffic_margin
        ):
            listed[0] = now.model_copy(update={"number": last.number})
    else:
        if last and not last.ended:
            last.state, last.ended = _why_ended(live, job, summary, last)
        listed[:0] = [now] if now else []
    summary.certificates = listed[:_LISTED]
    for one in listed[: 2 if now else 1]:
        if one.state == "withdrawn" and not (now and now.leader == one.leader):
            summary.warnings.append(f"The certificate of {one.leader} was withdrawn. {one.ended}")


def _earned(
    live: LiveJob, job: JobRecord, summary: Convergence, listed: list[IssuedCertificate]
) -> IssuedCertificate | None:
    audit = summary.certificate
    if audit is None or audit.state != "certified":
        return None
    return IssuedCertificate(
        **audit.model_dump(exclude={"state", "answers"}),
        number=1 + (listed[0].number if listed else 0),
        items=job.outline.items,
        hypotheses=job.outline.hypotheses,
        metric=naming.metric_name(job.settings),
        answers=summary.answers,
        issued_at=time.time(),
    )


def _why_ended(
    live: LiveJob, job: JobRecord, summary: Convergence, last: IssuedCertificate
) -> tuple[str, str]:
    audit, settings = summary.certificate, job.settings
    if (last.items, last.hypotheses) != (job.outline.items, job.outline.hypotheses):
        return "superseded", "It is about the pool as it was before more was added."
    terms = (
        naming.metric_name(settings),
        settings.tolerance,
        live.engine.goal.risk,
        settings.certify,
    )
    if (last.metric, last.tolerance, last.risk, True) != terms:
        return "superseded", "It is about the settings that the job had then."
    ahead = "" if summary.leader == last.leader else f" {summary.leader} now leads."
    if last.labels_by != summary.labels_by == "experts":
        return "withdrawn", f"It rested on annotators' labels, and experts' now count.{ahead}"
    if audit and audit.commitment == last.commitment:
        return "withdrawn", (
            "With the labels that were given, corrected or undone since, a rival may be more than "
            f"{live.engine.kind.scale.points(last.tolerance)} ahead.{ahead}"
        )
    return "withdrawn", f"The annotators or the hypotheses that count have changed.{ahead}"


def names_of(database: Database, job: JobRecord, hypotheses: list[str]) -> Names:
    positions = parts.positions_by_id(database, job.id)
    ids = sorted(positions, key=positions.__getitem__)[: job.outline.items]
    texts = [with_context(*one[2:]) for one in outputs.first(database, job.id, job.outline.outputs)]
    return Names(job.settings.name, ids, hypotheses, job.classes, texts)


def new_file(
    database: Database, job: JobRecord, live: LiveJob, summary: Convergence
) -> bytes | None:
    """What to store, if the summary has a certificate that the job has not kept yet."""
    newest, kept = summary.certificates[:1], job.summary.certificates[:1]
    if not newest or newest[0].ended or (kept and kept[0].issued_at == newest[0].issued_at):
        return None
    sealed = certifying.sealed(live.engine, names_of(database, job, live.hypotheses))
    return certificates.pack(json.dumps(sealed).encode())


def keep(connection: Connection, job: JobRecord, summary: Summary, file: bytes | None) -> None:
    """In the transaction that stores the summary."""
    changed: list[Issued] = [c for c in summary.certificates if c not in job.summary.certificates]
    if file:
        certificates.save(connection, job.id, changed.pop(0), file)
    for issued in changed:
        certificates.amend(connection, job.id, issued)
