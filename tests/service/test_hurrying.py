"""Rounds that put off their refit. The app runs in this process, so the tests form the rounds."""

import random
from contextlib import closing
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

import ulam
from tests.service.drivers import Driver, table
from tests.support.jobs import CLASSES, checked, made_up_pool
from ulam import verify
from ulam.api.app import create_app
from ulam.auth import accounts
from ulam.errors import Unavailable
from ulam.jobs import lifecycle
from ulam.jobs.labelling import hurrying, owed, rounds
from ulam.jobs.labelling.batching import Submission, Ticket
from ulam.jobs.service import Service
from ulam.jobs.upkeep import Upkeep
from ulam.schemas.queries import Answer
from ulam.settings import Settings
from ulam.store import jobs
from ulam.store.migrate import migrate

POOL, IMPORTED, TEAM = made_up_pool(3000, 8), 1000, ["a", "b", "c", "d"]


class Rush:
    """A job with many answers, and a team who always answer together."""

    def __init__(self, service, token, pool=POOL.file, **settings):
        self.service, self.rng = service, random.Random(0)
        admin = TestClient(create_app(service), headers={"Authorization": f"Bearer {token}"})
        server = SimpleNamespace(admin=admin)
        self.job = Driver.create(server, pool, **{"on_converged": "continue"} | settings)
        rows = [(item, TEAM[item % 4], POOL.label(item, self.rng)) for item in range(IMPORTED)]
        checked(self.job.upload("answers", table(["item", "annotator", "label"], rows)))
        self.turns, self.asked = {}, []
        self.play(dict.fromkeys(TEAM))

    def play(self, submissions):
        batch = [Ticket(name, submission) for name, submission in submissions.items()]
        rounds.play_round(self.service, self.service.cache[self.job.id], self.job.id, batch)
        self.turns |= {ticket.annotator: ticket.result() for ticket in batch}

    def submissions(self, names=TEAM):
        queries = {n: self.turns[n].query for n in names if self.turns[n].status == "query"}
        self.asked += [(name, query.item.id) for name, query in queries.items()]
        return {
            name: Submission(query.id, "answer", Answer(label=POOL.label(query.item.id, self.rng)))
            for name, query in queries.items()
        }

    def answer(self, names=TEAM):
        """Whether the round was hurried."""
        self.play(self.submissions(names))
        return self.record.owes_refit

    @property
    def record(self):
        return jobs.load(self.service.database, self.job.id)


@pytest.fixture
def replica(database_url, tmp_path):
    settings = Settings(data_dir=tmp_path, database_url=database_url, redis_url=None)
    with closing(Service(settings)) as service:
        migrate(service.database)
        yield service


@pytest.fixture
def rush(replica, monkeypatch):
    monkeypatch.setattr(hurrying, "_SECONDS_BETWEEN_REFITS", 3600)
    token = accounts.ensure_admin(replica.database, None)
    return lambda **settings: Rush(replica, token, **settings)


def test_few_answers_go_unheard_and_none_of_their_items_is_asked_again(rush):
    team = rush()
    assert [team.answer() for _ in range(14)] == [True] * 12 + [False, True]  # 48 of 1,000
    items = [item for _, item in team.asked[:52]]
    assert len(set(items)) == len(items)


def test_every_read_has_every_acknowledged_answer(rush):
    team = rush()
    job = team.job
    reads = [
        lambda: job.get("convergence")["answers"],
        lambda: job.get()["answers"],
        lambda: checked(job.admin.get("/v1/jobs"))["jobs"][0]["answers"],
        lambda: sum(one["answers"] for one in job.get("annotators")["annotators"]),
        lambda: Upkeep(team.service)() or team.record.summary.answers,
    ]
    for count, read in enumerate(reads, start=1):
        assert team.answer()
        assert read() == IMPORTED + 4 * count
    assert team.answer()
    served, search = job.get("convergence"), ulam.Search(POOL.predictions)
    for answer in job.lines("answers"):
        search.tell(int(answer["item"]), CLASSES.index(answer["label"]), answer["annotator"])
    assert served["hypotheses"][0]["accuracy"] == pytest.approx(
        search.accuracy().mean[search.leader], abs=1e-6
    )
    assert not team.record.owes_refit


