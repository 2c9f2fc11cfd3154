import platform

import psutil
import pytest

from tests.support import Server
from tests.support.jobs import checked, create_job, made_up_pool

CACHE_MEGABYTES = 16


def test_memory_is_bounded_across_many_jobs(running):
    [server] = running(Server(env={"ULAM_CACHE_MEGABYTES": CACHE_MEGABYTES}))
    pool = made_up_pool(4000, 100)

    def work_on_new_jobs(count):
        for _ in range(count):
            job = create_job(server.admin, pool)
            query = checked(server.admin.post(f"/v1/jobs/{job}/queries"))["query"]["id"]
            checked(server.admin.put(f"/v1/queries/{query}/answer", json={"label": "pos"}))
            yield job

    def megabytes():
        return psutil.Process(server.pid).memory_info().rss >> 20

    first, *_ = work_on_new_jobs(12)
    before = megabytes()
    assert len(list(work_on_new_jobs(30))) == 30
    assert server.metric("ulam_live_jobs") < 12
    assert megabytes() - before < CACHE_MEGABYTES
    # The first job left memory long ago, and comes back with its answer.
    assert checked(server.admin.post(f"/v1/jobs/{first}/queries"))["status"] == "query"
    assert checked(server.admin.get(f"/v1/jobs/{first}/convergence"))["answers"] == 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="is about glibc's allocator")
@pytest.mark.parametrize("env", [{}, {"MALLOC_ARENA_MAX": 8}])
def test_threads_share_one_heap_unless_the_operator_says_otherwise(running, env):
    [server] = running(Server(env=env))
    checked(server.admin.get("/v1/jobs"))
    # A thread's own heap is 64 MiB on such a boundary, and its unused end is closed.
    maps = psutil.Process(server.pid).memory_maps(grouped=False)
    closed_ends = [
        int(one.addr.split("-")[1], 16) for one in maps if one.perms == "---p" and one.size > 2**25
    ]
    assert any(end % 2**26 == 0 for end in closed_ends) == bool(env)
