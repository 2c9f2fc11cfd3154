import csv
import gc
import io
import json
import re
import subprocess
import sys

import pytest

import ulam
from tests.client.pools import judge
from tests.support import Server, free_port
from ulam.cli import app


def answer_everything(cli, job):
    with ulam.Client() as client:
        remote = client.job(cli("show", job, "--json")["id"])
        return remote.labeller().run(judge)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_from_a_file_to_a_winner_and_predictions(cli, job, tmp_path, monkeypatch):
    assert "No models yet" in cli("models", job).out
    given = answer_everything(cli, job)
    assert cli("watch", job).out.startswith("good ")
    assert cli("watch", job, "--until-done", "--json")["state"] == "done"
    assert f"with {given} answers" in cli("status", job).out
    assert cli("ranking", job).out.splitlines()[1].split()[1] == "good"
    assert "good" in cli("history", job).out
    assert "Cells" in cli("report", job, "--alpha", 0.1).out
    assert len(rows(cli("export", job, "answers").out)) == given

    model = cli("train", job, "--method", "svm", "--json")
    assert model["report"]["advice"][0] in cli("model", model["id"]).out
    assert model["id"] in cli("models", job).out
    assert len(rows(cli("download", job, "--answers").out)) == given
    (tmp_path / "new.csv").write_text("ref;body\n007;cold rude meal\n=1;tasty fresh meal\n")
    reading = ["new.csv", "-c", "text=body", "-c", "id=ref"]
    served = rows(cli("predict", job, *reading).out)
    assert [(row["id"], row["label"]) for row in served] == [("007", "neg"), ("'=1", "pos")]
    assert "-c text=" in cli("predict", job, "new.csv", code=6).err

    said = {f"pred:{name}": "pos" for name in model["uses"]}
    (tmp_path / "voted.csv").write_text(f"text,{','.join(said)}\nmeal,{','.join(said.values())}\n")
    (voted,), (alone,) = (rows(cli("predict", job, "voted.csv", *a).out) for a in ([], ["--alone"]))
    assert voted["label"] == "pos" and voted["score"] != alone["score"]

    cli("download", job, "-o", "model.ulam")
    assert "--baseline good" in cli("add", "model", model["id"], "--use", "alone").err
    monkeypatch.setenv("ULAM_DATA_DIR", str(tmp_path / "no-server"))
    assert rows(cli("predict", "model.ulam", *reading).out) == served
    assert "model" in cli("predict", "new.csv", *reading, code=6).err


def test_creating_prints_links_that_work(cli, pool, server):
    printed = cli("create", pool, "--invite", "al", "--invite", "bo").out
    dashboard, al, bo = [word for word in printed.split() if word.startswith(server.url)]
    assert [cli("my-answers", link, "--json")["count"] for link in (al, bo)] == [0, 0]
    assert cli("status", dashboard, "--json")["state"] == "searching"
    cli("status", al, code=4)
    assert cli("show", pool.stem, "--link").out.strip() == dashboard


def test_a_dry_run_and_a_refused_file_leave_no_job(cli, pool):
    assert "pred:good, pred:fair" in cli("create", pool, "--dry-run").out
    refusal = cli("create", pool, "--classes", "neg,other", code=6).err
    assert "pos" in refusal
    assert "pred:" in refusal
    assert pool.stem not in cli("list").out


def test_a_job_is_changed_paused_and_deleted(cli, job):
    assert cli("change", job, "--budget", 5, "--prior", '{"good": 2}', "--json")["budget"] == 5
    changed = cli("change", job, "--clear", "budget", "--json")
    assert (changed["budget"], changed["prior"]) == (None, {"good": 2})
    assert "paused" in cli("pause", changed["id"][:8]).out
    assert "searching" in cli("resume", job.upper()).out
    cli("delete", job, typed="n\n", code=1)
    cli("delete", job, typed="y\n")
    cli("show", job, code=5)


