import pytest

from tests.service.drivers import TINY, one_clear_winner, parity, refusal, table
from tests.support.jobs import checked

ANSWERS = "item,annotator,label,note\nb,x,pos,odd but good\nc,x,neg,\nb,y,pos,\n"


def test_items_are_listed_in_file_order_by_pages(new_job):
    job = new_job(TINY.replace("c,hm,pos,neg", "c,hm,pos,"))
    first = job.get("items", limit=3)
    rest = job.get("items", limit=3, cursor=first["next_cursor"])
    assert [item["id"] for item in first["items"] + rest["items"]] == list("abcd")
    assert first["items"][2]["predictions"] == {"m1": "pos", "m2": None}
    assert rest["next_cursor"] is None
    assert (job.get()["classes"], job.get()["state"]) == (["neg", "pos"], "searching")


def test_pages_of_items_follow_a_pool_that_grows_but_not_one_that_is_replaced(new_job):
    job = new_job(TINY)
    cursor = job.get("items", limit=3)["next_cursor"]
    checked(job.upload("items", "id,text,pred:m1,pred:m2\ne,new,pos,neg\n"))
    assert [item["id"] for item in job.get("items", cursor=cursor)["items"]] == ["d", "e"]
    checked(job.upload("pool", TINY.replace("bad,neg", "bad,pos")))
    assert "replaced" in refusal(job.admin.get(f"{job.path}/items?cursor={cursor}"), 409)


@pytest.mark.parametrize(
    ("pool", "named"),
    [
        (TINY.replace("b,odd,neg", "b,odd,maybe"), "maybe"),
        (TINY.replace("b,odd", "b,odd,indeed"), "3"),
        (TINY.replace("c,hm", "b,hm"), '"b"'),
        ("", "empty"),
        ("id,pred:m1,pred:m2\na,pos,pos\nb,neg,neg\n", "agree on every item"),
    ],
)
def test_a_bad_pool_changes_nothing(new_job, pool, named):
    draft, running = new_job(None, classes=["neg", "pos"]), new_job(TINY, classes=["neg", "pos"])
    for job in (draft, running):
        before = job.get(), job.get("items")
        assert named in refusal(job.upload("pool", pool), 422)
        assert (job.get(), job.get("items")) == before


def test_upload_options_are_checked(new_sqlite_job):
    job = new_sqlite_job(None)
    assert "columns is not JSON" in refusal(job.upload("pool", TINY, columns="{id"), 422)
    assert "encodnig" in refusal(job.upload("pool", TINY, encodnig="utf-8"), 422)
    assert "`file`" in refusal(job.admin.put(f"{job.path}/pool", content=TINY), 422)
    assert "no classes" in refusal(job.upload("pool", "id,text\na,b\n"), 422)


def test_a_dry_run_shows_the_mapping_and_stores_nothing(new_sqlite_job):
    job = new_sqlite_job(None)
    mapping = '{"id": "ticket", "text": "body", "hypotheses": ["gpt*"]}'
    pool = "ticket,body,gpt-a,gpt-b\n007,hello,x,y\n"
    preview = checked(job.upload("pool", pool, columns=mapping, dry_run="true"))["preview"]
    assert preview["classes"] == ["x", "y"]
    assert preview["first_items"][0]["predictions"] == {"gpt-a": "x", "gpt-b": "y"}
    assert job.get()["state"] == "draft"


def test_a_pool_can_be_replaced_only_until_it_has_answers(new_job):
    job = new_job("id,pred:m1,pred:m2\nq,x,y\n")
    annotator = job.annotator()
    stale = annotator.query()
    assert checked(job.upload("pool", TINY))["items"] == 4
    assert job.get()["classes"] == ["neg", "pos"]
    refusal(annotator.put(stale, "pos"), 404)
    annotator.answer(annotator.query(), "pos")
    assert checked(job.upload("pool", TINY))["added_items"] == 0
    assert "has answers" in refusal(job.upload("pool", TINY + "e,new,neg,pos\n"), 409)
    assert len(job.lines("answers")) == 1


