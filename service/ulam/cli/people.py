"""Inviting people, judging their answers, and managing their accounts."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

import typer

from ulam.cli.session import JobName, Session, find
from ulam.cli.terminal import cell, hint, percent, say, say_table, warn
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.client.job import InvitationWithLink
    from ulam.schemas.reports import Annotator, Share
    from ulam.schemas.users import ListedUser, UserWithToken

_CLASSES = 5  # the commonest, in a report on an annotator

UserName = Annotated[str, typer.Argument(metavar="USER", help="A user's name or id.")]
AnnotatorName = Annotated[
    str, typer.Argument(metavar="NAME", help="As `ulam annotators` shows it.")
]
Machine = Annotated[
    bool, typer.Option("--machine", help="A program, whose answers never count as a person's.")
]
Expert = Annotated[
    bool, typer.Option("--expert", help="Their answers are the truth, and claims rest on them.")
]


def invite(
    session: Session,
    job: JobName,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="One for each person.")],
    role: Annotated[
        Literal["annotator", "viewer"], typer.Option(help="A viewer watches the dashboard.")
    ] = "annotator",
    expert: Expert = False,
    machine: Machine = False,
) -> None:
    """Make a personal link for each annotator or viewer."""
    remote = session.job(job)
    invitations = []
    try:
        for name in names:
            invitations.append(remote.invite(name, role, machine=machine, expert=expert))
    finally:
        # A token is shown only once, so those made before a failure are still printed.
        if invitations and not session.printed_json(invitations):
            say_invitations(invitations)


def say_invitations(invitations: list["InvitationWithLink"]) -> None:
    from ulam.client.transport import LOOPBACK

    for invitation in invitations:
        name = invitation.name_in_job
        if invitation.machine:
            say(f"Token for {cell(name)} (machine), shown only this once:")
        else:
            say(f"Link for {cell(name)} ({'expert' if invitation.expert else invitation.role}):")
        say(f"  {invitation.token if invitation.machine else invitation.link}", "cyan")
        if name != invitation.name:
            taken = f"{cell(invitation.name)} was taken, so this is a second person."
            warn([f"{taken} `ulam users replace-token` lets the first back in."])
    if not invitations[0].machine and urlsplit(invitations[0].link).hostname in LOOPBACK:
        hint(
            "Such links open only on this machine. To share them, run `ulam serve --host ADDRESS`."
        )


def annotators(session: Session, job: JobName) -> None:
    """Show each annotator's answers, estimated error and agreement."""
    found = session.job(job).annotators()
    if not session.printed_json(found):
        headers = [
            "Name",
            ">Answers",
            ">Error",
            ">Interval",
            ">Agreement",
            "Commonest answers",
            ">Median time",
            "",
        ]
        say_table(headers, map(_annotator_row, found), empty="No annotators yet.")
        for one in found:
            _say_agreement(one)
        lenient = [
            f"{cell(one.name)} {one.leniency:+z.2f}" for one in found if one.leniency is not None
        ]
        if len(lenient) > 1:
            say(f"Leniency, which the estimates allow for: {', '.join(lenient)}.")


def _say_agreement(one: "Annotator") -> None:
    def share(found: "Share") -> str:
        span = f"{percent(found.low)} to {percent(found.high)}"
        return f"{percent(found.value)} ({span}) of {counted(found.items, 'item')}"

    if agreed := one.with_experts or one.with_people:
        whom = "the experts" if one.with_experts else "people"
        sample = "drawn at random" if agreed.fair else "not drawn at random: likely hard ones"
        say(f"{cell(one.name)} agrees with {whom} on {share(agreed)}, {sample}.")
        for label, found in sorted(agreed.by_class.items(), key=lambda c: -c[1].items)[:_CLASSES]:
            say(f"  Where {whom} said {cell(label)}: {share(found)}.")


def _annotator_row(one: "Annotator") -> list[object]:
    doubted = one.flagged and not one.excluded
    marks = one.model_dump(include={"expert", "machine", "excluded"}) | {"may be guessing": doubted}
    return [
        one.name,
        one.answers,
        percent(one.error),
        None if one.error is None else f"{percent(one.error_low)} to {percent(one.error_high)}",
        None
        if one.agreement is None
        else f"{one.agreement:.2f} on {counted(one.shared_items, 'item')}",
        [f"{name} {percent(share)}" for name, share in Counter(one.classes).most_common(3)],
        None if one.median_seconds is None else f"{one.median_seconds:.1f} s",
        ", ".join(mark for mark, applies in marks.items() if applies),
    ]


