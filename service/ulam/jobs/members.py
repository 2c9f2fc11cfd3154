"""Who takes part in a job."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, count
from operator import attrgetter

from ulam.auth.access import Access
from ulam.auth.accounts import insert_user
from ulam.claims.shuffle import Shuffle
from ulam.errors import Conflict, NotFound
from ulam.files import label_key
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.labelling.shuffling import count_retry
from ulam.jobs.service import Service
from ulam.schemas.base import MAX_NAME_LENGTH
from ulam.schemas.reports import AnnotatorChange
from ulam.schemas.users import Invitation, NewInvitation, NewUser, User
from ulam.store import answers, asks, jobs, members, shuffles, users
from ulam.store.database import Connection
from ulam.store.jobs import JobRecord
from ulam.store.members import Member


def list_members(service: Service, access: Access) -> list[User]:
    return members.admitted_users(service.database, access.job.id)


def own_name(service: Service, access: Access) -> str:
    """The name under which the caller answers. An owner or admin joins the job by answering."""
    return access.member_name or add_member(service, access, access.user.id)


def add_member(service: Service, access: Access, user_id: str) -> str:
    with service.database.write() as connection:
        name = _admit(connection, access.job.id, user := users.load(connection, user_id))
    if user.expert:
        refresh(service, access.job.id)
    return name


def invite(service: Service, access: Access, invitation: NewInvitation) -> Invitation:
    with service.database.write() as connection:
        jobs.load(connection, access.job.id, lock=True)
        user = insert_user(connection, access.user, NewUser(**invitation.model_dump()))
        name = _admit(connection, access.job.id, user)
    if user.expert:
        refresh(service, access.job.id)
    page = "label" if user.role == "annotator" else "dashboard"
    path = f"/{page}/{access.job.id}#token={user.token}"
    return Invitation(**user.model_dump(), path=path, name_in_job=name)


def remove_member(service: Service, access: Access, user_id: str) -> None:
    """Their answers stay, and still count."""
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        known = members.by_name(connection, job.id)
        leaving = [one._replace(admitted=False) for one in known.values() if one.user_id == user_id]
        save_changes(connection, job, known, leaving)
    refresh(service, job.id)


def change_annotator(service: Service, access: Access, name: str, change: AnnotatorChange) -> None:
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        known = members.by_name(connection, job.id)
        if (member := known.get(name)) is None:
            raise NotFound(f"This job has no annotator named {name!r}.")
        changed = member._replace(**change.model_dump(exclude_none=True))
        if (
            not changed.machine
            and member.user_id
            and users.load(connection, member.user_id).machine
        ):
            raise Conflict(
                f"{name!r} has a machine's account, so its answers cannot be a person's."
            )
        if changed.expert and (changed.machine or member.role == "viewer"):
            raise Conflict(f"{name!r} cannot be an expert and also a machine or a viewer.")
        save_changes(connection, job, known, [changed])
    refresh(service, job.id)


def save_changes(
    connection: Connection, job: JobRecord, known: dict[str, Member], people: list[Member]
) -> None:
    """In a job that is locked, and whose members are `known`. `job` is then out of date."""
    if not (changed := [one for one in people if one != known.get(one.name)]):
        return None
    members.save(connection, job.id, changed)
    pairs = [(known.get(one.name, Member(one.name)), one) for one in changed]
    for before, after in pairs:
        if before.admitted:
            asks.expire(connection, job, after.name)
    marks = attrgetter("excluded", "machine", "expert")
    if not any(marks(before) != marks(after) or after.expert for before, after in pairs):
        return jobs.revise(connection, job)  # warnings about too few annotators may have changed
    jobs.start_epoch(connection, job)  # searches learn of marks on loading
    answered, now = answers.who_answered(connection, job.id), known | {m.name: m for m in changed}
    if restarts_draws(known, now, answered):
        jobs.void_shuffle(connection, job.id)
        if any(_is_a_choice(*pair) for pair in pairs if pair[0].name in answered):
            count_retry(connection, job)
    elif job.shuffle is not None and members.experts(now.values(), answered):
        # The claim by experts goes on with these draws, so its next shuffle is a second attempt.
        shuffle = replace(Shuffle.from_json(shuffles.load(connection, job)), had_experts=True)
        shuffles.amend(connection, job, shuffle.to_json())
    return None


def _is_a_choice(before: Member, after: Member) -> bool:
    """Whether it picks among the answers, which gives a gate another try. More experts do not."""
    return before.counts != after.counts or before.expert > after.expert


def restarts_draws(known: dict[str, Member], now: dict[str, Member], answered: set[str]) -> bool:
    """Whether claims come to rest on other answers, among those that the job had."""
    return _labellers(known.values(), answered) != _labellers(now.values(), answered) & known.keys()


def _labellers(people: Collection[Member], answered: set[str]) -> set[str]:
    """Those whose standing answers claims rest on."""
    return answered & (members.experts(people, answered) or {p.name for p in people if p.counts})


def _admit(connection: Connection, job_id: str, user: User) -> str:
    job, known = jobs.load(connection, job_id, lock=True), members.by_name(connection, job_id)
    member = next((member for member in known.values() if member.user_id == user.id), None)
    if member is None:
        # A name that only a file has used so far is taken to be this same person, or program.
        alike = (name for name in known if label_key(name) == label_key(user.name))
        stem = user.name[: MAX_NAME_LENGTH - 10]
        names: Iterator[str] = (user.name if n == 1 else f"{stem} ({n})" for n in count(1))
        names = chain([user.name] if user.name in known else alike, names)
        places = (known.get(name, Member(name, machine=user.machine)) for name in names)
        member = next(p for p in places if p.user_id is None and p.machine == user.machine)
        member = member._replace(expert=member.expert or user.expert)
    save_changes(connection, job, known, [member._replace(user_id=user.id, admitted=True)])
    return member.name
