"""Simulated annotators who keep answering through a fault, and remember what they were told."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx

from tests.support import wait_until
from tests.support.jobs import ENDLESS, checked, create_job, invite, made_up_pool
from tests.support.processes import PATIENCE

POOL = made_up_pool(3000, 12)


@dataclass(frozen=True)
class Receipt:
    """An answer that a server acknowledged. Its lease surely ran from `shown` to `sent`."""

    query: str
    item: str
    outputs: tuple[str, ...]
    annotator: str
    label: str
    note: str
    shown: float
    sent: float


class Crowd:
    """Works on a new job for the length of a `with`, each request going to any of the URLs.

    A request is repeated until it succeeds, so at the end no answer is in doubt.
    """

    def __init__(self, admin, urls, annotators=8, pool=POOL, experts=0, **settings):
        self.pool = pool
        self.job = create_job(admin, pool, **ENDLESS | {"lease_seconds": 3600} | settings)
        self.receipts, self.thinking_seconds = [], 0.02
        self.setbacks = Counter()  # "503" or "no reply"
        self._urls = urls
        names = [f"a{n}" for n in range(annotators)]
        self.experts = names[:experts]
        self._tokens = {n: invite(admin, self.job, n, expert=n in self.experts) for n in names}
        self._leaving = threading.Event()
        self._abandoned = threading.Event()
        self._threads = ThreadPoolExecutor(annotators)
        self._working = []

    def __enter__(self):
        self._working = [self._threads.submit(self._work, name) for name in self._tokens]
        return self

    def __exit__(self, failure, *_):
        self._leaving.set()
        if failure:
            self._abandoned.set()
        self._threads.shutdown()
        if not failure:
            self._raise_failures()

    def wait_for(self, condition, what):
        return wait_until(lambda: self._raise_failures() or condition(), what)

    def wait_for_answers(self, more=25):
        goal = len(self.receipts) + more
        self.wait_for(lambda: len(self.receipts) >= goal, f"{more} more answers")

    def wait_for_setbacks(self, kind, more=8):
        goal = self.setbacks[kind] + more
        self.wait_for(lambda: self.setbacks[kind] >= goal, f"{more} times {kind}")

    def wait_until_done(self):
        """For as long as answers keep coming: one expert alone may have a whole audit to do."""
        while not self.is_done():
            self.wait_for_progress()
        self._raise_failures()

    def wait_for_progress(self):
        before = len(self.receipts)
        self.wait_for(lambda: len(self.receipts) > before or self.is_done(), "an answer")

    def is_done(self):
        return all(work.done() for work in self._working)

    def _raise_failures(self):
        for work in self._working:
            if work.done():
                work.result()

    def _work(self, name):
        rng, queries = random.Random(name), f"/v1/jobs/{self.job}/queries"
        headers = {"Authorization": f"Bearer {self._tokens[name]}"}
        with httpx.Client(headers=headers, timeout=PATIENCE, trust_env=False, verify=False) as http:
            turn = self._insist(http, "POST", queries)
            while not self._leaving.is_set() and turn["status"] != "done":
                shown = time.monotonic()
                time.sleep(self.thinking_seconds)
                if turn["status"] == "wait":
                    time.sleep(0.2)
                    turn = self._insist(http, "POST", queries)
                    continue
                query, item = turn["query"]["id"], turn["query"]["item"]["id"]
                label = self.pool.answer(turn["query"], rng, 0 if name in self.experts else 0.1)
                answer = {"label": label, "note": f"{name} read {item}"}
                outputs = turn["query"].get("outputs") or filter(None, [turn["query"]["output"]])
                about = query, item, tuple(output["text"] for output in outputs), name
                receipt = Receipt(*about, **answer, shown=shown, sent=time.monotonic())
                turn = self._insist(http, "PUT", f"/v1/queries/{query}/answer", answer)["next"]
                self.receipts.append(receipt)

    def _insist(self, http, method, path, body=None):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and not self._abandoned.is_set():
            try:
                reply = http.request(method, random.choice(self._urls) + path, json=body)
            except httpx.TransportError:
                self.setbacks["no reply"] += 1
            else:
                if reply.status_code != 503:
                    return checked(reply)
                assert reply.headers["retry-after"] and reply.json()["detail"]
                self.setbacks["503"] += 1
            time.sleep(0.1)
        raise TimeoutError(f"{method} {path} never succeeded: {self.setbacks}")
