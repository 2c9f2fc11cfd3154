"""Costly work takes turns, and whoever waits takes nothing from other jobs."""

import asyncio
import gc
import socket
import tempfile
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psycopg
import pytest
from anyio import to_thread

from tests.service.drivers import TINY, Driver, refusal, table
from tests.support import wait_until
from tests.support.jobs import checked, made_up_pool
from ulam.api.app import create_app
from ulam.jobs.pools import previews
from ulam.jobs.reports import summary
from ulam.search import gating
from ulam.worker import background


def test_a_crowd_that_waits_for_one_job_delays_neither_another_nor_the_probes(postgres_server):
    server = postgres_server
    stuck, other = (Driver.create(server, TINY) for _ in range(2))
    annotator, bystander = stuck.annotator(), other.annotator()
    request = (
        f"PUT /v1/queries/{annotator.query()['id']}/answer HTTP/1.1\r\nHost: ulam\r\n"
        f"Authorization: {annotator.client.headers['authorization']}\r\n"
        'Content-Type: application/json\r\nContent-Length: 16\r\n\r\n{"label": "pos"}'
    )
    with ExitStack() as stack, psycopg.connect(server.database_url) as lock:
        lock.execute("SELECT 1 FROM jobs WHERE id = %s FOR UPDATE", [stuck.id])
        crowd = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 120))
            for _ in range(200)
        ]
        for connection in crowd:
            connection.sendall(request.encode())
        wait_until(lambda: server.metric("ulam_open_requests") > 200, "the crowd to arrive")
        assert server.anonymous.get("/readyz", timeout=30).status_code == 200
        bystander.answer(bystander.query(), "pos")
        lock.rollback()
        assert {connection.recv(12) for connection in crowd} == {b"HTTP/1.1 200"}
    assert len(stuck.lines("answers")) == 1


class Slow:
    """Stands in for costly work, and ends when it is told to."""

    def __init__(self, work):
        self._work, self.calls, self.may_end = work, 0, threading.Event()

    def __call__(self, *arguments):
        self.calls += 1
        assert self.may_end.wait(120)
        return self._work(*arguments)


@pytest.fixture
def scenario(ulam):
    """Runs a coroutine with a client of the app, in this process."""

    async def with_client(play):
        transport = httpx.ASGITransport(create_app(ulam.service))
        headers = {"Authorization": f"Bearer {ulam.token}"}
        async with httpx.AsyncClient(
            transport=transport, base_url="http://ulam", headers=headers
        ) as http:
            await asyncio.wait_for(play(http), 100)

    return lambda play: asyncio.run(with_client(play))


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


@pytest.mark.slow
def test_equal_summaries_share_their_work_and_too_many_others_get_503(ulam, scenario, monkeypatch):
    (job, _), (other, _) = (ulam.create(made_up_pool(50, 3)) for _ in range(2))
    slow = Slow(lambda _, access, by: f"{access.job.revision} {by}")
    monkeypatch.setattr(summary, "summary_page", slow)

    async def play(http):
        def get(id, *by):
            return asyncio.create_task(http.get(f"/v1/jobs/{id}/summary", params={"by": by}))

        equal = [get(job) for _ in range(16)]
        await until(lambda: slow.calls)
        checked(await http.get("/readyz"))
        await asyncio.sleep(1)
        ulam.work(job, "first", 1)
        fresh = get(job)
        await asyncio.sleep(0.5)
        different = [get(job, str(n)) for n in range(10)]
        await until(lambda: sum(task.done() for task in different) == 4)
        for task in filter(asyncio.Task.done, different):
            assert "Too many reports" in refusal(task.result(), 503)
        assert slow.calls == 1
        elsewhere = get(other)
        await until(lambda: slow.calls == 2)
        slow.may_end.set()
        [page] = {reply.text for reply in await asyncio.gather(*equal)}
        assert (await fresh).text not in (page, "")
        await asyncio.gather(elsewhere, *different)
        assert slow.calls == 1 + 1 + 6 + 1

    scenario(play)


@pytest.mark.parametrize("route", ["gate", "compare", "labels", "archive", "items"])
def test_many_who_read_a_busy_job_leave_threads_for_the_probes(ulam, scenario, route):
    job, _ = ulam.create(made_up_pool(50, 3))

    async def play(http):
        address = f"/v1/jobs/{job}/{route}?candidate=h0&baseline=h1"
        to_thread.current_default_thread_limiter().total_tokens = 4
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4))
        with ulam.service.live(job):
            waiting = [asyncio.create_task(http.get(address)) for _ in range(8)]
            await asyncio.sleep(0.5)
            await asyncio.wait_for(asyncio.to_thread(int), 30)
            checked(await asyncio.wait_for(asyncio.shield(http.get("/readyz")), 30))
        assert {reply.status_code for reply in await asyncio.gather(*waiting)} == {200}

    scenario(play)


