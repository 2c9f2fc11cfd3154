"""Whatever a file or a person says is shown, and never obeyed."""

import json
import sys

import polars as pl
import pytest

from ulam.cli.terminal import chance, inert

HOSTILE = "[/b][red]:smile:\x1b]0;title\x07\x9b2J\u202e"
SHOWN = r"[/b][red]:smile:\x1b]0;title\x07\x9b2J\u202e"


@pytest.fixture
def hostile_job(cli, tmp_path):
    pool = {"id": [HOSTILE], "text": [HOSTILE], f"pred:{HOSTILE}": [HOSTILE], "pred:b": ["no"]}
    pl.DataFrame(pool).write_parquet(tmp_path / "pool.parquet")
    answers = {"item": HOSTILE, "annotator": [HOSTILE, "b"], "label": [HOSTILE, "no"]}
    pl.DataFrame(answers | {"note": HOSTILE}).write_parquet(tmp_path / "answers.parquet")
    settings = ["--name", HOSTILE, "--instructions", HOSTILE, "--invite", HOSTILE]
    job = cli("create", "pool.parquet", *settings, "--json")["id"]
    cli("add", "answers", job, "answers.parquet")
    return job


@pytest.mark.slow
def test_no_command_lets_text_act(cli, hostile_job, monkeypatch):
    reads = ["show", "items", "status", "ranking", "disputes", "annotators", "label", "pause"]
    outputs = [cli(command, hostile_job).out for command in reads]
    outputs += [
        cli("list").out,
        cli("members", "list", hostile_job).out,
        cli("create", "pool.parquet", "--dry-run").out,
    ]
    assert cli("show", hostile_job, "--json")["name"] == HOSTILE
    assert HOSTILE in json.loads(cli("export", hostile_job, "pool", "--format", "jsonl").out)["id"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    outputs.append(cli("export", hostile_job, "answers").out)
    for output in outputs:
        assert SHOWN in output
        assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_an_error_is_inert_too(cli):
    assert "\x1b" not in cli("backup", f"absent/{HOSTILE}", code=6).err


def test_ordinary_text_is_left_alone():
    text = "naïve 日本語 👩‍🔬 שלום\n\tback\\slash"
    assert inert(text) == text


@pytest.mark.parametrize(("value", "shown"), [(0.9499, "94%"), (0.95, "95%"), (1, ">99%")])
def test_confidence_is_never_rounded_up(value, shown):
    assert chance(value) == shown
