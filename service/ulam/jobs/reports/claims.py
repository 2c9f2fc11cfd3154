"""What a job claims: its stored summary, and the certificate that lets a stranger check it."""

import hashlib
from collections.abc import Iterator

from ulam.auth.access import Access, summary_of
from ulam.errors import Conflict
from ulam.jobs.labelling.owed import up_to_date
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.service import Service
from ulam.search.claims.certificate import Names
from ulam.store import jobs, outputs, parts


def convergence(service: Service, token: str, job_id: str) -> str:
    """As JSON, straight from the job's row unless an upgrade or a hurry has outdated that."""
    if stored := summary_of(service.database, token, job_id):
        return stored
    job = jobs.load(service.database, job_id)
    job = refresh(service, job_id) if job.summary_revision < 0 else up_to_date(service, job)
    return job.summary.model_dump_json()


def certificate(service: Service, access: Access) -> Iterator[bytes]:
    """The labels are read at once. The predictions are sent while annotators carry on."""
    job = access.job
    job.check_started()
    if not job.settings.certify:
        raise Conflict("This job has no certificate, because `certify` is off.")
    if job.summary.certificate:
        positions = parts.positions_by_id(service.database, job.id)
        ids = sorted(positions, key=positions.__getitem__)
        stored = outputs.first(service.database, job.id, job.outline.outputs)
        digests = [hashlib.sha256(output.text.encode()).hexdigest() for output in stored]
        with service.live(job.id) as (now, live):
            names = Names(job.settings.name, ids, live.hypotheses, job.classes, digests)
            if now.epoch == job.epoch and (file := live.search.certificate(names)):
                return file
    verdict = job.summary.verdict
    raise Conflict(f"Nothing is certified yet. {verdict.text if verdict else ''}".strip())
