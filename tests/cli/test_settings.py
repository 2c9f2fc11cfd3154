"""A job's settings are options of `create` and `change` with nothing written for them."""

from typing import Literal

import pytest
from pydantic import Field

from ulam.client import Client
from ulam.schemas import jobs

TYPED = {
    "name": ("Reviews, again", "Reviews, again"),
    "classes": ('neg, pos,"yes, but"', ["neg", "pos", "yes, but"]),
    "target": ("exact", "exact"),
    "noise": ("0.2", 0.2),
    "tolerance": ("0", 0),
    "train-after": ("7", 7),
    "prior": ('{"gpt": 3}', {"gpt": 3}),
    "show": ("", []),
}


def test_each_kind_of_value_reaches_the_server(cli):
    options = [word for name, (text, _) in TYPED.items() for word in (f"--{name}", text)]
    job = cli("create", "--draft", "--reask", "--json", *options)
    wanted = {name.replace("-", "_"): value for name, (_, value) in TYPED.items()}
    assert (wanted | {"reask": True}).items() <= job.items()

    changed = cli("change", job["id"], "--no-reask", "--clear", "noise", "--json")
    assert (wanted | {"reask": False, "noise": None}).items() <= changed.items()


def test_every_setting_is_explained(run):
    shown = " ".join(run("change", "--help").out.split())
    for name, field in jobs.JobSettings.model_fields.items():
        assert f"--{name.replace('_', '-')} " in shown
        assert field.description.replace("`", "") in shown


def test_a_new_setting_needs_only_its_field(cli, monkeypatch):
    class Later(jobs.JobSettings):
        new_flag: bool = False
        new_number: float | None = Field(None, gt=0)
        new_text: str = "accuracy"
        new_table: dict[str, dict[str, float]] | None = None
        new_choice: Literal["classify", "compare"] = "classify"

    sent = {}

    def create_job(_, **settings):
        sent.update(settings)
        raise SystemExit(0)

    monkeypatch.setattr(jobs, "JobSettings", Later)
    monkeypatch.setattr(Client, "create_job", create_job)
    words = "--new-flag --new-number 0.5 --new-text f1 --new-choice compare"
    cli("create", "--draft", *words.split(), "--new-table", '{"a": {"b": 2}}')
    assert sent == {
        "new_flag": True,
        "new_number": 0.5,
        "new_text": "f1",
        "new_table": {"a": {"b": 2}},
        "new_choice": "compare",
    }


@pytest.mark.parametrize(
    ("option", "text"),
    [("--prior", "gpt=3"), ("--prior", "[3]"), ("--budget", "1.5"), ("--target", "good")],
)
def test_a_value_of_the_wrong_kind_names_its_option(run, option, text):
    assert option in run("create", "--draft", option, text, code=2).err
