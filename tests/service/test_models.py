import pytest

import ulam
from tests.service.drivers import TINY, one_clear_winner, parity, refusal, table
from tests.support.jobs import checked

REVIEWS = [{"text": "warm and kind"}, {"text": "cold and rude"}]


def test_a_converged_job_teaches_then_trains_by_itself(new_job, tmp_path):
    job = new_job(one_clear_winner(), train_after=60, certify=False)
    annotator = job.annotator()
    while job.get()["state"] == "searching":
        annotator.work(parity, most=1, note="the adjectives")
    status = job.get("convergence")
    assert status["state"] == "teaching"
    assert status["missing"]["items"] == 60 - status["labelled_items"] > 0
    assert job.get("models")["models"] == []

    assert annotator.work(parity)[1]["status"] == "done"
    purposes = {answer["purpose"] for answer in job.lines("answers")}
    assert purposes == {"search", "teaching", "measurement"}
    (model,) = job.finished_models()
    assert (model["state"], model["method"], model["answers"]) == ("ready", "svm+", 60)
    url = f"/v1/models/{model['id']}"
    served = checked(job.admin.post(f"{url}/predict", json={"items": REVIEWS}))["predictions"]
    assert [prediction["label"] for prediction in served] == ["pos", "neg"]
    (tmp_path / "model").write_bytes(job.admin.get(f"{url}/file").content)
    assert ulam.load_model(tmp_path / "model").predict(REVIEWS) == served
    with_note = {"items": [{"text": "warm", "note": "privileged"}]}
    assert "note" in refusal(job.admin.post(f"{url}/predict", json=with_note), 422)
    refusal(annotator.client.post(f"{url}/predict", json={"items": REVIEWS}), 403)


@pytest.mark.slow
def test_models_are_retrained_as_labels_grow_and_name_their_answers(new_sqlite_job):
    job = new_sqlite_job(one_clear_winner(), train_after=20, on_converged="continue")

    def label(items):
        rows = [(item, "x", parity(item)) for item in items]
        checked(job.upload("answers", table(["item", "annotator", "label"], rows)))
        return job.finished_models()

    (first,) = label(range(20))
    assert label(range(22)) == [first]
    checked(job.upload("answers", "item,annotator,label\n0,x,pos\n"))
    second, unchanged = label(range(1, 40))
    assert (second["version"], second["answers"], unchanged) == (2, 40, first)
    seen = job.admin.get(f"/v1/models/{first['id']}/answers?format=csv").text.splitlines()
    assert len(seen) == 1 + 20
    assert ",0,x,neg," in seen[1]

    asked = job.admin.post(f"{job.path}/models", json={"method": "svm"})
    assert (asked.status_code, asked.json()["version"]) == (202, 3)
    assert job.finished_models()[0]["method"] == "svm"


@pytest.mark.slow
def test_a_failed_run_says_why(new_sqlite_job):
    job = new_sqlite_job("id,text,pred:m1,pred:m2\na,,pos,neg\nb,,neg,pos\n")
    checked(job.upload("answers", "item,annotator,label\na,x,pos\nb,x,neg\n"))
    checked(job.admin.post(f"{job.path}/models"))
    (model,) = job.finished_models()
    assert model["state"] == "failed"
    assert "text" in model["error"]
    url = f"/v1/models/{model['id']}/predict"
    assert "failed" in refusal(job.admin.post(url, json={"items": REVIEWS}), 409)


def test_training_that_cannot_work_is_refused_with_the_cause(new_sqlite_job):
    job = new_sqlite_job(TINY)
    checked(job.upload("answers", "item,annotator,label\na,x,pos\nb,x,pos\n"))
    assert "only one class, 'pos'" in refusal(job.admin.post(f"{job.path}/models"), 409)
    assert job.get("models")["models"] == []
    bare = new_sqlite_job("pred:m1,pred:m2\npos,neg\n")
    assert "neither text nor" in refusal(bare.admin.post(f"{bare.path}/models"), 409)