def test_an_older_summary_from_another_replica_leaves_the_refit_owed(rush, replica, monkeypatch):
    team, commit_plan = rush(), rounds.commit_plan
    assert team.answer()

    def overtaken(*arguments):
        monkeypatch.setattr(rounds, "commit_plan", commit_plan)
        assert team.answer()
        return commit_plan(*arguments)

    monkeypatch.setattr(rounds, "commit_plan", overtaken)
    with closing(Service(replica.settings)) as other:
        assert rounds.refresh(other, team.job.id).summary.answers == IMPORTED + 4
    assert team.job.get("convergence")["answers"] == IMPORTED + 8


@pytest.mark.parametrize("fault", [Unavailable("The disk is full."), MemoryError(), ValueError()])
def test_a_job_whose_refit_fails_can_be_read_and_says_what_it_lacks(rush, monkeypatch, fault):
    team = rush()
    assert team.answer()

    def fail(*_):
        raise fault

    monkeypatch.setattr(rounds, "commit_plan", fail)
    assert owed.BEHIND in team.job.get("convergence")["warnings"]
    for job in team.job.get(), *checked(team.job.admin.get("/v1/jobs"))["jobs"]:
        assert owed.BEHIND in job["verdict"]["text"]
    assert len(team.job.lines("answers")) == IMPORTED + 4
    assert team.job.admin.delete(team.job.path).is_success


def test_another_replica_loads_the_pool_only_once_the_refit_is_forsaken(rush, replica):
    team = rush()
    assert team.answer()
    with closing(Service(replica.settings)) as other:
        [listed], upkeep = lifecycle.list_jobs(other, accounts.FIRST_ADMIN), Upkeep(other)
        upkeep()
        assert owed.BEHIND in listed.verdict.text and not other.cache.holds(team.job.id)
        upkeep()
    assert team.record.summary.answers == IMPORTED + 4 and not team.record.owes_refit


def test_a_hurried_plan_gives_way_to_another_replicas_refit(rush, replica, monkeypatch):
    team = rush(train_after=IMPORTED + 2, on_converged="teach", tolerance=0.1)
    commit_picks = hurrying.commit_picks

    def overtaken(service, job, live, plan):
        with closing(Service(replica.settings)) as other:
            assert rounds.refresh(other, job.id).state == "done"
        return commit_picks(service, job, live, plan)

    monkeypatch.setattr(hurrying, "commit_picks", overtaken)
    team.answer()
    assert {turn.status for turn in team.turns.values()} == {"done"}


def test_gold_questions_keep_their_pace(rush):
    votes = [[CLASSES[vote] for vote in row] for row in POOL.predictions]
    gold = ["" if item < 2700 else CLASSES[label] for item, label in enumerate(POOL.truth)]
    header = ["id", "text", "gold", *(f"pred:h{number}" for number in range(8))]
    team = rush(pool=table(header, [(n, "text", gold[n], *votes[n]) for n in range(3000)]))
    for _ in range(60):
        team.answer()
    # The imported answers left each person owing 25, and after those it is one in ten.
    assert sum(int(item) >= 2700 for name, item in team.asked if name == "a") == 31


def test_a_lone_answer_a_skip_and_a_lull_are_not_hurried(rush, monkeypatch):
    team = rush()
    assert team.answer() and not team.answer(["a"])
    team.play(team.submissions(["a"]) | {"b": Submission(team.turns["b"].query.id, "skip")})
    assert not team.record.owes_refit
    monkeypatch.setattr(hurrying, "_SECONDS_BETWEEN_REFITS", 0)
    assert not team.answer()


def test_the_budget_is_kept_and_the_job_ends_unread(rush):
    team = rush(budget=IMPORTED + 18)
    assert [team.answer() for _ in range(5)] == [True, True, True, False, False]
    assert (team.record.state, team.record.summary.answers) == ("done", IMPORTED + 18)


def test_a_hurried_audit_ends_in_a_certificate_that_verifies(rush):
    team = rush(certify=True, tolerance=0.02, on_converged="stop")
    hurried = 0
    while team.record.state != "done":
        hurried += team.answer()
    assert hurried > 3 and len(set(team.asked)) == len(team.asked)
    file = verify.check(team.job.admin.get(f"{team.job.path}/certificate").content)
    assert file["leader"] == team.record.summary.leader
