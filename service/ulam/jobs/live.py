"""A job's search in memory, caught up with its answers."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ulam import metrics
from ulam.claims.certificate import committed
from ulam.claims.shuffle import Shuffle
from ulam.jobs import capabilities, naming
from ulam.jobs.groups import groups_of
from ulam.jobs.pools.columns import Array, Columns, load_columns
from ulam.jobs.requests import requirements
from ulam.learn.teaching import Shortfall, shortfall
from ulam.search import certifying, machines
from ulam.search.engine import Engine
from ulam.search.options import Goal, Options
from ulam.search.requirements import Requirement
from ulam.search.warnings import warnings
from ulam.store import answers, members, shuffles
from ulam.store.answers import Entry
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.store.records import Settings

# The settings that a job's engine is made from. Changing one of them rebuilds it.
ENGINE_SETTINGS = {"classes", "target", "retired", "group", "weights", *Options._fields} - {
    "budget"
}
_GROWTH_TO_ESTIMATE_AGAIN = 1.25


def goal_of(settings: Settings) -> Goal:
    return Goal(**settings.model_dump(include=set(Goal._fields)))


def new_engine(settings: Settings, columns: Columns, groups: Array | None = None) -> Engine:
    kind, names = capabilities.kind(settings), columns.header.hypotheses
    n_classes = max(len(settings.classes or ()), 2)
    options = Options(**settings.model_dump(include=set(Options._fields)))._replace(
        metric=naming.metric_of(settings, settings.classes),
        prior=naming.prior_of(settings, columns.header),
        costs=naming.costs_of(settings, names),
        # The job keeps its own budget. The engine needs it only to plan around.
        budget=settings.budget if settings.strategy == "agnostic" else None,
        probabilities=columns.mean_probabilities(n_classes),
    )
    gold = columns.gold.astype(np.intp) if (columns.gold >= 0).any() else None
    pool = kind.pool(columns.predictions, n_classes, gold, columns.facts)
    return Engine(kind, pool, options, goal_of(settings), columns.origins(groups))


class FreshSearch(NamedTuple):
    """A pool's search before any answer."""

    columns: Columns
    engine: Engine
    unread: Array  # the share of each hypothesis's predictions that are abstentions
    class_sizes: Array | None = None  # as expected, once it has been fitted

    @classmethod
    def of(cls, settings: Settings, columns: Columns, groups: Array | None = None) -> "FreshSearch":
        engine, unread = new_engine(settings, columns, groups), (columns.predictions < 0).mean(0)
        for column in (origins := engine.population.origins).absent:
            unread[column] = (columns.predictions[origins.present(column), column] < 0).mean()
        return cls(columns, engine, unread)

    def fitted(self) -> "FreshSearch":
        """With all the work done that a job's first round needs."""
        warnings(self.engine)
        trains = "train" not in self.engine.refusals
        return self._replace(class_sizes=_class_sizes(self.engine)) if trains else self


def _labels(engine: Engine) -> tuple[Array, Array]:
    labels, probabilities = engine.labels()
    if not engine.pool.n_hypotheses:
        labels = np.where(engine.ledger.labelled, labels, -1)
    return labels, probabilities


def _class_sizes(engine: Engine) -> Array:
    labels, _ = _labels(engine)
    return np.bincount(labels[labels >= 0], minlength=engine.pool.n_classes)


def evidence(epoch: int, last_change: int) -> str:
    """Differs whenever there is something new to train on."""
    return f"{epoch}:{last_change}"


