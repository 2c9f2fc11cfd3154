"""Which item to ask: the one whose answer should move the contenders furthest apart."""

import numpy as np

from ulam.search.arrays import Floats, Indices
from ulam.search.best.accuracy import Accuracies, Race
from ulam.search.best.ballots import Ballots
from ulam.search.best.weights import clarity, shrinkage
from ulam.search.posterior import Turn

SHORTLIST = 64
MODE = "full"
LEAD = 0.5
TOL = 0.0
POW = 0.0


class Chooser:
    def __init__(self, accuracies: Accuracies, race: Race, tolerance, neighbour_step: bool) -> None:
        self.accuracies, self.race = accuracies, race
        crowd = accuracies.crowd
        self.stake = stake = self._stakes(tolerance, neighbour_step)
        weights = np.zeros(accuracies.n_hypotheses)
        weights[race.finalists] = stake
        k = crowd.n_classes
        slip, misleading = crowd.noise.slip[-1], crowd.noise.misleading
        self.items = np.concatenate([accuracies.open.items, crowd.rows.items])
        fresh, old = accuracies.open.ballots, crowd.rows.ballots
        share, reading = crowd.still_open(accuracies.weights.held_out)
        error = slip + misleading
        self.clarity = np.concatenate(
            [
                clarity(
                    fresh.max(accuracies.p_open),
                    1 - error,
                    slip / (k - 1) + misleading / (fresh.counts - 1),
                ),
                share * clarity(old.max(reading), 1 - slip, slip / (k - 1)),
            ]
        )
        self.p = np.concatenate([accuracies.p_open, accuracies.p_answered])
        self.start = np.concatenate([fresh.start[:-1], old.start + fresh.start[-1]])
        split = [
            _split(fresh, accuracies.p_open, weights),
            _split(old, accuracies.p_answered, weights),
        ]
        self.value = np.concatenate(split) * self.clarity
        self.place = np.full(accuracies.survey.n_items, -1)
        self.place[self.items] = np.arange(len(self.items))

    def _stakes(self, tolerance, neighbour_step):
        race = self.race
        stake = race.p_best + 1e-4
        if neighbour_step:
            margin = race.draws - race.draws[race.leader]
            gap = race.mean[race.leader] - race.mean + TOL * tolerance
            c = race.covariance
            sd = np.sqrt(
                (c.diagonal() + c[race.leader, race.leader] - 2 * c[race.leader]).clip(1e-12)
            )
            if POW:
                stake = stake * (sd.mean() / (sd + 0.003)) ** POW
                stake[race.leader] = 0
                stake *= (1 - race.p_best[race.leader] + 1e-3) / (stake.sum() + 1e-300)
                stake[race.leader] = race.p_best[race.leader]
            if LEAD and stake[race.leader] > LEAD:
                stake = np.bincount(
                    race.winner,
                    race.weight * (race.top - race.draws[race.leader] > TOL * tolerance),
                    len(sd),
                )
                tail = np.exp(-0.5 * (gap / sd).clip(0, 30) ** 2)
                stake = stake + 1e-3 * tail
                stake[race.leader] = 0
                stake[race.leader] = stake.sum() + 1e-300
        return stake / stake.sum()

    def choose(self, turn: Turn) -> int:
        value = np.where(turn.askable[self.items], self.value, -1)
        short = np.argpartition(-value, min(SHORTLIST, len(value) - 1))[:SHORTLIST]
        short = short[value[short] >= 0]
        if not len(short):
            return int(turn.rng.choice(np.flatnonzero(turn.askable)))
        if MODE == "split":
            return int(self.items[value.argmax()])
        pending = self.place[turn.pending]
        places = np.concatenate([short, pending[pending >= 0]])
        accuracies, race = self.accuracies, self.race
        rows = accuracies.survey.design.of(self.items[places])
        ballots = rows.ballots
        p = self.p[
            (self.start[places] - ballots.start[:-1])[ballots.owner] + np.arange(len(ballots.owner))
        ]
        root = rows.root(p, np.sqrt(self.clarity[places]))
        owner = np.arange(len(places)).repeat(ballots.counts - 1)
        moved = accuracies.weights.spread.times(root)
        variance = np.bincount(owner, np.vecdot(moved, root)) / (
            ballots.impurity(p) * self.clarity[places] + 1e-30
        )
        shrink = shrinkage(variance)[owner, None].astype(np.float32)
        effect = (
            shrink * root @ race.with_weights.T
            + root[:, race.finalists] / accuracies.survey.n_items
        )
        effect -= (effect @ self.stake)[:, None]
        cut = owner.searchsorted(len(short))
        if cut < len(owner):
            link = (shrink * moved) @ (shrink * root)[cut:].T
            among = link[cut:].astype(float)
            np.fill_diagonal(among, np.maximum(among.diagonal() + 0.05, 1))
            gain = np.linalg.solve(among, link.T).T
            effect = (effect - gain @ effect[cut:]) / np.sqrt(
                (1 - np.vecdot(gain, link)).clip(0.05)
            )[:, None]
        worth = np.bincount(owner, effect**2 @ self.stake)[: len(short)]
        return int(self.items[turn.rng.choice(short[worth >= worth.max() * (1 - 1e-6)])])


def _split(ballots: Ballots, p: Floats, stake: Floats) -> Floats:
    """With two classes, 4p(1 − p)·u(1 − u), where u is the stake on one side."""
    side = ballots.tally(stake)
    mean = ballots.sum(p * side)
    return (ballots.sum(side * p * (1 - p - side)) + mean * mean).clip(0)
