"""An audit through everything that can happen to one."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from sqlalchemy import select

from tests.faults.crowd import Crowd
from tests.service.drivers import Driver
from tests.support import Server
from tests.support.jobs import CLASSES, checked, made_up_pool
from ulam import verify
from ulam.store.database import Database
from ulam.store.schema import asks, shuffles

POOL = made_up_pool(400, 4)


def test_an_audit_survives_replicas_a_kill_and_second_thoughts(running, database_url):
    victim, survivor = running(Server(database_url=database_url), Server(database_url=database_url))
    # A low confidence starts the audit early. The tolerance is so that close rivals let it end.
    settings = {"on_converged": "stop", "lease_seconds": 1, "tolerance": 0.04, "confidence": 0.5}
    crowd = Crowd(victim.admin, [victim.url, survivor.url], pool=POOL, **settings)
    job, rng = Driver(survivor, crowd.job), random.Random(0)
    leaver, waverer = job.annotator("leaver"), job.annotator("waverer")
    waverer.work(lambda item: POOL.label(item, rng))
    # Both replicas find the shuffle due at once.
    with ThreadPoolExecutor(2) as threads:
        patches = (server.admin.patch for server in (victim, survivor))
        list(threads.map(lambda patch: checked(patch(job.path, json={"certify": True})), patches))
    checked(job.change(confidence=0.99))

    leaver.query()
    waverer.skip(waverer.query())
    corrected = waverer.query()
    undone = waverer.answer(corrected, CLASSES[0])["query"]
    waverer.answer(undone, CLASSES[0])
    with crowd:
        crowd.wait_for_answers(10)
        victim.kill()
        waverer.answer(corrected, CLASSES[1])
        waverer.undo(undone)
        victim.start()
        crowd.wait_until_done()
    # The crowd may have left before the undo reopened the job.
    job.annotator("last").work(lambda item: POOL.label(item, rng))

    files = [server.admin.get(f"{job.path}/certificate").content for server in (victim, survivor)]
    assert files[0] == files[1]
    file, earliest = verify.check(files[0]), {}
    for answer in job.lines("answers"):
        earliest.setdefault(int(answer["item"]), CLASSES.index(answer["label"]))
    assert file["labels"] == [earliest.get(item) for item in range(400)]
    assert (file["attempt"], job.get()["verdict"]["kind"]) == (1, "certified")
    with closing(Database(database_url)) as database, database.read() as connection:
        assert len(connection.execute(select(shuffles.c.revision)).all()) == 1
        assert set(connection.scalars(select(asks.c.event))) == {"ask", "skip", "expiry"}
