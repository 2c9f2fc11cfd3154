"""The models, certificates and searches of a release open without a server."""

import json
import subprocess
import sys

import numpy as np
import pytest

import ulam
from tests.release.facts import RELEASES, assert_kept, pinned, recorded
from ulam import verify


def test_every_release_is_pinned():
    assert {"0.1.0", "0.2.0"} <= {folder.name for folder in RELEASES}


def test_a_model_file_predicts_as_it_did(release, said):
    [then] = said["facts"]["best"]["models"]
    model = ulam.load_model(release / "model.ulam")
    for copy in (model, ulam.load_model(model.to_bytes())):
        assert_kept(then["predictions"], copy.predict(said["inputs"]))
        assert_kept(then["report"], copy.report)
        assert (copy.method, copy.classes) == (then["method"], ["neg", "pos"])


@pytest.mark.parametrize("target", ["best", "exact"])
def test_a_search_is_restored_whole_and_goes_on(release, said, target):
    then = said["searches"][target]
    search, afresh = ulam.Search(**then["arguments"]), ulam.Search(**then["arguments"])
    search.restore((release / f"search-{target}.bytes").read_bytes())
    for answer in then["answers"]:
        afresh.tell(*answer)

    for name, items in then["open_items"].items():
        assert search.open_items(name).tolist() == items
    np.testing.assert_allclose(search.p_best, afresh.p_best, atol=0.05)
    item = search.ask("a")
    assert then["open_items"]["a"][item]
    search.tell(item, 1, "a")
    again = ulam.Search(**then["arguments"])
    again.restore(search.to_bytes())
    for answer in then["answers"]:  # which is refused unless that very answer stands
        again.retract(*answer)
    assert [(one.name, one.answers) for one in again.annotators()] == [("a", 1)]


@pytest.mark.parametrize("file", pinned("search-certified.bytes") + pinned("search-graded.bytes"))
def test_a_certified_search_is_restored_whole_and_stays_certified(file):
    name = file.stem.removeprefix("search-")
    then = recorded(file.parent)["searches"][name]
    arguments = dict(then["arguments"])
    if name == "graded":
        search = ulam.GradedSearch(arguments.pop("outputs"), **arguments)
    else:
        search = ulam.Search(**arguments)
    search.restore(file.read_bytes())

    for _ in range(2):
        assert search.certified == then["certified"]
        assert search.measured.value == pytest.approx(then["measured"])
        assert search.ask("a") is None
        search.restore(search.to_bytes())
    for answer in then["machine_answers"]:  # which is refused unless that very answer stands
        search.retract(*answer, machine=True)
    for answer in then["answers"]:
        search.retract(*answer)
    assert search.certified is None
    assert search.ask("a") is not None


@pytest.mark.parametrize("file", pinned("certificate-*.json"))
def test_a_certificate_verifies_with_nothing_but_python(file):
    leader = json.loads(file.read_bytes())["leader"]
    command = [sys.executable, "-I", "-S", verify.__file__, file]
    assert leader in subprocess.check_output(command, text=True)