@pytest.mark.slow
def test_more_is_added_to_a_job(cli, tmp_path):
    job = cli("create", "--draft", "--classes", "no,yes", "--json")["id"]
    files = {
        "pool": "id,text,feature:x,pred:a\n1,one,1,no\n2,two,-1,yes\n",
        "items": "id,text,feature:x,pred:a\n3,three,2,no\n",
        "hypotheses": "id,pred:b\n3,yes\n2,no\n1,no\n",
        "answers": "item,annotator,label,note\n1,al,no,plainly\n1,bo,yes,\n",
        "halfspaces": '[{"name": "c", "weights": [1]}]',
    }
    for what, text in files.items():
        (tmp_path / what).write_text(text)
        if what != "halfspaces":
            assert "Would add" in cli("add", what, job, what, "--dry-run").out
        assert "Added" in cli("add", what, job, what).out
    assert cli("items", job, "--json")[2]["predictions"] == {"a": "no", "b": "yes", "c": "yes"}
    assert "al said no (plainly)" in cli("disputes", job).out
    cli("exclude", job, "bo")
    assert "excluded" in cli("annotators", job).out
    cli("exclude", job, "bo", "--undo")
    assert cli("status", job, "--json")["answers"] == 2


def test_users_and_members(cli, job):
    name = f"viewer of {job}"
    first = cli("users", "create", name, "--role", "viewer", "--json")["token"]
    assert name in cli("users", "list").out
    assert name in cli("members", "add", job, name).out
    token = cli("users", "replace-token", name, "--json")["token"]
    cli("whoami", "--token", first, code=4)
    assert job in cli("list", "--token", token).out
    cli("pause", job, "--token", token, code=4)
    cli("members", "remove", job, name)
    assert name not in cli("members", "list", job).out
    cli("users", "revoke-token", name)
    cli("whoami", "--token", token, code=4)
    assert re.search(f"{name} +viewer +admin +revoked", cli("users", "list").out)
    assert "/dashboard/" in cli("invite", job, "cy", "--role", "viewer").out
    again = cli("invite", job, "cy")
    assert "Link for cy (2)" in again.out
    assert "second person" in again.err


@pytest.mark.slow
def test_a_job_moves_by_archive_and_a_server_by_backup(cli, job, tmp_path):
    answer_everything(cli, job)
    cli("export", job, "archive", "-o", "job.zip")
    cli("backup", "backup.db")
    cli("backup", "backup.db", code=6)
    other = Server(tmp_path / "other")
    cli("restore", "backup.db", "--data-dir", other.data_dir)
    with other:
        there = ["--data-dir", other.data_dir]
        assert cli("export", job, "answers", *there).out == cli("export", job, "answers").out
        copy = cli("import", "job.zip", "--json", *there)
        assert copy["answers"] == cli("show", job, "--json")["answers"]
        assert copy["id"] in cli("show", job, *there, code=6).err


def test_watching_a_search_that_falls_short_says_so(cli, job):
    cli("change", job, "--budget", 1)
    answer_everything(cli, job)
    assert "budget" in cli("watch", job, code=7).err


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["list"], 8, "ulam serve"),
        (["list", "--token", "t", "--url", f"http://127.0.0.1:{free_port()}"], 8, "running"),
        (["create"], 2, "FILE"),
        (["create", "absent.csv"], 2, "absent.csv"),
        (["create", "--draft", "--prior", "{"], 2, "JSON"),
        (["create", "--draft", "-c", "text"], 2, "ROLE=HEADER"),
        (["export", "job", "answers", "-o", "out.xlsx"], 2, "format"),
    ],
)
def test_a_mistake_gets_its_cause_and_its_exit_code(run, arguments, code, cause):
    assert cause in run(*arguments, code=code).err


def test_a_bad_variable_is_named(run, monkeypatch):
    monkeypatch.setenv("ULAM_RATE_LIMIT", "fast")
    assert "ULAM_RATE_LIMIT" in run("serve", code=1).err
    assert gc.isenabled()


def test_every_command_has_help(run):
    named = [([], command) for commands in app.PANELS.values() for command in commands]
    named += [([name], command) for _, name, _, commands in app.FAMILIES for command in commands]
    for family, command in named:
        name = app.NAMES.get(command, command.__name__.replace("_", "-"))
        assert command.__doc__.split()[0] in run(*family, name, "--help").out


def test_help_loads_nothing_heavy():
    program = (
        "import atexit, json, sys; from ulam.cli import main;"
        "atexit.register(lambda: print(json.dumps(list(sys.modules)))); main(['--help'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    loaded = set(json.loads(printed.splitlines()[-1]))
    assert not loaded & {"numpy", "pydantic", "httpx", "rich", "sqlalchemy"}
