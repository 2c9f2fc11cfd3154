"""A program written against a release keeps working."""

import ulam
from tests.release import interface, narrowing
from tests.release.facts import RELEASES, assert_kept, fitted_attributes, recorded
from tests.support.jobs import checked


def test_the_first_release_is_pinned():
    assert "0.1.0" in [folder.name for folder in RELEASES]


def test_no_route_is_narrowed(release, server):
    today = checked(server.anonymous.get("/openapi.json"))
    assert narrowing.of_routes(recorded(release, "openapi"), today) == []


def test_no_command_is_narrowed(release):
    assert narrowing.of_commands(recorded(release, "commands"), interface.commands()) == []


def test_no_python_name_is_narrowed(release):
    assert narrowing.of_python(recorded(release, "python"), interface.python_names(ulam)) == []


def test_no_fitted_attribute_is_gone_or_reshaped(said):
    assert_kept(said["fitted"], fitted_attributes())
