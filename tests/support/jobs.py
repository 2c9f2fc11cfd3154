"""Made-up pools, and jobs on them, set up over HTTP."""

import io
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

CLASSES = ["neg", "pos"]
# Settings under which a job neither stops nor trains, however many answers it gets.
ENDLESS = {"on_converged": "continue", "train_after": 1_000_000_000}

_WORDS = [
    ["cold", "slow", "bland", "rude", "stale", "soup", "table", "today"],
    ["warm", "quick", "tasty", "kind", "fresh", "soup", "table", "today"],
]


@dataclass(frozen=True)
class Pool:
    """Two classes. An item's id is its row number."""

    truth: np.ndarray
    predictions: np.ndarray
    file: bytes

    def label(self, item, rng, error=0.1):
        """A simulated annotator's answer."""
        return CLASSES[self.truth[int(item)] ^ (rng.random() < error)]

    def answer(self, query, rng, error=0.1):
        return self.label(query["item"]["id"], rng, error)


@dataclass(frozen=True)
class TextPool:
    """Free text, for any task that shows it. An output begins with "good" or "poor"."""

    file: bytes
    classes: list[str]  # the answers to one output, from the worst to the best

    def answer(self, query, rng, error=0.1):
        shown = query.get("outputs") or [query["output"]]
        good = [one["text"].startswith("good") ^ (rng.random() < error) for one in shown]
        if len(good) == 1:
            return self.classes[-1 if good[0] else 0]
        return "tie" if good[0] == good[1] else "first" if good[0] else "second"


def made_up_texts(items, hypotheses, classes, seed=0):
    """Each hypothesis is good on 15 % fewer of the items than the one before."""
    good = np.random.default_rng(seed).random((hypotheses, items))
    columns = {"id": list(map(str, range(items))), "text": [f"question {n}" for n in range(items)]}
    for number, draws in enumerate(good):
        words = np.where(draws < 0.85 - 0.15 * number, "good", "poor")
        columns[f"pred:h{number}"] = [f"{word} reply {number}" for word in words]
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return TextPool(file.getvalue(), list(classes))


def made_up_pool(items, hypotheses, seed=0):
    """Close rivals, 80 to 86 % right, that err on the same hard items: their vote can mislead."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=items, dtype=np.int8)
    hardness = rng.normal(0, 0.8, items)
    skills = rng.uniform(0.84, 1.08, hypotheses)
    predictions = np.stack([truth ^ (rng.normal(hardness, 0.6) > skill) for skill in skills])
    words = np.array(_WORDS)[truth[:, None], rng.integers(8, size=(items, 4))]
    columns = {
        "id": pa.array(np.arange(items)).cast(pa.string()),
        "text": [" ".join(row) for row in words.tolist()],
    }
    for number, column in enumerate(predictions):
        columns[f"pred:h{number}"] = pa.DictionaryArray.from_arrays(column, CLASSES)
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return Pool(truth, predictions.T, file.getvalue())


def checked(response):
    """The JSON of a reply that must have succeeded."""
    assert response.is_success, f"{response.request.url}: {response.status_code} {response.text}"
    return response.json()


def create_job(admin, pool, **settings):
    """The id of a new job on the pool."""
    job = checked(admin.post("/v1/jobs", json={"classes": CLASSES, "seed": 0} | settings))["id"]
    files = {"file": ("pool.parquet", pool.file)}
    checked(admin.put(f"/v1/jobs/{job}/pool", files=files, timeout=900))
    return job


def invite(admin, job, name, role="annotator", **marks):
    """The token of a new member."""
    invitation = {"name": name, "role": role, **marks}
    return checked(admin.post(f"/v1/jobs/{job}/invitations", json=invitation))["token"]
