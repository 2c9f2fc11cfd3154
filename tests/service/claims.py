"""Pools with a known truth, and ways to label them, for the tests of claims."""

import numpy as np

from tests.service.drivers import Annotator, table
from tests.support.jobs import CLASSES, checked
from ulam import verify


def votes_of(items, seed=0, **errors):
    """Predictions by name, with exactly these shares wrong. An item's label is its parity."""
    rng, truth = np.random.default_rng(seed), np.arange(items) % 2
    return {name: truth ^ (rng.permutation(items) < e * items) for name, e in errors.items()}


def pool_of(votes, first=0, **metadata):
    columns = {f"pred:{name}": [CLASSES[vote] for vote in own] for name, own in votes.items()}
    ids = range(first, first + len(next(iter(columns.values()))))
    columns = {"id": ids, "text": [f"item {id}" for id in ids], **columns, **metadata}
    return table(columns, zip(*columns.values(), strict=True))


def tell(job, name, labels, items=None, **form):
    """Import one simulated annotator's answers. `labels` has one for every item."""
    items = range(len(labels)) if items is None else items
    rows = [(item, name, CLASSES[labels[item]]) for item in items]
    return checked(job.upload("answers", table(["item", "annotator", "label"], rows), **form))


def expert_of(job, name="expert"):
    invited = checked(
        job.admin.post(f"{job.path}/invitations", json={"name": name, "expert": True})
    )
    return Annotator(job.server.client(invited["token"]), job.path)


def mark(job, name, **marks):
    return job.admin.patch(f"{job.path}/annotators/{name}", json=marks)


def gate(job, candidate="new", baseline="old", **more):
    """Its reply, which must tell one story."""
    found = job.get("gate", candidate=candidate, baseline=baseline, **more)
    low, high, limit = found["low"], found["high"], -found["margin"]
    assert low <= found["difference"] <= high and low < high
    story = "passed" if low >= limit else "failed" if high < limit else "undecided"
    assert found["outcome"] == story and found["text"].lower().startswith(story)
    return found


def verified(job, route="certificate", commitment=None):
    reply = job.admin.get(f"{job.path}/{route}")
    assert reply.is_success, reply.text
    return verify.check(reply.content, commitment)
