"""What holds for every kind of job. Each runs on its pool in `examples.py`."""

import json
from itertools import combinations
from typing import get_args

import numpy as np
import pytest

from tests.kinds.examples import BEST, EXAMPLES, N_ITEMS
from ulam import verify
from ulam.claims.scoring import Names
from ulam.kinds import KINDS, kind_of
from ulam.schemas.choices import Capability, Task
from ulam.schemas.jobs import JobSettings
from ulam.search import certifying, gating, slices, snapshot
from ulam.search.engine import Engine
from ulam.search.metrics import ACCURACY
from ulam.search.options import Goal, Options
from ulam.search.strategies import STRATEGIES

EVERY = np.arange(4)


class Job:
    """A kind's example, and a careful person to answer its questions."""

    def __init__(self, kind):
        self.kind, self.example = kind, EXAMPLES[kind.task, kind.target]()
        self.pool = self.pool_of(self.example.predictions)
        self.n_outputs = int(self.example.predictions.max()) + 1 if kind.outputs else 0

    def pool_of(self, predictions, gold=None):
        return self.kind.pool(predictions, self.example.n_classes, gold)

    def engine(self, pool=None, certify=False, precision=None, scope="traffic", **options):
        goal = Goal(certify=certify, precision=precision, scope=scope)
        return Engine(self.kind, pool or self.pool, Options(**options), goal)

    def label(self, unit):
        return self.example.answer(self.pool.items_of(unit), self.kind.outputs_of(unit))

    def units(self):
        """Every one that can be asked about."""
        if not self.pool.paired:
            return list(range(self.pool.n_units))
        shown = (
            combinations(np.unique(row[row >= 0]).tolist(), 2) for row in self.example.predictions
        )
        return [self.kind.unit_of(item, pair) for item, pairs in enumerate(shown) for pair in pairs]

    def answers(self, who):
        return [(unit, self.label(unit), who) for unit in self.units()]

    def around(self, hypothesis):
        """The scoring for claims about it, and a careful person's label for each of its units."""
        (pool, units), engine = self.pool.around(hypothesis), self.engine()
        engine.tell(self.answers("a"))
        return self.kind.scoring(pool, ACCURACY), engine.ledger.consensus().current[units].clip(0)

    def run(self, engine, most=10_000, go_on=False):
        """The answers that it gave, until the goal or the limit was reached."""
        given = []
        while len(given) < most:
            if engine.shuffle_due:
                engine.aim(engine.goal, engine.new_shuffle("seed", 1))
            if (question := engine.question("a", go_on=go_on)) is None:
                break
            given.append((question.unit, self.label(question.unit), "a"))
            engine.tell(given[-1:])
        return given

    def refused(self, capability, start):
        """Whether the kind refuses this. If so, `start` must raise the kind's reason."""
        reason = self.engine().refusals.get(capability)
        if reason:
            with pytest.raises(ValueError) as refusal:
                start()
            assert str(refusal.value) == reason
        return bool(reason)


@pytest.fixture(scope="module", params=KINDS, ids=lambda kind: f"{kind.task}-{kind.target}")
def job(request):
    return Job(request.param)


@pytest.fixture
def answered(job):
    """An engine after a dozen answers, and those answers."""
    engine = job.engine()
    return engine, job.run(engine, 12, go_on=True)


def beliefs(engine):
    posterior = engine.posterior
    confidences = [posterior.confidence_in(hypothesis) for hypothesis in EVERY]
    asked = engine.pool.around(0)[1]
    estimates = [*posterior.scores(EVERY), *(each[asked] for each in posterior.labels())]
    return np.hstack([engine.leader, engine.p_best, confidences, *estimates])


def test_every_task_has_a_kind_and_every_kind_an_example():
    assert {kind.task for kind in KINDS} == set(get_args(Task))
    assert sorted((kind.task, kind.target) for kind in KINDS) == sorted(EXAMPLES)


