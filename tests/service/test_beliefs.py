"""The database itself holds a job's posterior."""

from contextlib import closing

import pytest

import ulam
from tests.service.drivers import POOL, Driver
from tests.support import Server
from tests.support.jobs import CLASSES
from ulam.store import beliefs, jobs, schema
from ulam.store.database import Database

VIEWS = ("hypotheses", "annotators", "convergence")


def work(job):
    for name, wrong in (("careful", 0), ("contrary", 1)):
        job.annotator(name).work(lambda item, w=wrong: CLASSES[POOL.truth[int(item)] ^ w], most=9)


@pytest.mark.parametrize("target", ["best", "exact"])
def test_the_stored_belief_is_the_librarys_and_has_the_last_answer(new_job, target):
    job = new_job(on_converged="continue", target=target, certify=False, scope="pool")
    work(job)
    search = ulam.Search(POOL.predictions, target=target, seed=0)
    for answer in job.lines("answers"):
        search.tell(int(answer["item"]), CLASSES.index(answer["label"]), answer["annotator"])
    with closing(Database(job.server.database_url)) as database:
        record = jobs.load(database, job.id)
        belief = beliefs.load_belief(database, record)
    assert belief.revision == record.revision
    columns = belief.hypotheses["column"]
    assert columns[0] == search.leader
    assert belief.hypotheses["p_best"] == pytest.approx(search.p_best[columns], abs=1e-6)
    assert belief.hypotheses["estimated_score_low"] == pytest.approx(
        search.accuracy().low[columns], abs=1e-6
    )
    for served, report in zip(
        job.get("annotators")["annotators"], search.annotators(), strict=True
    ):
        assert {name: served[name] for name in vars(report)} == pytest.approx(vars(report))


@pytest.mark.slow
def test_a_restart_serves_the_ranking_and_annotators_without_a_search(database_url):
    with Server(database_url=database_url) as server:
        job = Driver.create(server, on_converged="continue")
        work(job)

        def restart_and_read():
            server.kill()
            server.start()
            return [job.get(view) for view in VIEWS], job.lines("ranking")

        before = [job.get(view) for view in VIEWS], job.lines("ranking")
        assert restart_and_read() == before
        assert server.metric("ulam_live_jobs") == server.metric("ulam_refit_seconds_count") == 0

        # As after an upgrade: the first read works the belief out, and stores it.
        with closing(Database(database_url)) as database, database.write() as connection:
            connection.execute(schema.beliefs.delete())
        for searches_loaded in (1, 0):
            assert restart_and_read() == before
            assert server.metric("ulam_live_jobs") == searches_loaded