def test_a_pool_without_hypotheses_goes_straight_to_teaching(new_job):
    job = new_job(None, classes=["neg", "pos"])
    assert (
        "only collects labels" in checked(job.upload("pool", "text\ngood\nbad\n"))["warnings"][-1]
    )
    assert (job.get()["state"], job.get("convergence")["leader"]) == ("teaching", None)
    assert [label["label"] for label in job.lines("labels")] == [None, None]
    assert len(job.annotator().work(lambda _: "pos")[0]) == 2


def test_added_hypotheses_reuse_the_answers_and_reopen_the_search(new_job):
    pool = one_clear_winner().replace("pred:good", "later")
    job = new_job(pool, on_converged="stop", budget=60)
    answered, _ = job.annotator().work(parity)
    added = table(["id", "pred:good"], [(item, parity(item)) for item in reversed(range(200))])
    assert checked(job.upload("hypotheses", added))["hypotheses"] == 3
    status = job.get("convergence")
    assert (status["leader"], status["answers"]) == ("good", len(answered))
    assert status["converged"] in (None, {"leader": "good", "answers": len(answered)})
    assert checked(job.upload("hypotheses", added))["added_hypotheses"] == 0


@pytest.mark.parametrize(
    ("route", "content", "status", "named"),
    [
        ("hypotheses", "id,pred:m3\na,pos\nb,pos\nc,pos\n", 422, '"d"'),
        ("hypotheses", "id,pred:m3\na,pos\nb,pos\nc,pos\nz,pos\n", 422, '"z"'),
        ("hypotheses", "id,pred:M1\na,pos\nb,pos\nc,pos\nd,pos\n", 409, "other predictions"),
        ("hypotheses", "pred:m3\npos\npos\npos\nneg\n", 422, "needs an `id` column"),
        ("hypotheses", "text,pred:m3\nodd,pos\nfine,pos\nhm,pos\nbad,neg\n", 422, "text differs"),
        ("items", "id,text,pred:m1,pred:m2,source\na,fine,pos,pos,web\n", 409, '"source"'),
        ("items", "id,text,pred:m1\ne,new,pos\n", 422, '"m2"'),
        ("items", "id,text,pred:m1,pred:m2,pred:m3\ne,new,pos,pos,pos\n", 422, '"m3"'),
        ("items", "id,text,pred:m1,pred:m2\ne,new,pos,neg\na,other,pos,pos\n", 409, '"a"'),
        ("answers", "item,annotator,label\nb,x,pos\nz,x,pos\n", 422, '"z" (line 3)'),
    ],
)
def test_additions_that_do_not_fit_change_nothing(new_sqlite_job, route, content, status, named):
    job = new_sqlite_job(TINY)
    before = job.get(), job.get("items"), job.lines("answers")
    assert named in refusal(job.upload(route, content), status)
    assert (job.get(), job.get("items"), job.lines("answers")) == before


def test_added_items_join_a_running_job_once(new_job):
    job = new_job(TINY, on_converged="continue")
    annotator = job.annotator()
    annotator.work(lambda _: "pos")
    more = "id,text,pred:m2,pred:M1\nd,bad,neg,neg\ne,new,neg,pos\n"
    assert [checked(job.upload("items", more))["added_items"] for _ in range(2)] == [1, 0]
    assert job.get("items")["items"][4]["predictions"] == {"m1": "pos", "m2": "neg"}
    assert annotator.query()["item"]["id"] == "e"
    unnamed = new_job("pred:m1,pred:m2\npos,neg\n")
    for _ in range(2):
        checked(unnamed.upload("items", "pred:m1,pred:m2\nneg,pos\n"))
    assert [item["id"] for item in unnamed.get("items")["items"]] == ["1", "2"]


