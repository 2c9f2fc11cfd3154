"""A search's audit: which labels each duel must be won by, and the margin that holds for traffic.

A hypothesis that came after some labels may have been fitted to them. So it must also win on the
other items alone, and a rival of that kind is beaten once it is shown to be behind on those.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.audit import Audit, Standing
from ulam.claims.labels import Labels
from ulam.claims.scoring import Shows, Terms, blocks, deciding
from ulam.claims.shuffle import Shuffle, part_of_risk
from ulam.claims.traffic import Extent, Traffic, least_margin, margin_on
from ulam.search.growth import Growth
from ulam.search.population import ON_TIME, Population

# An audit stops early against weak rivals, which leaves the margin on traffic wide. So it gets this
# share more labels, counting as many from before the shuffle as a search asks for.
NARROWING, MOST_SEARCHED = 0.2, 150
BEHIND = -1e-8  # as a tolerance: not even level


class Limits(NamedTuple):
    running: Mask  # per column
    tolerance: float
    risk: float
    margin: float | None  # on traffic, if the job goes on until it has one


class _Arena(NamedTuple):
    """The items on which some duels are fought."""

    population: Population
    audit: Audit
    traffic: Callable[[], Traffic]
    number_of: Indices  # per hypothesis of the whole pool: its number here

    def terms(self, whole: Terms) -> Terms:
        return whole._replace(
            leader=int(self.number_of[whole.leader]), rivals=self.number_of[whole.rivals]
        )

    def labels(self, whole: Labels) -> Labels:
        units = self.population.units
        return whole if len(units) == len(whole.current) else whole.part(units)


class Proof:
    def __init__(
        self,
        whole: Population,
        labels: Callable[[], Labels],
        shuffle: Shuffle,
        limits: Limits,
        growth: Callable[[Indices, Traffic], Growth],
    ) -> None:
        self._whole, self._labels, self._shuffle, self._limits = whole, labels, shuffle, limits
        self._growth = growth
        self._rivals = np.unique(whole.pool.hypothesis_of[limits.running])
        self._arena = cache(self._new_arena)
        self._standings, self._margins = lru_cache(4)(self._stand), lru_cache(1)(self._margin)
        self._narrowed = lru_cache(1)(self._has_narrowed)
        self._differences = lru_cache(4)(self._count_differences)

    def standing(self, leader: int) -> Standing:
        return self._standings(leader, self._labels())

    def met(self, leader: int) -> bool:
        return not len(self.standing(leader).rivals)

    def choose(self, leader: int, askable: Mask) -> int | None:
        """The first unit that an open duel lacks."""
        terms = self._terms(leader, self.standing(leader).rivals)
        if not len(terms.rivals) or self._arena(self._whole.arrivals[leader]) is None:
            return None
        queue = self._audit.queue(terms, self._labels().current)
        return next((int(unit) for units in queue for unit in units[askable[units]]), None)

    def needed(self, leader: int, units: Indices) -> Indices:
        """Those of these units on which the leader differs from a rival that is not yet beaten."""
        return units[deciding(self._whole.scoring, leader, self.standing(leader).rivals, units)]

    def candidate(self, favourite: int) -> int:
        """The favourite or, once a rival is surely too far ahead, the best such by the labels."""
        if not len(ahead := self.standing(favourite).ahead):
            return favourite
        return int(ahead[self._audit.merits(favourite, self._labels().current)[ahead].argmax()])

    def units_needed(self, leader: int, labels: Indices) -> Mask:
        """The units that it would ask about, were these the labels of all."""
        terms = self._terms(leader, self.standing(leader).rivals)
        return self._audit.units_needed(terms, self._labels().current >= 0, labels)

    def picked(self, leader: int) -> bool:
        """Whether it would be certified, but for second looks that went mostly to its losses."""
        unbeaten, labels = self.standing(leader).rivals, self._labels()
        if not len(unbeaten) or not self._one_sided(leader, unbeaten, labels):
            return False
        return not len(self._stand(leader, Labels.of(labels.current)).rivals)

    def _one_sided(self, leader: int, rivals: Indices, labels: Labels) -> bool:
        """Spares a second audit in each round of a job whose second looks are even-handed."""
        if (self._whole.arrivals != ON_TIME).any():
            return True
        return bool(labels.uneven(self._whole.scoring, leader, rivals).all())

    def least_tolerance(self, leader: int) -> float | None:
        """The least that the labels so far show, to a tenth of a point."""

        def shown(thousandths: int) -> bool:
            return not len(self._stand(leader, self._labels(), thousandths / 1000).rivals)

        least = bisect_left(range(1000), True, key=shown)
        return least / 1000 if least < 1000 else None

    def traffic_margin(self, leader: int) -> float:
        """On traffic like the pool, no rival is further ahead than this."""
        return self._margins(leader, self._labels())[0]

    def has_narrowed(self, leader: int) -> bool:
        """Whether that margin has had its few draws beyond the audit's, or needs none."""
        return self._narrowed(leader, self._labels())

    def _has_narrowed(self, leader: int, now: Labels) -> bool:
        labels, margin = now.current, self.traffic_margin(leader)
        if margin <= self._limits.tolerance or self.narrow(leader, labels < 0) is None:
            return True
        drawn, rivals = self._shuffle.order, self._rivals[self._rivals != leader]
        drawn = drawn[labels[drawn] >= 0]
        used = self._audit.units_duelled(self._terms(leader, rivals), labels)[drawn].sum()
        searched = min(len(self._shuffle.known), MOST_SEARCHED) * bool(used)
        return bool(len(drawn) - used + 1 > NARROWING * (used + searched))

    def narrow(self, leader: int, askable: Mask) -> int | None:
        """The first unit that is lacking against the rival that sets that margin."""
        _, rival = self._margins(leader, labels := self._labels())
        arena = self._arena(ON_TIME)
        assert arena
        queue = arena.traffic().queue(self._terms(leader, np.array([rival])), labels.current)
        return next((int(unit) for units in queue for unit in units[askable[units]]), None)

    @property
    def _audit(self) -> Audit:
        arena = self._arena(ON_TIME)
        assert arena
        return arena.audit

    def _new_arena(self, arrival: int) -> _Arena | None:
        if (part := self._whole.unseen(arrival)) is None:
            return None
        number_of = part.pool.hypothesis_of[self._whole.pool.columns]
        traffic = cache(lambda: part.traffic(self._shuffle.seed))
        return _Arena(part, part.audit(self._shuffle), traffic, number_of)

    def _count_differences(self, leader: int) -> Indices:
        """Two rows over the rivals: the units where they differ that it had not seen, and all."""
        whole, counts = self._whole, np.zeros((2, len(self._rivals)), np.intp)
        unseen = (whole.origins.seen_by > whole.arrivals[leader])[whole.pool.item_of]
        units = np.arange(len(unseen))
        for block in blocks(len(units), len(self._rivals)):
            differs = np.less(*whole.scoring.bounds(leader, self._rivals, units[block]))
            counts += [differs[unseen[block]].sum(0), differs.sum(0)]
        return counts

    def _terms(self, leader: int, rivals: Indices) -> Terms:
        running, tolerance, risk, _ = self._limits
        columns = running & (self._whole.pool.hypothesis_of == leader)
        return Terms(leader, rivals, self._shuffle.risk_of(columns, risk), tolerance)

    def _stand(self, leader: int, labels: Labels, tolerance: float | None = None) -> Standing:
        arrivals, terms = self._whole.arrivals, self._terms(leader, self._rivals)
        terms = terms if tolerance is None else terms._replace(tolerance=tolerance)
        unbeaten, ahead = found = self._fight(ON_TIME, terms, labels)
        if arrivals[leader] != ON_TIME:
            found |= self._fight(arrivals[leader], terms, labels)
            unseen, differing = self._differences(leader)
            unbeaten |= (unseen == 0) & (differing > 0)  # it has seen all that tells them apart
        later = unbeaten & (arrivals[self._rivals] > arrivals[leader])
        for arrival in np.unique(arrivals[self._rivals[later]]).tolist():
            these = later & (arrivals[self._rivals] == arrival)
            strictly = terms._replace(rivals=self._rivals[these], tolerance=BEHIND)
            found[:, these] &= self._fight(arrival, strictly, labels)
        return Standing(self._rivals[unbeaten], self._rivals[ahead])

    def _fight(self, arrival: int, whole: Terms, labels: Labels) -> Mask:
        """Two rows over the rivals: which are unbeaten, and which surely too far ahead."""
        if (arena := self._arena(arrival)) is None:
            return np.array([whole.rivals != whole.leader, whole.rivals < 0])
        terms, population = arena.terms(whole), arena.population
        labels = arena.labels(labels)
        unbeaten, ahead = arena.audit.standing(terms, labels.current)
        beaten = np.setdiff1d(terms.rivals, unbeaten)
        if len(picked := beaten[labels.uneven(population.scoring, terms.leader, beaten)]):
            before = arena.audit.standing(terms._replace(rivals=picked), labels.first)
            unbeaten = np.append(unbeaten, before.rivals)
        if terms.tolerance < 0:
            unbeaten = np.append(unbeaten, terms.leader)  # its equal here is not behind it
            # These items stand for those that it has seen, and a few can put it behind by chance.
            left = terms._replace(rivals=np.setdiff1d(terms.rivals, unbeaten))
            duels = arena.traffic().duels(left, (labels.current,)) if len(left.rivals) else ()
            unbeaten = np.append(unbeaten, left.rivals[[not shows(0.0) for shows in duels]])
        return np.array([np.isin(terms.rivals, unbeaten), np.isin(terms.rivals, ahead)])

    def _margin(self, leader: int, labels: Labels) -> tuple[float, int]:
        """And the rival that sets it."""
        found = self._least_margin(leader, labels, self._in_random_order)
        wanted = self._limits.margin
        # A job that adds items until it has its margin would otherwise stop at a lucky order.
        if self._whole.origins.additions and wanted is not None and found[0] <= wanted:
            return max(found, self._least_margin(leader, labels, self._as_read))
        return found

    def _in_random_order(self, arena: _Arena, terms: Terms, said: Indices) -> Iterator[Shows]:
        return arena.traffic().duels(terms, (said,))

    def _as_read(self, arena: _Arena, terms: Terms, said: Indices) -> Iterator[Shows]:
        growth = self._growth(arena.population.units, arena.traffic())
        for one in (terms._replace(rivals=rival) for rival in terms.rivals[:, None]):
            yield from (growth.as_read(one) or arena.traffic()).duels(one, (said,))

    def _least_margin(
        self, leader: int, labels: Labels, read: Callable[[_Arena, Terms, Indices], Iterator[Shows]]
    ) -> tuple[float, int]:
        """The leader was chosen on these rows, so the risk is divided among its rivals."""
        rivals = self._rivals[self._rivals != leader]
        risk = self._limits.risk * part_of_risk(self._shuffle.attempt) / len(rivals)
        margins: Floats = np.zeros(len(rivals))
        for arena in filter(None, map(self._arena, {ON_TIME, self._whole.arrivals[leader]})):
            terms = arena.terms(Terms(leader, rivals, risk))
            here = arena.labels(labels)
            picked = here.uneven(arena.population.scoring, terms.leader, terms.rivals)
            for places, said in ((picked | True, here.current), (picked, here.first)):
                duels = read(arena, terms._replace(rivals=terms.rivals[places]), said)
                for place, duel in zip(np.flatnonzero(places), duels, strict=False):
                    shows = self._scaled(duel, arena.population, leader, rivals[place])
                    if margins.max() < 1 and not shows(margins.max()):
                        margins[place] = least_margin(shows)
        return float(margins.max()), int(rivals[margins.argmax()])

    def _scaled(self, shows: Shows, part: Population, leader: int, rival: int) -> Shows:
        if part is self._whole:
            return shows
        unseen, differing = self._differences(leader)[:, self._rivals.searchsorted(rival)].tolist()
        extents = Extent(part.pool.n_items, unseen), Extent(self._whole.pool.n_items, differing)
        return lambda margin: shows(margin_on(*extents, margin))
