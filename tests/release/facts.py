"""What a server says is stored in it, and whether a later server says the same.

Beliefs are left out: the posterior's figures, a job's confidence and whether it has converged may
all be corrected by a later release. So are the wording of a verdict, and fields that only repeat
others. Facts may not change, but may gain fields.
"""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.support.jobs import checked

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/said.json*"))


def pinned(pattern, but=None):
    """The files of every release that match, as a test's parameters."""
    files = [file for release in RELEASES for file in sorted(release.glob(pattern))]
    return [pytest.param(f, id=f"{f.parent.name}-{f.stem}") for f in files if f.stem != but]


def recorded(release):
    [file] = release.glob("said.json*")
    data = file.read_bytes()
    data = gzip.decompress(data) if file.suffix == ".gz" else data
    return json.loads(data, object_hook=_in_todays_words)


def _in_todays_words(row):
    """Version 0.3.0 renamed two purposes, in stored answers too."""
    renamed = {"teach": "teaching", "judge": "measurement"}.get(row.get("purpose"))
    return row | {"purpose": renamed} if renamed else row


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def rows(client, path):
    return [json.loads(line) for line in client.get(path).raise_for_status().content.splitlines()]


def _unit(row):
    """What a row is about: an item or, in a grade job, one of its outputs."""
    return f"{row['item']}: {row['output']}" if row.get("output") else row["item"]


def job_facts(client, job_id, inputs):
    job = f"/v1/jobs/{job_id}"
    described = without(checked(client.get(job)), "verdict")
    facts = {"job": described}
    if described["state"] not in ("draft", "paused"):
        facts["job"] = without(described, "state", "reason")
    if described["state"] == "draft":
        return facts
    annotators = checked(client.get(f"{job}/annotators"))["annotators"]
    return facts | {
        "members": checked(client.get(f"{job}/members"))["users"],
        "items": checked(client.get(f"{job}/items"))["items"],
        "pool": rows(client, f"{job}/pool"),
        "answers": rows(client, f"{job}/answers"),
        "answers_by_item": {_unit(row): row["answers"] for row in rows(client, f"{job}/labels")},
        "hypotheses": sorted(row["name"] for row in rows(client, f"{job}/ranking")),
        "annotators": {
            one["name"]: {name: one[name] for name in ("user", "answers", "excluded", "machine")}
            for one in annotators
        },
        "models": [
            _model_facts(client, model, inputs)
            for model in checked(client.get(f"{job}/models"))["models"]
        ],
    }


def _model_facts(client, model, inputs):
    path = f"/v1/models/{model['id']}"
    predictions = checked(
        client.post(f"{path}/predict?allow_outdated=true", json={"items": inputs})
    )
    return model | predictions | {"trained_on": rows(client, f"{path}/answers")}


def people_facts(server, tokens, job_id):
    """Whom each token belongs to, and the answers that they see as their own in one job."""
    facts = {}
    for name, token in tokens.items():
        client = server.client(token)
        me, own = client.get("/v1/me"), client.get(f"/v1/jobs/{job_id}/my-answers")
        facts[name] = {
            "me": me.json() if me.is_success else me.status_code,
            "answers": _own_answers(own.json()) if own.is_success else own.status_code,
        }
    return facts


def _own_answers(reply):
    for answer in reply["recent"]:
        answer["item"] = without(answer["item"], "own_text", "offered")
    return reply


def labels(client, job_id):
    return {_unit(row): row["label"] for row in rows(client, f"/v1/jobs/{job_id}/labels")}


def undisputed_labels(client, job_id):
    """Those that are no matter of belief: every answer and a sure posterior agree on them."""
    given = {}
    for answer in rows(client, f"/v1/jobs/{job_id}/answers"):
        if not (answer["excluded"] or answer.get("machine")):
            given.setdefault(_unit(answer), set()).add(answer["label"])
    return {
        _unit(row): row["label"]
        for row in rows(client, f"/v1/jobs/{job_id}/labels")
        if given.get(_unit(row)) == {row["label"]} and row["probability"] >= 0.9
    }


def history(client, job_id):
    points = checked(client.get(f"/v1/jobs/{job_id}/history"))["points"]
    return [point["answers"] for point in points]


def claims(client, job_id):
    """The audit and the measurement, which follow from the stored answers and shuffle alone."""
    convergence = checked(client.get(f"/v1/jobs/{job_id}/convergence"))
    kept = {"machine_answers": convergence["machine_answers"]}
    if audit := convergence["certificate"]:
        names = ["state", "attempt", "answers", "risk", "tolerance"]
        names += ["leader"] if audit["state"] == "certified" else []
        kept["certificate"] = {name: audit[name] for name in names}
    if measured := convergence["measured"]:
        kept["measured"] = {name: measured[name] for name in ("hypothesis", "answers")}
        kept["measured"]["score"] = measured["value"]
    return kept


def webhooks(client, job_id):
    """Without their URLs, which a test points at a receiver of its own."""
    path, found = f"/v1/jobs/{job_id}/webhooks", []
    for webhook in checked(client.get(path))["webhooks"]:
        log = checked(client.get(f"{path}/{webhook['id']}/deliveries"))["deliveries"]
        messages = {delivery["id"]: delivery["event"] for delivery in log}
        found.append(without(webhook, "url") | {"deliveries": messages})
    return found


def probabilities(client, job_id):
    """The hypotheses' probabilities, summed by item and class, which only an archive shows."""
    file = client.get(f"/v1/jobs/{job_id}/archive").raise_for_status().content
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        return np.load(io.BytesIO(archive.read("probabilities.npy"))).tolist()


def assert_kept(then, now, place="", ignoring=()):
    """Everything in `then` is in `now`, unchanged."""
    if isinstance(then, dict):
        assert isinstance(now, dict), place
        for name in then.keys() - set(ignoring):
            assert name in now, f"{place}.{name} is gone"
            assert_kept(then[name], now[name], f"{place}.{name}", ignoring)
    elif isinstance(then, list):
        assert isinstance(now, list) and len(now) == len(then), place
        for number, pair in enumerate(zip(then, now, strict=True)):
            assert_kept(*pair, f"{place}[{number}]", ignoring)
    elif place.endswith(".score"):  # computed afresh, perhaps by another processor
        assert now == pytest.approx(then, abs=1e-5), place
    else:
        assert now == then, f"{place} was {then!r}, and is {now!r}"
