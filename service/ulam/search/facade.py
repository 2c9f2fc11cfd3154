"""`Search`: check the arguments, keep the answers, and speak in the caller's column numbers."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ulam.search import snapshot
from ulam.search import validation as check
from ulam.search.annotators import AnnotatorReport, annotator_reports
from ulam.search.arrays import Floats, Indices, Mask
from ulam.search.claims.base import Goal
from ulam.search.claims.cheapest import Bargain
from ulam.search.claims.convergence import Claims, Question
from ulam.search.claims.dissent import OPPOSITE_SIDES
from ulam.search.claims.forecast import Forecast
from ulam.search.claims.measurement import MeasuredScore
from ulam.search.claims.shuffle import Shuffle
from ulam.search.eligibility import Eligibility
from ulam.search.ledger import Change, Ledger
from ulam.search.machines import COPIER, copiers
from ulam.search.pitfalls import pool_warnings
from ulam.search.pool import Pool
from ulam.search.posteriors import TARGETS, posterior_for
from ulam.search.posteriors.base import (
    CONTENDER,
    Estimate,
    Posterior,
    SearchSettings,
    State,
)
from ulam.search.posteriors.best import BestPosterior
from ulam.search.strategies import STRATEGIES, Lead
from ulam.search.strategies.request import QueryRequest
from ulam.search.theory.bounds import TheoryReport, pool_report
from ulam.search.theory.splitting import pick


class Search:
    """Find the best of many hypotheses by asking for few labels, from people who err.

    The method is Nowak's (2009) noisy generalized binary search. A bad argument raises
    `ValueError` and changes nothing. Use one search from one thread at a time.

    Args:
        predictions: Items × hypotheses, as classes from 0, with -1 to abstain. An int8 or int16
            matrix may be kept without a copy, so leave it unchanged.
        n_classes: How many classes there are.
        target: `best` for the most accurate hypothesis, give or take `tolerance`; `exact` when
            one is known to be right on every item.
        strategy: `modified-ngbs`, `ngbs`, `gbs`, `repeated-gbs`, `agnostic` or `random`.
        noise: The chance that an answer is wrong, or None to learn it for each annotator.
        tolerance: A difference in the metric that does not matter.
        reask: Whether one annotator may be given one item again.
        seed: Fixes every random choice. None takes a fresh one.
        prior: A weight for each hypothesis, in any scale. It steers the questions, and cannot
            raise the confidence. Zero rules one out.
        budget: The most answers to collect. The strategy `agnostic` needs one.
        gold: Each item's known label, or -1.
        confidence: How sure `certify` and `precision` must be of the leader.
        certify: Go on until a risk-limiting audit has certified a leader. See `certified`.
        precision: Go on until the leader's score is measured to ± this much. See `measured`.
        metric: What best means: `accuracy`, `balanced-accuracy`, `macro-f1`, or `f1:K`,
            `precision:K` or `recall:K` of the class K.
        costs: One for each hypothesis, in any unit, or NaN. See `cheapest`.
        probabilities: Items × classes: the mean of those that the hypotheses state, or NaN.
            They are evidence for the label model of `best`.

    Example:
        >>> truth = [0, 1] * 50
        >>> search = ulam.Search([[label, 0, 1] for label in truth])
        >>> while search.confidence < 0.95 and (item := search.ask()) is not None:
        ...     search.tell(item, truth[item])
        >>> search.leader
        0
    """

    def __init__(
        self,
        predictions: ArrayLike | Pool,
        n_classes: int = 2,
        target: str = "best",
        strategy: str = "modified-ngbs",
        noise: float | None = None,
        tolerance: float = 0.01,
        reask: bool = False,
        seed: int | None = 0,
        *,
        prior: ArrayLike | None = None,
        budget: int | None = None,
        gold: ArrayLike | None = None,
        confidence: float = 0.95,
        certify: bool = False,
        precision: float | None = None,
        metric: str = "accuracy",
        costs: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> None:
        self._target = check.one_of("target", target, TARGETS)
        self._strategy_name = check.one_of("strategy", strategy, STRATEGIES)
        if strategy == "agnostic" and budget is None:
            raise ValueError("the strategy agnostic needs a budget")
        self._pool = check.pool(predictions, n_classes, gold)
        merged_prior, self._column_shares = check.merged_prior(self._pool, prior)
        self._settings = SearchSettings(
            noise=None if noise is None else check.fraction("noise", noise, 0.5),
            tolerance=check.fraction("tolerance", tolerance, 1, zero=True),
            prior=merged_prior,
            reask=bool(reask),
            budget=None if budget is None else check.whole("budget", budget, 1),
            seed=check.seed(seed),
            metric=check.metric(metric, self._pool, target, strategy),
            probabilities=check.probabilities(probabilities, self._pool),
        )
        self._goal = self._checked(confidence, certify, precision)
        self._metric_name = metric
        self._costs = check.costs(costs, self._pool.n_columns, target, strategy)
        self._begin(Ledger(self._pool))

    def _checked(self, confidence: float, certify: bool, precision: float | None) -> Goal:
        goal = check.goal(confidence, certify, precision, self._target, self._strategy_name)
        return check.reachable(goal, self._settings.metric, self._pool.n_classes)

    def _begin(
        self, ledger: Ledger, state: State | None = None, shuffle: Shuffle | None = None
    ) -> None:
        pool, settings = self._pool, self._settings
        posterior = posterior_for(pool, self._target)(pool, ledger, settings)
        if state is not None:
            posterior.load(state)
        self._ledger, self._posterior = ledger, posterior
        self._eligibility = Eligibility(pool, ledger, settings.reask)
        self._strategy = STRATEGIES[self._strategy_name](pool, ledger, settings, posterior)
        self._forecast = Forecast(self._strategy)
        self._changes: list[Change] = []
        self._fitted_at = ledger.stamp
        self._claims = self._claims_with(shuffle)

    def _claims_with(self, shuffle: Shuffle | None) -> Claims:
        costs = None
        if self._costs is not None:
            costs, kept = np.full(self._pool.n_hypotheses, np.inf), self._column_shares > 0
            np.minimum.at(costs, self._pool.hypothesis_of[kept], self._costs[kept])
        return Claims(self._strategy, self._eligibility, self._goal, shuffle, costs)

    def ask(self, annotator: str = "", *, pending: Iterable[int] | None = None) -> int | None:
        """The row to ask this annotator about, or None when nothing is left to ask them.

        With `certify` or `precision`, it is also None once all that was asked for is reached.

        Args:
            annotator: Who will answer.
            pending: The items that others are answering, if you track open queries yourself.
                Otherwise each item is kept from others until its annotator answers, skips or
                asks again.

        Example:
            >>> ulam.Search([[0, 1], [1, 1]]).ask("a")  # the one item that tells them apart
            0
        """
        held = self._eligibility.pending
        held.pop(check.annotator_name(annotator), None)
        others = set(held.values()) if pending is None else {self._item(item) for item in pending}
        ends = self._goal.certify or self._goal.precision is not None
        question = self._question(annotator, others, go_on=not ends)
        if question and pending is None:
            held[annotator] = question.item
        return question.item if question else None

    def _question(self, annotator: str, open_queries: set[int], go_on: bool) -> Question | None:
        settings, answers = self._settings, len(self._ledger)
        if settings.budget is not None and answers + len(open_queries) >= settings.budget:
            return None
        pending = np.array(sorted(open_queries), np.intp)
        # Seeded by the moment, so that a restored search goes on as the original would have.
        who = zlib.crc32(annotator.encode(errors="replace"))
        rng = np.random.default_rng([settings.seed, answers, len(pending), who])
        request = QueryRequest(self._eligibility.askable(annotator, pending), pending, rng)
        question = self._fitted_claims().question(request, go_on)
        checks = question and self._strategy.asks_gold and settings.noise is None
        if checks and len(gold := self._eligibility.gold_due(annotator, pending)):
            return Question(pick(gold, rng), "search")
        return question

    def tell(self, item: int, label: int, annotator: str = "", *, machine: bool = False) -> None:
        """Record an answer, asked for or not. The refit waits for the next read.

        Args:
            item: The item's row.
            label: The class that they gave.
            annotator: Who gave it.
            machine: Whether a program did, such as an LLM. Its answers are evidence for the label
                model of `best`. They never count as a person's, end a search or enter an audit.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.tell(0, 1, "a")
            >>> search.leader
            1
        """
        answer = self._answer(item, label, annotator)
        self._eligibility.release(answer[0], annotator)
        if machine:
            self._ledger.machines.add(*answer)
        else:
            self._changes.append(self._ledger.add(*answer))

    def retract(self, item: int, label: int, annotator: str = "", *, machine: bool = False) -> None:
        """Take back an answer, as if it had never been given.

        Args:
            item: The item's row.
            label: The class that they gave.
            annotator: Who gave it.
            machine: Whether it was told as a program's.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.tell(0, 1, "a")
            >>> search.retract(0, 1, "a")
            >>> search.annotators()
            []
        """
        answer = self._answer(item, label, annotator)
        if machine:
            self._ledger.machines.remove(*answer)
        else:
            self._changes.append(self._ledger.remove(*answer))

    def skip(self, item: int, annotator: str | None = None) -> None:
        """Never ask this annotator about the item or, without one, anybody.

        Args:
            item: The item's row.
            annotator: Who could not answer it.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.skip(0, "a")
            >>> search.ask("a"), search.ask("b")
            (None, 0)
        """
        name = None if annotator is None else check.annotator_name(annotator)
        self._eligibility.skip(self._item(item), name)

    def open_items(self, annotator: str = "") -> Mask:
        """Which items this annotator has neither answered nor skipped.

        Args:
            annotator: Their name.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]])
            >>> search.tell(0, 1, "a")
            >>> search.open_items("a").tolist()
            [False, True]
        """
        return self._eligibility.open_items(check.annotator_name(annotator))

    def _item(self, item: int) -> int:
        return check.whole("item", item, 0, self._pool.n_items - 1)

    def _answer(self, item: int, label: int, annotator: str) -> tuple[int, int, str]:
        label = check.whole("label", label, 0, self._pool.n_classes - 1)
        return self._item(item), label, check.annotator_name(annotator)

    def refit(self) -> None:
        """Take in the latest answers now. Every read does this by itself."""
        if self._fitted_at != self._ledger.stamp:
            self._posterior.refit(self._changes)
            self._changes, self._fitted_at = [], self._ledger.stamp

    def _fitted(self) -> Posterior:
        self.refit()
        return self._posterior

    def _fitted_claims(self) -> Claims:
        self.refit()
        if self._claims.shuffle_due():
            self._shuffle()
        return self._claims

    def _shuffle(self) -> None:
        shuffle = self._new_shuffle(f"{self._settings.seed:016x}", attempt=1)
        self._claims = self._claims_with(shuffle)

    def _new_shuffle(self, seed: str, attempt: int) -> Shuffle:
        p_best = self._by_column(self._claims.confidence.lead().p_best)
        return Shuffle.of(seed, attempt, self._ledger.labelled, p_best, self._posterior.labels())

    def _lead(self) -> Lead:
        return self._fitted_claims().lead()

    def _column(self, hypothesis: int) -> int:
        """Of the columns that are this hypothesis, the one with the most prior weight."""
        return int(
            np.where(self._pool.hypothesis_of == hypothesis, self._column_shares, -1).argmax()
        )

    def _by_column(self, probabilities: Floats) -> Floats:
        return probabilities[self._pool.hypothesis_of] * self._column_shares

    @property
    def leader(self) -> int | None:
        """The column to choose now; None only if there are no hypotheses."""
        return self._column(self._lead().leader) if self._pool.n_hypotheses else None

    @property
    def certified(self) -> int | None:
        """The column that the audit has certified, if any.

        If these people had labelled every item once, no other column would be more than
        `tolerance` ahead of it. The chance that this is false is at most 1 − `confidence`.
        """
        hypothesis = self._fitted_claims().certified()
        return None if hypothesis is None else self._column(hypothesis)

    @property
    def measured(self) -> MeasuredScore | None:
        """With `precision`, the leader's agreement with people, once there are enough draws."""
        measurement = self._fitted_claims().measurement
        score = measurement.score(self._lead().leader) if measurement else None
        return score and replace(score, hypothesis=self._column(score.hypothesis))

    @property
    def cheapest(self) -> Bargain | None:
        """With `costs`, the cheapest column that is probably within the tolerance of the best.

        It has `hypothesis` and `probability`. The search asks what decides it.
        """
        choice, lead = self._fitted_claims().cheapest, self._lead()
        if self._costs is None or not (bargain := choice and choice.bargain(lead.leader)):
            return None
        equal = (self._pool.hypothesis_of == bargain.hypothesis) & (self._column_shares > 0)
        doubted = bargain.hypothesis == lead.leader or len(lead.contested_by)
        chance = min(bargain.probability, lead.confidence) if doubted else bargain.probability
        return Bargain(int(np.where(equal, self._costs, np.inf).argmin()), chance)

    @property
    def confidence(self) -> float:
        """The probability that the leader is within the tolerance of the best, or exactly right."""
        return float(self._lead().confidence)

    @property
    def p_best(self) -> Floats:
        """Each column's probability of being the best. Duplicates share theirs."""
        return self._by_column(self._lead().p_best)

    @property
    def contenders(self) -> Indices:
        """The columns that may still be the right choice."""
        lead = self._lead()
        plausible = (np.arange(len(lead.p_best)) == lead.leader) | (lead.p_best >= CONTENDER)
        plausible[self._posterior.contenders()] = True
        return np.flatnonzero(plausible[self._pool.hypothesis_of])

    @property
    def halted(self) -> str | None:
        """Why the search cannot go on, if it cannot."""
        budget, reason = self._settings.budget, self._lead().halted
        if reason is None and budget is not None and len(self._ledger) >= budget:
            return f"The budget of {budget} answers is spent."
        return reason

    def accuracy(self, hypotheses: ArrayLike | None = None) -> Estimate:
        """Accuracy on the pool as (mean, low, high), a 95 % interval.

        Args:
            hypotheses: The columns wanted, or None for all.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]], gold=[1, 1])
            >>> search.accuracy().mean.round(2).tolist()
            [0.5, 1.0]
        """
        return self._fitted().accuracy(self._hypotheses(hypotheses))

    def scores(self, hypotheses: ArrayLike | None = None) -> Estimate:
        """The same in the search's metric.

        Args:
            hypotheses: The columns wanted, or None for all.

        Example:
            >>> search = ulam.Search([[0, 1], [1, 1]], gold=[0, 1], metric="precision:1")
            >>> search.scores().mean.round(2).tolist()
            [1.0, 0.5]
        """
        posterior = self._fitted()
        if self._settings.by_class and isinstance(posterior, BestPosterior):
            return posterior.scores().levels(self._hypotheses(hypotheses))
        return self.accuracy(hypotheses)

    def _hypotheses(self, hypotheses: ArrayLike | None) -> Indices:
        wanted = self._pool.hypothesis_of
        if hypotheses is not None:
            columns = check.indices("hypotheses", hypotheses, 0, self._pool.n_columns - 1)
            wanted = wanted[columns.astype(np.intp).ravel()]
        return wanted

    def labels(self) -> tuple[Indices, Floats]:
        """Each item's most probable label, and its probability."""
        label, probability = self._fitted().labels()
        return label.copy(), probability.copy()

    def annotators(self) -> list[AnnotatorReport]:
        """Every person with a standing answer, by name."""
        ledger, errors = self._ledger, self._fitted().annotator_errors()
        return annotator_reports(ledger.table, ledger.names, errors, self._pool.n_classes)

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
        forecast = self._forecast.answers_needed(self._lead(), confidence)
        return forecast.likely if forecast else None

    def warnings(self, annotators: int = 1) -> list[str]:
        """What may go wrong with these settings on this pool, and with the answers so far.

        Args:
            annotators: How many people will answer.

        Example:
            >>> ulam.Search([[0], [1]]).warnings()
            ['The pool has one hypothesis, so there is nothing to compare it with.']
        """
        count = check.whole("annotators", annotators, 0)
        found = pool_warnings(self._pool, self._settings, self._target, self._strategy_name, count)
        if len(self._lead().contested_by):
            found.append(OPPOSITE_SIDES)
        if self._target == "best":  # under `exact`, a careful person does copy one
            found += map(COPIER.format, copiers(self._pool, self._ledger))
        return found

    def report(self, alpha: float | None = None, confidence: float = 0.95) -> TheoryReport:
        """The pool's structure, and what Nowak's Theorem 2 promises for it.

        Args:
            alpha: A bound on the chance that an answer is wrong.
            confidence: The goal that the guarantee is for.

        Example:
            >>> ulam.Search([[0, 1], [1, 1], [1, 1]]).report().cells
            2
        """
        alpha = None if alpha is None else check.fraction("alpha", alpha, 0.5, zero=True)
        goal = check.fraction("confidence", confidence, 1)
        names = self._target, self._strategy_name
        return pool_report(self._pool, self._settings, *names, alpha, goal)

    def to_bytes(self) -> bytes:
        """The answers, the skips, the fitted posterior and the shuffle, for `restore`."""
        arrays = {f"fit.{name}": np.asarray(a) for name, a in self._fitted().state().items()}
        arrays["answers"] = self._ledger.table.astype(np.int32)
        arrays["machine_answers"] = self._ledger.machines.table.astype(np.int32)
        facts = {"of": self._identity(), "skips": self._eligibility.skips()}
        facts |= {"names": self._ledger.names, "machines": self._ledger.machines.names}
        return snapshot.pack(facts | self._draws(), arrays)

    def _draws(self) -> dict[str, Any]:
        claims = self._fitted_claims()
        return {
            "shuffle": claims.shuffle and claims.shuffle.to_json(),
            "certified": claims.certified(),
        }

    def restore(self, data: bytes) -> None:
        """Go on from a snapshot of a search that was made with the same arguments.

        `confidence`, `certify` and `precision` may differ, so a finished search can be certified.

        Args:
            data: What `to_bytes` gave.

        Example:
            >>> first, second = ulam.Search([[0, 1]]), ulam.Search([[0, 1]])
            >>> first.tell(0, 1)
            >>> second.restore(first.to_bytes())
            >>> second.leader
            1
        """
        facts, arrays = snapshot.unpack(data)
        if different := [k for k, v in self._identity().items() if facts["of"].get(k) != v]:
            raise ValueError(f"the snapshot is of a search with other {', '.join(different)}")
        ledger = Ledger(self._pool)
        ledger.load(facts["names"], arrays["answers"].astype(np.intp))
        if "machines" in facts:
            ledger.machines.load(facts["machines"], arrays["machine_answers"].astype(np.intp))
        fit = {
            name.removeprefix("fit."): a for name, a in arrays.items() if name.startswith("fit.")
        }
        self._begin(ledger, fit, facts.get("shuffle") and Shuffle.from_json(facts["shuffle"]))
        self._claims.last_certified = facts.get("certified")
        for annotator, items in facts["skips"]:
            for item in items:
                self._eligibility.skip(item, annotator)

    def _identity(self) -> dict[str, Any]:
        pool = self._pool
        stated = self._settings.probabilities
        return vars(self._settings) | {
            # None where they are as they were before there was a choice, as older snapshots read.
            "metric": repr(self._settings.metric) if self._settings.by_class else None,
            "probabilities": None if stated is None else zlib.crc32(stated.tobytes()),
            "predictions": [pool.n_items, pool.n_columns, pool.fingerprint],
            "n_classes": pool.n_classes,
            "target": self._target,
            "strategy": self._strategy_name,
            "prior": zlib.crc32(self._settings.prior.tobytes()),
            "gold": zlib.crc32(np.append(pool.gold_items, pool.gold[pool.gold_items]).tobytes()),
        }
