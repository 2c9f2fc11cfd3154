"""How each annotator is doing, and the items that they dispute."""

from collections import Counter, defaultdict
from statistics import median

import numpy as np

from ulam.auth.access import Access
from ulam.jobs import capabilities, forms
from ulam.jobs.pools.columns import shown_items
from ulam.jobs.reports.ranking import current_belief
from ulam.jobs.service import Service
from ulam.schemas.reports import Agreement, Annotator, Dispute, Opinion, Share
from ulam.search.agreement import agreements
from ulam.search.annotators import AnnotatorReport, annotator_reports
from ulam.search.posterior import Estimate
from ulam.store import answers, members
from ulam.store.answers import Entry
from ulam.store.jobs import JobRecord

_ESTIMATES = ("error", "error_low", "error_high", "agreement", "leniency")


def annotators(service: Service, access: Access) -> list[Annotator]:
    job, standing = access.job, answers.standing(service.database, access.job.id)
    estimates, seconds = _estimates(service, job, standing) if standing else {}, defaultdict(list)
    for entry in standing:
        seconds[entry.annotator].append(entry.seconds)
    given: defaultdict[str, Counter[int]] = defaultdict(Counter)
    rubric = capabilities.kind(job.settings).rubric
    labels = np.array([entry.given for entry in standing], np.intp)
    for entry, label in zip(standing, rubric.classes_of(labels) if rubric else labels, strict=True):
        given[entry.annotator][label] += 1
    people, reports = members.by_name(service.database, job.id), []
    compared = any((p.machine or p.expert) and seconds[name] for name, p in people.items())
    agreed, by_experts = _agreements(service, job) if compared else ({}, False)
    shared = _shared_items(job, [entry for entry in standing if entry.annotator in estimates])
    for name, person in people.items():
        if seconds[name] or (person.admitted and (person.role == "annotator" or person.expert)):
            estimate = estimates.get(name)
            times = [taken for taken in seconds[name] if taken is not None]
            reports.append(
                Annotator(
                    name=name,
                    user=person.user_id,
                    answers=len(seconds[name]),
                    classes={
                        job.classes[label]: count / given[name].total()
                        for label, count in sorted(given[name].items())
                    },
                    shared_items=shared[name],
                    median_seconds=median(times) if times else None,
                    flagged=bool(estimate and estimate.flagged),
                    excluded=person.excluded,
                    machine=person.machine,
                    expert=person.expert,
                    with_people=agreed.get(name) if person.machine else None,
                    with_experts=agreed.get(name) if by_experts else None,
                    **{field: getattr(estimate, field, None) for field in _ESTIMATES},
                )
            )
    return reports


def _shared_items(job: JobRecord, counted: list[Entry]) -> Counter[str]:
    shows = capabilities.kind(job.settings).outputs_of
    readings = {(frozenset(shows(e.item) or [e.item]), e.annotator) for e in counted}
    readers = Counter(item for item, _ in readings)
    return Counter(annotator for item, annotator in readings if readers[item] > 1)


def _estimates(service: Service, job: JobRecord, given: list[Entry]) -> dict[str, AnnotatorReport]:
    """The stored errors, and the agreement that follows from the answers."""
    if capabilities.kind(job.settings).averages:
        with service.live(job.id) as (_, live):
            return {report.name: report for report in live.engine.annotators()}
    errors = current_belief(service, job).annotators
    numbers = {name: number for number, name in enumerate(errors)}
    counted = [(e.item, e.label, numbers[e.annotator]) for e in given if e.annotator in numbers]
    table = np.array(counted, np.intp).reshape(-1, 3).T
    estimate = Estimate(*np.reshape(list(errors.values()), (-1, 3)).T)
    reports = annotator_reports(table, list(errors), estimate, len(job.classes))
    return {report.name: report for report in reports}


def _agreements(service: Service, job: JobRecord) -> tuple[dict[str, Agreement], bool]:
    """By name, and whether they are with experts."""
    with service.live(job.id) as (_, live):
        found, by_experts = agreements(live.engine), live.engine.ledger.labels_by == "experts"
    return {
        name: Agreement(
            **overall._asdict(),
            fair=fair,
            by_class={job.classes[label]: Share(**one._asdict()) for label, one in shares.items()},
        )
        for name, (overall, fair, shares) in found.items()
    }, by_experts


def disputes(service: Service, access: Access, limit: int) -> list[Dispute]:
    """The items on which answers conflict with each other or with the posterior, worst first."""
    if access.job.is_draft:
        return []
    if capabilities.kind(access.job.settings).averages:
        return _disagreements(service, access.job, limit)
    with service.live(access.job.id) as (job, live):
        labels, probabilities = live.labels()
        votes = live.engine.ledger.counts()
    counts = defaultdict(list)
    for item, _, count in votes.tolist():
        counts[item].append(count)
    outvoted = {item: sum(given) - max(given) for item, given in counts.items()}
    doubted = set(votes[votes[:, 1] != labels[votes[:, 0]], 0].tolist())
    worst = sorted(doubted, key=lambda item: (-outvoted[item], probabilities[item], item))[:limit]
    items, opinions = shown_items(service.database, job, worst), defaultdict(list)
    for entry in answers.standing_on(service.database, job.id, worst):
        if entry.annotator not in live.excluded | live.machines:
            said = Opinion(
                annotator=entry.annotator, label=job.classes[entry.given], note=entry.note
            )
            opinions[entry.item].append(said)
    return [
        Dispute(
            **items[item],
            label=job.classes[labels[item]],
            probability=probabilities[item],
            answers=opinions[item],
        )
        for item in worst
    ]


def _disagreements(service: Service, job: JobRecord, limit: int) -> list[Dispute]:
    """The same where answers are averaged. A pair's votes are turned to face one way."""
    with service.live(job.id) as (job, live):
        pool, kind, units = (
            live.engine.pool,
            live.engine.kind,
            live.engine.ledger.disputed()[:limit],
        )
        agreed = dict(
            zip(units.tolist(), live.engine.ledger.consensus().current[units].tolist(), strict=True)
        )
    turned = {kind.unit_of(0, kind.outputs_of(unit)[::-1]) for unit in agreed}
    items, opinions = shown_items(service.database, job, agreed), defaultdict(list)
    for entry in answers.standing_on(service.database, job.id, {*agreed, *turned}):
        if entry.annotator not in live.excluded | live.machines:
            unit, label = pool.read(entry.item, entry.given)
            said = forms.agreed(job, pool, label)
            opinions[unit].append(Opinion(annotator=entry.annotator, **said, note=entry.note))
    return [
        Dispute(
            **items[unit],
            label=forms.agreed(job, pool, label)["label"],
            probability=None,
            answers=opinions[unit],
        )
        for unit, label in agreed.items()
    ]
