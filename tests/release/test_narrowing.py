"""The check of the interface fails when it should, and only then."""

import json
import sys
import types

import pytest
import typer

from tests.release import interface, narrowing
from tests.release.facts import RELEASES, assert_kept, recorded

GONE = object()
ITEMS = "paths /v1/jobs/{job}/items get"
SETTINGS, JOB = "components schemas JobSettings", "components schemas Job"
PROGRESS = "components schemas Convergence"
NULLABLE = {"anyOf": [{"type": "integer"}, {"type": "null"}]}
STATES = ["draft", "searching", "teaching", "done", "paused"]


def assert_finds(faults, fault):
    assert any(fault in found for found in faults) if fault else not faults, faults


@pytest.mark.parametrize(
    ("place", "value", "fault"),
    [
        ("paths /v1/me", GONE, "GET /v1/me is gone"),
        ("paths /v1/jobs post responses 201", GONE, "201 is gone"),
        ("paths /v1/jobs post requestBody required", True, "needs a body"),
        ("paths /healthz get security", [{"bearer": []}], "needs a token"),
        ("paths /v1/jobs/{job}/pool put requestBody content", {}, "form-data is gone"),
        (f"{ITEMS} parameters 1", GONE, "(limit) is gone"),
        (f"{ITEMS} parameters 1 required", True, "(limit) is now required"),
        (f"{ITEMS} parameters 1 in", "header", "another in"),
        (f"{ITEMS} parameters 1 schema maximum", 500, "tighter maximum"),
        (f"{ITEMS} parameters 1 schema default", 50, "another default"),
        (f"{SETTINGS} properties reask", GONE, "reask is gone"),
        (f"{SETTINGS} required", ["name"], "name is now required"),
        (f"{SETTINGS} properties target enum", ["best"], "no longer takes exact"),
        (f"{SETTINGS} properties name enum", ["a"], "no longer takes other values"),
        (f"{SETTINGS} properties name pattern", "^a", "another pattern"),
        (f"{SETTINGS} properties tolerance minimum", 0.001, "tighter minimum"),
        (f"{SETTINGS} properties tolerance type", "integer", "no longer takes number"),
        (f"{SETTINGS} properties confidence default", 0.9, "another default"),
        (f"{SETTINGS} properties budget anyOf 1", GONE, "no longer takes null"),
        (f"{SETTINGS} properties show items maxLength", 9, "show[] has a tighter maxLength"),
        (f"{JOB} properties owner", GONE, "owner is gone"),
        ("components schemas JobBrief properties name", GONE, "name is gone"),
        (f"{PROGRESS} properties answers", NULLABLE, "answers may now be null"),
        (f"{PROGRESS} properties answers type", "number", "answers may now be number"),
        (f"{PROGRESS} required", [], "may now be absent"),
        (f"{PROGRESS} properties state enum", [*STATES, "auditing"], "may now be auditing"),
        ("components schemas User properties role enum", GONE, "role may now be other values"),
        ("components schemas WaitTurn properties status const", "rest", "may now be rest"),
        ("components schemas Hypothesis properties p_best", GONE, "[].p_best is gone"),
        ("paths /v1/new", {"get": {"responses": {}}}, None),
        (f"{ITEMS} parameters 1 schema maximum", GONE, None),
        (f"{SETTINGS} properties certify", {"type": "boolean"}, None),
        (f"{SETTINGS} properties target enum", ["best", "exact", "other"], None),
        (f"{SETTINGS} properties train_after type", "number", None),
        (f"{PROGRESS} properties audit", NULLABLE, None),
        (f"{PROGRESS} properties answers_needed", {"type": "integer"}, None),
    ],
)
def test_routes(place, value, fault):
    old, new = recorded(RELEASES[0], "openapi"), recorded(RELEASES[0], "openapi")
    *steps, last = (int(step) if len(step) == 1 else step for step in place.split())
    part = new
    for step in steps:
        part = part[step]
    if value is GONE:
        del part[last]
    else:
        part[last] = value
    assert_finds(narrowing.of_routes(old, new), fault)


def test_a_component_may_be_renamed():
    old = recorded(RELEASES[0], "openapi")
    new = json.loads(json.dumps(old).replace('Hypothesis"', 'Candidate"'))
    assert new != old
    assert narrowing.of_routes(old, new) == []


