from typing import TYPE_CHECKING

from fastapi import APIRouter

from ulam.api.dependencies import Caller, Creator, Manager, Member, Ulam
from ulam.auth import accounts
from ulam.jobs import capabilities, lifecycle
from ulam.schemas.jobs import Job, JobBrief, Jobs, JobSettings, Tasks

if TYPE_CHECKING:  # the real class is made at run time, from the fields of JobSettings
    from pydantic import BaseModel as SettingsChange
else:
    from ulam.schemas.jobs import SettingsChange

router = APIRouter(prefix="/v1", tags=["jobs"])


@router.get("/tasks")
async def list_tasks(_caller: Caller) -> Tasks:
    """What annotators can be asked to do: the values of the setting `task`."""
    return Tasks(tasks=capabilities.tasks())


@router.post("/jobs", status_code=201)
def create_job(service: Ulam, caller: Creator, settings: JobSettings | None = None) -> Job:
    """The job is a draft until it has a pool."""
    return lifecycle.create_job(service, caller, settings or JobSettings())


@router.get("/jobs")
def list_jobs(service: Ulam, caller: Caller) -> Jobs:
    """The caller's jobs, newest first."""
    jobs = lifecycle.list_jobs(service, caller)
    owners = {job.owner for job in jobs if isinstance(job, Job)}
    return Jobs(jobs=jobs, owners=accounts.names(service.database, owners))


@router.get("/jobs/{job}")
async def read_job(access: Member) -> Job | JobBrief:
    """Annotators get only the name, instructions, classes and state."""
    return lifecycle.shown(access.job, access.rights)


@router.patch("/jobs/{job}")
def change_settings(service: Ulam, access: Manager, change: SettingsChange) -> Job:
    """Change settings. The result is recomputed from the answers so far."""
    given = change.model_dump(include=change.model_fields_set)
    return lifecycle.change_settings(service, access, given)


@router.delete("/jobs/{job}", status_code=204)
def delete_job(service: Ulam, access: Manager) -> None:
    """Delete the job with its pool, answers and models. This cannot be undone."""
    lifecycle.delete_job(service, access)


@router.post("/jobs/{job}/pause")
def pause_job(service: Ulam, access: Manager) -> Job:
    """Annotators are told to wait. Answers to the queries that they hold are still kept."""
    return lifecycle.set_paused(service, access, paused=True)


@router.post("/jobs/{job}/resume")
def resume_job(service: Ulam, access: Manager) -> Job:
    """Continue from where the job was paused."""
    return lifecycle.set_paused(service, access, paused=False)
