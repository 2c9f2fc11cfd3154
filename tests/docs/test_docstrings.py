"""The Python interface documents each argument, and its examples run."""

import doctest
import inspect
import re
import typing
from pathlib import Path

import pandas as pd
import pytest

import ulam
from tests.client.pools import judge, reviews


def own(thing):
    """Replies are left out, because the OpenAPI document describes their fields."""
    module = getattr(thing, "__module__", None) or ""
    return module.startswith("ulam.") and not module.startswith("ulam.schemas")


def returned_by(function):
    hint = function.__annotations__.get("return")
    return [kind for kind in (hint, *typing.get_args(hint)) if inspect.isclass(kind) and own(kind)]


def public_callables():
    """By name: what `ulam` exports, their methods, and the classes that any of those return."""
    found, waiting = {}, [(name, getattr(ulam, name)) for name in ulam.__all__]
    while waiting:
        name, thing = waiting.pop()
        if name in found:
            continue
        found[name] = thing
        if inspect.isclass(thing):
            methods = inspect.getmembers(thing, lambda m: inspect.isfunction(m) and own(m))
            waiting += [(f"{name}.{key}", m) for key, m in methods if not key.startswith("_")]
        else:
            waiting += [(kind.__name__, kind) for kind in returned_by(thing)]
    return dict(sorted(found.items()))


def arguments(name):
    """Those that a user passes. Users don't construct a class that `ulam` only returns."""
    thing = PUBLIC[name]
    if inspect.isclass(thing):
        if name not in ulam.__all__ or not own(thing.__init__):
            return []
        thing = thing.__init__
    return [argument for argument in inspect.signature(thing).parameters if argument != "self"]


PUBLIC = public_callables()
WITH_EXAMPLES = [name for name, thing in PUBLIC.items() if ">>>" in (thing.__doc__ or "")]


def test_what_is_only_returned_is_public_too():
    assert {"RemoteJob.export", "Labeller.run", "TrainedModel.predict"} <= PUBLIC.keys()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_describes_exactly_its_arguments(name):
    assert PUBLIC[name].__doc__
    section = re.search(r"^Args:\n((?: .*\n?)+)", inspect.getdoc(PUBLIC[name]), re.MULTILINE)
    described = re.findall(r"^    \**(\w+):", section[1] if section else "", re.MULTILINE)
    assert sorted(described) == sorted(arguments(name))


@pytest.mark.parametrize("name", [name for name in PUBLIC if arguments(name)])
def test_whatever_takes_arguments_has_an_example_or_its_class_has(name):
    assert name in WITH_EXAMPLES or name.partition(".")[0] in WITH_EXAMPLES


# An example may take for granted each name in GIVEN, and the files reviews.csv and model.ulam.


def new_job(client):
    return client.create_job(reviews(), seed=0, train_after=20, text_features="tfidf")


@pytest.fixture(scope="module")
def model(server):
    with ulam.Client(server.url, server.admin_token) as client:
        job = new_job(client)
        job.labeller().run(judge)
        yield job.wait_for_model(timeout=120)


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv("ULAM_URL", server.url)
    monkeypatch.setenv("ULAM_TOKEN", server.admin_token)
    with ulam.Client() as client:
        yield client


GIVEN = {
    "client": lambda fixture: fixture("client"),
    "job": lambda fixture: new_job(fixture("client")),
    "labeller": lambda fixture: new_job(fixture("client")).labeller(),
    "model": lambda fixture: fixture("model"),
    "user": lambda fixture: fixture("client").create_user("someone", "annotator"),
}


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_an_example_runs_and_prints_what_it_shows(name, request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ULAM_DATA_DIR", str(tmp_path))
    test = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    code = "".join(example.source for example in test.examples)
    test.globs |= {"ulam": ulam, "judge": judge}
    for word, make in GIVEN.items():
        if re.search(rf"\b{word}\.", code):
            test.globs[word] = make(request.getfixturevalue)
    pd.DataFrame(reviews()).to_csv("reviews.csv", index=False)
    if "model.ulam" in code:
        request.getfixturevalue("model").download(Path("model.ulam"))
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0
