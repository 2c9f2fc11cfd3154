"""How a search is set up, and what it is asked to show. Bad values raise a ValueError."""

from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from ulam.arrays import Floats
from ulam.schemas.choices import Scope
from ulam.search import validation as check
from ulam.search.metrics import ACCURACY, CLASS_METRICS, METRICS
from ulam.search.metrics.base import Metric
from ulam.search.pool import Pool
from ulam.search.posterior import SearchSettings
from ulam.search.strategies import STRATEGIES

if TYPE_CHECKING:
    from ulam.kinds import Kind


class Options(NamedTuple):
    """As `ulam.Search` describes them. Changing one calls for a new engine."""

    strategy: str = "modified-ngbs"
    noise: float | None = None
    tolerance: float = 0.01
    reask: bool = False
    seed: int | None = 0
    prior: Any = None
    budget: int | None = None
    metric: str = "accuracy"
    costs: Any = None
    probabilities: ArrayLike | None = None


class Goal(NamedTuple):
    confidence: float = 0.95
    certify: bool = False
    precision: float | None = None
    scope: Scope = "traffic"
    traffic_margin: float | None = None

    @property
    def on_traffic(self) -> bool:
        return self.scope == "traffic"

    @property
    def at_each_look(self) -> float:
        """How sure a model must be, when it is asked again after every answer.

        A fifth of the risk is about Pocock's (1977) level for twenty looks.
        """
        return 1 - self.risk / 5

    @property
    def risk(self) -> float:
        return round(1 - self.confidence, 15)

    def checked(self) -> "Goal":
        precision, margin = self.precision, self.traffic_margin
        check.one_of("scope", self.scope, get_args(Scope))
        if margin is not None and not self.certify:
            raise ValueError("traffic_margin is part of a certificate, and so needs certify")
        return Goal(
            check.fraction("confidence", self.confidence, 1),
            bool(self.certify),
            None if precision is None else check.fraction("precision", precision, 0.5),
            self.scope,
            None if margin is None else check.fraction("traffic_margin", margin, 1, zero=True),
        )


def settings(kind: "Kind", pool: Pool, options: Options) -> tuple[SearchSettings, Floats]:
    """The options for the distinct hypotheses, and each column's share of its hypothesis."""
    strategy, noise, budget = options.strategy, options.noise, options.budget
    if check.one_of("strategy", strategy, STRATEGIES) not in kind.strategies:
        offered = ", ".join(kind.strategies)
        raise ValueError(f"strategy must be one of {offered} for this task, not {strategy!r}")
    if strategy == "agnostic" and budget is None:
        raise ValueError("the strategy agnostic needs a budget")
    chosen = metric(options.metric, pool.n_classes)
    refusal = kind.refusals(strategy, options.metric, pool.n_classes).get("metrics")
    if refusal and chosen != ACCURACY:
        raise ValueError(refusal)
    if noise is not None and (refusal := kind.refusals(strategy, "", 2).get("noise")):
        raise ValueError(refusal)
    prior, column_shares = _merged_prior(pool, options.prior)
    checked = SearchSettings(
        noise=None if noise is None else check.fraction("noise", noise, 0.5),
        tolerance=check.fraction("tolerance", options.tolerance, 1, zero=True),
        prior=prior,
        reask=bool(options.reask),
        budget=None if budget is None else check.whole("budget", budget, 1),
        seed=check.seed(options.seed),
        metric=chosen,
        probabilities=_probabilities(options.probabilities, pool),
    )
    return checked, column_shares


def metric(value: str, n_classes: int) -> Metric:
    name, _, label = str(value).partition(":")
    if name in CLASS_METRICS and label.isdecimal():
        return CLASS_METRICS[name](check.whole("the metric's class", int(label), 0, n_classes - 1))
    if value not in list(METRICS):
        offered = [*METRICS, *(f"{name}:CLASS" for name in CLASS_METRICS)]
        raise ValueError(f"metric must be one of {', '.join(offered)}, not {value!r}")
    return METRICS[name]


def costs(values: ArrayLike | None, n_columns: int) -> Floats | None:
    """Per column. One that is not known counts as infinite."""
    if values is None:
        return None
    array = check.numbers("costs", values).astype(float)
    if array.shape != (n_columns,) or (array < 0).any():
        raise ValueError(f"costs needs a number from 0, or NaN, for each of {n_columns} hypotheses")
    return np.where(np.isnan(array), np.inf, array)


def _probabilities(values: ArrayLike | None, pool: Pool) -> Floats | None:
    if values is None:
        return None
    array = np.asarray(check.numbers("probabilities", values), float)
    shape = pool.n_items, pool.n_classes
    if array.shape != shape or (array < 0).any() or (array > 1 + 1e-3).any():
        raise ValueError(f"probabilities must be items × classes, {shape}, from 0 to 1 or NaN")
    return array


def _merged_prior(pool: Pool, prior: ArrayLike | None) -> tuple[Floats, Floats]:
    """Stated weights add up over duplicates. Without them, a model gains nothing by a copy."""
    if prior is None:
        weights = 1 / np.bincount(pool.hypothesis_of)[pool.hypothesis_of]
    else:
        weights = _prior_weights(prior, pool.n_columns)
    merged = np.bincount(pool.hypothesis_of, weights).astype(float)
    return merged / merged.sum(), weights / np.maximum(merged, 1e-300)[pool.hypothesis_of]


def _prior_weights(values: ArrayLike, n_columns: int) -> Floats:
    array = check.numbers("prior", values).astype(float)
    if array.shape != (n_columns,):
        raise ValueError(
            f"prior needs a weight for each of {n_columns} hypotheses, not {array.shape}"
        )
    if not np.isfinite(array).all() or (array < 0).any():
        raise ValueError("prior weights must be finite and not negative")
    if n_columns and not array.any():
        raise ValueError("prior weights must not all be zero")
    return np.asarray(array / array.max(initial=0))
