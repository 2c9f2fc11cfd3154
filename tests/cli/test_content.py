"""Items with messages, fields, choices and audio, through the commands and the client."""

import json

import pandas as pd
import pytest

import ulam


def save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_the_terminal_shows_every_part_and_offers_the_items_options(cli, tmp_path):
    item = {
        "messages": [{"role": "user", "content": "Name a \x1b[2Jprime"}],
        "first": "nine",
        "second": "seven",
        "choices": {"B": "The first", "C": "The second"},
        "audio": "https://example.org/a.mp3",
    }
    save(tmp_path / "pool.jsonl", [item | {"pred:acme": "B", "pred:other": "C"}])
    options = ["--classes", "A,B,C", "-c", "fields=first", "-c", "fields=second", "--json"]
    job = cli("create", "pool.jsonl", *options)["id"]
    printed = cli("label", job, typed="2\n").out
    for part in ["Name a \\x1b[2Jprime", "1  B. The first", "2  C. The second", "a.mp3"]:
        assert printed.count(part) == 1
    assert any("nine" in line and "seven" in line for line in printed.splitlines())
    assert "acme" not in printed
    assert cli("my-answers", job, "--json")["recent"][0]["label"] == "C"


@pytest.mark.slow
def test_a_model_learns_from_a_conversation_and_labels_others(cli, server, tmp_path):
    def chat(number):
        said = f"visit {number} was {'warm and kind' if number % 2 else 'cold and rude'}"
        return {"id": number, "messages": [{"role": "user", "content": said}]}

    labels = ["neg", "pos"] * 15
    with ulam.Client(server.url, server.admin_token) as client:
        pool = pd.DataFrame(map(chat, range(30))).assign(**{"pred:m": "pos", "pred:n": "neg"})
        job = client.create_job(pool, classes=["neg", "pos"], text_features="tfidf")
        job.add_answers({"item": range(30), "label": labels})
        model = job.train()
        model.wait()
        new = [chat(100), chat(101)]
        assert [one["label"] for one in model.predict(pd.DataFrame(new))] == ["neg", "pos"]
    save(tmp_path / "new.jsonl", new)
    predicted = cli("predict", job.id, "new.jsonl", "--format", "jsonl").out.splitlines()
    assert [json.loads(line)["label"] for line in predicted] == ["neg", "pos"]
