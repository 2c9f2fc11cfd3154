"""The query rule of `best`: split P(best), with an answer that should move the contenders apart."""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.kinds.classify import constants
from ulam.kinds.classify.chances import LabelChances
from ulam.kinds.classify.design import DesignRows
from ulam.kinds.classify.draws import DRAWS, Draws
from ulam.kinds.classify.loops import Singles
from ulam.kinds.classify.options import Options
from ulam.kinds.classify.scores import JointScores
from ulam.search.noise import clarity
from ulam.search.strategies.request import QueryRequest
from ulam.search.theory.splitting import pick


class Outlook(NamedTuple):
    """What answers to some items would do. Each row is one contrast, scaled to unit variance."""

    owner: Indices  # each row's item, counted from 0
    root: Singles  # how it reads the weights
    on_weights: Singles  # its covariance with the weights
    effect: Singles  # its covariance with each finalist's lead, times the root of their stake

    def of(self, items: Mask) -> "Outlook":
        rows = items[self.owner]
        return Outlook(self.owner[rows], self.root[rows], self.on_weights[rows], self.effect[rows])

    def and_then(self, other: "Outlook") -> "Outlook":
        return Outlook(
            np.concatenate([self.owner, other.owner + self.owner.max(initial=-1) + 1]),
            np.concatenate([self.root, other.root]),
            np.concatenate([self.on_weights, other.on_weights]),
            np.concatenate([self.effect, other.effect]),
        )

    def worth(self, effect: Singles, n_items: int) -> Floats:
        """For each item, the variance between contenders that these effects remove."""
        removed: Floats = np.bincount(self.owner, np.vecdot(effect, effect), n_items).astype(float)
        return removed + 1e-30


