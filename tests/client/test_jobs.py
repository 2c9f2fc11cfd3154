import io
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pytest

import ulam
from tests.client.pools import judge, reviews, true_label
from ulam.verify import check


@pytest.mark.slow
def test_a_function_labels_a_job_to_a_winner_and_a_model(job, client, tmp_path):
    with ThreadPoolExecutor() as threads:
        runs = [threads.submit(job.labeller(job.invite(n).token).run, judge) for n in "ab"]
        assert job.wait_for_convergence(timeout=120).converged.leader == "good"
        assert sum(run.result() for run in runs) == job.convergence().answers
    assert job.ranking()[0].name == job.history()[-1].leader == "good"
    model = job.wait_for_model(timeout=300)
    texts = ["cold rude meal", "tasty fresh meal"]
    for inputs in (
        texts,
        [{"text": text} for text in texts],
        pd.DataFrame({"Text": texts, "stars": [1, 5]}),
        pl.DataFrame({"text": texts}),
    ):
        assert [one["label"] for one in model.predict(inputs)] == ["neg", "pos"]
    assert [one["label"] for one in model.predict(texts * 600)] == ["neg", "pos"] * 600
    model.export_answers(tmp_path / "seen.csv")
    assert len(pl.read_csv(tmp_path / "seen.csv")) == model.info().answers

    job.export("archive", archive := io.BytesIO())
    copy = client.import_job(archive)
    assert copy.id != job.id
    assert copy.convergence().answers == job.convergence().answers


def test_a_function_may_skip_stop_early_and_fail_without_losing_its_place(job):
    labeller, seen = job.labeller(), []

    def picky(item):
        seen.append(item.id)
        return None if len(seen) == 1 else true_label(item.id)

    assert labeller.run(picky, limit=3) == labeller.answers().count == 2
    assert len(seen) == len(set(seen)) == 3
    waiting = labeller.ask()
    with pytest.raises(ulam.ApiError, match="maybe"):
        labeller.run(lambda item: "maybe")
    assert labeller.ask().query.id == waiting.query.id
    job.pause()
    assert labeller.run(judge, wait=False) == 0
    assert job.resume().state != "paused"


def test_an_answer_can_be_corrected_and_undone(job):
    labeller = job.labeller()
    query = labeller.ask().query
    labeller.answer(query.id, "neg")
    labeller.answer(query.id, "pos", "on second thought")
    assert [(one.label, one.note) for one in labeller.answers().recent] == [
        ("pos", "on second thought")
    ]
    labeller.undo(query.id)
    assert job.convergence().answers == 0


def test_waiting_ends_with_the_job_or_the_timeout(job):
    with pytest.raises(TimeoutError):
        job.wait_for_convergence(timeout=0.1)
    job.change(budget=1)
    changes = job.watch()
    assert next(changes).answers == 0
    job.labeller().run(judge)
    assert next(now for now in changes if now.state == "done").answers == 1
    assert job.wait_for_convergence().converged is None
    with pytest.raises(ulam.TrainingFailed, match="before its labels sufficed"):
        job.wait_for_model()


@pytest.mark.parametrize("name", ["al", "a/b %2F.?#é"])
def test_an_annotator_can_be_excluded_and_let_back(job, name):
    job.add_answers({"item": ["000", "000"], "annotator": [name, "bo"], "label": ["pos", "neg"]})
    assert {one.annotator for one in job.disputes()[0].answers} == {name, "bo"}
    job.exclude(name)
    assert {one.name: one.excluded for one in job.annotators()} == {name: True, "bo": False}
    assert job.convergence().answers == 1
    job.exclude(name, False)
    assert job.convergence().answers == 2


def test_users_come_and_go(client, job):
    user = client.create_user("al", "annotator")
    assert user.id in [one.id for one in client.users()]
    job.add_member(user.id)
    theirs = ulam.Client(client.url, client.replace_token(user.id).token)
    assert [brief.id for brief in theirs.jobs()] == [job.id]
    assert not hasattr(theirs.job(job.id).info(), "hypotheses")
    job.remove_member(user.id)
    assert user.id not in [one.id for one in job.members()]
    client.revoke_token(user.id)
    with pytest.raises(ulam.ApiError) as caught:
        theirs.me()
    assert caught.value.status == 401


def test_halfspaces_join_a_pool_of_features(client):
    job = client.create_job(classes=["neg", "pos"])
    job.set_pool(reviews(4) | {"feature:x": [-2, -1, 1, 2]})
    job.add_halfspaces([{"name": "right", "weights": [1], "bias": 0}])
    assert [item.predictions["right"] for item in job.items()] == ["neg", "neg", "pos", "pos"]
    assert job.report(alpha=0.1).hypotheses == 4


def test_waiting_goes_on_through_the_audit_and_ends_with_a_certificate(job, tmp_path):
    job.change(on_converged="stop", tolerance=0, certify=False)
    job.labeller().run(judge)
    assert job.wait_for_convergence(timeout=0).verdict.kind == "estimate"
    with pytest.raises(ulam.ApiError, match="certif"):
        job.download_certificate(tmp_path / "certificate.json")
    assert not (tmp_path / "certificate.json").exists()

    job.change(certify=True)
    with pytest.raises(TimeoutError):
        job.wait_for_convergence(timeout=0.1)
    job.labeller().run(judge)
    assert job.wait_for_convergence(timeout=0).verdict.kind == "certified"
    job.download_certificate(tmp_path / "certificate.json")
    assert check((tmp_path / "certificate.json").read_bytes())["leader"] == "good"


@pytest.mark.slow
@pytest.mark.parametrize("then", ["teach", "stop", "continue"])
def test_a_lone_hypothesis_is_waited_for_only_while_it_is_measured(client, then):
    pool = {name: reviews()[name] for name in ("id", "text", "pred:good")}
    with pytest.warns(UserWarning, match="only one hypothesis"):
        job = client.create_job(pool, certify=True, on_converged=then, train_after=10**6)
    assert job.wait_for_convergence(timeout=0).verdict.kind == "nothing-to-compare"
    job.change(precision=0.1)
    with pytest.raises(TimeoutError):
        job.wait_for_convergence(timeout=0)
    job.labeller().run(judge, limit=80)
    end = job.wait_for_convergence(timeout=0)
    assert end.converged is None
    assert end.measured.value - end.measured.low <= 0.1
