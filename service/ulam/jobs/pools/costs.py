"""The setting `costs`, filled in from evaluation logs for as long as its owner leaves it alone."""

from ulam import files
from ulam.errors import Invalid
from ulam.jobs.lifecycle import check_settings
from ulam.store.jobs import JobRecord
from ulam.store.records import LoggedCosts

NOTICE = (
    "`costs` are from the logs: each hypothesis's mean price for an item. "
    "So the job also finds the cheapest that is good enough. Set `costs` to {} to do without."
)


def logged(job: JobRecord, file: files.PoolFile, replaces_pool: bool) -> LoggedCosts | None:
    """What the setting is to be after this upload, if that is the logs' to say."""
    before = None if job.is_draft else job.outline.costs
    if job.settings.costs != (before and before.amounts):
        return None
    if not replaces_pool:  # Earlier releases also took costs from tokens, which prices cannot join.
        amounts = file.costs if before and before.unit == "money" else {}
        return before and LoggedCosts(unit=before.unit, amounts=amounts | before.amounts)
    try:
        check_settings(job.settings.model_copy(update={"costs": file.costs}))
    except Invalid:  # The job's target or strategy has no use for costs.
        return None
    return LoggedCosts(unit="money", amounts=file.costs) if file.costs else None


def setting(job: JobRecord, new: LoggedCosts | None) -> dict[str, float] | None:
    """The owner's costs stand, and those of a pool that is being replaced go with it."""
    before = None if job.is_draft else job.outline.costs
    if job.settings.costs != (before and before.amounts):
        return job.settings.costs
    return new.amounts if new else None