class LookAhead:
    """Ranks the items after one refit. A *place* counts the fresh items, then the labelled ones."""

    def __init__(
        self, chances: LabelChances, scores: JointScores, draws: Draws, neighbour_step: bool
    ) -> None:
        self._chances, self._scores, self._draws = chances, scores, draws
        self._stake = stakes(draws, neighbour_step)
        self._list_size = round(chances.design.between(constants.SHORTLIST))
        self._power = chances.design.between(constants.LOOK_AHEAD_POWER)
        answers, fresh, old = (
            chances.answers,
            chances.fresh.options,
            chances.answers.rows.options,
        )
        self._items = np.concatenate([chances.fresh.items, answers.rows.items])
        self._place = np.full(chances.n_items, -1)
        self._place[self._items] = np.arange(len(self._items))
        p_fresh = fresh.normalise(chances.p_fresh**constants.FLATTEN)
        self._p = np.concatenate([p_fresh, chances.p_labelled])
        self._start = np.concatenate([fresh.start[:-1], old.start + fresh.start[-1]])
        second = answers.second_opinions(chances.weights.held_out)
        self._clarity = np.concatenate([self._first_opinions(p_fresh), second]) + 1e-12
        if chances.design.settings.by_class:
            swings = (
                self._swing(chances.fresh, p_fresh),
                self._swing(answers.rows, chances.p_labelled),
            )
            self._value = np.concatenate(swings) * self._clarity
        else:
            self._value = self._split_value(p_fresh)
        self._lists: dict[int, Indices] = {}
        self._outlooks: dict[int, Outlook] = {}
        self._unlisted: tuple[Indices, Outlook] | None = None

    def _split_value(self, p_fresh: Floats) -> Floats:
        chances, fresh = self._chances, self._chances.fresh.options
        weights = np.zeros(chances.design.pool.n_hypotheses)
        weights[self._draws.finalists] = self._stake
        old = _split(chances.answers.rows.options, chances.p_labelled, weights)
        evenness, impurity = np.concatenate([_split(fresh, p_fresh, weights), old], axis=1)
        return np.asarray(evenness * _information(impurity * self._clarity, evenness[: len(fresh)]))

    def _swing(self, rows: DesignRows, p: Floats) -> Floats:
        """Per item: the variance that its label brings to the contenders' scores, over their mean.

        Under a metric by class, an even split says little: classes differ in what they are worth.
        """
        top = np.argsort(-self._stake, kind="stable")[: constants.SWING_AMONG]
        stake, options = self._stake[top] / self._stake[top].sum(), rows.options
        gains = self._scores.gains(rows, self._draws.finalists[top])
        gains -= (gains @ stake.astype(np.float32))[:, None]
        contrasts = rows.root(p, np.ones(len(options)), gains)
        owner = np.arange(len(options)).repeat(options.counts - 1)
        return np.asarray(np.bincount(owner, contrasts**2 @ stake, len(options)) + 1e-30)

    def _first_opinions(self, p: Floats) -> Floats:
        options, noise = self._chances.fresh.options, self._chances.answers.noise
        slip, n_classes = noise.slip[-1], self._chances.design.pool.n_classes
        false_alarm = slip / (n_classes - 1) + noise.misleading / np.maximum(options.counts - 1, 1)
        hit = (1 - slip) * (1 - noise.misleading)
        return clarity(options.max(p), hit, false_alarm)

    def _most_valuable(self, places: Indices, count: int) -> Indices:
        """The fresh items of one cell are all alike, so one, at random, stands for them."""
        if (pool := self._chances.design.pool).n_cells < pool.n_items:
            cells = self._chances.fresh.kinds
            fresh, labelled = np.split(places, [places.searchsorted(len(cells))])
            chosen = np.full(cells.max(initial=0) + 1, -1)
            chosen[cells[fresh]] = fresh
            places = np.concatenate([np.sort(chosen[chosen >= 0]), labelled])
        if len(places) <= count:
            return places
        return places[np.argpartition(self._value[places], -count)[-count:]]

    def _shortlist(self, askable: Mask) -> tuple[Indices, Outlook] | None:
        """The places to choose among. Two lists serve all who ask, until too many are taken."""
        for count in self._list_size, self._list_size + constants.RESERVE:
            if count not in self._lists:
                self._lists[count] = self._most_valuable(np.arange(len(self._items)), count)
            places = self._lists[count]
            needed = max(min(len(places), self._list_size), constants.SHORTLIST[0]) / 2
            if askable[self._items[places]].sum() >= needed:
                if count not in self._outlooks:
                    self._outlooks[count] = self._look(places)
                return places, self._outlooks[count]
        places = self._most_valuable(np.flatnonzero(askable[self._items]), self._list_size)
        return (places, self._look(places)) if len(places) else None

    def _drawn(self, request: QueryRequest) -> int | None:
        """In a weak pool, usually a random fresh item, of which the evener are the likelier."""
        weakness, fresh = self._chances.design.weakness, self._chances.fresh.items
        if not weakness or request.rng.random() >= weakness * constants.WEAK_DRAWN:
            return None
        if not len(places := np.flatnonzero(request.askable[fresh])):
            return None
        odds = (self._value[places] / self._value[places].max()) ** constants.DRAWN_POWER
        return int(fresh[request.rng.choice(places, p=odds / odds.sum())])

    def choose(self, request: QueryRequest) -> int:
        if (drawn := self._drawn(request)) is not None:
            return drawn
        if not (shortlist := self._shortlist(request.askable)):
            # Only items outside this refit's sample are left.
            return pick(np.flatnonzero(request.askable), request.rng)
        places, outlook = shortlist
        pending = self._place[request.pending]
        pending = pending[pending >= 0]
        alone = outlook.worth(outlook.effect, len(places))
        worth = self._value[places] * alone**self._power
        if len(pending):
            held = self._of_pending(pending, places, outlook)
            worth *= outlook.worth(_after_pending(outlook, held), len(places)) / alone
        worth *= np.exp(constants.JITTER * request.rng.gumbel(size=len(worth)))
        items = self._items[places]
        worth = np.where(request.askable[items], worth, -1)
        return int(items[worth.argmax()])

    def _of_pending(self, pending: Indices, places: Indices, outlook: Outlook) -> Outlook:
        """Those that this fit chose are listed. The others are the same for all who ask."""
        matches = places[:, None] == pending
        held, others = outlook.of(matches.any(1)), pending[~matches.any(0)]
        if not len(others):
            return held
        if self._unlisted is None or not np.array_equal(self._unlisted[0], others):
            self._unlisted = others, self._look(others)
        return held.and_then(self._unlisted[1])

    def _look(self, places: Indices) -> Outlook:
        chances, draws = self._chances, self._draws
        rows = chances.design.of(self._items[places])
        options, shrink = rows.options, np.float32(chances.weights.shrink)
        offsets = (self._start[places] - options.start[:-1]).repeat(options.counts)
        spread = self._p[offsets + np.arange(len(offsets))], self._clarity[places]
        root = rows.root(*spread)
        direct = rows.root(*spread, self._scores.gains(rows, draws.finalists))
        root *= shrink
        on_weights = chances.weights.covariance.times(root)
        effect = root @ draws.with_weights.T + direct
        stake = self._stake.astype(np.float32)
        effect -= (effect @ stake)[:, None]
        # An answer cannot tell more than it holds, however unsure the weights are.
        excess = np.maximum(np.vecdot(root, on_weights) / 0.8, 1)[:, None] ** -0.5
        owner = np.arange(len(places)).repeat(options.counts - 1)
        return Outlook(owner, root * excess, on_weights * excess, effect * excess * np.sqrt(stake))


