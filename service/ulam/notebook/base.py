"""What every public search offers, whatever its questions look like."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.certificate import committed
from ulam.claims.measurement import MeasuredScore
from ulam.claims.scoring import Names
from ulam.claims.shuffle import Shuffle
from ulam.kinds import Kind
from ulam.notebook.described import Described
from ulam.schemas.decisions import GateResult
from ulam.search import certifying, gating, ranking, slices, snapshot
from ulam.search import validation as check
from ulam.search.annotators import AnnotatorReport
from ulam.search.engine import Engine
from ulam.search.gating import Pair
from ulam.search.options import Goal, Options
from ulam.search.posterior import Estimate
from ulam.search.requirements import ByDraws
from ulam.search.warnings import warnings

if TYPE_CHECKING:
    import pandas


class Cheapest(NamedTuple):
    hypothesis: Any
    probability: float  # that it is within the tolerance of the best


class BaseSearch:
    def __init__(
        self, kind: Kind, given: Described, options: Options, goal: Goal, group: Any = None
    ) -> None:
        spread = given.hypotheses.spread
        options = options._replace(
            prior=spread("prior", options.prior, 1), costs=spread("costs", options.costs, np.nan)
        )
        self._engine = Engine(kind, given.pool, options, goal, given.origins(group))
        self._given = given
        self._held: dict[str, int] = {}  # each annotator's open query
        self._void: Shuffle | None = None  # the last, if the labels that count have changed since

    def __repr__(self) -> str:
        engine = self._engine
        return (
            f"<{type(self).__name__} of {engine.pool.n_items:,} items × {engine.pool.n_columns:,} "
            f"hypotheses: answers={len(engine.ledger)}, leader={self.leader!r}, "
            f"confidence={self.confidence:.3f}>"
        )

    @property
    def _current(self) -> Engine:
        """With its shuffle, once that is due."""
        if self._engine.shuffle_due:
            self._shuffle()
        return self._engine

    def _shuffle(self) -> None:
        engine, last = self._engine, self._void
        seed = f"{last.seed}+" if last else f"{engine.settings.seed:016x}"
        shuffle = engine.new_shuffle(seed, attempt=last.attempt + 1 if last else 1)
        engine.aim(engine.goal, shuffle.following(last) if last else shuffle)

    def _appoint(self, annotator: str) -> None:
        engine, before = self._engine, self._engine.ledger.counted
        engine.appoint((earlier := engine.ledger.experts) | {annotator})
        if engine.shuffle and (engine.ledger.counted != before).any():
            self._void = replace(engine.shuffle, had_experts=bool(earlier))
            engine.aim(engine.goal, None)

    def _ask(
        self, annotator: str, pending: Iterable[int] | None, expert: bool = False
    ) -> int | None:
        self._held.pop(check.annotator_name(annotator), None)
        if expert:
            self._appoint(annotator)
        held, goal = self._held.values() if pending is None else pending, self._engine.goal
        ends = goal.certify or goal.precision is not None
        question = self._current.question(annotator, held, go_on=not ends)
        if question and pending is None:
            self._held[annotator] = question.unit
        return question.unit if question else None

    def _tell(
        self, unit: int, label: int, annotator: str, machine: bool, expert: bool = False
    ) -> None:
        if expert and machine:
            raise ValueError("a machine cannot be an expert")
        if expert and check.annotator_name(annotator) not in self._engine.ledger.experts:
            self._appoint(annotator)
        self._engine.tell([(unit, label, check.annotator_name(annotator))], machine=machine)
        self._release(unit, annotator)

    def _retract(self, unit: int, label: int, annotator: str, machine: bool) -> None:
        self._engine.retract(unit, label, check.annotator_name(annotator), machine=machine)

    def _skip(self, unit: int, annotator: str | None) -> None:
        name = None if annotator is None else check.annotator_name(annotator)
        self._engine.skip(unit, name)
        self._release(unit, name)

    def _release(self, unit: int, annotator: str | None) -> None:
        for name in list(self._held) if annotator is None else [annotator]:
            if self._held.get(name) == unit:
                del self._held[name]

    def _item(self, item: int) -> int:
        return check.whole("item", item, 0, self._engine.pool.n_items - 1)

    def _chosen(self, hypotheses: ArrayLike | None) -> Indices:
        columns = self._engine.pool.hypothesis_of
        if hypotheses is None:
            return columns
        return columns[self._given.hypotheses.numbers("hypotheses", hypotheses)]

    def refit(self) -> None:
        """Take in the latest answers now. Every read does this by itself."""
        self._engine.refit()

    @property
    def hypotheses(self) -> list[Any]:
        """Their names, or numbers, in the order of every array that has one for each."""
        return list(self._given.hypotheses.names)

    @cached_property
    def ids(self) -> list[str]:
        """Each row's id, as a table gave it, or else its number."""
        return list(self._given.ids or map(str, range(self._engine.pool.n_items)))

    @property
    def texts(self) -> Sequence[str] | None:
        """Each row's text, to show to whoever answers, if a table gave any."""
        return self._given.texts

    @property
    def leader(self) -> Any:
        """The hypothesis to choose now; None only if there are none."""
        return self._given.hypotheses.name(self._current.leader)

    @property
    def confidence(self) -> float:
        """The probability that the leader is within the tolerance of the best, or exactly right."""
        return self._current.confidence

    @property
    def p_best(self) -> Floats:
        """Each hypothesis's probability of being the best. Duplicates share theirs."""
        return self._current.p_best

    @property
    def contenders(self) -> NDArray[Any]:
        """The hypotheses that may still be the right choice."""
        return self._given.hypotheses.of(self._current.contenders)

    @property
    def certified(self) -> Any:
        """The hypothesis that the audit has certified, or None.

        If the experts, or else these people, had answered everything, no other would be more than
        `tolerance` ahead of it. The chance that this is false is at most 1 − `confidence`.
        """
        return self._given.hypotheses.name(self._current.certified)

    @property
    def traffic_margin(self) -> float | None:
        """Once one is certified: on traffic like the pool, no rival is further ahead than this."""
        progress = certifying.audit_progress(self._current)
        return progress.traffic_margin if progress else None

    @property
    def commitment(self) -> str | None:
        """Once draws begin, a digest of what they depend on, for `ulam verify --commitment`."""
        if (shuffle := self._current.shuffle) is None:
            return None
        sealed = committed(shuffle, self._engine.in_the_running, self._given.hypotheses.texts)
        return str(sealed.fields["commitment"])

    @property
    def measured(self) -> MeasuredScore | None:
        """With `precision`, the leader's score by people's labels, once there are enough draws."""
        score = self._current.measured
        return score and replace(score, hypothesis=self.leader)

    @property
    def cheapest(self) -> Cheapest | None:
        """With `costs`, the cheapest hypothesis that is probably within the tolerance of the best.

        It has `hypothesis` and `probability`. The search asks what decides it.
        """
        found = self._current.cheapest
        return found and Cheapest(self._given.hypotheses.name(found.hypothesis), found.probability)

    @property
    def halted(self) -> str | None:
        """Why the search cannot go on, if it cannot."""
        return self._current.halted

    def ranking(self, criterion: str | None = None) -> "pandas.DataFrame":
        """A row for each hypothesis, best first, with the label model's estimates. Needs pandas.

        Args:
            criterion: Rank them by this one alone, where there are criteria.

        Example:
            >>> search = ulam.Search({"old": ["a", "a"], "new": ["a", "b"], "gold": ["a", "b"]})
            >>> search.ranking().name.tolist()
            ['new', 'old']
        """
        import pandas

        engine, names = self._current, self._given.hypotheses
        if criterion is not None:
            engine = slices.on_criterion(engine, criterion)
        unread = (self._given.predictions < 0).mean(axis=0)
        records = ranking.records_of(engine, np.arange(len(unread)), unread)
        table = pandas.DataFrame(records).drop(columns=["column", "retired"])
        table.insert(0, "name", names.of(records["column"]))
        if engine.options.costs is not None:
            table["cost"] = np.asarray(engine.options.costs, float)[records["column"]]
        return table

    def gate(
        self,
        candidate: Any,
        baseline: Any,
        margin: float | None = None,
        *,
        criterion: str | None = None,
        where: Any = None,
        collect: bool = False,
    ) -> GateResult:
        """Whether the answers show that one hypothesis is no more than a margin behind another.

        Its `outcome` is `passed`, `failed` or `undecided`, however often you look.

        Args:
            candidate: The hypothesis that you would ship.
            baseline: The one that it would replace.
            margin: How far behind it may be, as a share like `tolerance`. The default is 0.01,
                or 0.05 for ratings and 0.1 for preferences.
            criterion: Compare them on this one alone, where there are criteria.
            where: Only these items: true or false for each, or a table's `COLUMN=VALUE`.
            collect: Have `ask` serve this gate first, until it is decided.

        Example:
            >>> search = ulam.Search({"old": ["a", "b"] * 200, "new": ["a"] * 400})
            >>> while search.gate("new", "old", collect=True).outcome == "undecided":
            ...     search.tell(search.ask(), "b", expert=True)
            >>> search.gate("new", "old").outcome
            'failed'
        """
        engine, names = self._current, self._given.hypotheses
        pair = Pair(
            names.number("candidate", candidate),
            names.number("baseline", baseline),
            check.fraction(
                "margin", engine.kind.tolerance if margin is None else margin, 1, zero=True
            ),
            None if where is None else self._where(where),
            criterion,
        )
        engine.require("gate")
        if not gating.items_of(engine, pair)[engine.pool.item_of].any():
            raise ValueError("where leaves no item to compare them on")
        if collect:
            if engine.shuffle is None:
                self._shuffle()
            engine.request([ByDraws("audit", gating.gate_of(engine, pair, engine.shuffle))])
        metric, _, label = engine.options.metric.partition(":")
        metric = metric if metric != "accuracy" else engine.kind.words.metric
        metric += f":{self._given.classes.texts[int(label)]}" if label else ""
        named = gating.PairNames(names.texts[pair.candidate], names.texts[pair.baseline], metric)
        named = named._replace(where=where if isinstance(where, str) else None)
        result = gating.gate(engine, pair, named, engine.shuffle)
        result.collecting = collect and result.outcome == "undecided"
        return result

    def _where(self, where: Any) -> Mask:
        if isinstance(where, str):
            column, _, wanted = where.partition("=")
            return np.array([str(one) == wanted for one in self._given.values("where", column)])
        if (chosen := np.array(self._given.values("where", where))).dtype != bool:
            raise ValueError("where needs true or false for each item")
        return chosen

    def save_certificate(self, path: str | os.PathLike[str], name: str = "Untitled job") -> None:
        """Write the file that `ulam verify` checks. It raises ValueError until one is certified.

        Args:
            path: Where to write it.
            name: What the file calls this search.

        Example:
            >>> search = ulam.Search([[0, 1]] * 400, gold=[1] * 400, certify=True)
            >>> search.save_certificate("certificate.json")
        """
        given = self._given
        outputs = [str(output) for output in given.outputs]
        names = Names(name, self.ids, given.hypotheses.texts, given.classes.texts, outputs)
        if (parts := certifying.certificate(self._current, names)) is None:
            raise ValueError("nothing is certified: set certify, and answer until ask gives None")
        Path(path).expanduser().write_bytes(b"".join(parts))

    def accuracy(self, hypotheses: ArrayLike | None = None) -> Estimate:
        """The label model's guess at the share of items that each gets right: (mean, low, high).

        Args:
            hypotheses: Those wanted, or None for all.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]], gold=[1, 1])
            >>> search.accuracy().mean.round(2).tolist()
            [0.5, 1.0]
        """
        return self._engine.posterior.accuracy(self._chosen(hypotheses))

    def scores(self, hypotheses: ArrayLike | None = None) -> Estimate:
        """The same in the search's metric.

        Args:
            hypotheses: Those wanted, or None for all.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]], gold=[0, 1], metric="precision:1")
            >>> search.scores().mean.round(2).tolist()
            [1.0, 0.5]
        """
        scale, shares = (
            self._engine.kind.scale,
            self._engine.posterior.scores(self._chosen(hypotheses)),
        )
        return Estimate(*(scale.low + scale.span * each for each in shares))

    def annotators(self) -> list[AnnotatorReport]:
        """Every person with a standing answer, by name."""
        return self._engine.annotators()

    def answers_needed(self, confidence: float = 0.95) -> int | None:
        """About how many more answers reach this confidence. None if too soon to say, or never.

        Args:
            confidence: The goal.

        Example:
            >>> ulam.Search([[0, 1], [1, 1]], gold=[1, 1]).answers_needed(0.95)
            0
        """
        if check.fraction("confidence", confidence, 1) <= self.confidence:
            return 0
        forecast = self._engine.forecast(confidence)
        return forecast.likely if forecast else None

    def answers_to_certify(self) -> int | None:
        """About how many more answers a certificate would take, or None if none can be had.

        Example:
            >>> ulam.Search([[0, 1]] * 400, gold=[1] * 400).answers_to_certify()
            0
        """
        return (
            0
            if self._current.certified is not None
            else certifying.answers_to_certify(self._engine, 1)
        )

    def warnings(self, annotators: int = 1) -> list[str]:
        """What may go wrong with these settings on this pool, and with the answers so far.

        Args:
            annotators: How many people will answer.

        Example:
            >>> ulam.Search([[0], [1]]).warnings()
            ['The pool has one hypothesis, so there is nothing to compare it with.']
        """
        count = check.whole("annotators", annotators, 0)
        return [*self._given.warnings, *warnings(self._current, count)]

    def to_bytes(self) -> bytes:
        """The answers, the skips, the fitted posterior and the shuffle, for `restore`."""
        return snapshot.to_bytes(self._current)

    def restore(self, data: bytes) -> None:
        """Go on from a snapshot of a search that was made with the same arguments.

        What it is to show may differ, such as `certify`, so a finished search can be taken further.

        Args:
            data: What `to_bytes` gave.

        Example:
            >>> first, second = ulam.Search([[0, 1]]), ulam.Search([[0, 1]])
            >>> first.tell(0, 1)
            >>> second.restore(first.to_bytes())
            >>> second.leader
            1
        """
        snapshot.restore(self._engine, data)
        self._held, self._void = {}, None
