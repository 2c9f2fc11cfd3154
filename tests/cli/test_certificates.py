"""The verdict in every command, and a certificate from asking for it to checking it."""

import json
import re
import subprocess
import sys

import polars as pl
import pytest

import ulam
from tests.client.pools import judge, reviews


def label(cli, job, **options):
    with ulam.Client() as client:
        return client.job(cli("show", job, "--json")["id"]).labeller().run(judge, **options)


def shown_everywhere(cli, job, watch_exits_with=0):
    """Checks that each command gives the API's verdict, and returns it with all that they print."""
    verdict = cli("status", job, "--json")["verdict"]
    printed = [cli(command, job) for command in ("status", "ranking", "report", "show")]
    printed.append(cli("watch", job, code=watch_exits_with))
    assert all(verdict["text"] in one.out for one in printed)
    [row] = [line for line in cli("list").out.splitlines() if job in line]
    assert row.split()[-1] == verdict["kind"]
    return verdict, "".join(one.out + one.err for one in printed)


@pytest.fixture
def certificate(cli, pool, tmp_path):
    cli("create", pool, "--certify", "--on-converged", "stop")
    label(cli, pool.stem)
    cli("certificate", pool.stem, "-o", "certificate.json")
    return tmp_path / "certificate.json"


@pytest.mark.slow
def test_an_estimate_offers_certification_and_then_is_certified(cli, job):
    cli("change", job, "--no-certify")
    label(cli, job)
    now = cli("status", job, "--json")
    verdict, printed = shown_everywhere(cli, job)
    assert verdict["kind"] == "estimate"
    assert re.search(rf"{now['answers_to_certify']} more answers?: ulam certify", printed)
    assert all(f"{100 * one['estimated_score']:.1f}%" not in printed for one in now["hypotheses"])
    assert f"{100 * now['hypotheses'][1]['gap_high']:.1f})" in printed
    assert "certif" in cli("certificate", job, "-o", "early.json", code=6).err

    cli("certify", job)
    label(cli, job)
    verdict, printed = shown_everywhere(cli, job)
    assert verdict["kind"] == "certified"
    assert verdict["caveat"] in printed
    assert "ulam certificate" in printed
    assert not re.search(r"very best|ulam certify ", printed)
    cli("certificate", job, "-o", "certificate.json")
    assert "Certified: 'good'" in cli("verify", "certificate.json").out


@pytest.mark.slow
def test_an_audit_shows_its_progress_and_fails_the_watch_if_it_is_cut_short(cli, job):
    cli("change", job, "--certify", "--tolerance", 0)
    while not (now := cli("status", job, "--json"))["certificate"]:
        assert label(cli, job, limit=1)
    assert re.search(r"Audit of good: \d rivals? left", cli("status", job).out)
    cli("change", job, "--budget", now["answers"])
    assert shown_everywhere(cli, job, watch_exits_with=7)[0]["kind"] == "undecided"


@pytest.mark.slow
def test_accuracy_is_given_once_it_is_measured(cli, job):
    cli("change", job, "--precision", 0.1)
    label(cli, job)
    measured = cli("watch", job, "--json")["measured"]
    words = f"good agrees with these annotators on {100 * measured['value']:.1f}% of the traffic"
    assert f"{words} (99.9% interval {100 * measured['low']:.1f} to" in cli("status", job).out


@pytest.mark.parametrize("twin", [False, True])
def test_a_pool_with_nothing_to_compare_claims_nothing_and_keeps_nobody_waiting(cli, pool, twin):
    columns = pl.DataFrame(reviews())
    columns.select("id", "text", "pred:good").write_csv(pool)
    cli("create", pool, "--on-converged", "continue")
    if twin:
        columns.select("id", pl.col("pred:good").alias("pred:twin")).write_csv("twin.csv")
        cli("add", "hypotheses", pool.stem, "twin.csv")
    verdict, printed = shown_everywhere(cli, pool.stem)
    assert verdict["kind"] == "nothing-to-compare"
    assert "%" not in printed + cli("history", pool.stem).out
    assert "Nothing to compare" in cli("certificate", pool.stem, "-o", "none.json", code=6).err


def test_a_draft_has_no_verdict_yet(cli):
    assert "no pool yet" in cli("status", cli("create", "--draft", "--json")["id"]).out


def test_verify_fails_on_whatever_is_not_the_certificate(cli, certificate, tmp_path):
    assert cli("verify", certificate, "--json")["leader"] == "good"
    text = certificate.read_text()
    relabelled = json.loads(text)
    first = next(n for n, label in enumerate(relabelled["labels"]) if label is not None)
    relabelled["labels"][first] ^= 1
    faults = {
        json.dumps(relabelled): "changed after it was issued",
        text[: len(text) // 2]: "not a whole certificate",
        "": "not a whole certificate",
        "{}": "not a certificate",
    }
    for content, cause in faults.items():
        certificate.write_text(content)
        refusal = cli("verify", certificate, code=1)
        assert cause in refusal.err
        assert not refusal.out
    assert "absent.json: No such file" in cli("verify", "absent.json", code=1).err
    assert "directory" in cli("verify", tmp_path, code=1).err


def test_verify_needs_no_server_and_no_numpy(certificate):
    program = (
        "import atexit, json, sys; from ulam.cli import main;"
        "atexit.register(lambda: print(json.dumps(list(sys.modules)))); main()"
    )
    command = [sys.executable, "-c", program, "verify", certificate]
    statement, *_, loaded = subprocess.check_output(command, text=True).splitlines()
    assert statement.startswith("Certified")
    assert not set(json.loads(loaded)) & {"numpy", "httpx", "sqlalchemy"}