def exclude(
    session: Session,
    job: JobName,
    name: AnnotatorName,
    undo: Annotated[bool, typer.Option("--undo", help="Count their answers again.")] = False,
) -> None:
    """Recompute a job without one annotator's answers. They are kept, not deleted."""
    session.job(job).exclude(name, not undo)
    if not session.printed_json({"name": name, "excluded": not undo}):
        say(f"{cell(name)}'s answers {'count again' if undo else 'no longer count'}.")


def mark_expert(
    session: Session,
    job: JobName,
    name: AnnotatorName,
    undo: Annotated[bool, typer.Option("--undo", help="Count them as any annotator.")] = False,
) -> None:
    """Take one annotator's answers for the truth. Claims then rest on experts' labels alone."""
    session.job(job).mark_expert(name, not undo)
    if not session.printed_json({"name": name, "expert": not undo}):
        say(f"{cell(name)} is {'no longer' if undo else 'now'} an expert in this job.")


def mark_machine(
    session: Session,
    job: JobName,
    name: AnnotatorName,
    undo: Annotated[bool, typer.Option("--undo", help="Count them as a person again.")] = False,
) -> None:
    """Treat one annotator as a program, such as an LLM, and recompute the job."""
    session.job(job).mark_machine(name, not undo)
    if not session.printed_json({"name": name, "machine": not undo}):
        say(f"{cell(name)}'s answers now count as a {'person' if undo else 'machine'}'s.")


def whoami(session: Session) -> None:
    """Show which server and which account the commands use."""
    me = session.client.me()
    if not session.printed_json(me.model_dump() | {"url": session.client.url}):
        say(f"{cell(me.name)} ({me.role}) at {session.client.url}")


def link(session: Session) -> None:
    """Print a link that signs you in to the pages. It holds your token."""
    address = session.client.link()
    if not session.printed_json({"link": address}):
        say(address)


def list_members(session: Session, job: JobName) -> None:
    """List the people in a job."""
    _say_users(session, session.job(job).members())


def add_member(session: Session, job: JobName, user: UserName) -> None:
    """Let an existing user into a job."""
    remote = session.job(job)
    remote.add_member(session.user(user))
    _say_users(session, remote.members())


def remove_member(session: Session, job: JobName, user: UserName) -> None:
    """Take a user out of a job. Their answers still count."""
    remote = session.job(job)
    remote.remove_member(find(user, remote.members(), "member", "ulam members list JOB"))
    _say_users(session, remote.members())


def list_users(session: Session) -> None:
    """List the users that you manage, and others whom you can add to your jobs."""
    _say_users(session, session.client.users(shared=True))


def create_user(
    session: Session,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call them.")],
    role: Annotated[
        Literal["admin", "engineer", "annotator", "viewer"],
        typer.Option(help="An engineer creates jobs. An admin may do everything."),
    ] = "annotator",
    expert: Expert = False,
    machine: Machine = False,
) -> None:
    """Create a user, and print their token."""
    _say_token(session, session.client.create_user(name, role, machine=machine, expert=expert))


def replace_token(session: Session, user: UserName) -> None:
    """Give a user a new token. The old one, and links that hold it, stop working."""
    _say_token(session, session.client.replace_token(session.user(user)))


def revoke_token(session: Session, user: UserName) -> None:
    """Shut a user out until they are given a new token."""
    found = session.user(user)
    session.client.revoke_token(found)
    if not session.printed_json({"revoked": found}):
        say(f"Revoked the token of {cell(user)}.")


def _say_users(session: Session, users: list["ListedUser"]) -> None:
    if not session.printed_json(users):
        rows = [
            (
                user.id,
                user.name,
                user.role + " (machine)" * user.machine + " (expert)" * user.expert,
                user.added_by,
                "revoked" * user.revoked,
            )
            for user in users
        ]
        say_table(["Id", "Name", "Role", "Added by", ""], rows, empty="Nobody.")


def _say_token(session: Session, user: "UserWithToken") -> None:
    if not session.printed_json(user):
        say(f"Token of {cell(user.name)} ({user.role}, id {user.id}), shown only this once:")
        say(f"  {user.token}", "cyan")