def test_it_describes_itself_in_terms_that_the_service_knows(job):
    kind = job.kind
    assert kind_of(kind.task, kind.target) is kind
    assert set(kind.settings) <= JobSettings.model_fields.keys()
    assert Options().strategy in kind.strategies and set(kind.strategies) <= STRATEGIES.keys()
    assert all(kind.words[:5]) and "{shares}" in kind.words.unread
    for capability, reason in job.engine().refusals.items():
        assert capability in get_args(Capability)
        assert reason and not reason.endswith(".")  # The service adds the full stop.


def test_a_unit_and_what_it_shows_name_each_other(job):
    kind, pool = job.kind, job.pool
    assert pool.n_items == N_ITEMS and pool.n_units == len(job.units())
    for unit in job.units():
        assert kind.is_question(unit, N_ITEMS, job.n_outputs)
        item, outputs = int(pool.items_of(unit)), kind.outputs_of(unit)
        assert len(outputs) == len(kind.outputs)
        assert set(outputs) <= set(job.example.predictions[item])
        assert kind.unit_of(item, outputs) == unit


def test_gains_lie_within_their_bounds_and_change_sign_with_the_sides(job):
    scoring, given = job.around(0)
    units = np.arange(len(given))
    low, high = scoring.bounds(0, EVERY, units)
    assert (low >= -1).all() and (high <= 1).all()
    for label in np.unique(given):
        labels = np.full(len(units), label)
        gains = scoring.gains(0, EVERY, units, labels)
        assert ((low <= gains) & (gains <= high)).all() and not gains[:, 0].any()
        assert gains[:, 2] == pytest.approx(-scoring.gains(2, EVERY, units, labels)[:, 0])


def test_gains_add_up_to_the_difference_in_true_scores(job):
    (scoring, labels), (*_, scores, leads) = job.around(0), job.example
    gains = scoring.gains(0, EVERY, np.arange(len(labels)), labels)
    leads = scores - scores[0] if leads is None else leads
    assert gains.sum(0) / N_ITEMS == pytest.approx(leads, abs=1e-6)
    assert 0.1 * N_ITEMS <= scoring.too_far(0.1) <= 0.1 * N_ITEMS + 1


def test_a_search_finds_the_best_without_asking_everything(job):
    engine = job.engine()
    assert engine.converged is None
    given = job.run(engine)
    assert engine.converged == BEST and BEST in engine.contenders
    assert len(given) < job.pool.n_units / 2


def test_each_of_its_strategies_leads_to_the_best(job):
    for strategy in job.kind.strategies:
        engine = job.engine(strategy=strategy, budget=45)
        job.run(engine, go_on=True)
        assert engine.leader == BEST, strategy


def test_beliefs_are_probabilities(answered):
    engine, _ = answered
    posterior = engine.posterior
    assert posterior.p_best.sum() == pytest.approx(1)
    assert all(0 <= posterior.confidence_in(h) <= 1 for h in EVERY)
    for mean, low, high in (posterior.scores(EVERY), posterior.annotator_errors()):
        assert ((low <= mean) & (mean <= high)).all()
    labels, chance = posterior.labels()
    assert labels.size == engine.pool.n_units and ((chance >= 0) & (chance <= 1)).all()


def test_the_same_seed_asks_the_same_questions(job, answered):
    assert job.run(job.engine(), 12, go_on=True) == answered[1]


def test_beliefs_do_not_depend_on_the_order_of_the_answers(job, answered):
    (one_by_one, given), at_once = answered, job.engine()
    at_once.tell(reversed(given))
    assert beliefs(at_once) == pytest.approx(beliefs(one_by_one), abs=1e-3)


def test_a_retracted_answer_leaves_no_trace(job, answered):
    engine, given = answered
    before = beliefs(engine)
    unit, label, _ = given[0]
    engine.tell([mistake := (unit, (label + 1) % job.pool.n_classes, "b")])
    assert (beliefs(engine) != before).any()
    engine.retract(*mistake)
    assert beliefs(engine) == pytest.approx(before, abs=1e-3)


