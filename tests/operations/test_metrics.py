import json
import random
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from tests.support import Server, find_program, wait_until
from tests.support.jobs import checked, create_job, made_up_pool

MONITORING = Path(__file__).parents[2] / "deploy" / "monitoring"
ANSWER_ROUTE = "/v1/queries/{query}/answer"


@pytest.fixture(scope="module")
def used():
    """A server of its own on which one job has converged and trained, and its count of answers."""
    pool, rng = made_up_pool(200, 3), random.Random(0)
    with Server() as server:
        job = create_job(server.admin, pool, tolerance=0.2, train_after=30, text_features="tfidf")
        turn, answers = checked(server.admin.post(f"/v1/jobs/{job}/queries")), 0
        while turn["status"] == "query":
            answer = {"label": pool.label(turn["query"]["item"]["id"], rng, error=0)}
            path = ANSWER_ROUTE.format(query=turn["query"]["id"])
            turn, answers = checked(server.admin.put(path, json=answer))["next"], answers + 1
        checked(server.admin.put(path, json=answer))  # A retry, which stores nothing.
        wait_until(lambda: server.metric("ulam_models", state="ready"), "a model")
        yield server, answers


@pytest.mark.slow
def test_the_metrics_count_what_happened(used):
    server, answers = used
    assert server.metric("ulam_answers_total", action="answer") == answers
    assert server.metric("ulam_requests_total", route=ANSWER_ROUTE, status="200") == answers + 1
    assert server.metric("ulam_request_seconds_count", route=ANSWER_ROUTE) == answers + 1
    assert server.metric("ulam_refit_seconds_count") > 0
    assert server.metric("ulam_converged_total") == 1
    assert server.metric("ulam_live_jobs") == 1
    assert server.metric("ulam_training_seconds") > 0


def test_callers_cannot_add_labels(server):
    server.admin.get("/made-up-path")
    server.admin.get("/v1/jobs/made-up-job")
    assert "made-up" not in server.anonymous.get("/metrics").text
    assert server.metric("ulam_requests_total", route="/v1/jobs/{job}", status="404") >= 1


def test_a_metrics_token_closes_the_route(guarded_server):
    assert guarded_server.anonymous.get("/metrics").status_code == 401
    assert guarded_server.client("other").get("/metrics").status_code == 401
    assert guarded_server.client("scraper").get("/metrics").status_code == 200


@pytest.mark.slow
def test_promtool_accepts_the_metrics(used):
    exposition = used[0].anonymous.get("/metrics").content
    subprocess.run([find_program("promtool"), "check", "metrics"], input=exposition, check=True)


@pytest.mark.slow
def test_the_dashboard_and_alerts_ask_only_for_what_is_exported(used):
    exposition = used[0].anonymous.get("/metrics").text
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    asked = " ".join(target["expr"] for panel in panels for target in panel["targets"])
    asked += " " + (MONITORING / "alerts.yml").read_text()
    names = set(re.findall(r"\b(?:ulam|process)_\w+", asked))
    assert names
    assert names <= set(re.findall(r"^\w+", exposition, re.MULTILINE))
    for label in re.findall(r'(?:route|action|state)="[^"]+"', asked):
        assert label in exposition


@pytest.mark.slow
def test_the_first_failure_of_all_fires_the_alert(used, tmp_path):
    server = used[0]

    def samples():
        lines = server.anonymous.get("/metrics").text.splitlines()
        return dict(line.rsplit(" ", 1) for line in lines if re.match(r"ulam_\w+_total", line))

    job = checked(server.admin.post("/v1/jobs", json={}))["id"]
    with closing(sqlite3.connect(server.data_dir / "ulam.db", timeout=60)) as database, database:
        database.execute("UPDATE jobs SET settings = 'damaged' WHERE id = ?", [job])
    before = samples()
    assert server.admin.get(f"/v1/jobs/{job}").status_code == 500
    series = [
        {"series": name, "values": f"{before.get(name, '_')} {before.get(name, '_')} {now} {now}"}
        for name, now in samples().items()
    ]
    rules = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
    [rule] = [rule for rule in rules if rule["alert"] == "UlamRequestsFail"]
    firing = [{"exp_labels": rule["labels"], "exp_annotations": rule["annotations"]}]
    checks = [
        {"eval_time": time, "alertname": rule["alert"], "exp_alerts": alerts}
        for time, alerts in (("1m", []), ("3m", firing))
    ]
    test = {"interval": "1m", "input_series": series, "alert_rule_test": checks}
    file = tmp_path / "test.yml"
    file.write_text(json.dumps({"rule_files": [str(MONITORING / "alerts.yml")], "tests": [test]}))
    subprocess.run([find_program("promtool"), "test", "rules", file], check=True)
