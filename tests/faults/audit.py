"""What must hold after any fault."""

import json
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise

import pytest
from sqlalchemy import select

import ulam
from tests.search.pools import engine_of
from tests.support import wait_until
from tests.support.jobs import CLASSES, checked
from ulam.store.database import Database
from ulam.store.schema import answers


def audit_answers(crowd, *servers):
    """Each acknowledged answer is stored and exported once. Returns the log."""
    with closing(Database(servers[0].database_url)) as database, database.read() as connection:
        of_job = select(answers).where(answers.c.job_id == crowd.job)
        log = connection.execute(of_job.order_by(answers.c.revision)).all()
    assert crowd.receipts
    assert Counter(row.query_id for row in log) == {receipt.query: 1 for receipt in crowd.receipts}
    _check_leases(crowd.receipts)
    for server in servers:
        _check_export(server, crowd)
    return log


def audit(crowd, *servers):
    log = audit_answers(crowd, *servers)
    rebuilt = ulam.Search(crowd.pool.predictions, n_classes=len(CLASSES), seed=0)
    for row in log:
        rebuilt.tell(row.item, row.label, annotator=row.annotator)
    for server in servers:
        _check_posterior(server, crowd, rebuilt)


def _check_export(server, crowd):
    fields = ["query", "item", "annotator", "label", "note"]
    lines = server.admin.get(f"/v1/jobs/{crowd.job}/answers").text.splitlines()
    exported = sorted([str(answer[name]) for name in fields] for answer in map(json.loads, lines))
    assert exported == sorted([getattr(r, name) for name in fields] for r in crowd.receipts)


def _check_leases(receipts):
    """An item may go to a second person for a second opinion, but only after the first's answer."""
    by_item = defaultdict(list)
    for receipt in sorted(receipts, key=lambda receipt: receipt.shown):
        by_item[receipt.item, receipt.outputs].append(receipt)
    for holders in by_item.values():
        assert len({holder.annotator for holder in holders}) == len(holders), holders
        assert all(one.sent < following.shown for one, following in pairwise(holders)), holders


def _check_posterior(server, crowd, rebuilt):
    def caught_up():
        convergence = checked(server.admin.get(f"/v1/jobs/{crowd.job}/convergence"))
        return convergence["answers"] == len(crowd.receipts) and convergence

    # Where a fault came between an answer and its refit, the server must finish that unasked.
    convergence = wait_until(caught_up, "the summary to count every answer")
    ranking = checked(server.admin.get(f"/v1/jobs/{crowd.job}/hypotheses"))["hypotheses"]
    # An audit may have settled on another leader than the posterior's.
    leader = int(convergence["leader"].removeprefix("h"))
    assert leader == rebuilt.leader or convergence["certificate"]
    within = engine_of(rebuilt).posterior.confidence_in(leader)
    confidence = rebuilt.confidence if leader == rebuilt.leader else within
    assert convergence["confidence"] == pytest.approx(confidence, abs=1e-6)
    accuracy, _, _ = rebuilt.accuracy()
    for field, expected in {"p_best": rebuilt.p_best, "estimated_score": accuracy}.items():
        served = {hypothesis["name"]: hypothesis[field] for hypothesis in ranking}
        by_name = {f"h{number}": value for number, value in enumerate(expected)}
        assert served == pytest.approx(by_name, abs=1e-6)
