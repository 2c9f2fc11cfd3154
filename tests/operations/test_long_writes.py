"""Large changes to a log take many transactions on SQLite, and are still all or nothing."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise

import pytest

from tests.operations.in_process import InProcess, take_turn
from tests.service.drivers import table
from tests.support.jobs import made_up_pool
from ulam import files
from ulam.errors import NotFound, Unavailable
from ulam.jobs import lifecycle, upkeep
from ulam.jobs.archive import pack, unpack
from ulam.jobs.labelling.batching import Submission
from ulam.jobs.labelling.planning import Planner
from ulam.jobs.pools import answer_import, import_undoing, importing
from ulam.jobs.reports import annotators, exports
from ulam.schemas.queries import Answer
from ulam.store import answers, backup, database, holding, jobs

ITEMS, PEOPLE = 50, 90
MANY = ITEMS * PEOPLE  # three slices
POOL = made_up_pool(ITEMS, 3)
WITH_ANSWERS = b"".join(
    files.write_tasks(
        files.Task(
            str(item),
            "text",
            predictions={"a": "pos", "b": "neg"},
            annotations=[files.Annotation(f"v{n}", "pos") for n in range(PEOPLE)],
        )
        for item in range(ITEMS)
    )
).decode()


def source(tmp_path, content):
    (path := tmp_path / "upload").write_text(content)
    return files.Source(path, path.name)


def import_all(ulam, job, tmp_path, label, people=PEOPLE):
    rows = ([item, f"v{n}", label] for item in range(ITEMS) for n in range(people))
    file = source(tmp_path, table(["item", "annotator", "label"], rows))
    return answer_import.import_answers(ulam.service, ulam.access(job), file, dry_run=False)


def shown(ulam, job):
    """All that readers can see of a job's answers."""
    access = ulam.access(job)
    exported = b"".join(exports.export_answers(ulam.service, access, "csv"))
    people = annotators.annotators(ulam.service, access)
    return exported, [(one.name, one.answers, one.classes) for one in people]


def rows(ulam, columns):
    with closing(sqlite3.connect(ulam.service.database.engine.url.database)) as connection:
        return connection.execute(f"SELECT {columns}").fetchall()


def log(ulam):
    return rows(ulam, "* FROM answers"), rows(ulam, "id, revision FROM queries ORDER BY id")


@pytest.fixture
def between_writes(monkeypatch):
    """Sets a function to run each time that SQLite's writer is given up."""
    give_up, hooks = database._Writer.__exit__, []

    def then_run(writer, *failure):
        give_up(writer, *failure)
        if hooks:
            hook = hooks.pop()
            if hook() != "enough":
                hooks.append(hook)

    monkeypatch.setattr(database._Writer, "__exit__", then_run)
    return lambda hook: hooks.__setitem__(slice(None), [hook])


@pytest.mark.slow
@pytest.mark.parametrize("change", ["import", "undo", "pool with answers", "archive", "delete"])
def test_other_jobs_may_write_between_slices_and_readers_see_all_or_nothing(
    ulam, tmp_path, between_writes, change
):
    service, (job, _) = ulam.service, ulam.create(POOL)
    if change in ("undo", "archive", "delete"):
        imported = import_all(ulam, job, tmp_path, "pos")
    access, archive = ulam.access(job), tmp_path / "job.zip"
    archive.write_bytes(b"".join(pack.export_archive(service, access)))
    stored, seen = [], set()

    def look():
        stored.append(rows(ulam, "count(*) FROM answers")[0][0])
        visible = [job.id for job in lifecycle.list_jobs(service, access.user)]
        seen.add(sum(one[1] for id in visible for one in shown(ulam, id)[1]))
        seen.add(sum(shown(ulam, id)[0].count(b"\n") - 1 for id in visible))

    look()
    between_writes(look)
    {
        "import": lambda: import_all(ulam, job, tmp_path, "pos"),
        "undo": lambda: import_undoing.undo(service, access, imported.id),
        "pool with answers": lambda: importing.put_pool(
            service, access, [source(tmp_path, WITH_ANSWERS)], dry_run=False
        ),
        "archive": lambda: unpack.import_archive(service, access.user, archive),
        "delete": lambda: lifecycle.delete_job(service, access),
    }[change]()
    steps = [abs(after - before) for before, after in pairwise(stored)]
    assert (sum(steps), max(steps)) == (MANY, 2000)
    assert seen == ({MANY, 2 * MANY} if change == "archive" else {0, MANY})


