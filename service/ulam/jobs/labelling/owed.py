"""Reading a job that owes a refit."""

import logging
from dataclasses import replace

from ulam.errors import UlamError
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.service import Service
from ulam.store.jobs import JobRecord

log = logging.getLogger(__name__)

BEHIND = "The latest answers are stored, but not yet counted here."


def up_to_date(service: Service, job: JobRecord) -> JobRecord:
    """The job with every acknowledged answer in its summary, or else saying that it lacks some.

    It never fails, since a full disk must not keep the job from being read, exported or deleted.
    """
    if not job.owes_refit:
        return job
    try:
        return refresh(service, job.id)
    except Exception as error:
        if not isinstance(error, UlamError):
            log.exception("Job %s could not be refreshed", job.id)
        return marked_if_behind(job)


def marked_if_behind(job: JobRecord) -> JobRecord:
    if not job.owes_refit:
        return job
    summary = job.summary.model_copy(deep=True)
    summary.warnings.append(BEHIND)
    if summary.verdict:
        summary.verdict.text += f" {BEHIND}"
    return replace(job, summary_json=summary.model_dump_json())