def test_a_report_that_runs_out_of_memory_gets_503(ulam, scenario, monkeypatch):
    job, _ = ulam.create(made_up_pool(50, 3))
    monkeypatch.setattr(summary, "summary_page", lambda *_: bytes(2**62))

    async def play(http):
        assert "memory" in refusal(await http.get(f"/v1/jobs/{job}/summary"), 503)

    scenario(play)


def test_a_gate_with_a_file_does_not_hold_up_its_jobs_answers(ulam, scenario, monkeypatch):
    job, _ = ulam.create(made_up_pool(50, 3))
    monkeypatch.setattr(gating, "gate", slow := Slow(gating.gate))
    file = table(["id", "pred:new"], ([item, "pos"] for item in range(50)))

    async def play(http):
        form = {"data": {"candidate": "new", "baseline": "h0"}, "files": {"file": file}}
        gate = asyncio.create_task(http.post(f"/v1/jobs/{job}/gate", **form))
        await until(lambda: slow.calls)
        try:
            await asyncio.wait_for(asyncio.to_thread(ulam.work, job, "first", 1), 30)
        finally:
            slow.may_end.set()
        assert checked(await gate)["outcome"] == "undecided"

    scenario(play)


def test_one_users_uploads_delay_neither_a_gate_nor_anothers_upload(ulam, scenario, monkeypatch):
    job, _ = ulam.create(made_up_pool(50, 3))
    monkeypatch.setattr(previews, "preview_of", slow := Slow(previews.preview_of))

    async def play(http):
        def preview(**options):
            return asyncio.create_task(http.post("/v1/previews", files={"file": TINY}, **options))

        own = [preview() for _ in range(6)]
        await until(lambda: slow.calls == 2)
        user = checked(await http.post("/v1/users", json={"name": "other", "role": "engineer"}))
        theirs = preview(headers={"Authorization": f"Bearer {user['token']}"})
        await until(lambda: slow.calls == 3)
        file = {"file": "id,pred:new\n" + "".join(f"{item},pos\n" for item in range(50))}
        pair = {"candidate": "new", "baseline": "h0"}
        assert checked(await http.post(f"/v1/jobs/{job}/gate", files=file, data=pair))["outcome"]
        assert slow.calls == 3
        slow.may_end.set()
        assert all(reply.is_success for reply in await asyncio.gather(theirs, *own))

    scenario(play)


def test_with_no_temporary_folder_to_write_in_a_server_starts_and_refuses_uploads(
    ulam, scenario, monkeypatch
):
    def none_usable():
        raise FileNotFoundError("No usable temporary directory found")

    monkeypatch.setattr(tempfile, "gettempdir", none_usable)

    async def play(http):
        reply = await http.post("/v1/previews", files={"file": TINY})
        assert "temporary folder" in refusal(reply, 503)

    with background.running(ulam.service):
        scenario(play)


@pytest.fixture
def during_an_import(scenario, monkeypatch):
    preview_of = previews.preview_of

    async def play(http):
        checked(await http.post("/v1/previews", files={"file": TINY}))

    def run(work):
        def after_work(*given):
            work()
            return preview_of(*given)

        monkeypatch.setattr(previews, "preview_of", after_work)
        scenario(play)

    return run


def test_no_full_garbage_collection_interrupts_an_import(during_an_import):
    full, usual = [], gc.get_threshold()

    def with_many_objects():
        before = gc.get_stats()[2]["collections"]
        held = [[] for _ in range(len(gc.get_objects()) // 2 + 100_000)]
        full.append(gc.get_stats()[2]["collections"] - before)
        del held

    during_an_import(with_many_objects)
    assert (full, gc.get_threshold()) == ([0], usual)


def test_a_search_that_is_dropped_beside_a_large_import_is_freed_after_it(ulam, during_an_import):
    (job, _), full = ulam.create(made_up_pool(50, 3)), []
    engine = weakref.ref(ulam.service.cache[job].live.engine)

    def with_many_objects():
        held, before = [[] for _ in range(300_000)], gc.get_stats()[2]["collections"]
        ulam.service.cache.forget(job)
        full.append(gc.get_stats()[2]["collections"] - before)
        del held

    during_an_import(with_many_objects)
    assert (full, engine()) == ([0], None)


def test_a_reports_own_search_is_freed_before_the_next_report(ulam, scenario, monkeypatch):
    (job, _), searches = ulam.create(made_up_pool(50, 3)), weakref.WeakSet()

    def with_a_search(*_):
        searches.add(search := Slow(None))
        search.itself = search
        gc.collect()  # as a long report would, this makes it old
        return "page"

    async def play(http):
        assert (await http.get(f"/v1/jobs/{job}/summary")).text == "page"
        assert not searches

    monkeypatch.setattr(summary, "summary_page", with_a_search)
    scenario(play)
