"""Asking for a certificate, saving it, and checking it."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ulam.cli.data import say_saved
from ulam.cli.session import AsJson, JobName, Session
from ulam.cli.terminal import cell, hint, say, say_json, say_table
from ulam.cli.transfer import Output, writing
from ulam.cli.verdict import say_verdict
from ulam.errors import UlamError
from ulam.wording import counted


def certify(session: Session, job: JobName) -> None:
    """Have the winner certified by a risk-limiting audit.

    Annotators keep labelling until the audit has ruled out every rival, even if the job had ended.
    The risk of a false certificate is 1 - the job's confidence. To stop the audit, run
    `ulam change JOB --no-certify`.
    """
    remote = session.job(job)
    cost = remote.convergence().answers_to_certify
    info = remote.change(certify=True)
    if session.printed_json(now := remote.convergence()):
        return
    likely = f" It should take about {counted(cost, 'more answer')}." if cost else ""
    say(f"Certification is on.{likely}")
    say_verdict(now, info)
    if now.state == "searching":
        hint(f"Follow it: ulam watch {remote.id}")


def certificate(
    session: Session,
    job: JobName,
    output: Output = None,
    number: Annotated[
        int | None, typer.Option(min=1, help="An earlier one, as `ulam certificates` lists it.")
    ] = None,
) -> None:
    """Save a certified job's certificate, which anyone can check with `ulam verify`.

    It holds the items' ids, the labels and every prediction, but no text, image or note.
    """
    remote = session.job(job)
    with writing(output, binary=False) as file:
        remote.download_certificate(file, number)
    say_saved(session, output)
    if output and str(output) != "-" and not session.as_json:
        hint(f"Check it: ulam verify {shlex.quote(str(output))}")


def certificates(session: Session, job: JobName) -> None:
    """List the certificates that a job has issued, and say why any no longer stands."""
    if session.printed_json(found := session.job(job).certificates()):
        return
    scale = session.job(job).convergence().score.scale
    rows = [
        (
            c.number,
            f"{c.issued_at:%Y-%m-%d}",
            c.leader,
            c.labels_by,
            scale.points(c.traffic_margin),
            c.state,
        )
        for c in found
    ]
    headers = [">Number", "Issued", "Winner", "Labels by", ">Margin on traffic", "State"]
    say_table(headers, rows, empty="The job has issued no certificate.")
    for one in (each for each in found if each.ended):
        say(f"Number {one.number} was {one.state}. {cell(one.ended)}")


def verify(
    # typer's own checks of a path would exit with 2.
    file: Annotated[
        Path, typer.Argument(metavar="FILE", readable=False, help="From `ulam certificate`.")
    ],
    commitment: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="What the job published before it drew.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a certificate, with no server. Exits with 0 if it holds, and 1 if not."""
    from ulam.verify import NotCertified, check, statement

    try:
        found = check(file.read_bytes(), commitment)
    except NotCertified as reason:
        raise UlamError(f"{file} does not hold. {reason}") from None
    if as_json:
        names = "leader", "tolerance", "traffic_margin", "risk", "labels_by", "commitment", "digest"
        say_json({name: found.get(name) for name in names})
    else:
        say(statement(found, commitment))
