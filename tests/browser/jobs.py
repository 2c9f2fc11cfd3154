"""Small jobs to open pages on."""

import base64
import csv
import io
import json
import secrets
import wave

import numpy as np

import ulam
from tests.support.jobs import CLASSES, ENDLESS, checked

# TF-IDF, because embeddings would download a model.
SETTINGS = {"name": "Reviews", "classes": CLASSES, "seed": 0, "text_features": "tfidf"} | ENDLESS
SETTINGS["certify"] = False  # Most tests are of a job that has nothing to lose.


def as_csv(rows):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode()


def silence(seconds=20):
    """A recording, as a data URI."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * seconds)
    return "data:audio/wav;base64," + base64.b64encode(file.getvalue()).decode()


def pool_rows(items=30, **columns):
    """Items that three hypotheses dispute. The first class is right for every even id."""
    rng = np.random.default_rng(0)

    def guess(item, error):
        return CLASSES[(item + (rng.random() < error)) % 2]

    return [
        {"id": item, "text": f"Review {item}: {'warm kind' if item % 2 else 'cold slow'} service"}
        | {"pred:good": guess(item, 0), "pred:fair": guess(item, 0.4), "pred:poor": guess(item, 1)}
        | columns
        for item in range(items)
    ]


class Job:
    def __init__(self, server, rows=None, **settings):
        self.server = server
        self.admin = server.admin
        settings = SETTINGS | settings
        self.id = checked(self.admin.post("/v1/jobs", json=settings))["id"]
        self.path = f"/v1/jobs/{self.id}"
        self.dashboard = f"{server.url}/dashboard/{self.id}#token={server.admin_token}"
        if rows != []:
            self.upload(rows or pool_rows())

    def upload(self, rows):
        checked(self.admin.put(f"{self.path}/pool", files={"file": ("pool.csv", as_csv(rows))}))

    def invite(self, role="annotator", name=None):
        invitation = {"name": name or f"{role}-{secrets.token_hex(3)}", "role": role}
        invited = checked(self.admin.post(f"{self.path}/invitations", json=invitation))
        return invited | {"link": self.server.url + invited["path"]}

    def get(self, part=""):
        return checked(self.admin.get(self.path + part))

    def answers(self):
        """The standing answers, as (item, label, note)."""
        lines = self.admin.get(f"{self.path}/answers").raise_for_status().text.splitlines()
        return [(row["item"], row["label"], row["note"] or None) for row in map(json.loads, lines)]

    def label(self, limit=None, token=None):
        """Answer as the job asks, rightly on `pool_rows`."""
        with ulam.Client(self.server.url, token or self.server.admin_token) as client:
            labeller = client.job(self.id).labeller()
            return labeller.run(lambda item: CLASSES[int(item.id) % 2], limit=limit)

    def add_answers(self, items, annotator="careful", wrong=False, note=""):
        """A simulated annotator's answers on `pool_rows`."""
        rows = [
            {"item": item, "annotator": annotator, "label": CLASSES[(item + wrong) % 2]}
            | {"note": note}
            for item in items
        ]
        files = {"file": ("answers.csv", as_csv(rows))}
        checked(self.admin.post(f"{self.path}/answers", files=files))
