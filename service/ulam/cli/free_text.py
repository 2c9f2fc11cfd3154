"""Reports on free text: by criterion, head to head, and on the judges."""

from ulam.cli.results import ranged
from ulam.cli.session import JobName, Session
from ulam.cli.terminal import cell, percent, say, say_table
from ulam.wording import counted


def criteria(session: Session, job: JobName) -> None:
    """Give each hypothesis's estimated score on each criterion. A star marks the highest."""
    remote = session.job(job)
    if session.printed_json(found := remote.criteria()):
        return
    scale = remote.convergence().score.scale
    rows: dict[str, list[str]] = {one.name: [one.name] for one in remote.ranking() if found}
    for criterion in found:
        for place, one in enumerate(criterion.hypotheses):
            rows[one.name].append(
                "* " * (not place)
                + ranged(
                    scale, one.estimated_score, one.estimated_score_low, one.estimated_score_high
                )
            )
    headers = ["Hypothesis", *(f">{one.name}" for one in found)]
    if found:
        say("Estimates, with their 95% intervals. A star marks the highest.\n")
    say_table(headers, rows.values(), empty="The job has no criteria.")


def head_to_head(session: Session, job: JobName) -> None:
    """Set the top hypotheses against each other, and show how people's votes lean."""
    remote = session.job(job)
    if session.printed_json(found := remote.head_to_head()):
        return
    score = remote.convergence().score
    rows = []
    for row, (name, cells) in enumerate(zip(found.hypotheses, found.cells, strict=True)):
        figures = [
            score.scale.figure(one.value, "" if found.even else "+")
            + ("*" if not one.low <= found.even <= one.high else " ")
            for one in cells
        ]
        rows.append([f"{row + 1} {name}", *figures[:row], "", *figures[row + 1 :]])
    what = "win rate (%) against" if found.even else f"lead in {score.name} over"
    say(f"Each row's {what} each column. A star means that its 95% interval rules out a tie.\n")
    say_table(["Hypothesis", *(f">{place + 1}" for place in range(len(rows)))], rows)
    for side, lean in found.leans.items():
        say(
            f"People chose the {side} output in {percent(lean.value)} ({percent(lean.low)} to "
            f"{percent(lean.high)}) of {counted(lean.votes, 'vote')} that were not ties."
        )
    if found.circle:
        say(f"Preferences go round: {' beats '.join(map(cell, [*found.circle, found.circle[0]]))}.")


def judges(session: Session, job: JobName) -> None:
    """Show how well each automatic judge tracks people, and whom it alone would pick."""
    if session.printed_json(found := session.job(job).judges()):
        return
    rows = [
        (
            one.name,
            one.outputs,
            one.compared,
            one.correlation
            and "{value:.2f} ({low:.2f} to {high:.2f})".format(**vars(one.correlation)),
            one.pick,
            one.picks_leader,
        )
        for one in found
    ]
    headers = ["Judge", ">Scored", ">Compared", ">Correlation with people", "Picks", "Agrees"]
    say_table(headers, rows, empty="The job has no judges: no judge: columns, and no machines.")
