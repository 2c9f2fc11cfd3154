import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from ulam.client.errors import ApiError

TEXTS = ["Late again", "Kind staff", "Fine"]
VOTES = {"pred:a": ["neg", "pos", "neg"], "pred:b": ["pos", "pos", "neg"]}


def votes_of(job, name):
    return {item.id: item.predictions[name] for item in job.items()}


def archive_of(job):
    job.export("archive", file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def test_probabilities_add_up_over_uploads_and_travel_in_the_archive(client):
    job = client.create_job(classes=["neg", "pos"])
    job.set_pool({"id": [1, 2], "prob:a:pos": [0.4, None]}, thresholds=[0.3, 0.5])
    for _ in range(2):
        job.add_hypotheses({"id": [2, 1], "prob:b:neg": [None, 0.2]})
    job.add_items({"id": [3], "prob:a:pos": [0.1], "pred:b": ["pos"]}, thresholds=[0.3, 0.5])
    job.change(classes=["neg", "pos", "other"])
    assert votes_of(job, "a@0.3") == {"1": "pos", "2": None, "3": "neg"}
    with zipfile.ZipFile(archive_of(client.import_job(archive_of(job)))) as archive:
        sums = np.load(archive.open("probabilities.npy"))
    np.testing.assert_allclose(sums, [[0.8, 1.2, 0], [0, 0, 0], [0.9, 0.1, 0]], 1e-6)


def test_renumbered_hypotheses_are_matched_by_their_text(client):
    job = client.create_job({"text": TEXTS, **VOTES})
    table = {"id": [1, 2, 3], "text": TEXTS[::-1], "pred:c": ["pos", "neg", "neg"]}
    assert "Matched by text" in job.add_hypotheses(table).warnings[0]
    assert votes_of(job, "c") == {"1": "neg", "2": "neg", "3": "pos"}
    with pytest.raises(ApiError, match="none of the job's items"):
        job.add_hypotheses(table | {"text": ["Fine", "Never seen", "Late again"]})


def test_an_index_is_an_id_only_while_it_fits_the_job(client):
    job = client.create_job(classes=["neg", "pos"])
    job.set_pool(pd.DataFrame({"text": TEXTS, **VOTES}, index=[5, 4, 9]))
    job.add_items(pd.DataFrame({"text": ["New"], "pred:a": "pos", "pred:b": "neg"}, index=[5]))
    assert [item.id for item in job.items()] == ["5", "4", "9", "6"]
    later = pd.DataFrame({"text": [*TEXTS, "New"], "pred:c": ["pos", "neg", "neg", "neg"]})
    job.add_hypotheses(io.BytesIO(later.to_csv().encode()))
    assert votes_of(job, "c") == {"5": "pos", "4": "neg", "9": "neg", "6": "neg"}


def test_a_pool_that_shows_nothing_or_compares_nothing_says_so(client):
    job = client.create_job(classes=["neg", "pos"])
    assert '{"text": "body"}' in job.set_pool({"body": TEXTS, **VOTES}).warnings[0]
    assert "no hypotheses" in client.preview({"text": TEXTS}).warnings[0]
    shown = client.create_job(classes=["neg", "pos"], show=["body"])
    assert not any(
        "only its id" in one for one in shown.set_pool({"body": TEXTS, **VOTES}).warnings
    )
