import csv
import io
import sqlite3
from contextlib import closing

import pytest

from ulam.client.errors import ApiError

TEXTS = ["Late again", "Kind staff", "Fine", "Fine"]


@pytest.fixture
def job(client):
    job = client.create_job(classes=["neg", "pos"], on_converged="continue")
    job.set_pool({"text": TEXTS, "pred:a": ["neg", "pos"] * 2, "pred:b": ["pos", "neg"] * 2})
    return job


def exported(job):
    job.export("answers", file := io.BytesIO(), format="csv")
    return list(csv.DictReader(io.StringIO(file.getvalue().decode())))


def standing(job):
    return sorted((row["item"], row["annotator"], row["label"]) for row in exported(job))


def test_renumbered_items_are_matched_by_their_text(job):
    table = {
        "id": [1, 9, 4],
        "text": ["Kind  staff\n", "Late again", "Fine"],
        "label": ["pos", "neg", "pos"],
    }
    assert "2 rows" in job.add_answers(table, annotator="al").warnings[0]
    job.add_answers({"text": ["Kind staff"], "label": ["neg"]}, annotator="bo")
    assert standing(job) == [
        ("1", "al", "neg"),
        ("2", "al", "pos"),
        ("2", "bo", "neg"),
        ("4", "al", "pos"),
    ]


@pytest.mark.parametrize(("text", "words"), [("Fine", "several"), ("Never seen", "none")])
def test_a_text_that_fits_no_one_item_is_refused(job, text, words):
    with pytest.raises(ApiError, match=words):
        job.add_answers({"id": [1], "text": [text], "label": ["pos"]})


def test_one_person_stays_one_however_they_are_spelled(job):
    def table(*names):
        return {"item": [1, 2, 3], "annotator": list(names), "label": ["pos"] * 3}

    job.add_answers(table("Zoë", "ZOË", "7"))
    again = job.add_answers(table("zoe\u0308", "Zoë", "7.0"))
    assert (again.added, again.unchanged) == (0, 3)
    assert "only in accents" in job.add_answers(table("Zoe", "Zoë", "7")).warnings[0]


def test_an_import_is_undone_but_not_what_came_after(job, client):
    def send(**labels):
        table = {"item": [name[1] for name in labels], "label": list(labels.values())}
        return job.add_answers(
            table | {"answered_at": ["2025-01-01"] * len(labels)}, annotator="al"
        )

    send(i1="neg")
    wrong = send(i1="pos", i2="neg", i3="neg")
    send(i3="pos")
    undone = job.undo_import(wrong.id)
    assert (undone.withdrawn, undone.restored, undone.answers) == (1, 1, 2)
    assert standing(job) == [("1", "al", "neg"), ("3", "al", "pos")]
    assert job.undo_import(wrong.id).withdrawn == 0
    assert send(i2="pos").added == 1
    job.export("archive", file := io.BytesIO())
    assert standing(client.import_job(io.BytesIO(file.getvalue()))) == standing(job)
    with pytest.raises(ApiError, match="no import"):
        job.undo_import(999)


def test_imports_are_listed_and_can_be_undone_newest_first(job, tmp_path):
    def send(name, *labels):
        rows = [f"{item},al,{label},2025-01-01" for item, label in enumerate(labels, 1)]
        (tmp_path / name).write_text("\n".join(["item,annotator,label,answered_at", *rows]))
        return job.add_answers(tmp_path / name).id

    def listed():
        return [(one.id, one.file, one.rows, one.standing, one.undone) for one in job.imports()]

    first, second = send("a.csv", "neg", "neg"), send("b.csv", "pos")
    assert listed() == [
        (second, "b.csv", 1, {"al": 1}, False),
        (first, "a.csv", 2, {"al": 1}, False),
    ]
    job.undo_import(second)
    assert listed() == [(second, "b.csv", 1, {}, True), (first, "a.csv", 2, {"al": 2}, False)]
    assert job.undo_import(first).withdrawn == 2
    assert standing(job) == []

    send("a.csv", "neg", "neg")
    assert job.undo_import(first).withdrawn == 0
    assert len(standing(job)) == 2


def test_a_file_excludes_an_annotator_whom_the_job_knows(job):
    table = {"item": [1, 2, 3, 4], "annotator": ["al"] * 4, "label": ["pos", "pos", "pos", "neg"]}
    job.add_answers(table)
    assert job.annotators()[0].classes == {"neg": 0.25, "pos": 0.75}
    assert job.add_answers(table | {"excluded": [True] * 4}).answers == 0
    assert job.annotators()[0].excluded


def test_a_time_in_the_future_blocks_nothing(job):
    table = {"item": [1], "label": ["pos"], "answered_at": ["9999-12-31T23:59:59.999999"]}
    assert "future" in job.add_answers(table, annotator="al").warnings[0]
    assert job.add_answers({"item": [1], "label": ["neg"]}, annotator="al").corrected == 1


def test_nor_does_one_that_is_already_stored(job, server):
    job.add_answers({"item": [1], "label": ["pos"]}, annotator="al")
    with closing(sqlite3.connect(next(server.data_dir.glob("*.db")))) as database, database:
        database.execute("UPDATE answers SET created_at = 253402300800 WHERE job_id = ?", [job.id])
    assert exported(job)[0]["answered_at"].startswith("9999")
    job.export("archive", io.BytesIO())
    assert job.add_answers({"item": [1], "label": ["neg"]}, annotator="al").corrected == 1


def test_a_text_under_another_name_still_outranks_the_id(job):
    table = {"id": [1, 2], "review": ["Kind staff", "Late again"], "label": ["pos", "neg"]}
    job.add_answers(table, annotator="al")
    assert standing(job) == [("1", "al", "neg"), ("2", "al", "pos")]
    job.add_hypotheses(
        {
            "id": [1, 2, 3, 4],
            "review": [*table["review"], "Fine", "Fine"],
            "pred:c": ["pos"] + ["neg"] * 3,
        }
    )
    assert [item.predictions["c"] for item in job.items()] == ["neg", "pos", "neg", "neg"]


def test_an_account_takes_up_the_name_that_a_file_spelled_otherwise(job):
    job.add_answers({"item": [1], "label": ["pos"]}, annotator="ZOË")
    job.invite("Zoë")
    assert [(one.name, one.answers) for one in job.annotators()] == [("ZOË", 1)]
