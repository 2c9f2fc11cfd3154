"""What a job claims: its stored summary, and the certificate that lets a stranger check it."""

from collections.abc import Iterator

from ulam.auth.access import Access, summary_of
from ulam.claims.scoring import Names
from ulam.errors import Conflict
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.service import Service
from ulam.schemas.reports import Convergence
from ulam.search import certifying
from ulam.store import outputs, parts


def convergence(service: Service, token: str, job_id: str) -> str:
    """As JSON, straight from the job's row unless it is a draft or has just been upgraded."""
    stored = summary_of(service.database, token, job_id) or refresh(service, job_id).convergence
    return stored or Convergence(state="draft").model_dump_json()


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
        texts = [output.text for output in stored]
        with service.live(job.id) as (now, live):
            names = Names(job.settings.name, ids, live.hypotheses, job.classes, texts)
            if now.epoch == job.epoch and (file := certifying.certificate(live.engine, names)):
                return file
    verdict = job.summary.verdict
    raise Conflict(f"Nothing is certified yet. {verdict.text if verdict else ''}".strip())
