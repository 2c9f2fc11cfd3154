"""Work and memory stay in proportion. These count what is done; the benchmarks time it."""

import gc
import logging
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from types import SimpleNamespace

import numba
import numpy as np
import psycopg
import pytest

from tests.operations.in_process import take_turn
from tests.search.pools import engine_of
from tests.service.drivers import TINY, Driver, one_clear_winner, parity, refusal, table
from tests.support import wait_until
from tests.support.jobs import checked, made_up_pool
from ulam import Search, compiling, files
from ulam.errors import Unavailable
from ulam.jobs import members
from ulam.jobs.labelling.batching import Submission
from ulam.jobs.live import FreshSearch
from ulam.jobs.pools import importing
from ulam.jobs.reports import exports
from ulam.jobs.reports.ranking import ranking
from ulam.jobs.upkeep import Upkeep
from ulam.jobs.warming import warm_up
from ulam.kinds.classify.scores import JointScores
from ulam.schemas.queries import Answer
from ulam.schemas.reports import Convergence
from ulam.schemas.users import NewInvitation
from ulam.search.engine import Engine
from ulam.search.ledger import AnswerTable
from ulam.search.pool import Pool
from ulam.store import jobs, outputs


@pytest.mark.slow
@pytest.mark.parametrize("target", ["best", "exact"])
@pytest.mark.parametrize("shape", [(4000, 20), (300, 600)])
def test_the_cache_counts_what_dropping_a_job_frees(ulam, shape, target):
    pool = made_up_pool(*shape)
    job, _ = ulam.create(pool, target=target)
    ulam.work(job, "first", 2)
    ulam.service.cache.forget(job)
    tracemalloc.start()
    try:
        ulam.work(job, "first", 2)
        counted = ulam.service.cache[job].size
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        ulam.service.cache.forget(job)
        gc.collect()
        freed = held - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert counted == pytest.approx(freed, rel=0.2)


def test_an_answer_in_a_wide_pool_works_out_few_intervals_and_the_ranking_all(ulam, monkeypatch):
    pool, sizes, variances = made_up_pool(200, 300), [], JointScores._variances
    monkeypatch.setattr(
        JointScores, "_variances", lambda a, rows: sizes.append(len(rows)) or variances(a, rows)
    )
    job, _ = ulam.create(pool)
    ulam.work(job, "first", 3)
    assert max(sizes) < 30
    ranked = ranking(ulam.service, ulam.access(job))
    stored = jobs.load(ulam.service.database, job).convergence
    top = Convergence.model_validate_json(stored).hypotheses
    assert (len(ranked), len(top)) == (300, 10)
    for listed, summarised in zip(ranked, top, strict=False):
        assert listed.name == summarised.name
        figures = [one.model_dump(exclude={"name"}) for one in (listed, summarised)]
        assert figures[0] == pytest.approx(figures[1], abs=1e-3)
    sizes.clear()
    assert (ranking(ulam.service, ulam.access(job)), sizes) == (ranked, [])


def test_a_pool_too_large_to_search_is_refused_whole(ulam, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "refit", lambda _: np.empty(2**62, bool))
        with pytest.raises(files.TooLarge, match="has stored nothing"):
            ulam.create(made_up_pool(50, 3))
    [(job, _)] = jobs.of_user(ulam.service.database, "", every=True)
    assert job.is_draft
    assert not jobs.lagging(ulam.service.database)


def test_a_job_that_outgrows_the_memory_is_kept_and_not_tried_for_ever(ulam, monkeypatch, caplog):
    tries, (job, _) = [], ulam.create(made_up_pool(50, 3))
    answer = Submission(
        take_turn(ulam.service, job, "first").query.id, "answer", Answer(label="pos")
    )
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "refit", lambda _: tries.append(1) or np.empty(2**62, bool))
        with pytest.raises(Unavailable, match="lacks the memory"):
            take_turn(ulam.service, job, "first", answer)
        upkeep = Upkeep(ulam.service)
        tries.clear()
        for _ in range(6):
            upkeep()
    assert len(tries) == 1
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    assert take_turn(ulam.service, job, "first").status == "query"
    assert jobs.load(ulam.service.database, job).summary.answers == 1


def test_answers_told_together_leave_what_telling_each_would():
    pool, rng = made_up_pool(40, 4), random.Random(0)
    answers = [(rng.randrange(40), rng.randrange(2), rng.choice("abc")) for _ in range(200)]
    each, together = (Search(pool.predictions, target="exact", reask=True) for _ in range(2))
    for answer in answers:
        each.tell(*answer)
    engine_of(together).tell(answers[:1])
    engine_of(together).tell(answers[1:])
    assert together.to_bytes() == each.to_bytes()
    counts = [engine_of(search).ledger.answers_on.tolist() for search in (each, together)]
    assert counts[0] == counts[1]


def test_someone_who_has_finished_adds_no_work_to_the_others_answers(ulam, monkeypatch):
    job, _ = ulam.create(made_up_pool(60, 6))
    for name in ["finisher", *map(str, range(5))]:
        members.invite(ulam.service, ulam.access(job), NewInvitation(name=name))
    assert ulam.work(job, "finisher", 100).status == "done"
    for name in map(str, range(5)):
        take_turn(ulam.service, job, name)
    asked, question = [], Engine.question
    monkeypatch.setattr(
        Engine, "question", lambda s, name, *a: asked.append(name) or question(s, name, *a)
    )
    assert ulam.work(job, "0", 3).status == "query"
    assert asked[-3:] == ["0"] * 3
    assert jobs.load(ulam.service.database, job).state == "searching"