LIBRARY = """
from dataclasses import dataclass
from typing import *
__all__ = ["Client", "Refused"]
class Refused(ValueError): ...
class Reading(TypedDict, total=False):
    sheet: str
class Range(NamedTuple):
    low: float; high: float
@dataclass
class Report:
    cells: int
    state: Literal["open", "done"]
    _cache: int
class Shown(NamedTuple):
    text: str
class Handle:
    def __init__(self, id: str): self.id = id
    @property
    def span(self) -> Range: ...
    def reports(self, form: Literal["csv", "json"] = "csv") -> list[Report]: ...
    def run(self, judge: Callable[[Shown], str]) -> None: ...
    def wait(self) -> Self: ...
class Client:
    def __init__(self, url, token=None, *, timeout=60): ...
    def __enter__(self): ...
    def job(self, **reading: Unpack[Reading]) -> Handle: ...
"""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (', "Refused"]', "]", "ulam.Refused is gone"),
        ("ValueError", "Exception", "no longer a ValueError"),
        ("url, token=None", "url, token", "(token) is now required"),
        ("*, timeout", "*, region, timeout", "(region) is now required"),
        ("url, token=None", "url, region=None, token=None", "(token) has another position"),
        ("token=None, *", "*, token=None", "(token) has another position"),
        ("timeout=60", "timeout=30", "another default"),
        ("timeout=60", "seconds=60", "(timeout) is gone"),
        ("__enter__", "_enter", "__enter__ is gone"),
        ("sheet: str", "page: str", "(sheet) is gone"),
        ("total=False", "total=True", "(sheet) is now required"),
        ("def reports", "def _reports", "job.reports is gone"),
        ("self.id = id", "self._id = id", "job.id is gone"),
        ("@property", "", "job.span"),
        ("low: float; high: float", "high: float; low: float", "another order"),
        ('"csv", "json"', '"csv"', "no longer takes json"),
        ("cells: int", "", "reports[].cells is gone"),
        ("cells: int", "cells: int | None", "cells may now be null"),
        ('"open", "done"', '"open", "done", "lost"', "state may now be lost"),
        ("text: str", "words: str", "text is gone"),
        ("Handle", "Remote", None),
        ("Report", "_Summary", None),
        ("_cache: int", "more: str", None),
        ("*, timeout=60", "timeout=60, region=None", None),
        ("url, token", "url='here', token", None),
        ("str]) -> None", "str]) -> int", None),
    ],
)
def test_python(old, new, fault, monkeypatch):
    def described(source):
        package = types.ModuleType("library")
        monkeypatch.setitem(sys.modules, "library", package)
        exec(source, vars(package))
        return interface.python_names(package)

    assert old in LIBRARY
    faults = narrowing.of_python(described(LIBRARY), described(LIBRARY.replace(old, new)))
    assert_finds(faults, fault)


COMMAND = """
from typing import *
from typer import Option
def export(
    job: str, what: Literal["answers", "labels"],
    port: Annotated[int, Option("--port", "-p", max=99)] = 80,
    invite: list[str] = None, wait: bool = False, seed: float = 0,
): ...
"""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("export", "save", "export is gone"),
        (', "-p"', "", "(-p) is gone"),
        ("max=99", "max=90", "tighter maximum"),
        ("= 80", "= 81", "another default"),
        (" = 80", "", "(--port) is now required"),
        ("list[str]", "str", "no longer repeats"),
        ("wait: bool", "wait: str", "--no-wait) is gone"),
        ("seed: float", "seed: int", "no longer takes number"),
        (', "labels"', "", "no longer takes labels"),
        (
            'job: str, what: Literal["answers", "labels"]',
            'what: Literal["answers"], job: str',
            "1)",
        ),
        ("job: str,", "job: str, more: str,", "(argument 3) is now required"),
        ("job: str", "name: str", None),
        ("seed: float = 0", "seed: float = 0, more: int = 1", None),
    ],
)
def test_commands(old, new, fault):
    def described(source):
        names, application = {}, typer.Typer(add_completion=False)
        exec(source, names)
        application.command()(names.get("export") or names["save"])
        command = typer.main.get_command(application)
        return {command.name: interface.command_line(command)}

    assert old in COMMAND
    faults = narrowing.of_commands(described(COMMAND), described(COMMAND.replace(old, new)))
    assert_finds(faults, fault)


@pytest.mark.parametrize("now", [{}, {"a": []}, {"a": [{"b": 2}]}, {"a": [{"b": 1}, {"b": 1}]}])
def test_a_changed_fact_is_caught_and_a_new_field_is_not(now):
    then = {"a": [{"b": 1}]}
    assert_kept(then, {"a": [{"b": 1, "c": 2}], "d": 3})
    with pytest.raises(AssertionError):
        assert_kept(then, now)
