"""What a server says is stored in it, and whether a later server says the same.

Beliefs are left out: the posterior's figures, a job's confidence and whether it has converged may
all be corrected by a later release. Facts may not change, but may gain fields.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import ulam
from tests.support.jobs import checked

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/said.json"))


def recorded(release, name="said"):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def rows(client, path):
    return [json.loads(line) for line in client.get(path).raise_for_status().content.splitlines()]


def job_facts(client, job_id, inputs):
    job = f"/v1/jobs/{job_id}"
    described = checked(client.get(job))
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
        "answers_by_item": {row["item"]: row["answers"] for row in rows(client, f"{job}/labels")},
        "hypotheses": sorted(row["name"] for row in rows(client, f"{job}/ranking")),
        "annotators": {
            one["name"]: {name: one[name] for name in ("user", "answers", "excluded")}
            for one in annotators
        },
        "models": [
            _model_facts(client, model, inputs)
            for model in checked(client.get(f"{job}/models"))["models"]
        ],
    }


def _model_facts(client, model, inputs):
    path = f"/v1/models/{model['id']}"
    predictions = checked(client.post(f"{path}/predict", json={"items": inputs}))
    return model | predictions | {"trained_on": rows(client, f"{path}/answers")}


def people_facts(server, tokens, job_id):
    """Whom each token belongs to, and the answers that they see as their own in one job."""
    facts = {}
    for name, token in tokens.items():
        client = server.client(token)
        me, own = client.get("/v1/me"), client.get(f"/v1/jobs/{job_id}/my-answers")
        facts[name] = {
            "me": me.json() if me.is_success else me.status_code,
            "answers": own.json() if own.is_success else own.status_code,
        }
    return facts


def labels(client, job_id):
    return {row["item"]: row["label"] for row in rows(client, f"/v1/jobs/{job_id}/labels")}


def undisputed_labels(client, job_id):
    """Those that are no matter of belief: every answer and a sure posterior agree on them."""
    given = {}
    for answer in rows(client, f"/v1/jobs/{job_id}/answers"):
        if not answer["excluded"]:
            given.setdefault(answer["item"], set()).add(answer["label"])
    return {
        row["item"]: row["label"]
        for row in rows(client, f"/v1/jobs/{job_id}/labels")
        if given.get(row["item"]) == {row["label"]} and row["probability"] >= 0.9
    }


def fitted_attributes():
    """What the estimators gain by `fit`, which no signature shows."""
    points, classes = [[-2.0], [-1.0], [1.0], [2.0]], [0, 0, 1, 1]
    fitted = [
        ulam.SVMPlus().fit(points, classes, privileged=[[0.0], [1.0], [1.0], [0.0]]),
        ulam.OracleSVM().fit(points, classes, slacks=[0.0] * 4),
    ]
    return {
        type(estimator).__name__: {
            name: list(np.shape(value))
            for name, value in vars(estimator).items()
            if name.endswith("_") and not name.startswith("_")
        }
        for estimator in fitted
    }


def history(client, job_id):
    points = checked(client.get(f"/v1/jobs/{job_id}/history"))["points"]
    return [point["answers"] for point in points]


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