def test_halfspaces_predict_the_items_that_come_later_too(new_job):
    job = new_job("id,feature:x,feature:y\na,1,2\nb,3,\n", classes=["below", "above"])
    halfspaces = [
        {"name": "right", "weights": {"x": 1}, "bias": -2},
        {"name": "upper", "weights": [-1, 1]},
    ]
    checked(job.admin.post(f"{job.path}/halfspaces", json={"halfspaces": halfspaces}))
    checked(job.upload("items", "id,feature:y,feature:x\nc,0,5\n"))
    assert [list(item["predictions"].values()) for item in job.get("items")["items"]] == [
        ["below", "above"],
        ["above", None],
        ["above", "below"],
    ]


def test_imported_answers_count_once_and_can_be_corrected(new_job):
    job = new_job(TINY)
    assert checked(job.upload("answers", ANSWERS, dry_run="true"))["added"] == 3
    assert job.lines("answers") == []
    assert [checked(job.upload("answers", ANSWERS))["added"] for _ in range(2)] == [3, 0]
    outcome = checked(job.upload("answers", "item,annotator,label\nb,x,pos\nc,x,pos\n"))
    assert (outcome["unchanged"], outcome["corrected"], outcome["answers"]) == (1, 1, 3)
    assert job.lines("answers")[0]["note"] == "odd but good"


def test_an_old_export_does_not_undo_a_correction(new_job):
    job = new_job(TINY)
    annotator = job.annotator()
    query = annotator.query()
    annotator.answer(query, "pos")
    old = job.admin.get(f"{job.path}/answers").content
    annotator.answer(query, "neg")
    assert "newer answer" in checked(job.upload("answers", old))["warnings"][0]
    assert [answer["label"] for answer in job.lines("answers")] == ["neg"]


def test_a_persons_repeated_rows_count_once(new_sqlite_job):
    job = new_sqlite_job(TINY)
    outcome = checked(job.upload("answers", "item,annotator,label\nb,x,pos\nb,x,pos\nb,x,neg\n"))
    assert outcome["warnings"][0].startswith("Ignored 2 rows, the first at line 2")
    assert [answer["label"] for answer in job.lines("answers")] == ["neg"]
    assert checked(job.upload("answers", "item,label\nc,pos\nc,pos\n"))["added"] == 2
    flaky = new_sqlite_job(TINY, reask=True)
    assert (
        checked(flaky.upload("answers", "item,annotator,label\nb,x,pos\nb,x,pos\n"))["added"] == 2
    )


def test_vectors_that_come_later_keep_the_notes(new_sqlite_job):
    job = new_sqlite_job(TINY)
    checked(job.upload("answers", "item,annotator,label,note\nb,x,pos,because\n"))
    checked(job.upload("answers", 'item,annotator,label,note_vector\nb,x,pos,"[1, 2]"\n'))
    assert [(a["note"], a["note_vector"]) for a in job.lines("answers")] == [("because", [1, 2])]


def test_a_row_without_an_id_that_may_or_may_not_be_new_is_pointed_out(new_sqlite_job):
    header = "text,week,pred:m1,pred:m2\n"
    job = new_sqlite_job(header + "thanks,1,neg,pos\nhm,1,pos,neg\n")
    said = refusal(job.upload("items", header + "new,2,pos,pos\nthanks,2,neg,pos\n"), 409)
    assert '"week". Item 2 of the file' in said and "column of new ids" in said


def test_a_grown_file_without_ids_adds_only_its_new_rows(new_sqlite_job):
    pool = "text,pred:m1,pred:m2\nodd,neg,pos\nhm,pos,neg\n"
    job = new_sqlite_job(pool)
    assert checked(job.upload("items", pool + "hm,pos,neg\nnew,pos,pos\n"))["added_items"] == 2
    assert [item["text"] for item in job.get("items")["items"]] == ["odd", "hm", "hm", "new"]
    assert checked(job.upload("hypotheses", "pred:m3\npos\npos\npos\nneg\n"))["hypotheses"] == 3