def test_a_plan_that_an_import_has_overtaken_does_not_read_it_under_the_lock(
    ulam, tmp_path, monkeypatch
):
    (job, _), plan, between, locked = ulam.create(POOL), Planner.plan, answers.between, []

    def overtaken(planner, askers):
        monkeypatch.setattr(Planner, "plan", plan)
        with InProcess(tmp_path, ulam.service.settings.database, ulam.token) as other:
            import_all(other, job, tmp_path, "pos")
        return plan(planner, askers)

    def counted(source, *span):
        entries = between(source, *span)
        locked.append(len(entries) * isinstance(source, database.Connection))
        return entries

    monkeypatch.setattr(Planner, "plan", overtaken)
    monkeypatch.setattr(answers, "between", counted)
    assert take_turn(ulam.service, job, "first").status == "query"
    assert max(locked) == 0


def half_done(ulam):
    return rows(ulam, "count(*) FROM answers, jobs WHERE answers.revision > jobs.revision")[0][0]


@pytest.fixture
def answered(ulam, tmp_path):
    """A job in which a whole import corrects some answers, meets an open query and adds more."""
    job, _ = ulam.create(POOL)
    import_all(ulam, job, tmp_path, "neg", people=30)
    assert take_turn(ulam.service, job, "v31").status == "query"
    return job


def test_an_import_that_fails_part_way_leaves_nothing(ulam, answered, tmp_path, monkeypatch):
    before = log(ulam), shown(ulam, answered)

    def fail_late(_):
        if half_done(ulam) >= 4000:
            raise Unavailable("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(ulam.service.database, "check_room", fail_late)
        with pytest.raises(Unavailable):
            import_all(ulam, answered, tmp_path, "pos")
    assert (log(ulam), shown(ulam, answered)) == before
    outcome = import_all(ulam, answered, tmp_path, "pos")
    assert (outcome.corrected, outcome.answers) == (30 * ITEMS, MANY)


@pytest.mark.slow
def test_what_a_crash_or_a_backup_catches_half_done_is_undone(
    ulam, answered, tmp_path, between_writes, database_url, monkeypatch
):
    monkeypatch.setattr(holding, "_SECONDS_UNTIL_ABANDONED", 0)
    before, copy = shown(ulam, answered), tmp_path / "backup"

    def back_up():
        if half_done(ulam) >= 4000:
            backup.backup(ulam.service.settings.database, copy)
            upkeep.tidy(ulam.service.database)  # which must leave this process's own import alone
            return "enough"
        return None

    between_writes(back_up)
    assert import_all(ulam, answered, tmp_path, "pos").answers == MANY
    backup.restore(url := database_url.replace("ulam.db", "restored.db"), copy)
    with InProcess(tmp_path, url, ulam.token) as restored:
        assert shown(restored, answered) == before
        upkeep.tidy(restored.service.database)
        assert shown(restored, answered) == before
        assert restored.work(answered, "v31", 1).status == "query"
        assert jobs.load(restored.service.database, answered).summary.answers == 30 * ITEMS + 1


def test_an_answer_to_a_held_job_waits_and_comes_after_the_import(
    ulam, answered, tmp_path, between_writes
):
    query, waiting = take_turn(ulam.service, answered, "v31").query, []
    answer = Submission(query.id, "answer", Answer(label="neg"))

    def answer_meanwhile():
        if half_done(ulam):
            waiting.append(threads.submit(take_turn, ulam.service, answered, "v31", answer))
            time.sleep(0.3)
            assert not waiting[0].done()
            return "enough"
        return None

    with ThreadPoolExecutor() as threads:
        between_writes(answer_meanwhile)
        import_all(ulam, answered, tmp_path, "pos")
        waiting[0].result()
    last = "query_id, label, replaces FROM answers ORDER BY revision DESC LIMIT 1"
    assert rows(ulam, last) == [(query.id, 0, 1)]
    assert jobs.load(ulam.service.database, answered).summary.answers == MANY


def test_a_deletion_that_is_cut_short_is_finished_by_the_sweep(
    ulam, answered, between_writes, tmp_path
):
    def die():
        raise SystemExit

    access = ulam.access(answered)
    between_writes(die)
    with pytest.raises(SystemExit):
        lifecycle.delete_job(ulam.service, access)
    with pytest.raises(NotFound):
        ulam.access(answered)
    assert log(ulam) != ([], [])
    upkeep.tidy(ulam.service.database)
    for name in "answers", "queries", "asks", "history", "jobs", "items", "chunks", "parts":
        assert rows(ulam, f"* FROM {name}") == []
