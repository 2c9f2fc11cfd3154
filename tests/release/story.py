"""What is stored with a release: jobs that have met all that can happen to one."""

import json
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import numpy as np

from tests.release import pools
from tests.release.pools import AUDITED, ITEMS, POOL
from tests.support import wait_until
from tests.support.jobs import CLASSES, ENDLESS, checked

AUDIT = {"certify": True, "on_converged": "stop", "train_after": ENDLESS["train_after"]}


def live_through(server, receiver):
    """Fill a server, and kill it. Returns its jobs' ids, the tokens, and whatever else to note."""
    engineer = checked(server.admin.post("/v1/users", json={"name": "eng", "role": "engineer"}))
    story = _Story(server, engineer["token"])
    story.best()
    story.teaching()
    story.paused()
    story.create("draft")
    story.certified("certified", precision=0.15)
    story.certified("by-class", metric="f1:pos")
    story.auditing()
    story.graded()
    story.steered(receiver)
    story.killed()
    return {"jobs": story.jobs, "tokens": story.tokens, **story.noted}


def _is_done(convergence):
    return convergence["state"] == "done"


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
        return checked(self.owner.request(method, path, files={"file": ("rows.jsonl", file)}))

    def invite(self, job, name, role="annotator", machine=False):
        invitation = {"name": name, "role": role, "machine": machine}
        user = checked(self.owner.post(f"{job}/invitations", json=invitation))
        self.tokens[name] = user["token"]
        return self.server.client(user["token"])

    def answer(self, job, annotator, error=0.1):
        query = checked(annotator.post(f"{job}/queries"))["query"]
        item = query["item"]
        body = {"label": POOL.label(item["id"], self.rng, error), "note": item["text"].split()[0]}
        checked(annotator.put(f"/v1/queries/{query['id']}/answer", json=body))
        return query, body

    def answer_rightly(self, job, annotator, pool=AUDITED):
        query = checked(annotator.post(f"{job}/queries"))["query"]
        body = {"label": pools.right_label(pool, query)}
        checked(annotator.put(f"/v1/queries/{query['id']}/answer", json=body))

    def answer_until(self, job, annotator, reached):
        while not reached(checked(self.owner.get(f"{job}/convergence"))):
            self.answer_rightly(job, annotator)

    def best(self):
        settings = {"show": ["shop"], "prior": {"h0": 2}, "text_features": "tfidf", "budget": 500}
        job = self.create("best", instructions="Liked it?\nSay why.", **settings, **ENDLESS)
        rows = pools.full_rows(POOL.predictions[:, :4])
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
        self.upload("PUT", f"{job}/pool", pools.full_rows(pools.with_the_truth(POOL)))
        teacher = self.invite(job, "teacher")
        while checked(self.owner.get(job))["state"] != "teaching":
            self.answer(job, teacher, error=0)
        for _ in range(3):
            self.answer(job, teacher, error=0)

    def paused(self):
        job = self.create("paused", strategy="random", reask=True, **ENDLESS)
        self.upload("PUT", f"{job}/pool", pools.full_rows(POOL.predictions)[:12])
        self.answer(job, self.invite(job, "waiting"))
        checked(self.owner.post(f"{job}/pause"))

    def certified(self, name, **settings):
        job = self.create(name, **AUDIT, **settings)
        self.upload("PUT", f"{job}/pool", pools.plain_rows(AUDITED))
        self.answer_until(job, self.invite(job, f"{name} auditor"), _is_done)

    def auditing(self):
        """Added items have started its audit again, and that second attempt is under way."""

        def has_begun(attempt):
            def reached(convergence):
                audit = convergence["certificate"]
                return audit and audit["attempt"] == attempt and audit["answers"] >= 2

            return reached

        job, rows = self.create("auditing", **AUDIT), pools.plain_rows(AUDITED)
        self.upload("PUT", f"{job}/pool", rows[:50])
        auditor = self.invite(job, "auditor")
        self.answer_until(job, auditor, has_begun(1))
        self.upload("POST", f"{job}/items", rows[50:])
        self.answer_until(job, auditor, has_begun(2))

    def graded(self):
        settings = {"task": "grade", "classes": None, "show": ["gold"]}
        job, rows = self.create("graded", **settings, **ENDLESS), pools.graded_rows()
        self.upload("PUT", f"{job}/pool", rows[:30])
        grader, judge = self.invite(job, "grader"), self.invite(job, "judge", machine=True)
        for annotator in [grader, judge] * 5:
            self.answer_rightly(job, annotator)
        self.upload("POST", f"{job}/items", rows[30:])
        verdict = {"item": "39", "output": rows[39]["pred:h1"], "annotator": "from a file"}
        label = pools.right_label(None, {"output": {"text": verdict["output"]}})
        self.upload("POST", f"{job}/answers", [verdict | {"label": label}])
        checked(self.owner.patch(job, json=AUDIT))
        self.answer_until(job, grader, _is_done)

    def steered(self, receiver):
        job = self.create("steered", **ENDLESS)
        self.upload("PUT", f"{job}/pool", pools.rows_with_content())
        settings = {
            "costs": {"h0": 1, "h1": 2.5, "h2": 0, "h3": 4, "h4": 5, "soft": 30},
            "retired": ["h4"],
            "gate": {"candidate": "h1", "baseline": "h0", "margin": 0.02},
            "focus": {"by": "shop", "value": "shop 1", "labelled_items": 10},
        }
        checked(self.owner.patch(job, json=settings))
        for annotator in [self.invite(job, "reader"), self.invite(job, "llm", machine=True)] * 5:
            self.answer_rightly(job, annotator, POOL)
        self.imports(job)
        self.webhook(job, receiver)

    def imports(self, job):
        def add(annotator, items, **columns):
            rows = [
                {"item": str(item), "annotator": annotator, "label": POOL.label(item, self.rng)}
                | columns
                for item in items
            ]
            return self.upload("POST", f"{job}/answers", rows)["id"]

        add("script", range(6), machine=True)
        self.noted["import"] = {"id": add("vendor", range(4)), "answers": 4}
        checked(self.owner.delete(f"{job}/imports/{add('mistake', range(5))}"))

    def webhook(self, job, receiver):
        """One message is delivered, and one is still to be."""
        body = {"url": receiver.url, "events": ["certified", "ended"]}
        webhook = self.noted["webhook"] = checked(self.owner.post(f"{job}/webhooks", json=body))
        path = f"{job}/webhooks/{webhook['id']}"

        def all_were_tried():
            log = checked(self.owner.get(f"{path}/deliveries"))["deliveries"]
            return all(delivery["result"] for delivery in log)

        checked(self.owner.post(f"{path}/test"))
        wait_until(all_were_tried)
        receiver.statuses = [500] * 100
        self.noted["undelivered"] = checked(self.owner.post(f"{path}/test"))["id"]
        wait_until(all_were_tried)

    def killed(self):
        """The server dies with answers stored that the job's summary does not count yet."""
        job = self.create("killed", **ENDLESS)
        self.upload("PUT", f"{job}/pool", pools.plain_rows(AUDITED))
        crowd = [self.invite(job, f"crowd-{number}") for number in range(6)]

        def work(annotator):
            with suppress(httpx.TransportError):
                turn = checked(annotator.post(f"{job}/queries"))
                while query := turn.get("query"):
                    body = {"label": pools.right_label(AUDITED, query)}
                    path = f"/v1/queries/{query['id']}/answer"
                    turn = checked(annotator.put(path, json=body))["next"]

        with ThreadPoolExecutor(len(crowd)) as threads:
            threads.map(work, crowd)
            try:
                wait_until(self.is_frozen_behind_its_answers, "a refit to be put off")
            finally:
                self.server.kill()

    def is_frozen_behind_its_answers(self):
        self.server.send_signal(signal.SIGSTOP)
        with closing(sqlite3.connect(self.server.data_dir / "ulam.db")) as database:
            behind = "SELECT 1 FROM jobs WHERE recheck_at = 0 AND summary_revision < revision"
            if database.execute(behind).fetchone():
                return True
        self.server.send_signal(signal.SIGCONT)
        return False
