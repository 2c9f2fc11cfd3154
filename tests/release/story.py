"""What is stored with a release: jobs that have met all that can happen to one, and searches."""

import json

import numpy as np

import ulam
from tests.support import wait_until
from tests.support.jobs import CLASSES, ENDLESS, checked, made_up_pool

ITEMS = 60
POOL = made_up_pool(ITEMS, 5)
WORDS = [["cold", "slow", "rude", "fade 冷"], ["warm", "quick", "kind", "déjà 9 €"]]
INPUTS = [
    {"text": "cold slow soup", "features": [-1.0, 0.2]},
    {"text": "warm kind soup", "features": [1.5, None]},
    {"text": "déjà", "features": {"x": 0.1, "y": -0.4}},
]


def live_through(server):
    """Fill a server. Returns the ids of its jobs, the people's tokens, and the queries to note."""
    engineer = checked(server.admin.post("/v1/users", json={"name": "eng", "role": "engineer"}))
    story = _Story(server, engineer["token"])
    story.best()
    story.teaching()
    story.paused()
    story.create("draft")
    return {"jobs": story.jobs, "tokens": story.tokens, **story.noted}


class _Story:
    def __init__(self, server, token):
        self.server, self.owner = server, server.client(token)
        self.jobs, self.tokens, self.noted = {}, {"eng": token}, {}
        self.rng = np.random.default_rng(0)

    def create(self, name, **settings):
        body = {"name": name, "classes": CLASSES, "seed": 0} | settings
        self.jobs[name] = checked(self.owner.post("/v1/jobs", json=body))["id"]
        return f"/v1/jobs/{self.jobs[name]}"

    def upload(self, method, path, rows):
        file = "".join(json.dumps(row) + "\n" for row in rows)
        checked(self.owner.request(method, path, files={"file": ("rows.jsonl", file)}))

    def invite(self, job, name, role="annotator"):
        user = checked(self.owner.post(f"{job}/invitations", json={"name": name, "role": role}))
        self.tokens[name] = user["token"]
        return self.server.client(user["token"])

    def answer(self, job, annotator, error=0.1):
        query = checked(annotator.post(f"{job}/queries"))["query"]
        item = query["item"]
        body = {"label": POOL.label(item["id"], self.rng, error), "note": item["text"].split()[0]}
        checked(annotator.put(f"/v1/queries/{query['id']}/answer", json=body))
        return query, body

    def best(self):
        settings = {"show": ["shop"], "prior": {"h0": 2}, "text_features": "tfidf", "budget": 500}
        job = self.create("best", instructions="Liked it?\nSay why.", **settings, **ENDLESS)
        rows = _rows(POOL.predictions[:, :4])
        self.upload("PUT", f"{job}/pool", rows[:50])
        people = [self.invite(job, f"annotator-{number}") for number in (1, 2, 3)]
        careless = self.invite(job, "careless")
        self.invite(job, "viewer", "viewer")
        for _ in range(10):
            for annotator in people:
                self.answer(job, annotator)
        for _ in range(4):
            self.answer(job, careless, error=0.5)
        self.owner.patch(f"{job}/annotators/careless", json={"excluded": True}).raise_for_status()

        self.upload("POST", f"{job}/items", rows[50:])
        late = [{"id": str(i), "pred:late": CLASSES[p[4]]} for i, p in enumerate(POOL.predictions)]
        self.upload("POST", f"{job}/hypotheses", late)
        line = {"name": "line", "weights": [1, 0.5], "bias": -0.25}
        checked(self.owner.post(f"{job}/halfspaces", json={"halfspaces": [line]}))
        given = [
            {"item": str(item), "annotator": "from a file", "label": POOL.label(item, self.rng)}
            for item in range(0, ITEMS, 2)
        ]
        self.upload("POST", f"{job}/answers", given)

        self.second_thoughts(job, people[0])
        model = checked(self.owner.post(f"{job}/models", json={"method": "svm+"}))["id"]
        states = ("ready", "failed")
        wait_until(lambda: self.owner.get(f"/v1/models/{model}").json()["state"] in states, "", 600)
        self.answer(job, people[1])  # so the model has seen fewer answers than the job holds
        self.noted["open"] = checked(people[1].post(f"{job}/queries"))["query"]

        gone = checked(self.invite(job, "revoked").get("/v1/me"))["id"]
        self.owner.delete(f"/v1/users/{gone}/token").raise_for_status()

    def second_thoughts(self, job, annotator):
        query, body = self.answer(job, annotator, error=1)
        right = {"label": POOL.label(query["item"]["id"], self.rng, 0), "note_vector": [0.5, -1]}
        checked(annotator.put(f"/v1/queries/{query['id']}/answer", json=body | right))
        self.noted["corrected"] = query
        query, _ = self.answer(job, annotator)
        turn = checked(annotator.delete(f"/v1/queries/{query['id']}/answer"))["next"]
        self.noted["undone"], self.noted["skipped"] = query, turn["query"]
        checked(annotator.post(f"/v1/queries/{turn['query']['id']}/skip"))

    def teaching(self):
        job = self.create("teaching", target="exact", noise=0.05, train_after=50)
        self.upload("PUT", f"{job}/pool", _rows(_with_the_truth()))
        teacher = self.invite(job, "teacher")
        while checked(self.owner.get(job))["state"] != "teaching":
            self.answer(job, teacher, error=0)
        for _ in range(3):
            self.answer(job, teacher, error=0)

    def paused(self):
        job = self.create("paused", strategy="random", reask=True, **ENDLESS)
        self.upload("PUT", f"{job}/pool", _rows(POOL.predictions)[:12])
        self.answer(job, self.invite(job, "waiting"))
        checked(self.owner.post(f"{job}/pause"))


def _with_the_truth():
    return np.column_stack([POOL.predictions[:, :4], POOL.truth])


def _rows(predictions):
    rng = np.random.default_rng(1)
    return [
        {
            "id": str(item),
            "text": " ".join([*rng.choice(WORDS[truth], 2), "soup"]),
            "gold": CLASSES[truth] if item % 12 == 1 else None,
            "shop": f"shop {item % 3}",
            "feature:x": round(rng.normal(2 * int(truth) - 1), 3),
            "feature:y": None if item % 10 == 3 else round(rng.normal(), 3),
            **{f"pred:h{h}": CLASSES[label] for h, label in enumerate(predictions[item])},
            **({"pred:h1": None} if item % 7 == 0 else {}),
        }
        for item, truth in enumerate(POOL.truth)
    ]


def search_arguments(target):
    gold = np.where(np.arange(ITEMS) % 12 == 1, POOL.truth, -1)
    predictions = _with_the_truth() if target == "exact" else POOL.predictions
    arguments = {"predictions": predictions.tolist(), "gold": gold.tolist()}
    return arguments | {"target": target, "prior": [2, 1, 1, 1, 1], "seed": 3}


def searched(arguments):
    """A search with a correction, an answer taken back, and both kinds of skip; and its answers."""
    search, rng, answers = ulam.Search(**arguments), np.random.default_rng(0), []
    for annotator in ["a", "b"] * 10:
        item = search.ask(annotator)
        answers.append([item, CLASSES.index(POOL.label(item, rng)), annotator])
        search.tell(*answers[-1])
    search.retract(*answers.pop(3))
    search.retract(*answers[5])
    answers[5][1] ^= 1
    search.tell(*answers[5])
    search.skip(search.ask("a"), "a")
    search.skip(search.ask("b"))
    return search, answers
