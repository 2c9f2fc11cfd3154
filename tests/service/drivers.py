"""A job and its annotators, driven over plain HTTP."""

import csv
import io
import json

import numpy as np

from tests.support import wait_until
from tests.support.jobs import CLASSES, checked, invite, made_up_pool

# Four items, of which the hypotheses dispute the middle two.
TINY = """id,text,pred:m1,pred:m2
a,fine,pos,pos
b,odd,neg,pos
c,hm,pos,neg
d,bad,neg,neg
"""
POOL = made_up_pool(300, 8)


def table(header, rows):
    file = io.StringIO()
    csv.writer(file).writerows([header, *rows])
    return file.getvalue()


def one_clear_winner(items=200):
    """`good` is always right. Items are texts that a model can learn, and ids are row numbers."""
    rng = np.random.default_rng(0)
    words = [["cold", "slow", "rude", "stale"], ["warm", "quick", "kind", "fresh"]]
    rows = []
    for item in range(items):
        truth = item % 2
        text = " ".join(rng.choice(words[truth], 3))
        votes = [truth, truth ^ (rng.random() < 0.3), truth ^ (rng.random() < 0.4)]
        rows.append([item, text, *(CLASSES[vote] for vote in votes)])
    return table(["id", "text", "pred:good", "pred:fair", "pred:poor"], rows)


def parity(item):
    return CLASSES[int(item) % 2]


def refusal(response, status):
    """The detail of a reply that must be a problem document with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


class Driver:
    def __init__(self, server, job_id):
        self.server, self.id, self.path = server, job_id, f"/v1/jobs/{job_id}"
        self.admin = server.admin

    @classmethod
    def create(cls, server, pool=..., **settings):
        settings = {"seed": 0, "text_features": "tfidf", "train_after": 10**6} | settings
        job = cls(server, checked(server.admin.post("/v1/jobs", json=settings))["id"])
        if pool is not None:
            checked(job.upload("pool", POOL.file if pool is ... else pool))
        return job

    def upload(self, route, content, **form):
        method = "PUT" if route == "pool" else "POST"
        files = {"file": ("upload", content)}
        return self.admin.request(method, f"{self.path}/{route}", files=files, data=form)

    def get(self, route="", **params):
        return checked(self.admin.get(f"{self.path}/{route}".rstrip("/"), params=params))

    def lines(self, route):
        reply = self.admin.get(f"{self.path}/{route}")
        assert reply.is_success, reply.text
        return [json.loads(line) for line in reply.iter_lines()]

    def change(self, **settings):
        return self.admin.patch(self.path, json=settings)

    def copy(self):
        """By way of an archive."""
        files = {"file": self.admin.get(f"{self.path}/archive").content}
        return Driver(self.server, checked(self.admin.post("/v1/archives", files=files))["id"])

    def annotator(self, name="first", role="annotator"):
        return Annotator(self.server.client(invite(self.admin, self.id, name, role)), self.path)

    def finished_models(self):
        def finished():
            models = self.get("models")["models"]
            return all(model["state"] in ("ready", "failed") for model in models) and models

        return wait_until(finished, "training to finish")


class Annotator:
    def __init__(self, client, path):
        self.client, self.path = client, path

    def ask(self):
        return checked(self.client.post(f"{self.path}/queries"))

    def query(self):
        turn = self.ask()
        assert turn["status"] == "query", turn
        return turn["query"]

    def put(self, query, label, **extra):
        return self.client.put(f"/v1/queries/{query['id']}/answer", json={"label": label, **extra})

    def answer(self, query, label, **extra):
        return checked(self.put(query, label, **extra))["next"]

    def undo(self, query):
        return checked(self.client.delete(f"/v1/queries/{query['id']}/answer"))["next"]

    def skip(self, query):
        return checked(self.client.post(f"/v1/queries/{query['id']}/skip"))["next"]

    def work(self, label_of, most=1000, **extra):
        """Answer until there is no query. Returns the queries answered and the last turn."""
        answered, turn = [], self.ask()
        while turn["status"] == "query" and len(answered) < most:
            answered.append(turn["query"])
            turn = self.answer(turn["query"], label_of(turn["query"]["item"]["id"]), **extra)
        return answered, turn
