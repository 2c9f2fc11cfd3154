import io
import json

import pytest

from tests.files import logs
from tests.files.logs import MOODS, TEXTS, TRUTH
from ulam.client.errors import ApiError

UNREAD = "could change the winner"


@pytest.fixture
def folder(tmp_path):
    return logs.wordy_and_terse(tmp_path)


def label_all(job):
    job.add_answers({"item": list(range(40)), "label": TRUTH * 10, "annotator": ["al"] * 40})


def test_every_view_says_that_unread_outputs_could_change_the_winner(client, server, folder):
    job = client.create_job(classes=MOODS)
    assert UNREAD in " ".join(job.set_pool(folder).warnings)
    label_all(job)
    now = job.convergence()
    assert [(one.name, one.unread) for one in now.hypotheses] == [("terse", 0), ("wordy", 0.5)]
    [warning] = now.warnings
    assert UNREAD in warning
    assert '50 % for "wordy"' in warning
    assert server.admin.get(f"/v1/jobs/{job.id}/hypotheses").json()["warnings"] == [warning]
    job.export("ranking", file := io.BytesIO(), format="csv")
    assert b"unread" in file.getvalue()


def test_the_preview_shows_what_a_pattern_then_reads(client, folder):
    [unread] = client.preview(folder).unread
    assert (unread.hypothesis, unread.share) == ("wordy", 0.5)
    assert {(one.text, one.count) for one in unread.outputs} == {
        ("Mood: cross", 10),
        ("Mood: glad", 10),
    }
    job = client.create_job(classes=MOODS)
    job.set_pool(folder)
    job.set_pool(folder, extract=r"Mood: (\w+)")
    label_all(job)
    assert (job.convergence().leader, job.convergence().warnings) == ("wordy", [])


def test_unread_outputs_that_cannot_close_the_gap_raise_no_warning(client):
    poor = [None, *["cross" if mood == "glad" else "glad" for mood in (TRUTH * 10)[1:]]]
    job = client.create_job(classes=MOODS)
    job.set_pool({"id": list(range(40)), "pred:good": TRUTH * 10, "pred:poor": poor})
    label_all(job)
    assert job.ranking()[1].unread == 1 / 40
    assert UNREAD not in " ".join(job.convergence().warnings)


def test_a_later_log_is_added_if_its_texts_agree(client, tmp_path):
    def log(model, texts):
        samples = [logs.inspect_sample(n, "calm", text) for n, text in enumerate(texts)]
        return io.BytesIO(logs.inspect_eval(model, samples))

    job = client.create_job(classes=MOODS)
    pool = {"id": [f"r{n}" for n in range(4)], "text": TEXTS, "pred:rules": TRUTH}
    job.set_pool(pool)
    with pytest.raises(ApiError, match="text differs"):
        job.add_hypotheses(log("other", TEXTS[::-1]))
    (tmp_path / "own.csv").write_text("id,prediction\nr0,0\nr2,0\n")
    change = job.add_hypotheses([log("late", TEXTS[:3]), tmp_path / "own.csv"], labels={0: "glad"})
    assert change.added_hypotheses == 2
    assert any('"r3"' in warning for warning in change.warnings)
    assert [list(item.predictions.values())[1:] for item in job.items()] == [
        ["calm", "glad"],
        ["calm", None],
        ["calm", "glad"],
        [None, None],
    ]


def test_the_same_folder_again_changes_nothing(client, folder):
    job = client.create_job(classes=MOODS)
    job.set_pool(folder)
    label_all(job)
    assert "already" in job.set_pool(folder).warnings[0]


def test_answers_come_one_file_at_a_time(job, folder):
    with pytest.raises(ApiError, match="one file"):
        job.add_answers(folder)


def priced(**prices):
    """Each has one output of its own, and a first call that came from the cache."""
    runs = {(name, "{{review}}"): [MOODS[len(name) % 3], *TRUTH[1:]] for name in prices}
    log = json.loads(logs.promptfoo(runs))
    for result in log["results"]["results"]:
        result["response"]["cached"] = result["testIdx"] == 0
        result["cost"] = prices[result["provider"]["id"]] * (result["testIdx"] > 0)
    return io.BytesIO(json.dumps(log).encode())


def test_costs_follow_the_logs_until_the_owner_sets_them(client):
    job = client.create_job(classes=MOODS)
    job.set_pool(priced(x=5, yy=6))
    assert "`costs`" in " ".join(job.set_pool(priced(a=0.5, bb=2)).warnings)
    job.add_hypotheses(priced(ccc=3))
    assert job.info().costs == {"a": 0.5, "bb": 2, "ccc": 3}
    job.change(costs={"a": 7})
    job.add_hypotheses(priced(dddd=4))
    assert job.info().costs == {"a": 7}


@pytest.mark.parametrize("settings", [{"costs": {}}, {"costs": {"a": 9}}, {"target": "exact"}])
def test_logs_give_no_costs_to_a_job_that_has_its_own_or_takes_none(client, settings):
    job = client.create_job(classes=MOODS, **settings)
    job.set_pool(priced(a=0.5, bb=2))
    assert job.info().costs == settings.get("costs")


def test_the_preview_shows_what_an_annotator_gets(client):
    def table():
        return {"text": ["Hi"], "shop": ["x"], "key": ["y"], "pred:a": ["Yes"], "pred:b": ["No"]}

    job = client.create_job(name="previewed", task="grade", show=["shop"])
    previewed = client.preview(table(), task="grade", show=["shop"]).first_question
    assert job.set_pool(table(), dry_run=True).preview.first_question == previewed
    job.set_pool(table())
    query = job.labeller().ask().query
    assert (query.item, query.item.metadata) == (previewed.item, {"shop": "x"})
    assert previewed.output.text == "Yes"


def test_items_that_all_look_the_same_are_refused(client):
    files = logs.promptfoo({("a", "Hi"): logs.TRUTH, ("b", "Hi"): logs.MOODS}, texts=["Same"] * 4)
    with pytest.raises(ApiError, match="look the same"):
        client.preview(io.BytesIO(files.encode()))
    table = {"text": ["Mood?"] * 2, "body": ["So good", "So bad"], "pred:a": ["x", "y"]}
    with pytest.raises(ApiError, match='"text": "body"'):
        client.preview(table)
    assert client.preview(table, show=["body"]).first_question.item.metadata == {"body": "So good"}


def test_a_later_run_with_shuffled_options_gets_the_jobs_letters(client):
    def log(model, order):
        samples = [
            logs.inspect_sample(n, "ANSWER: A", choices=[f"{n} {one}" for one in order], target="A")
            for n in range(3)
        ]
        return io.BytesIO(logs.inspect_json(model, samples).encode())

    job = client.create_job(name="shuffled")
    job.set_pool(log("first", "xyz"))
    job.add_hypotheses(log("second", "zxy"))
    assert [item.predictions for item in job.items()] == [{"first": "A", "second": "C"}] * 3
    with pytest.raises(ApiError, match="options of the item"):
        job.add_hypotheses(log("third", "xyw"))
