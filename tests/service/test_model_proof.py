"""A job's model as one of its hypotheses."""

import numpy as np
import pytest

from tests.service.drivers import parity, refusal, table
from tests.support.jobs import CLASSES, checked

pytestmark = pytest.mark.slow
HEADER = ["id", "text", "pred:winner", "pred:fair", "pred:poor"]


def pool(items, readable):
    """Every text has a word of its own to be learned by heart. Only `readable` ones say more."""
    rng, rows = np.random.default_rng(items[0]), []
    for item in items:
        words = ["cold rude", "warm kind"][item % 2] if readable else ""
        votes = item % 2 ^ (rng.random(3) < [0.25, 0.3, 0.3])
        own = "".join(rng.choice(list("abcdefghijklmnop"), 9))
        rows.append([item, f"{words} {own}", *(CLASSES[vote] for vote in votes)])
    return table(HEADER, rows)


def expert_labels(job, items):
    rows = [(item, "x", parity(item), "true") for item in items]
    checked(job.upload("answers", table(["item", "annotator", "label", "expert"], rows)))


def trained(new_job, readable, **settings):
    job = new_job(pool(range(400), readable), **settings)
    expert_labels(job, range(120))
    checked(job.admin.post(f"{job.path}/models"))
    return job, f"/v1/models/{job.finished_models()[0]['id']}"


def gate(job, added):
    return job.get("gate", candidate=added["name"], baseline=added["baseline"])["outcome"]


def test_a_good_model_passes_on_later_labels_and_not_before(new_sqlite_job):
    job, model = trained(new_sqlite_job, True, costs={"winner": 4, "fair": 1, "poor": 1})
    added = checked(job.admin.post(f"{model}/hypothesis"))
    assert (added["name"], added["added_hypotheses"]) == ("ulam-v1-alone", 1)
    assert job.get()["costs"]["ulam-v1-alone"] == 0
    assert gate(job, added) == "undecided"
    assert checked(job.admin.post(f"{model}/hypothesis"))["added_hypotheses"] == 0

    # New items need no column for it, and it is right on them too.
    checked(job.upload("items", pool(range(400, 500), True)))
    expert_labels(job, range(120, 500))
    assert gate(job, added) == "passed"
    assert job.get("convergence")["leader"] == added["name"]

    checked(job.admin.post(f"{job.path}/models"))
    later = job.finished_models()[0]
    assert added["name"] not in [later["winner"], *later["uses"]]


def test_a_model_that_has_only_learned_the_pool_by_heart_fails(new_sqlite_job):
    job, model = trained(new_sqlite_job, False)
    texts = [line.split(",")[1] for line in pool(range(400), False).splitlines()[1:]]
    reply = job.admin.post(f"{model}/predict", json={"items": [{"text": t} for t in texts]})
    by_heart = [one["label"] for one in checked(reply)["predictions"]]
    assert np.mean([label == parity(item) for item, label in enumerate(by_heart)][120:]) > 0.7

    added = checked(job.admin.post(f"{model}/hypothesis", json={"use": "alone"}))
    expert_labels(job, range(120, 400))
    assert gate(job, added) == "failed"

    again = table(["id", f"pred:{added['name']}"], enumerate(by_heart))
    assert "cannot be `untuned`" in refusal(job.upload("hypotheses", again, untuned=True), 422)
    refusal(job.annotator(role="viewer").client.post(f"{model}/hypothesis"), 403)
