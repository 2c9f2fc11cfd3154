"""Replay ratings that are known, as ratings or as votes, to plan a budget."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds import kind_of
from ulam.notebook.preference import PreferenceSearch
from ulam.notebook.rated import RatedSearch
from ulam.notebook.simulation import Curves, curves_of
from ulam.search import validation as check
from ulam.search.rubric import Rubric

RATERS = 3  # who take turns, unless the ratings are by more


class KnownRatings(NamedTuple):
    ratings: Floats  # items × hypotheses, or items × hypotheses × raters with NaN for none
    scale: Sequence[float]
    outputs: Indices | None = None  # as for `RatedSearch`. By default, all differ
    judges: Any = None


class _Raters:
    """A rating depends on the seed and the rater alone, so strategies meet the same ones."""

    def __init__(self, known: KnownRatings) -> None:
        self.rubric, ratings = Rubric.of(known.scale), check.numbers("ratings", known.ratings)
        shares = np.atleast_3d((ratings - self.rubric.low) / self.rubric.span)
        if ratings.ndim not in (2, 3) or shares.shape[1] < 2:
            raise ValueError("ratings must be items × hypotheses, of which there are at least two")
        every = np.tile(np.arange(shares.shape[1]), (len(shares), 1))
        self.outputs = every if known.outputs is None else check.output_matrix(known.outputs)
        if self.outputs.shape != every.shape:
            raise ValueError("the ratings and the outputs differ in shape")
        shares = np.sort(np.where(self.outputs[..., None] < 0, 0, shares), axis=2)
        counts = np.isfinite(shares).sum(2, keepdims=True)
        if not counts.all() or ((shares < -1e-6) | (shares > 1 + 1e-6)).any():
            raise ValueError(f"every output needs a rating {self.rubric.reach}")
        self._shares, self._counts = shares, counts
        self.count = max(RATERS, shares.shape[2])

    def of_run(self, error: float, seed: int) -> Floats:
        """Items × hypotheses × raters."""
        rng, shape = np.random.default_rng(seed), (*self.outputs.shape, self.count)
        turns = (
            rng.integers(self.count, size=self._counts.shape) + np.arange(self.count)
        ) % self._counts
        given = np.take_along_axis(self._shares, turns, 2) + error * rng.standard_normal(shape)
        authors = (self.outputs[:, :, None] == self.outputs[:, None]).argmax(2)[..., None]
        given = np.take_along_axis(given, authors, 1).clip(0, 1)
        return np.where(self.outputs[..., None] < 0, -1, given)


def simulate(
    known: KnownRatings,
    task: str,
    *,
    error: float,
    answers: int,
    runs: int,
    tolerance: float,
    confidence: float,
    seed: int,
    on_run: Callable[[], None] = lambda: None,
) -> dict[str, Curves]:
    """`error` is the deviation of the noise that is added to a rating, as a share of the scale."""
    raters, kind = _Raters(known), kind_of(task)
    error, goal = (
        check.fraction("error", error, 1, zero=True),
        check.fraction("confidence", confidence, 1),
    )
    histories = []
    for run in range(check.whole("runs", runs, 1)):
        given, options = raters.of_run(error, check.seed(seed) + run), (known.judges, seed + run)
        if len(kind.outputs) == 1:
            search: Any = RatedSearch(raters.outputs, (0, 1), *options, tolerance=tolerance)
            regrets = (means := given.clip(0).mean((0, 2))).max() - means
        else:
            search = PreferenceSearch(raters.outputs, *options, tolerance=tolerance)
            votes = [np.sign(given - given[:, [h]]).mean((0, 2)) for h in range(given.shape[1])]
            regrets = np.max(votes, axis=1) / 2
        histories.append(_history(search, raters.outputs, given, regrets, answers))
        on_run()
    regret, stated = np.stack(histories, axis=1)
    return {"top-two": curves_of(regret, stated, goal, tolerance)}


def _history(search: Any, outputs: Indices, given: Floats, regrets: Floats, answers: int) -> Floats:
    history = np.empty((2, answers + 1))
    for count in range(answers + 1):
        history[0, count:], history[1, count:] = regrets[search.leader], search.confidence
        turns = ((count + step) % given.shape[2] for step in range(given.shape[2]))
        asked = ((rater, search.ask(str(rater), pending=())) for rater in turns)
        rater, question = next((each for each in asked if each[1]), (0, None))
        if question is None:
            break
        item, *shown = question
        first, *others = (given[item, (outputs[item] == one).argmax(), rater] for one in shown)
        vote = others and ("tie", "first", "second")[int(np.sign(first - others[0]))]
        search.tell(*question, vote or first, str(rater))
    return history