class LiveJob:
    """Good for one epoch of one job, and for one thread at a time."""

    def __init__(self, database: Database, job: JobRecord, fresh: FreshSearch | None) -> None:
        self.epoch = job.epoch
        if fresh is None or job.settings.group:  # which is known only once the items are stored
            columns = load_columns(database, job.outline)
            fresh = FreshSearch.of(job.settings, columns, groups_of(database, job))
        self.columns, self.engine, self.unread, sizes = fresh
        self.revision = 0
        self.last_change = 0  # the revision of a person's latest answer or undo
        # Whether a model may have learned from answers that no longer count. A new epoch may.
        self.withdrawals = True
        self.hypotheses = self.columns.header.hypotheses
        people = members.by_name(database, job.id).values()
        self.excluded = {person.name for person in people if person.excluded}
        self.machines = {person.name for person in people if person.machine}
        self.excluded_experts = {person.name for person in people if person.expert} & self.excluded
        self.invited_experts = members.experts((p for p in people if p.user_id), answered=())
        if any(person.expert for person in people):
            self.engine.appoint(members.experts(people, answers.who_answered(database, job.id)))
        # Kept from the search, to which a skip means that people have come to the item.
        self._machine_skips: defaultdict[str, list[int]] = defaultdict(list)
        for skip in answers.skips_by(database, job.id, self.machines) if self.machines else ():
            self._machine_skips[skip.annotator].append(skip.item)
        self.shuffle: Shuffle | None = None
        self._requests: tuple[object, list[Requirement]] = (None, [])
        self._cost: tuple[object, int | None] | None = None
        self._expected = None if sizes is None else (0, sizes)

    @property
    def answers(self) -> int:
        return len(self.engine.ledger)

    @property
    def machine_answers(self) -> int:
        return len(self.engine.ledger.machines)

    def machine_question(self, name: str) -> int | None:
        return machines.machine_question(self.engine, name, self._machine_skips[name])

    @property
    def evidence(self) -> str:
        return evidence(self.epoch, self.last_change)

    def catch_up(self, database: Database, job: JobRecord, newest: Sequence[Entry]) -> None:
        entries = answers.between(database, job.id, self.revision, job.revision - len(newest))
        metrics.REPLAYED.inc(len(entries) + len(newest))
        unseen = (entry for entry in (*entries, *newest) if entry.revision > self.revision)
        counting = (entry for entry in unseen if entry.annotator not in self.excluded)
        for are_new_answers, run in groupby(counting, self._is_new_answer):
            if are_new_answers:
                self._tell_all(list(run))
            else:
                for entry in run:
                    self._apply(entry)
        self.revision = job.revision
        if job.shuffle is not None and self.shuffle is None:  # only a new epoch can void it
            stored = Shuffle.from_json(shuffles.load(database, job))
            self.shuffle = stored.extended(self.engine.pool.item_of)
        settings, certified = job.settings, job.summary.certified
        self.engine.aim(goal := goal_of(settings), self.shuffle, self.column_of(certified))
        premises = job.settings_json, job.shuffle, goal
        if self._requests[0] != premises:
            wanted = requirements(database, job, self.engine, self.hypotheses, self.shuffle)
            self._requests = premises, wanted
        self.engine.request(self._requests[1])

    @cached_property
    def commitment(self) -> str:
        """Of the shuffle, which there must be."""
        assert self.shuffle
        sealed = committed(self.shuffle, self.engine.in_the_running, self.hypotheses)
        return str(sealed.fields["commitment"])

    def column_of(self, name: str | None) -> int | None:
        return self.hypotheses.index(name) if name in self.hypotheses else None

    def answers_to_certify(self, job: JobRecord, *, final: bool) -> int | None:
        """This is slow, so unless it is `final` it is kept until the answers have grown."""
        growth = int(math.log(self.answers + 1, _GROWTH_TO_ESTIMATE_AGAIN))
        stage = self.answers if final or self.engine.pool.averages else -growth
        premises = stage, self.engine.leader, job.settings.confidence, job.shuffle
        if self._cost is None or self._cost[0] != premises:
            self._cost = premises, certifying.answers_to_certify(self.engine, job.audits + 1)
        return self._cost[1]

    def labels(self) -> tuple[Array, Array]:
        """Each item's posterior label, or -1 where nothing points to one, and its probability."""
        return _labels(self.engine)

    def shortfall(self, train_after: int) -> Shortfall:
        # Labelling the whole pool is slow, and its class sizes change slowly.
        stage = self.answers.bit_length()
        if self._expected is None or self._expected[0] != stage:
            self._expected = stage, _class_sizes(self.engine)
        counts, n_items = self.engine.ledger.class_counts, len(self.columns.gold)
        return shortfall(counts, self._expected[1], n_items, train_after)

    def _is_new_answer(self, entry: Entry) -> bool:
        is_new = entry.action == "answer" and entry.replaces is None
        return is_new and entry.annotator not in self.machines

    def _tell_all(self, entries: list[Entry]) -> None:
        self.engine.tell([(entry.item, entry.given, entry.annotator) for entry in entries])
        self.last_change = entries[-1].revision

    def _apply(self, entry: Entry) -> None:
        item, name, machine = entry.item, entry.annotator, entry.annotator in self.machines
        if entry.action == "skip" and machine:
            self._machine_skips[name].append(item)
        elif entry.action == "skip":
            self.engine.skip(item, name)
        elif not machine:
            self.last_change = entry.revision
        # A new note is no second look at the label.
        if entry.label != entry.replaces:
            if entry.replaces is not None:
                self.withdrawals, forget = True, entry.undoes_an_import
                self.engine.retract(item, entry.replaces, name, machine=machine, forget=forget)
            if entry.label is not None:
                self.engine.tell([(item, entry.label, name)], machine=machine)
