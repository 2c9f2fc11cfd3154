"""Two columns against each other: the estimated difference, and the gate."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
import scipy

from ulam.arrays import Indices, Mask
from ulam.claims.gate import CANDIDATE, Gate, Lateness, Trial
from ulam.claims.shuffle import Shuffle
from ulam.claims.traffic import Traffic
from ulam.schemas.decisions import Comparison, GateResult
from ulam.search import slices
from ulam.search.audit_cost import simulated_averages, simulated_labels
from ulam.search.engine import Engine
from ulam.search.gate_wording import Obstacles, in_words
from ulam.search.growth import Growth
from ulam.search.population import Population

MOST_GROWTH = 100  # how many times larger a pool is ever said to need to be
ENOUGH_TO_SIZE = 30  # labels, before which the gap is too much of a guess to say that

Result = TypeVar("Result", bound=Comparison)


class Pair(NamedTuple):
    candidate: int  # a column
    baseline: int
    margin: float
    where: Mask | None = None  # the items to compare them on, if not all
    criterion: str | None = None


class PairNames(NamedTuple):
    candidate: str
    baseline: str
    metric: str
    where: str | None = None


def items_of(engine: Engine, pair: Pair) -> Mask:
    items = engine.population.origins.present(pair.candidate, pair.baseline)
    return items if pair.where is None else items & pair.where


def compare(engine: Engine, pair: Pair, names: PairNames) -> Comparison:
    """By the labels that count, on the items that neither can have been fitted to."""
    return _on_the_scale(engine, _compared(engine, pair, names))


def _on_the_scale(engine: Engine, found: Result) -> Result:
    figures = found.model_dump(include={"difference", "low", "high"})
    return found.model_copy(update={k: engine.kind.scale.span * v for k, v in figures.items()})


def _compared(engine: Engine, pair: Pair, names: PairNames) -> Comparison:
    population, items, warnings = engine.population, items_of(engine, pair), []
    arrival = population.arrivals[engine.pool.hypothesis_of[list(pair[:2])]].max()
    unseen = items & (population.origins.seen_by > arrival)
    if unseen[engine.pool.item_of].any():
        items = unseen
    else:
        warnings.append(
            "Every item, or its group, had a label before one of the two was added, so this "
            "flatters one that was tuned on those labels."
        )
    side = engine
    if (
        not (items.all() and engine.ledger.counted.all())
        or engine.kind.realizable
        or pair.criterion
    ):
        part = slices.of_slice(engine, np.flatnonzero(items), pair.criterion)
        side = slices.with_answers(part, engine.ledger, counted=True)
    gaps = side.gaps(np.array([pair.baseline]), behind=pair.candidate)
    assert gaps is not None
    if engine.goal.on_traffic:
        candidate, baseline = side.pool.hypothesis_of[list(pair[:2])].tolist()
        gaps = side.sampling.gaps(gaps, np.array([baseline]), candidate)
    difference, low, high = (float(each[0]) for each in gaps)
    return Comparison(
        **names._asdict(),
        margin=pair.margin,
        scale=engine.kind.scale[:2],
        criterion=pair.criterion,
        probability=_probability(difference, low, high, pair.margin, 0.025),
        difference=difference,
        low=low,
        high=high,
        scope=engine.goal.scope,
        labels_by=engine.ledger.labels_by,
        items=int(items.sum()),
        warnings=warnings,
    )


def _probability(difference: float, low: float, high: float, margin: float, tail: float) -> float:
    """Of being within the margin, by a normal curve that leaves this tail beyond each end."""
    lead = difference + margin + 1e-9
    reach = difference - low if lead > 0 else high - difference
    return float(scipy.special.ndtr(-scipy.special.ndtri(tail) * lead / (reach + 1e-12)))


def gate_of(engine: Engine, pair: Pair, shuffle: Shuffle | None) -> Gate:
    """With no shuffle, the labels are read in a way that no order could change."""
    near = engine.population.on(pair.criterion).around(engine.pool.hypothesis_of[pair.candidate])
    goal, whole = engine.goal, near.part(items_of(engine, pair))
    if whole is None:
        raise ValueError("no such item has a prediction from both hypotheses")
    seed, part_of_risk = shuffle.of_pair(*pair[:2], goal.on_traffic) if shuffle else (None, 0.95)
    if shuffle is None and not goal.on_traffic:
        shuffle = replace(engine.new_shuffle("", 1), known=near.units)

    @cache
    def trial(items: Population, on_traffic: bool) -> Trial:
        test = items.audit(shuffle) if shuffle and not on_traffic else items.traffic(seed)
        ours, theirs = items.pool.hypothesis_of[list(pair[:2])].tolist()
        risk = goal.risk * part_of_risk
        also = None
        if seed and isinstance(test, Traffic):
            also = Growth(engine.population, engine.ledger, items.units, test).as_read
        return Trial(test, items.scoring, (ours, theirs), items.units, risk, also)

    arrivals = engine.population.arrivals[engine.pool.hypothesis_of[list(pair[:2])]].tolist()
    parts = {arrival: whole.unseen(arrival) for arrival in arrivals}
    sides = (trial(part, goal.on_traffic) if part else None for part in map(parts.get, arrivals))
    later = parts[max(arrivals)] if len(parts) > 1 else None
    lateness = Lateness(next(sides), next(sides), trial(later, True) if later else None)
    check = _model_check(engine, pair) if engine.pool.averages else None
    return Gate(
        trial(whole, goal.on_traffic), lateness, engine.ledger.consensus, pair.margin, check
    )


def _model_check(engine: Engine, pair: Pair) -> Callable[[int], bool]:
    """Whether the model, which allows for raters' leniency and noise, is as sure of one side."""
    items = np.flatnonzero(items_of(engine, pair))
    side = cache(lambda: slices.of_slice(engine, items, pair.criterion))

    def agrees(winner: int) -> bool:
        if not engine.raters_differ:
            return True
        own = slices.with_answers(side(), engine.ledger, counted=True)
        gaps = own.gaps(np.array([pair.baseline]), behind=pair.candidate)
        assert gaps is not None
        difference, low, high = (float(each[0]) for each in gaps)
        chance = _probability(difference, low, high, pair.margin, 0.025)
        return (chance if winner == CANDIDATE else 1 - chance) >= engine.goal.at_each_look

    return agrees


