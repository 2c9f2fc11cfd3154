import pytest

import ulam
from tests.service.drivers import POOL, TINY, one_clear_winner, parity, refusal, table
from tests.support.jobs import CLASSES, checked

REVIEWS = [{"text": "warm and kind"}, {"text": "cold and rude"}]


@pytest.mark.slow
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
    job.finished_models()
    second, corrected, changed = label(range(1, 40))
    assert (second["version"], second["answers"]) == (3, 40)
    assert corrected["version"] == 2
    assert changed == first | {"withdrawn_answers": 1, "outdated": True}
    seen = job.admin.get(f"/v1/models/{first['id']}/answers?format=csv").text.splitlines()
    assert len(seen) == 1 + 20
    assert ",0,x,neg," in seen[1]

    asked = job.admin.post(f"{job.path}/models", json={"method": "svm"})
    assert (asked.status_code, asked.json()["version"]) == (202, 4)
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


def answer_all(job, items, annotator="x", label=parity):
    rows = [(item, annotator, label(item)) for item in items]
    return checked(job.upload("answers", table(["item", "annotator", "label"], rows)))


def predict(job, model, **params):
    url = f"/v1/models/{model['id']}/predict"
    return job.admin.post(url, json={"items": REVIEWS}, params=params)


def labels(reply):
    return [prediction["label"] for prediction in checked(reply)["predictions"]]


@pytest.mark.slow
def test_a_model_of_an_undone_import_is_not_served_and_is_replaced(new_job):
    job = new_job(one_clear_winner(), train_after=60)
    wrongly_coded = answer_all(job, range(150), label=lambda item: parity(item + 1))
    (wrong,) = job.finished_models()
    assert labels(predict(job, wrong)) == ["neg", "pos"]

    checked(job.admin.delete(f"{job.path}/imports/{wrongly_coded['id']}"))
    (wrong,) = job.get("models")["models"]
    assert (wrong["withdrawn_answers"], wrong["outdated"]) == (150, True)
    assert "150 of its 150 answers have been withdrawn" in refusal(predict(job, wrong), 409)
    refusal(job.admin.get(f"/v1/models/{wrong['id']}/file"), 409)
    refusal(job.admin.post(f"/v1/models/{wrong['id']}/hypothesis"), 409)
    assert labels(predict(job, wrong, allow_outdated=True)) == ["neg", "pos"]

    answer_all(job, range(70))  # fewer than before, so growth alone would never retrain it
    right, _ = job.finished_models()
    assert labels(predict(job, right)) == ["pos", "neg"]
    assert f"Use version 2, whose id is {right['id']}" in refusal(predict(job, wrong), 409)


@pytest.mark.slow
@pytest.mark.parametrize("change", ["excluded", "machine"])
def test_a_model_is_trained_again_without_an_annotator_who_no_longer_counts(new_sqlite_job, change):
    job = new_sqlite_job(one_clear_winner(), train_after=61, on_converged="continue")
    answer_all(job, range(60))
    answer_all(job, [60], "y")
    job.finished_models()
    assert job.admin.patch(f"{job.path}/annotators/y", json={change: True}).is_success
    new, old = job.finished_models()
    assert (old["excluded_answers"], old["outdated"]) == (1, True)
    assert (new["answers"], new["outdated"]) == (60, False)


@pytest.mark.slow
def test_one_corrected_slip_retrains_a_model_without_stopping_it(new_sqlite_job):
    job = new_sqlite_job(one_clear_winner(), train_after=60, on_converged="continue")
    answer_all(job, range(60))
    job.finished_models()
    answer_all(job, [0], label=lambda _: "pos")
    _, old = job.finished_models()
    assert (old["withdrawn_answers"], old["outdated"]) == (1, False)
    assert labels(predict(job, old)) == ["pos", "neg"]


@pytest.mark.slow
def test_a_job_that_stops_at_its_budget_gets_a_model_and_a_figure(new_sqlite_job):
    job = new_sqlite_job(budget=30, train_after=100)
    checked(job.change(retired=["h0"], costs={"h1": 1, "h2": 2}))
    job.annotator().work(lambda item: CLASSES[POOL.truth[int(item)]])
    (model,) = job.finished_models()
    assert "Its estimated accuracy is" in model["report"]["advice"][0]
    assert model["winner"] == job.get("convergence")["leader"]
    assert model["uses"] and "h0" not in model["uses"]

    url, votes = f"/v1/models/{model['id']}", dict.fromkeys(model["uses"], "neg") | {"other": 7}
    items = [{"text": "soup"}, {"text": "soup", "predictions": votes}]
    served = checked(job.admin.post(f"{url}/predict", json={"items": items}))["predictions"]
    assert served[0] != served[1]
    assert ulam.load_model(job.admin.get(f"{url}/file").content).predict(items) == served
