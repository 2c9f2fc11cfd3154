import shlex

from tests.files import logs


def test_a_folder_of_logs_becomes_a_job(cli, tmp_path):
    folder = logs.wordy_and_terse(tmp_path)
    assert "'Mood: glad' ×10" in cli("create", "logs/", "--dry-run").out
    job = cli("create", "logs/", "--json")
    assert (job["name"], job["items"], job["hypotheses"]) == ("logs", 40, 2)
    for view in "status", "ranking":
        said = cli(view, job["id"])
        assert "Unusable" in said.out
        assert "could change the winner" in " ".join((said.out + said.err).split())
    labels = '{"Mood: cross": "cross"}'
    paths = sorted(folder.glob("*/*.jsonl"))
    cli("add", "pool", job["id"], *paths, "--extract", "Mood: (glad)", "--labels", labels)
    assert "Unusable" not in cli("ranking", job["id"]).out


def test_an_empty_folder_is_refused(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "has no file" in " ".join(cli("create", "empty", code=6).err.split())


def test_open_answers_bring_a_command_to_copy(cli, tmp_path):
    docs = [{"ask": f"Twice {n}?", "is": 2 * n} for n in range(10, 16)]
    for model, more in ("big", 0), ("small", 1):
        outputs = [str(doc["is"] + more) for doc in docs]
        log = logs.harness(docs, lambda doc: doc["ask"], lambda doc: doc["is"], outputs=outputs)
        logs.write(tmp_path, {f"my logs/{model}.jsonl": log})
    command = cli("create", "my logs", "--dry-run", code=6).err.splitlines()[-1].strip()
    assert command == "ulam create 'my logs' --dry-run --task grade"
    shown = cli(*shlex.split(command)[1:]).out.partition("Annotators will see")[2]
    assert ("Twice 10?" in shown, "20" in shown) == (True, True)
