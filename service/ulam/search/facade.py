"""`Search`: check the arguments, keep the answers, and speak in the caller's column numbers."""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ulam.search import snapshot
from ulam.search import validation as check
from ulam.search.annotators import AnnotatorReport, annotator_reports
from ulam.search.answers_only import AnswersOnly
from ulam.search.arrays import Floats, Indices, Mask
from ulam.search.best import BestPosterior
from ulam.search.desk import Desk
from ulam.search.exact import ExactPosterior
from ulam.search.ledger import Change, Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Estimate, Posterior, PosteriorFactory, Settings, State, Turn
from ulam.search.report import PoolReport, pool_report, pool_warnings
from ulam.search.splitting import pick
from ulam.search.strategies import STRATEGIES, Verdict

TARGETS: dict[str, PosteriorFactory] = {"best": BestPosterior, "exact": ExactPosterior}


class Search:
    """Find the best column of `predictions` (items × hypotheses; -1 abstains) by asking for labels.

    target: `best` for the most accurate hypothesis, give or take `tolerance`; `exact` when one
        is known to be right on every item.
    noise: the chance that an answer is wrong, or None to learn it for each annotator.
    reask: whether one annotator may be given one item again.
    prior: a weight for each hypothesis.
    budget: the most answers to collect. The strategy `agnostic` needs one.
    gold: each item's known label, or -1.

    An int8 or int16 matrix may be kept without a copy, so leave it unchanged. Use one search from
    one thread at a time.
    """

    def __init__(
        self,
        predictions: ArrayLike,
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
    ) -> None:
        self._target = check.one_of("target", target, TARGETS)
        self._strategy_name = check.one_of("strategy", strategy, STRATEGIES)
        if strategy == "agnostic" and budget is None:
            raise ValueError("the strategy agnostic needs a budget")
        self._pool = _pool_of(predictions, n_classes, gold)
        merged_prior, self._column_shares = _merge_prior(self._pool, prior)
        self._settings = Settings(
            noise=None if noise is None else check.fraction("noise", noise, 0.5),
            tolerance=check.fraction("tolerance", tolerance, 1, zero=True),
            prior=merged_prior,
            reask=bool(reask),
            budget=None if budget is None else check.whole("budget", budget, 1),
            seed=check.seed(seed),
        )
        self._begin(Ledger(self._pool.n_items))

    def _begin(self, ledger: Ledger, state: State | None = None) -> None:
        pool, settings = self._pool, self._settings
        factory: PosteriorFactory = TARGETS[self._target] if pool.n_hypotheses else AnswersOnly
        posterior = factory(pool, ledger, settings)
        if state is not None:
            posterior.load(state)
        self._ledger, self._posterior = ledger, posterior
        self._desk = Desk(pool, ledger, settings.reask)
        self._strategy = STRATEGIES[self._strategy_name](pool, ledger, settings, posterior)
        self._changes: list[Change] = []
        self._last_verdict: Verdict | None = None

    def ask(self, annotator: str = "", *, pending: Iterable[int] | None = None) -> int | None:
        """The row to ask this annotator about, or None when nothing is left to ask them.

        The item is kept from other annotators until this one answers, skips or asks again. A
        caller that tracks open queries itself passes their items as `pending`.
        """
        self._desk.pending.pop(check.annotator_name(annotator), None)
        if pending is not None:
            return self._choose(annotator, {self._item(item) for item in pending})
        item = self._choose(annotator, set(self._desk.pending.values()))
        if item is not None:
            self._desk.pending[annotator] = item
        return item

    def _choose(self, annotator: str, open_queries: set[int]) -> int | None:
        settings, answers = self._settings, len(self._ledger)
        if settings.budget is not None and answers + len(open_queries) >= settings.budget:
            return None
        pending = np.array(sorted(open_queries), np.intp)
        askable = self._desk.askable(annotator, pending)
        if not askable.any() or self.halted:
            return None
        # Seeded by the moment, so that a restored search goes on as the original would have.
        who = zlib.crc32(annotator.encode(errors="replace"))
        rng = np.random.default_rng([settings.seed, answers, len(pending), who])
        if self._strategy.asks_gold and settings.noise is None:
            gold = self._desk.gold_due(annotator, pending)
            if len(gold):
                return pick(gold, rng)
        turn = Turn(askable, self._ledger.numbers.get(annotator), pending, rng)
        return self._strategy.choose(turn)

    def tell(self, item: int, label: int, annotator: str = "") -> None:
        """Record an answer, asked for or not. The refit waits for the next read."""
        change = self._ledger.add(*self._answer(item, label, annotator))
        self._desk.release(change.item, annotator)
        self._changes.append(change)

    def retract(self, item: int, label: int, annotator: str = "") -> None:
        """Take back an answer, as if it had never been given."""
        self._changes.append(self._ledger.remove(*self._answer(item, label, annotator)))

    def skip(self, item: int, annotator: str | None = None) -> None:
        """Never ask this annotator about the item or, without one, anybody."""
        name = None if annotator is None else check.annotator_name(annotator)
        self._desk.skip(self._item(item), name)

    def open_items(self, annotator: str = "") -> Mask:
        """Which items this annotator has neither answered nor skipped."""
        return self._desk.open_items(check.annotator_name(annotator))

    def _item(self, item: int) -> int:
        return check.whole("item", item, 0, self._pool.n_items - 1)

    def _answer(self, item: int, label: int, annotator: str) -> tuple[int, int, str]:
        label = check.whole("label", label, 0, self._pool.n_classes - 1)
        return self._item(item), label, check.annotator_name(annotator)

    def refit(self) -> None:
        """Take in the latest answers now. Every read does this by itself."""
        if self._changes:
            self._posterior.refit(self._changes)
            self._changes, self._last_verdict = [], None

    def _fitted(self) -> Posterior:
        self.refit()
        return self._posterior

    def _verdict(self) -> Verdict:
        self.refit()
        if self._last_verdict is None:
            empty = not self._pool.n_hypotheses
            self._last_verdict = Verdict(-1, 0, np.zeros(0)) if empty else self._strategy.verdict()
        return self._last_verdict

    @property
    def leader(self) -> int | None:
        """The column to choose now; None only if there are no hypotheses."""
        if not self._pool.n_hypotheses:
            return None
        copies = self._pool.hypothesis_of == self._verdict().leader
        return int(np.where(copies, self._column_shares, -1).argmax())

    @property
    def confidence(self) -> float:
        """The probability that the leader is within the tolerance of the best, or exactly right."""
        return float(self._verdict().confidence)

    @property
    def p_best(self) -> Floats:
        """Each column's probability of being the best. Duplicates share theirs."""
        return self._verdict().p_best[self._pool.hypothesis_of] * self._column_shares

    @property
    def contenders(self) -> Indices:
        """The columns that may still be the right choice."""
        plausible = np.arange(self._pool.n_hypotheses) == self._verdict().leader
        plausible[self._posterior.contenders()] = True
        return np.flatnonzero(plausible[self._pool.hypothesis_of])

    @property
    def halted(self) -> str | None:
        """Why the search cannot go on, if it cannot."""
        budget, reason = self._settings.budget, self._verdict().halted
        if reason is None and budget is not None and len(self._ledger) >= budget:
            return f"The budget of {budget} answers is spent."
        return reason

    def accuracy(self, hypotheses: ArrayLike | None = None) -> Estimate:
        """Accuracy on the pool as (mean, low, high), a 95 % interval, for these columns or all."""
        wanted = self._pool.hypothesis_of
        if hypotheses is not None:
            columns = check.indices("hypotheses", hypotheses, 0, self._pool.n_columns - 1)
            wanted = wanted[columns.astype(np.intp).ravel()]
        return self._fitted().accuracy(wanted)

    def labels(self) -> tuple[Indices, Floats]:
        """Each item's most probable label, and its probability."""
        label, probability = self._fitted().labels()
        return label.copy(), probability.copy()

    def annotators(self) -> list[AnnotatorReport]:
        """Everyone with a standing answer, by name."""
        errors = self._fitted().annotator_errors()
        return annotator_reports(self._ledger, errors, self._pool.n_classes)

    def answers_needed(self, confidence: float = 0.95) -> int | None:
        """A rough count of the further answers to reach this confidence; None if out of reach."""
        if check.fraction("confidence", confidence, 1) <= self.confidence:
            return 0
        return None if self._verdict().halted else self._posterior.answers_needed(confidence)

    def warnings(self, annotators: int = 1) -> list[str]:
        """What may go wrong with these settings on this pool, with this many annotators."""
        count = check.whole("annotators", annotators, 0)
        return pool_warnings(self._pool, self._settings, self._target, self._strategy_name, count)

    def report(self, alpha: float | None = None, confidence: float = 0.95) -> PoolReport:
        """The pool's structure, and Theorem 2's promise if answers err at most `alpha`."""
        alpha = None if alpha is None else check.fraction("alpha", alpha, 0.5, zero=True)
        goal = check.fraction("confidence", confidence, 1)
        names = self._target, self._strategy_name
        return pool_report(self._pool, self._settings, *names, alpha, goal)

    def to_bytes(self) -> bytes:
        """The answers, the skips and the fitted posterior, for `restore`."""
        arrays = {f"fit.{name}": np.asarray(a) for name, a in self._fitted().state().items()}
        arrays["answers"] = self._ledger.table.astype(np.int32)
        names, skips = self._ledger.names, self._desk.skips()
        return snapshot.pack({"of": self._identity(), "names": names, "skips": skips}, arrays)

    def restore(self, data: bytes) -> None:
        """Go on from a snapshot of a search that was made with the same arguments."""
        facts, arrays = snapshot.unpack(data)
        if different := [k for k, v in self._identity().items() if facts["of"].get(k) != v]:
            raise ValueError(f"the snapshot is of a search with other {', '.join(different)}")
        ledger = Ledger.of(self._pool.n_items, facts["names"], arrays["answers"].astype(np.intp))
        fit = {name.removeprefix("fit."): a for name, a in arrays.items() if name != "answers"}
        self._begin(ledger, fit)
        for annotator, items in facts["skips"]:
            for item in items:
                self._desk.skip(item, annotator)

    def _identity(self) -> dict[str, Any]:
        pool = self._pool
        return vars(self._settings) | {
            "predictions": [pool.n_items, pool.n_columns, pool.fingerprint],
            "n_classes": pool.n_classes,
            "target": self._target,
            "strategy": self._strategy_name,
            "prior": zlib.crc32(self._settings.prior.tobytes()),
            "gold": zlib.crc32(np.append(pool.gold_items, pool.gold[pool.gold_items]).tobytes()),
        }


def _pool_of(predictions: ArrayLike, n_classes: int, gold: ArrayLike | None) -> Pool:
    n_classes = check.whole("n_classes", n_classes, 2, check.MOST_CLASSES)
    matrix = check.prediction_matrix(predictions, n_classes)
    known = np.full(len(matrix), -1) if gold is None else gold
    return Pool(matrix, n_classes, check.item_labels("gold", known, len(matrix), n_classes, -1))


def _merge_prior(pool: Pool, prior: ArrayLike | None) -> tuple[Floats, Floats]:
    """The prior of each distinct hypothesis, and each column's share of its hypothesis.

    Stated weights add up over duplicates. Without them, submitting a model twice gains it nothing.
    """
    if prior is None:
        weights = 1 / np.bincount(pool.hypothesis_of)[pool.hypothesis_of]
    else:
        weights = check.prior_weights(prior, pool.n_columns)
    merged = np.bincount(pool.hypothesis_of, weights).astype(float)
    return merged / merged.sum(), weights / np.maximum(merged, 1e-300)[pool.hypothesis_of]
