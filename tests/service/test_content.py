"""Items with messages, fields, choices and audio, through the API."""

import json

import pytest

from tests.service.drivers import refusal
from tests.support.jobs import checked

CLASSES = ["A", "B", "C", "tie"]
VOTES = {"pred:m1": "A", "pred:m2": "B"}
WHOLE = {
    "id": "whole",
    "text": "=Which is right?",
    "messages": [{"role": "user", "content": "2 + 2, naïvely?"}],
    "field:Reply A": "4",
    "field:Reply B": "five,\nI think",
    "choices": ["The first", "The second"],
    "audio": "data:audio/wav;base64,AAAA",
    "metadata:audio": "mono",
} | VOTES
OTHERS = [
    {"id": "three", "choices": ["x", "y", "z"], "pred:m1": "A", "pred:m2": "A"},
    {"id": "plain", "text": "Only text", "pred:m1": "A", "pred:m2": "A"},
]
READABLE = (
    "=Which is right?\n\nuser: 2 + 2, naïvely?\n\nReply A: 4\n\nReply B: five,\nI think\n\n"
    "A. The first\nB. The second"
)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_query_has_the_parts_and_one_readable_text(new_job):
    item = new_job(lines(WHOLE), classes=CLASSES).annotator().query()["item"]
    assert item == {
        "id": "whole",
        "text": READABLE,
        "messages": WHOLE["messages"],
        "fields": {"Reply A": "4", "Reply B": "five,\nI think"},
        "choices": {"A": "The first", "B": "The second"},
        "offered": ["A", "B", "tie"],
        "audio": WHOLE["audio"],
        "image": None,
        "metadata": {},
    }


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_an_exported_pool_has_the_same_items(new_sqlite_job, format):
    job = new_sqlite_job(lines(WHOLE, *OTHERS), classes=CLASSES)
    pool = job.admin.get(f"{job.path}/pool", params={"format": format}).content
    assert new_sqlite_job(pool, classes=CLASSES).get("items") == job.get("items")
    assert checked(job.upload("items", pool))["added_items"] == 0


def test_label_studio_gets_the_readable_text_and_gives_back_the_same_item(new_sqlite_job):
    job = new_sqlite_job(lines(WHOLE), classes=CLASSES)
    tasks = job.admin.get(f"{job.path}/pool", params={"format": "label-studio"})
    assert tasks.json()[0]["data"]["text"] == READABLE
    copy = new_sqlite_job(tasks.content, classes=CLASSES)
    assert copy.annotator().query()["item"] == job.annotator().query()["item"]
    assert checked(job.upload("items", tasks.content))["added_items"] == 0


def test_an_archive_keeps_them(new_job):
    job = new_job(lines(WHOLE, *OTHERS), classes=CLASSES)
    archive = job.admin.get(f"{job.path}/archive").content
    copy = checked(job.admin.post("/v1/archives", files={"file": archive}))
    assert checked(job.admin.get(f"/v1/jobs/{copy['id']}/items")) == job.get("items")


def test_added_items_are_told_apart_by_their_content(new_sqlite_job):
    first, second = ({"choices": ["x", option]} | VOTES for option in "yz")
    job = new_sqlite_job(lines(first), classes=CLASSES)
    assert checked(job.upload("items", lines(second, first)))["added_items"] == 1
    assert [item["choices"]["B"] for item in job.get("items")["items"]] == ["y", "z"]
    assert "other choices" in refusal(job.upload("items", lines(second | {"id": 1})), 409)


def test_a_new_hypothesis_whose_options_were_shuffled_is_noticed(new_sqlite_job):
    job = new_sqlite_job(lines({"text": "q", "choices": ["x", "y"]} | VOTES), classes=CLASSES)
    shuffled = {"text": "q", "choices": ["y", "x"], "pred:m3": "A"}
    assert "text differs" in refusal(job.upload("hypotheses", lines(shuffled)), 422)
    assert checked(job.upload("hypotheses", lines({"text": "q", "pred:m3": "C"})))["warnings"] == []
