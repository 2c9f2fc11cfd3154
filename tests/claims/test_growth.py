"""Claims about traffic that are asked for again after each addition of items."""

from dataclasses import replace

import numpy as np
import pytest

from ulam.claims.shuffle import Shuffle, keys
from ulam.claims.traffic import STAKES
from ulam.kinds import kind_of
from ulam.search import gating
from ulam.search.engine import Engine
from ulam.search.options import Goal, Options
from ulam.search.population import Origins

MARGIN, RISK = 0.01, 0.3  # a large risk, so that a few runs tell


def traffic(seed, items, lead):
    """Two hypotheses that differ on half of the items. Every label is 1."""
    chances = [0.25 + lead / 2, 0.5, 0.25 - lead / 2]
    return np.array([[1, 0], [1, 1], [0, 1]], np.int8)[
        np.random.default_rng(seed).choice(3, items, p=chances)
    ]


def labelled(votes, additions, answered, seed, goal):
    """With an expert's answers on those items, in that order."""
    kind, items = kind_of("classify"), len(votes)
    origins = replace(Origins.plain(items), additions=additions)
    engine = Engine(kind, kind.pool(votes, 2, None), Options(), goal, origins)
    engine.appoint(["expert"])
    engine.ledger.extend((item, 1, "expert") for item in answered)
    none = np.zeros(items, int)
    return engine, Shuffle.of(str(seed), 1, np.arange(items), none > 0, np.ones(2), (none, none))


def gate(votes, additions, answered, seed):
    engine, shuffle = labelled(votes, additions, answered, seed, Goal(1 - RISK))
    return gating.gate_of(engine, gating.Pair(0, 1, MARGIN), shuffle)


def is_won(votes, order):
    returns = (votes[order, 0] - votes[order, 1] + MARGIN) / (1 - MARGIN)
    return np.cumprod(1 + returns[:, None] * STAKES, axis=0).mean(1).max() >= 1 / (0.95 * RISK)


def drawn(seed, start, stop):
    return start + np.argsort(keys(str(seed), np.arange(start, stop)))


def test_twelve_additions_share_one_risk():
    with_additions = as_if_new = 0
    for seed in range(40):
        votes, sizes = traffic(seed, 600, -MARGIN), range(50, 601, 50)
        by_upload = np.concatenate([drawn(seed, size - 50, size) for size in sizes])
        looks = [is_won(votes, drawn(seed, 0, size)) for size in sizes]
        passes = [
            gate(votes[:size], range(50, size, 50), range(size), seed).evidence().outcome
            == "passed"
            for size in sizes
        ]
        assert (
            passes[:6]
            == [  # later ones are too small to be told apart
                won and is_won(votes, by_upload[:size])
                for won, size in zip(looks[:6], sizes, strict=False)
            ]
        )
        with_additions, as_if_new = with_additions + any(passes), as_if_new + any(looks)
    assert with_additions <= 40 * RISK < as_if_new


def test_a_job_that_adds_items_until_it_has_its_margin_does_not_stop_at_a_lucky_order():
    goal, lucky = Goal(1 - RISK, certify=True, traffic_margin=MARGIN), 0
    for seed in range(40):
        votes = traffic(seed, 300, -MARGIN)
        engine, shuffle = labelled(votes, range(50, 300, 50), range(300), seed, goal)
        proof = engine.requirements.audit_of(shuffle)
        by_upload = np.concatenate([drawn(seed, at, at + 50) for at in range(0, 300, 50)])
        at_random, as_read = is_won(votes, drawn(seed, 0, 300)), is_won(votes, by_upload)
        shown = proof.traffic_margin(engine.pool.hypothesis_of[0]) <= MARGIN
        assert shown == (at_random and as_read)
        lucky += at_random and not as_read
    assert lucky


@pytest.mark.parametrize("seed", range(5))
def test_a_gate_that_begins_after_the_additions_needs_no_more_labels_for_them(seed):
    votes = traffic(seed, 2000, 0.1)
    order = [item for item in drawn(seed, 0, 2000).tolist() if votes[item, 0] != votes[item, 1]]
    counts = [
        next(
            count
            for count in range(0, len(order), 10)
            if gate(votes, additions, order[:count], seed).evidence().outcome == "passed"
        )
        for additions in ((), (500, 1000, 1500))
    ]
    assert counts[1] <= counts[0] + 10


def test_labels_on_the_old_items_alone_do_not_pass_a_pool_that_has_grown():
    votes = np.vstack([traffic(0, 300, 0.4), traffic(1, 3000, -0.2)])
    assert gate(votes[:300], (), range(300), 0).evidence().outcome == "passed"
    assert gate(votes, [300], range(300), 0).evidence().outcome == "undecided"