@pytest.mark.parametrize("reads", [0, 0.002, 0.3])
def test_retractions_in_any_number_leave_what_a_list_would(reads):
    rng, table, listed = random.Random(0), AnswerTable(Pool(np.zeros((20, 1), int), 2)), []
    for _ in range(6000):
        answer = rng.randrange(20), rng.randrange(2), rng.choice("abc")
        if rng.random() < 0.55:
            table.extend([answer])
            listed.append(answer)
        elif answer in listed:
            table.remove(*answer)
            del listed[-1 - listed[::-1].index(answer)]
        else:
            with pytest.raises(ValueError, match="no standing answer"):
                table.remove(*answer)
        assert len(table) == len(listed)
        if rng.random() < reads:
            assert table.units.tolist() == [item for item, _, _ in listed]
    assert [(i, label, table.names[who]) for i, label, who in table.table.T.tolist()] == listed


def test_two_changes_that_are_sound_only_alone_are_not_both_stored(postgres_server):
    job = Driver.create(postgres_server, budget=50)
    blocked = "SELECT count(*) = 2 FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(2) as threads, psycopg.connect(postgres_server.database_url) as blocker:
        blocker.execute("SELECT 1 FROM jobs WHERE id = %s FOR UPDATE", [job.id])
        changes = (
            threads.submit(job.change, strategy="agnostic"),
            threads.submit(job.change, budget=None),
        )
        wait_until(lambda: blocker.execute(blocked).fetchone()[0], "both to have read the job")
    assert sorted(change.result().status_code for change in changes) == [200, 422]
    assert job.annotator().query()


@pytest.mark.parametrize("name", ["two\nlines", "two\rlines", "two\u2028lines"])
def test_a_new_name_is_one_line(server, name):
    job, post = Driver.create(server, TINY), server.admin.post
    for reply in (
        post("/v1/jobs", json={"name": name}),
        post("/v1/jobs", json={"classes": ["one", name]}),
        post("/v1/users", json={"name": name, "role": "viewer"}),
        post(f"{job.path}/invitations", json={"name": name}),
        post(f"{job.path}/halfspaces", json={"halfspaces": [{"name": name, "weights": [1]}]}),
        job.change(name=name),
    ):
        assert "line break" in refusal(reply, 422)
    assert checked(job.change(name="trimmed\n"))["name"] == "trimmed"


@pytest.mark.parametrize("has_ids", [True, False])
def test_adding_to_a_grade_job_reads_only_the_outputs_that_the_file_could_repeat(
    ulam, tmp_path, monkeypatch, has_ids
):
    def pool(items):
        rows = ([item, f"q{item}", f"a{item}", f"b{item % 2}"][not has_ids :] for item in items)
        return table(["id", "text", "pred:a", "pred:b"][not has_ids :], rows).encode()

    job, _ = ulam.create(SimpleNamespace(file=pool(range(300))), task="grade", classes=None)
    (file := tmp_path / "more.csv").write_bytes(pool([7, 300]))
    read, fetch = [], outputs.fetch
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "fetch", lambda *a, **k: read.extend(rows := fetch(*a, **k)) or rows)
        sources = [files.Source(file, file.name)]
        change = importing.add_items(ulam.service, ulam.access(job), sources, dry_run=False)
    assert change.added_items == 1
    assert 2 <= len(read) <= 6  # a row without an id is also taken for the item of its number
    exported = b"".join(exports.export_pool(ulam.service, ulam.access(job), "csv")).splitlines()
    assert [row.partition(b",")[2] for row in exported[1:]] == [
        f"q{item},a{item},b{item % 2}".encode() for item in range(301)
    ]


def test_warming_up_compiles_all_that_a_usual_job_needs_for_its_certificate(ulam, monkeypatch):
    called, call = set(), compiling._Loop.__call__

    def noted(loop, *arguments):
        called.add((loop.__name__, *map(numba.typeof, arguments)))
        return call(loop, *arguments)

    monkeypatch.setattr(compiling._Loop, "__call__", noted)
    warm_up()
    warm = set(called)
    pool = SimpleNamespace(file=one_clear_winner(60).encode())
    job, _ = ulam.create(pool, certify=True, on_converged="stop")
    for name in cycle("ab"):
        if (turn := take_turn(ulam.service, job, name)).status == "done":
            break
        if turn.status == "query":
            answer = Answer(label=parity(turn.query.item.id))
            take_turn(ulam.service, job, name, Submission(turn.query.id, "answer", answer))
    assert jobs.load(ulam.service.database, job).summary.certified == "good"
    assert called == warm


@pytest.mark.slow
def test_a_pool_is_tried_beside_the_old_one_only_once_it_has_grown(ulam, tmp_path, monkeypatch):
    (job, _), tried, fitted = ulam.create(made_up_pool(40, 2)), [], FreshSearch.fitted
    monkeypatch.setattr(
        FreshSearch, "fitted", lambda new: tried.append(new.engine.pool.n_items) or fitted(new)
    )
    for item in range(40, 60):
        (path := tmp_path / "more").write_text(f"id,text,pred:h0,pred:h1\nn{item},hm,pos,neg\n")
        importing.add_items(ulam.service, ulam.access(job), [files.Source(path, "more")], False)
    assert tried == [44, 55]
