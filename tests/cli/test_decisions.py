"""The questions of a release, asked as an engineer and their pipeline would."""

import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import ulam
from tests.cli.test_certificates import label
from tests.client.pools import judge, reviews

STOP = "--on-converged", "stop", "--seed", 0
RECIPES = Path(__file__).parents[2] / "docs/how-to/gate-a-release.md"


@pytest.mark.slow
def test_a_gate_collects_its_labels_then_decides_on_the_job_a_file_and_an_archive(cli, pool):
    job, pair = pool.stem, ("fair", "--baseline", "poor", "--margin", 0.2)
    cli("create", pool, *STOP)
    assert re.search(r"about \d+ more", cli("gate", job, *pair, code=3).out)
    assert "is asking" in cli("gate", job, *pair, "--collect", code=3).err
    label(cli, job)
    cli("mark-expert", job, "admin")
    assert "Passed: fair is not more than 20 points behind poor" in cli("gate", job, *pair).out
    cli("change", job, "--gate", '{"candidate": "poor", "baseline": "good"}')
    label(cli, job)
    assert "Failed" in cli("gate", job, "poor", "--baseline", "good", code=1).out
    found = cli("compare", job, "poor", "--baseline", "good", "--json")
    assert found["low"] < found["difference"] < found["high"] < 0 and found["probability"] < 0.05

    pl.read_csv(pool, infer_schema=False).select("id", prediction="pred:good").reverse().write_csv(
        "new.csv"
    )
    of_file = "new", "--baseline", "poor", "--file", "new.csv", "--untuned"
    assert cli("gate", job, *of_file, "--json")["outcome"] == "passed"
    assert cli("show", job, "--json")["hypotheses"] == 3
    assert "Add it first" in cli("gate", job, *of_file, "--collect", code=6).err
    assert "no hypothesis" in cli("gate", job, "new", "--baseline", "poor", code=6).err

    cli("export", job, "archive", "-o", "job.zip")
    cli("delete", job, "--yes")
    cli("gate", "job.zip", *of_file)
    cli("gate", "job.zip", "poor", "--baseline", "good", code=1)


@pytest.mark.slow
def test_a_job_says_when_it_cannot_collect_and_when_skips_may_flatter_its_score(cli, pool):
    job = pool.stem
    cli("create", pool, *STOP, "--precision", 0.01, "--budget", 60)
    with ulam.Client() as client:
        labeller = client.job(cli("show", job, "--json")["id"]).labeller()
        labeller.run(lambda item: None if int(item.id) % 4 == 0 else judge(item))
    assert "skipped draws" in cli("status", job).out
    job = cli("create", pool, *STOP, "--budget", 3, "--json")["id"]
    label(cli, job)
    printed = cli("gate", job, "poor", "--baseline", "good", "--collect", code=3)
    assert "cannot ask for them. The budget" in printed.out and "is asking" not in printed.err
    assert "no audit" in cli("change", job, "--metric", "macro-f1", code=6).err


def test_a_gate_that_cannot_run_is_not_taken_for_an_answer(run):
    run("gate", "job", "a", "--baseline", "b", code=8)


@pytest.mark.slow
def test_a_job_is_certified_in_its_metric_and_retiring_the_winner_starts_the_audit_again(cli, pool):
    job = pool.stem
    assert "not one of the classes" in cli("create", pool, "--metric", "f1:spam", code=6).err
    assert "no audit" in cli("create", pool, "--metric", "macro-f1", "--certify", code=6).err
    cli("create", pool, *STOP, "--metric", "f1:Pos", "--certify", "--precision", 0.1)
    label(cli, job)
    printed = cli("status", job).out
    assert "good is certified" in printed and printed.count("in f1:Pos") == 2
    cli("certificate", job, "-o", "certificate.json")
    assert "in 'f1:pos'" in cli("verify", "certificate.json").out
    report = cli("classes", job, "--json")
    assert report["hypothesis"] == "good" and sum(map(sum, report["confusion"])) == pytest.approx(
        120, abs=1
    )
    assert re.search(r"pos +\d+ +\d+ to \d+%", cli("classes", job).out)

    assert "must stay" in cli("retire", job, "good", "fair", "poor", code=6).err
    cli("retire", job, "good")
    label(cli, job)
    audit = cli("status", job, "--json")["certificate"]
    assert (audit["leader"], audit["state"], audit["attempt"]) == ("fair", "certified", 2)
    assert "good (retired)" in cli("ranking", job).out
    cli("certificate", job, "-o", "certificate.json")
    assert "of 2 hypotheses" in cli("verify", "certificate.json").out
    cli("retire", job, "good", "--restore")
    assert cli("status", job, "--json")["leader"] == "good"


@pytest.mark.slow
def test_slices_costs_and_the_summary(cli, tmp_path):
    table, hostile = reviews(240), "<script>alert(1)</script>"
    table["language"] = [hostile] * 60 + ["en"] * 180
    table["pred:good"][:60], table["pred:fair"][:60] = ["neg"] * 60, ["neg", "pos"] * 30
    table["pred:poor"] = ["pos"] * 240
    table["pred:fair"][60:] = ["neg"] * 180
    pl.DataFrame(table).write_csv(pool := tmp_path / f"{tmp_path.name}.csv")
    job = pool.stem
    cli("create", pool, *STOP, "--costs", '{"good": 5, "poor": 1}')
    label(cli, job)
    now = cli("status", job, "--json")
    assert now["cheapest"]["name"] == "good" and "no cost" in now["warnings"][-1]
    assert "only 'language'" in cli("slices", job, "lang", code=6).err.replace('"', "'")
    assert "must be one of" in cli("focus", job, "language", "fr", code=6).err
    cli("focus", job, "language", hostile, "--answers", 15)
    assert label(cli, job) == 15
    english, other = cli("slices", job, "Language", "--json")
    assert (english["items"], english["other_leader"], other["other_leader"]) == (180, False, True)
    assert "fair is probably better here than good" in cli("slices", job, "language").out
    cli("export", job, "labels", "--metadata", "-o", "labels.csv")
    assert pl.read_csv("labels.csv")["language"].to_list() == table["language"]

    cli("summary", job, "-o", "summary.html")
    page = Path("summary.html").read_text()
    for said in ("good is certified", "not been measured", "cheapest"):
        assert said in page
    assert "probably better here" in page and "Where the top two differ" in page
    assert "&lt;script&gt;" in page and not re.search("<script|https?:|Theorem", page)


def recipe(language):
    return re.search(rf"```{language}\n(.*?)```", RECIPES.read_text(), re.DOTALL)[1]


@pytest.mark.slow
def test_the_recipe_logs_a_gate_to_mlflow(cli, pool, server, tmp_path, monkeypatch):
    cli("create", pool, *STOP)
    settings = {"ULAM_URL": server.url, "ULAM_TOKEN": server.admin_token, "BASELINE": "poor"}
    settings |= {"JOB": cli("show", pool.stem, "--json")["id"], "CANDIDATE": "good"}
    settings |= {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db", "DO_NOT_TRACK": "true"}
    settings["MLFLOW_DISABLE_TELEMETRY"] = "true"
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    cli("gate", pool.stem, "good", "--baseline", "poor", "--collect", code=3)
    label(cli, pool.stem)

    read_back = "print(mlflow.search_runs(output_format='list')[0].data.tags['ulam.gate'])"
    logged = subprocess.check_output(
        [sys.executable, "-c", recipe("python") + read_back], text=True
    )
    assert logged.split()[-1] == "passed"
    assert list(tmp_path.rglob("artifacts/summary.html"))
