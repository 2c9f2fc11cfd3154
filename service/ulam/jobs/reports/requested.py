"""How far a job has got with the gate and the slice that it was asked to label."""

from contextlib import suppress

from ulam.auth.access import Access
from ulam.errors import Invalid
from ulam.jobs.reports import comparing
from ulam.jobs.service import Service
from ulam.schemas.decisions import FocusProgress, Requests
from ulam.schemas.jobs import Gate
from ulam.search.slices import SliceFocus
from ulam.store.jobs import JobRecord


def requested(service: Service, access: Access) -> Requests:
    job, gate = access.job, None
    if job.settings.gate:
        with suppress(Invalid):  # it names what a pool that was replaced had
            gate = comparing.gate(service, access, Gate(**job.settings.gate.model_dump()))
    return Requests(gate=gate, focus=_focus(service, job) if job.settings.focus else None)


def _focus(service: Service, job: JobRecord) -> FocusProgress | None:
    with service.live(job.id) as (job, live):
        asked, requests = job.settings.focus, live.engine.requirements.requests
        focus = next((one for one in requests if isinstance(one, SliceFocus)), None)
        if asked is None or focus is None:
            return None
        labelled, is_met = focus.labelled, focus.met(live.engine.lead.leader)
    wanted, value = asked.labelled_items, "empty" if asked.value is None else asked.value
    text = f"Where {asked.by} is {value}, {min(labelled, wanted):,} of {wanted:,} are labelled."
    is_stalled = not is_met and job.state != "searching"
    if is_met and labelled < wanted:
        text += " No other item there would tell the hypotheses apart."
    elif is_stalled:
        text += f" The job cannot ask for the rest. {job.summary.reason or 'It is paused.'}"
    return FocusProgress(
        by=asked.by,
        value=asked.value,
        labelled=labelled,
        wanted=wanted,
        state="met" if is_met else "stalled" if is_stalled else "collecting",
        text=text,
    )