def gate(engine: Engine, pair: Pair, names: PairNames, shuffle: Shuffle | None) -> GateResult:
    engine.require("gate")
    found, comparison = gate_of(engine, pair, shuffle), _compared(engine, pair, names)
    evidence, labels = found.evidence(), engine.ledger.consensus()
    (low, high), trial = evidence.interval(), found.trials[0]
    lead = None
    if not engine.settings.by_class:
        drawn = np.full(len(trial.units), shuffle is not None)
        lead = trial.lead(labels.part(trial.units), drawn)
    difference = float(np.clip(comparison.difference if lead is None else lead, low, high))
    result = GateResult(
        **comparison.model_dump(exclude={"difference", "low", "high", "probability", "items"}),
        difference=difference,
        low=low,
        high=high,
        probability=_probability(difference, low, high, pair.margin, engine.goal.risk),
        items=int(items_of(engine, pair).sum()),
        outcome=evidence.outcome,
        risk=engine.goal.risk,
        answers_needed=None,
        collecting=False,
        text="",
    )
    obstacles = Obstacles()
    if result.outcome == "undecided":
        ahead = found if shuffle else gate_of(engine, pair, engine.new_shuffle("trial", 1))
        result.answers_needed, result.items_needed = _forecast(engine, pair, ahead, result)
        obstacles = Obstacles(
            unchecked=found.lacks_second_opinions() and not evidence.held_back,
            held_back=evidence.held_back,
            lone=len(np.unique(engine.ledger.annotators)) < 2,
            picked=found.whole.picked(labels),
            late=found.lateness.candidate is not found.whole,
        )
    result.text = in_words(result, obstacles, engine.kind.scale)
    return _on_the_scale(engine, result)


def _forecast(
    engine: Engine, pair: Pair, found: Gate, result: GateResult
) -> tuple[int, int | None]:
    """The further answers that it is likely to take, and the further items if it lacks any."""
    if found.lacks_second_opinions():
        return max(math.ceil(len(found.unchecked()) / 3), 1), None
    plays = sorted(map(found.play, _simulations(engine, pair, found)), key=lambda play: play[0])
    answers = plays[len(plays) // 2][0]
    undecided = [evidence for _, evidence in plays if evidence.outcome == "undecided"]
    # While labels may well decide it, nobody should be sent for more items.
    labelled = engine.ledger.consensus().current[found.whole.units[found.whole.differing]] >= 0
    guessing = found.lateness.candidate and labelled.sum() < min(ENOUGH_TO_SIZE, len(labelled))
    if guessing or len(undecided) < len(plays) - 1 or not engine.goal.on_traffic:
        return max(answers, 1), None
    # An interval narrows with the root of the items, until it is clear of the margin.
    low, high = undecided[len(undecided) // 2].interval()
    growth = ((high - low) / (abs(low + high + 2 * result.margin) + 1e-9)) ** 2
    items = math.ceil(result.items * (min(max(growth, 1.1), MOST_GROWTH) - 1))
    return max(answers + items * len(found.whole.differing) // result.items, 1), items


def _simulations(engine: Engine, pair: Pair, found: Gate) -> Iterator[Indices]:
    if not engine.pool.averages:
        return simulated_labels(engine)
    if pair.criterion:
        engine = slices.on_criterion(engine, pair.criterion)
    return simulated_averages(engine, found.whole.units[found.whole.differing])
