"""What a job claims: its stored summary, and the certificate that lets a stranger check it."""

import json
from collections.abc import Iterator

from ulam.auth.access import Access, summary_of
from ulam.claims.certificate import Sealed
from ulam.errors import Conflict
from ulam.jobs.labelling import issuing
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.service import Service
from ulam.schemas.reports import Convergence, IssuedCertificate, IssuedCertificates
from ulam.search import certifying
from ulam.store import certificates


def convergence(service: Service, token: str, job_id: str) -> str:
    """As JSON, straight from the job's row unless it is a draft or has just been upgraded."""
    stored = summary_of(service.database, token, job_id) or refresh(service, job_id).convergence
    return stored or Convergence(state="draft").model_dump_json()


def certificate(service: Service, access: Access) -> Iterator[bytes]:
    """The labels are read at once. The predictions are sent while annotators carry on."""
    job = access.job
    job.check_started()
    kept = " The earlier ones are under /certificates." * bool(job.summary.certificates)
    if not job.settings.certify:
        raise Conflict(f"This job has no certificate, because `certify` is off.{kept}")
    if job.summary.certificate:
        names = issuing.names_of(service.database, job, [])
        with service.live(job.id) as (now, live):
            names = names._replace(hypotheses=live.hypotheses)
            if now.epoch == job.epoch and (file := certifying.certificate(live.engine, names)):
                return file
    verdict = job.summary.verdict
    raise Conflict(f"Nothing is certified yet. {verdict.text if verdict else ''}".strip() + kept)


def issued(service: Service, access: Access) -> IssuedCertificates:
    kept = certificates.of_job(service.database, access.job.id)
    return IssuedCertificates(certificates=[IssuedCertificate(**c.model_dump()) for c in kept])


def issued_file(service: Service, access: Access, number: int) -> Iterator[bytes]:
    sealed = Sealed(*json.loads(certificates.load(service.database, access.job.id, number)))
    with service.live(access.job.id) as (_, live):
        return certifying.file_of(sealed, live.engine, live.hypotheses)
