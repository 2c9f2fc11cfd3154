"""Real people's ratings and votes, replayed. Each run keeps a random 80 % of a set's systems."""

from typing import NamedTuple

import numpy as np

import ulam

RATERS, KEPT = 3, 0.8


class Rated(NamedTuple):
    outputs: np.ndarray  # items × systems
    answers: np.ndarray  # items × systems × raters, as shares of the scale
    judge: np.ndarray | None

    def regrets(self):
        means = self.answers.mean((0, 2))
        return 100 * (means.max() - means)

    def search(self, judges, seed, **goal):
        return ulam.RatedSearch(self.outputs, (0, 1), judges, seed, **goal)

    def answer(self, question, rater):
        return self.answers[(*question, rater)]


class Voted(NamedTuple):
    outputs: np.ndarray
    answers: np.ndarray  # items × systems × systems × raters: 1, 0 or -1 for the first of the two
    judge: np.ndarray | None

    def regrets(self):
        """Points of win rate by which the worst rival wins, beyond the least such lead."""
        worst = 50 * self.answers.mean((0, 3)).max(0)
        return worst - worst.min()

    def search(self, judges, seed, **goal):
        return ulam.PreferenceSearch(self.outputs, judges, seed, **goal)

    def answer(self, question, rater):
        return ("tie", "first", "second")[int(self.answers[(*question, rater)])]


def paths(folder):
    """Votes can be replayed only if they say which outputs were equal."""
    every = sorted(folder.glob("*.npz"))
    return [path for path in every if {"ratings", "identical"} & set(np.load(path))]


def read(path):
    """With all systems. The ratings of an output that has fewer than three are repeated."""
    data = dict(np.load(path))
    if "votes" in data:
        return _complete_items(data["votes"], data["identical"]), []
    (low, high), ratings = data["scale"], data["ratings"].astype(float)
    ratings = np.take_along_axis(ratings, np.isnan(ratings).argsort(2, stable=True), 2)
    turns = np.arange(RATERS) % np.isfinite(ratings).sum(2, keepdims=True)
    shares = (np.take_along_axis(ratings, turns, 2).clip(low, high) - low) / (high - low)
    outputs = _first_authors(data.get("output_id", np.indices(shares.shape[:2])[1]))
    return Rated(outputs, np.take_along_axis(shares, outputs[..., None], 1), None), data["judges"]


def generated():
    """Three simulated raters, of unequal leniency, on a scale of five points. Each has a judge."""
    rng, line = np.random.default_rng(0), np.linspace(0.66, 0.5, 10)
    lopsided, tied = np.append(0.62, np.full(9, 0.56)), np.linspace(0.62, 0.58, 6)
    for name, means, standings in (
        ("lopsided", lopsided, rng.normal(lopsided, 0.03)),
        ("tied", tied, rng.normal(tied, 0.03)),
        ("misleading", line, line[::-1]),  # its judge reads outputs well, and authors backwards
    ):
        own = rng.normal(0, 0.12, (200, len(means)))
        own += rng.normal(0, 0.1, (200, 1)) - own.mean(0)
        ratings = rng.normal((means + own)[..., None] + np.linspace(-0.15, 0.15, RATERS), 0.14)
        rated = Rated(np.indices(own.shape)[1], np.rint(4 * ratings.clip(0, 1)) / 4, None)
        yield name, (rated, [rng.normal(standings + 0.6 * own, 0.12)])


def drawn(whole, judges, task, seed):
    """The judges take turns by seed. Of two ratings by one rater, the higher gets the vote."""
    rng, (n_items, n_systems) = np.random.default_rng(seed), whole.outputs.shape
    items, kept = rng.permutation(n_items), rng.permutation(n_systems)[: round(KEPT * n_systems)]
    outputs, answers = _first_authors(whole.outputs[items][:, kept]), whole.answers[items][:, kept]
    judge = judges[seed % len(judges)][items][:, kept] if len(judges) else None
    if isinstance(whole, Voted):
        return Voted(outputs, answers[:, :, kept], judge)
    turns = (rng.integers(RATERS, size=(n_items, 1, 1)) + np.arange(RATERS)) % RATERS
    rated = Rated(outputs, np.take_along_axis(answers, turns, 2), judge)
    return rated if task == "rate" else as_votes(rated)


def as_votes(rated):
    votes = np.sign(rated.answers[:, :, None] - rated.answers[:, None])
    return Voted(rated.outputs, votes, rated.judge)


def answer_next(search, world, told, at_once):
    """Hands out this many questions before any is answered, and says how many there were."""
    asked = []
    for turn in range(told, told + at_once):
        for rater in (turn + np.arange(RATERS)) % RATERS:
            if question := search.ask(str(rater), pending=[one for one, _ in asked]):
                asked.append((question, rater))
                break
    for question, rater in asked:
        search.tell(*question, world.answer(question, rater), str(rater))
    return len(asked)


def _first_authors(outputs):
    return (outputs[:, :, None] == outputs[:, None]).argmax(2)


def _complete_items(votes, identical):
    """The items on which every two different outputs met, with three of their votes each."""
    item, first, second, winner = votes[:, :4].astype(int).T
    n_items, n_systems = item.max() + 1, max(first.max(), second.max()) + 1
    same = np.tile(np.eye(n_systems, dtype=bool), (n_items, 1, 1))
    same[item[identical], first[identical], second[identical]] = True
    outputs = np.linalg.matrix_power(same | same.mT, n_systems).argmax(2)
    first, second, vote = outputs[item, first], outputs[item, second], np.array([1, -1, 0])[winner]
    counts = np.zeros((*same.shape, 3))  # of ties, wins and losses
    np.add.at(counts, (item, first, second, vote), 1)
    np.add.at(counts, (item, second, first, -vote), 1)
    counts[:, np.arange(n_systems), np.arange(n_systems)] = 1, 0, 0
    chances = counts.cumsum(3) / counts.sum(3, keepdims=True).clip(1)
    luck = np.random.default_rng(0).random((*same.shape, RATERS))
    given = np.array([0, 1, -1, 0])[(luck[..., None] >= chances[..., None, :]).sum(4)]
    given = given * np.triu(np.ones(same.shape[1:]), 1)[..., None]
    pairs = np.arange(n_items)[:, None, None], outputs[:, :, None], outputs[:, None]
    complete = counts[pairs].any(3).all((1, 2))
    return Voted(outputs[complete], (given - given.swapaxes(1, 2))[pairs][complete], None)
