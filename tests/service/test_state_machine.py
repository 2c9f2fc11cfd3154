"""Random runs of lease, answer, correct, undo, skip and expire, against a plain model of them."""

from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import update

import ulam
from tests.service.drivers import Driver, refusal, table
from tests.support.jobs import CLASSES
from ulam.store.database import Database
from ulam.store.schema import leases

NAMES = ["a", "b", "c"]
VOTES = [[int(item > cut) for cut in range(5)] for item in range(1, 5)] * 2
POOL = table(
    ["id", *(f"pred:t{cut}" for cut in range(5))],
    [[item, *(CLASSES[vote] for vote in votes)] for item, votes in enumerate(VOTES)],
)
SEARCH = {"target": "exact", "noise": 0.3}


class Labelling(RuleBasedStateMachine):
    def __init__(self, server, database):
        super().__init__()
        self.database = database
        self.job = Driver.create(server, POOL, on_converged="continue", **SEARCH)
        self.people = {name: self.job.annotator(name) for name in NAMES}
        self.asked = {}  # query id: annotator and query
        self.holding = {}  # annotator: query
        self.standing = {}  # query id: label and note
        self.skipped = set()

    def take(self, name, turn):
        if name in self.holding:
            assert turn["query"] == self.holding[name]
        elif turn["status"] == "query":
            query = turn["query"]
            assert query["item"] not in [held["item"] for held in self.holding.values()]
            assert query["id"] not in self.standing.keys() | self.skipped
            earlier = {
                q["id"]
                for who, q in self.asked.values()
                if (who, q["item"]) == (name, query["item"])
            }
            assert earlier <= {query["id"]}
            self.holding[name], self.asked[query["id"]] = query, (name, query)
        elif turn["status"] == "wait":
            assert self.holding

    def any_query(self, data):
        return self.asked[list(self.asked)[-1 - data % len(self.asked)]]

    def release(self, name, query):
        if self.holding.get(name, {}).get("id") == query["id"]:
            del self.holding[name]

    @rule(name=st.sampled_from(NAMES))
    def lease(self, name):
        self.take(name, self.people[name].ask())

    @precondition(lambda self: self.asked)
    @rule(
        age=st.integers(0, 9), label=st.sampled_from(CLASSES), note=st.sampled_from([None, "why"])
    )
    def answer_or_correct(self, age, label, note):
        name, query = self.any_query(age)
        if self.standing.get(query["id"]) != (label, note):
            self.release(name, query)
        self.standing[query["id"]] = label, note
        self.take(name, self.people[name].answer(query, label, note=note))

    @precondition(lambda self: self.asked)
    @rule(age=st.integers(0, 9))
    def undo(self, age):
        name, query = self.any_query(age)
        self.standing.pop(query["id"], None)
        self.take(name, self.people[name].undo(query))

    @precondition(lambda self: self.asked)
    @rule(age=st.integers(0, 9))
    def skip(self, age):
        name, query = self.any_query(age)
        if query["id"] in self.standing:
            refusal(self.people[name].client.post(f"/v1/queries/{query['id']}/skip"), 409)
            return
        self.release(name, query)
        self.skipped.add(query["id"])
        self.take(name, self.people[name].skip(query))

    @precondition(lambda self: self.holding)
    @rule(which=st.integers(0, 2))
    def expire(self, which):
        query = self.holding.pop(sorted(self.holding)[which % len(self.holding)])
        with self.database.write() as connection:
            connection.execute(
                update(leases).where(leases.c.query_id == query["id"]).values(expires_at=0)
            )

    @invariant()
    def the_answers_and_the_posterior_are_the_models(self):
        exported = self.job.lines("answers")
        assert len(exported) == len(self.standing)
        assert {row["query"]: (row["label"], row["note"]) for row in exported} == self.standing
        search = ulam.Search(VOTES, **SEARCH)
        for query_id, (label, _) in self.standing.items():
            name, query = self.asked[query_id]
            search.tell(int(query["item"]["id"]), CLASSES.index(label), name)
        status = self.job.get("convergence")
        assert status["answers"] == len(self.standing)
        assert status["confidence"] == pytest.approx(search.confidence)


@pytest.mark.slow
def test_labelling_follows_its_model(any_server):
    quick_and_seeded = settings(
        max_examples=12,
        stateful_step_count=40,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with closing(Database(any_server.database_url)) as database:
        run_state_machine_as_test(
            lambda: Labelling(any_server, database), settings=quick_and_seeded
        )
