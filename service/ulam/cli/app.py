"""The list of commands, and how a failure becomes a message and an exit code."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from ulam import __version__
from ulam.cli import (
    certificates,
    data,
    decisions,
    demo,
    free_text,
    jobs,
    label,
    models,
    operate,
    people,
    results,
    simulate,
    webhooks,
)
from ulam.cli.groups import flattened
from ulam.cli.help import SectionedCommand, SectionedGroup
from ulam.cli.terminal import Exit, inert
from ulam.errors import UlamError

HELP = """Find the best of your models, prompts, LLM judges or rules, with few labels.

\b
  ulam serve                        start a server, in another terminal
  ulam create pool.csv              upload predictions, get a link to label at
  ulam watch pool                   follow the job until it has a winner
  ulam gate pool v2 --baseline v1   check that v2 is no worse than v1
  ulam export pool labels           save a label for every item

Ulam calls your candidates hypotheses, and the table of their predictions a pool.

Commands find a server on this machine by themselves. For one elsewhere, set ULAM_URL and
ULAM_TOKEN.
"""
EPILOG = (
    "Exit codes: 1 failed, 2 bad usage, 3 the gate is undecided, 4 not allowed, 5 not found, "
    "6 input refused, 7 the search ended without converging, 8 no server."
)

Command = Callable[..., None]
PANELS: dict[str, list[Command]] = {
    "Start": [demo.demo, operate.serve, jobs.create, people.invite, label.label, results.watch],
    "Results": [
        results.status,
        results.ranking,
        decisions.gate,
        certificates.certify,
        certificates.certificate,
        certificates.certificates,
        certificates.verify,
        decisions.summary,
    ],
    "Data": [data.export, data.items, data.import_, data.imports, data.undo_import],
    "Jobs": [
        jobs.list_,
        jobs.show,
        jobs.change,
        jobs.pause,
        jobs.resume,
        jobs.delete,
        decisions.retire,
    ],
    "Analysis": [
        decisions.compare,
        decisions.slices,
        decisions.focus,
        decisions.classes,
        free_text.criteria,
        free_text.head_to_head,
        free_text.judges,
        results.disputes,
        results.history,
        results.report,
        simulate.simulate,
    ],
    "Models": [models.train, models.models, models.model, models.download, models.predict],
    "People": [
        people.annotators,
        people.exclude,
        people.mark_expert,
        people.mark_machine,
        label.my_answers,
        people.whoami,
        people.link,
    ],
    "Operations": [operate.worker, operate.backup, operate.restore],
}
FAMILIES: list[tuple[str, str, str, list[Command]]] = [
    (
        "Data",
        "add",
        "Add hypotheses, items, answers, gold or its own model to a job.",
        [
            data.hypotheses,
            data.more_items,
            data.answers,
            data.gold,
            data.pool,
            data.halfspaces,
            models.add_model,
        ],
    ),
    (
        "People",
        "members",
        "List, add and remove a job's members.",
        [people.list_members, people.add_member, people.remove_member],
    ),
    (
        "People",
        "users",
        "List and create users; replace and revoke their tokens.",
        [people.list_users, people.create_user, people.replace_token, people.revoke_token],
    ),
    (
        "Jobs",
        "webhooks",
        "Post a job's events to a URL.",
        [webhooks.add, webhooks.list_webhooks, webhooks.test, webhooks.deliveries, webhooks.remove],
    ),
]
# Where a function could not simply be named after its command.
NAMES: dict[Command, str] = {
    jobs.list_: "list",
    free_text.head_to_head: "head-to-head",
    data.import_: "import",
    data.undo_import: "undo-import",
    data.more_items: "items",
    models.add_model: "model",
    people.list_members: "list",
    people.add_member: "add",
    people.remove_member: "remove",
    people.list_users: "list",
    webhooks.list_webhooks: "list",
    people.create_user: "create",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ulam {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _family(commands: dict[Command, str | None], words: list[str], **options: Any) -> typer.Typer:
    family = typer.Typer(cls=SectionedGroup, rich_markup_mode=None, no_args_is_help=True, **options)
    for command, panel in commands.items():
        name = NAMES.get(command) or command.__name__.replace("_", "-")
        register = family.command(
            name, cls=SectionedCommand, help=command.__doc__, rich_help_panel=panel
        )
        # Building every command's options would double the time of each start.
        register(flattened(command) if name in words else lambda: None)
    return family


def _build(words: list[str]) -> typer.Typer:
    app = _family(
        {command: panel for panel, commands in PANELS.items() for command in commands},
        words,
        callback=_root,
        help=HELP,
        epilog=EPILOG,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for panel, name, summary, commands in FAMILIES:
        family = _family(dict.fromkeys(commands), words, help=summary)
        app.add_typer(family, name=name, rich_help_panel=panel)
    return app


def main(arguments: list[str] | None = None) -> None:
    words = sys.argv[1:] if arguments is None else arguments
    try:
        _build(words)(words, prog_name="ulam")
    except (UlamError, OSError, UnicodeEncodeError) as error:
        print(f"Error: {inert(_message(error))}", file=sys.stderr)
        if words[:1] == ["create"] and (task := re.search(r"`task` to (\w+) \(", str(error))):
            # Of an option that is given twice, the last counts.
            command = shlex.join(["ulam", *words, "--task", task[1]])
            command = re.sub(r"--token[= ]\S+", "--token TOKEN", command)
            print(f"\n  {inert(command)}", file=sys.stderr)
        code = _exit_code(error)
        # A pipeline would take the gate's 1 for a candidate that is worse.
        sys.exit(Exit.NOT_RUN if words[:1] == ["gate"] and code == Exit.FAILED else code)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}."
    return str(error)


def _exit_code(error: Exception) -> Exit:
    from ulam.client.errors import Unreachable

    if isinstance(error, Unreachable):
        return Exit.NOT_RUN
    return {
        401: Exit.NOT_ALLOWED,
        403: Exit.NOT_ALLOWED,
        404: Exit.NOT_FOUND,
        409: Exit.REFUSED,
        413: Exit.REFUSED,
        422: Exit.REFUSED,
        502: Exit.NOT_RUN,
        503: Exit.NOT_RUN,
        504: Exit.NOT_RUN,
    }.get(getattr(error, "status", 0), Exit.FAILED)