def stakes(draws: Draws, neighbour_step: bool) -> Floats:
    """The distribution to split: P(best), or the leader against its threats.

    Once the leader holds over half of P(best), no item splits that evenly. The neighbour step then
    asks where the leader parts from the rivals that could still beat it by the tolerance.
    """
    if neighbour_step and draws.wins[draws.leader] > 0.5 and len(draws.wins) > 1:
        stake = draws.threats()
        stake[draws.leader] = stake.sum()
    else:
        stake = draws.wins.astype(float) + 0.1 / DRAWS
    shares: Floats = stake / stake.sum()
    return shares


def _split(options: Options, p: Floats, stake: Floats) -> Floats:
    """Two rows: how evenly each item splits the stake, and the impurity between those sides.

    With two classes, a stake u on one side and a chance p of it: 2u(1 − u) and 2p(1 − p).
    """
    side = options.tally(stake)
    evenness = np.maximum(1 - options.dot(side, side), 1e-12)
    moved = np.maximum(options.dot(side * p, 1 - p - side) + options.dot(p, side) ** 2, 0)
    return np.stack([evenness, np.minimum(moved / evenness, 1)])


def _information(removable: Floats, fresh_evenness: Floats) -> Floats:
    """The impurity that an answer removes, over a typical even item's. Fresh items come first."""
    count, weight = len(fresh_evenness), fresh_evenness**2
    usual = (removable[:count] @ weight + 1e-30) / (weight.sum() + 1e-29)
    information: Floats = (removable / usual) ** constants.IMPURITY_POWER
    information[count:] = np.minimum(information[count:], removable[count:] / usual)
    return information


def _after_pending(outlook: Outlook, pending: Outlook) -> Singles:
    """The effects that remain once the pending answers are in, by Gaussian conditioning."""
    among = pending.root @ pending.on_weights.T
    among.flat[:: len(among) + 1] = 1
    link = outlook.root @ pending.on_weights.T
    gain = link @ np.linalg.inv(among)
    left = np.maximum(1 - np.vecdot(gain, link), 0.2)
    effect: Singles = (outlook.effect - gain @ pending.effect) / np.sqrt(left)[:, None]
    return effect