def test_a_restored_snapshot_goes_on_as_the_original_does(job, answered):
    (engine, _), restored = answered, job.engine()
    snapshot.restore(restored, snapshot.to_bytes(engine))
    assert beliefs(restored) == pytest.approx(beliefs(engine))
    assert job.run(restored, 3, go_on=True) == job.run(engine, 3, go_on=True)


def test_nobody_is_asked_what_is_answered_skipped_or_held(job):
    engine, asked = job.engine(), []
    for turn in range(12):
        asked.append(unit := engine.question("a", pending=asked[2::3]).unit)
        if turn % 3 == 0:
            engine.tell([(unit, job.label(unit), "a")])
        elif turn % 3 == 1:
            engine.skip(unit, "a")
    assert len(set(asked)) == 12


def test_a_programs_answers_alone_make_no_claim(job):
    engine = job.engine()
    engine.tell(job.answers("llm"), machine=True)
    assert engine.converged is None and engine.question("a", go_on=False) is not None


def test_a_hypothesis_that_is_ruled_out_cannot_lead(job):
    engine = job.engine(prior=EVERY != BEST)
    job.run(engine, 12, go_on=True)
    assert engine.leader != BEST and engine.p_best[BEST] == 0


def test_copies_of_a_hypothesis_share_its_chance(job):
    engine = job.engine(job.pool_of(job.example.predictions[:, [*EVERY, BEST]]))
    job.run(engine)
    assert engine.converged == BEST and engine.p_best[BEST] == engine.p_best[-1] > 0.4


def test_a_slice_is_ranked_by_its_own_answers(job):
    engine, items = job.engine(), np.arange(0, N_ITEMS, 2)
    engine.tell(job.answers("a"))
    side = slices.of_slice(engine, items)
    part = slices.with_answers(side, engine.ledger)
    assert part.leader == BEST and len(part.ledger) == side.units.size
    assert set(job.pool.items_of(side.units[part.ledger.units])) <= set(items)


def test_its_certificate_verifies_or_it_refuses_to_certify(job):
    if job.refused("certify", lambda: job.engine(certify=True)):
        return
    engine = job.engine(certify=True)
    job.run(engine)
    counts = N_ITEMS, len(EVERY), job.pool.n_classes, job.n_outputs
    items, hypotheses, classes, outputs = ([str(n) for n in range(count)] for count in counts)
    names = Names("job", items, hypotheses, job.kind.classes or classes, outputs)
    text = b"".join(certifying.certificate(engine, names))
    assert engine.certified == BEST and json.loads(text)["leader"] == str(BEST)
    assert verify.statement(verify.check(text))


def test_its_gate_decides_both_ways_or_it_refuses_to_gate(job):
    engine, names = job.engine(), gating.PairNames("new", "old", "accuracy")

    def outcome(candidate, baseline):
        return gating.gate(engine, gating.Pair(candidate, baseline, 0.01), names, None).outcome

    if job.refused("gate", lambda: outcome(BEST, 0)):
        return
    assert outcome(BEST, 0) == outcome(0, BEST) == "undecided"
    engine.tell(job.answers("a"))
    assert (outcome(BEST, 0), outcome(0, BEST)) == ("passed", "failed")


def test_its_measured_score_is_right_or_it_refuses_to_measure(job):
    if job.refused("measure", lambda: job.engine(precision=0.1)):
        return
    engine = job.engine(precision=0.15, scope="pool", prior=EVERY == 0)
    job.run(engine)
    measured, scale = engine.measured, job.kind.scale
    assert measured.low <= scale.low + scale.span * job.example.scores[0] <= measured.high
    assert measured.high - measured.low <= scale.span * 0.3 + 1e-9
