"""A job's search in memory: loaded from its stored snapshot, and caught up with its answers."""

import io
import logging
import math
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ulam import metrics
from ulam.jobs import naming
from ulam.jobs.pools.columns import Array, Columns, load_columns
from ulam.jobs.requests import requirements
from ulam.learn.teaching import Shortfall, shortfall
from ulam.schemas.jobs import SEARCH_SETTINGS, JobSettings
from ulam.search.claims.base import Goal, Requirement
from ulam.search.claims.shuffle import Shuffle
from ulam.search.outputs import DistinctOutputs, GradedPool
from ulam.search.served import ServedSearch
from ulam.store import answers, members, posteriors, shuffles
from ulam.store.answers import Entry
from ulam.store.database import Database
from ulam.store.jobs import JobRecord

log = logging.getLogger(__name__)

_SNAPSHOT_FORMAT = 1
# Bounds the catching up after a restart, without writing the whole search for each answer.
_MOST_UNSAVED_REVISIONS = 50
_GROWTH_TO_REHEARSE = 1.25


def new_search(
    settings: JobSettings, predictions: Array, names: list[str], **pool: Any
) -> ServedSearch:
    arguments = settings.model_dump(
        include={*SEARCH_SETTINGS, *Goal._fields} - {"classes", "retired"}
    )
    arguments |= {
        "metric": naming.metric_of(settings, settings.classes),
        "prior": naming.prior_of(settings, names),
        "costs": naming.costs_of(settings, names),
    }
    budget = settings.budget if settings.strategy == "agnostic" else None
    if settings.task == "grade":
        graded = GradedPool(DistinctOutputs.numbered(predictions))
        return ServedSearch(graded, budget=budget, **arguments, **pool)
    return ServedSearch(predictions, budget=budget, **arguments, **pool)


class FreshSearch(NamedTuple):
    """A pool's search before any answer."""

    columns: Columns
    search: ServedSearch
    unread: Array  # the share of each hypothesis's predictions that are abstentions
    class_sizes: Array | None = None  # as expected, once it has been fitted

    @classmethod
    def of(cls, settings: JobSettings, columns: Columns) -> "FreshSearch":
        n_classes = len(settings.classes or ())
        search = new_search(
            settings,
            columns.predictions,
            columns.header.hypotheses,
            n_classes=n_classes,
            gold=columns.gold,
            probabilities=columns.mean_probabilities(n_classes),
        )
        return cls(columns, search, (columns.predictions < 0).mean(axis=0))

    def fitted(self) -> "FreshSearch":
        """With all the thinking done that a job's first round needs."""
        self.search.warnings()
        return self._replace(class_sizes=_class_sizes(self.search))


def _labels(search: ServedSearch) -> tuple[Array, Array]:
    labels, probabilities = search.labels()
    if not len(search.p_best):  # there are no hypotheses
        labels[~search.ledger.labelled] = -1
    return labels, probabilities


def _class_sizes(search: ServedSearch) -> Array:
    labels, _ = _labels(search)
    return np.bincount(labels[labels >= 0], minlength=len(search.ledger.class_counts))


def evidence(epoch: int, last_change: int) -> str:
    """Differs whenever there is something new to train on."""
    return f"{epoch}:{last_change}"


class LiveJob:
    """Good for one epoch of one job, and for one thread at a time."""

    def __init__(self, database: Database, job: JobRecord, fresh: FreshSearch | None) -> None:
        self.epoch = job.epoch
        fresh = fresh or FreshSearch.of(job.settings, load_columns(database, job.outline))
        self.columns, self.search, self.unread, sizes = fresh
        self.revision = 0
        self.last_change = 0  # the revision of a person's latest answer or undo
        self.saved_revision: int | None = None
        self.summarised_at = -math.inf  # on the monotonic clock
        self.hypotheses = self.columns.header.hypotheses
        self.excluded = members.excluded(database, job.id)
        self.machines = members.machines(database, job.id)
        # Kept from the search, to which a skip means that people have come to the item.
        self._machine_skips: defaultdict[str, list[int]] = defaultdict(list)
        for skip in answers.skips_by(database, job.id, self.machines) if self.machines else ():
            self._machine_skips[skip.annotator].append(skip.item)
        self.shuffle: Shuffle | None = None
        self._requests: tuple[object, list[Requirement]] = (None, [])
        self._cost: tuple[object, int | None] | None = None
        self._expected = None if sizes is None else (0, sizes)
        if stored := posteriors.load_snapshot(database, job):
            try:
                self._restore(*stored)
            except (ValueError, KeyError, EOFError, OSError, RuntimeError, zipfile.BadZipFile):
                log.warning("Job %s has a damaged posterior; rebuilding it from answers", job.id)
                self.search = FreshSearch.of(job.settings, self.columns).search

    @property
    def answers(self) -> int:
        return len(self.search.ledger)

    @property
    def machine_answers(self) -> int:
        return len(self.search.ledger.machines)

    def machine_question(self, name: str) -> int | None:
        return self.search.machine_question(name, self._machine_skips[name])

    @property
    def evidence(self) -> str:
        return evidence(self.epoch, self.last_change)

    def catch_up(self, database: Database, job: JobRecord, newest: Sequence[Entry]) -> None:
        entries = answers.between(database, job.id, self.revision, job.revision - len(newest))
        metrics.REPLAYED.inc(len(entries) + len(newest))
        unseen = (entry for entry in (*entries, *newest) if entry.revision > self.revision)
        counting = (entry for entry in unseen if entry.annotator not in self.excluded)
        for are_new_answers, run in groupby(counting, self.is_new_answer):
            if are_new_answers:
                self._tell_all(list(run))
            else:
                for entry in run:
                    self._apply(entry)
        self.revision = job.revision
        if job.shuffle is not None and self.shuffle is None:  # only a new epoch can void it
            self.shuffle = Shuffle.from_json(shuffles.load(database, job))
        settings, audit = job.settings, job.summary.certificate
        goal = Goal(settings.confidence, settings.certify, settings.precision)
        certified = self.column_of(audit.leader) if audit and audit.state == "certified" else None
        self.search.aim(goal, self.shuffle, certified)
        premises = settings.gate, settings.focus, job.shuffle, goal
        if self._requests[0] != premises:
            wanted = requirements(database, job, self.search, self.hypotheses, self.shuffle)
            self._requests = premises, wanted
        self.search.request(self._requests[1])

    def column_of(self, name: str) -> int | None:
        return self.hypotheses.index(name) if name in self.hypotheses else None

    def answers_to_certify(self, job: JobRecord, *, final: bool) -> int | None:
        """This is dear, so unless it is `final` it is kept until the answers have grown."""
        stage = self.answers if final else -int(math.log(self.answers + 1, _GROWTH_TO_REHEARSE))
        premises = stage, self.search.leader, job.settings.confidence, job.shuffle
        if self._cost is None or self._cost[0] != premises:
            self._cost = premises, self.search.answers_to_certify(job.audits + 1)
        return self._cost[1]

    def labels(self) -> tuple[Array, Array]:
        """Each item's posterior label, or -1 where nothing points to one, and its probability."""
        return _labels(self.search)

    def shortfall(self, train_after: int) -> Shortfall:
        # Labelling the whole pool is dear, and its class sizes change slowly.
        stage = self.answers.bit_length()
        if self._expected is None or self._expected[0] != stage:
            self._expected = stage, _class_sizes(self.search)
        counts, n_items = self.search.ledger.class_counts, len(self.columns.gold)
        return shortfall(counts, self._expected[1], n_items, train_after)

    def snapshot_if_due(self) -> bytes | None:
        allowed = min(_MOST_UNSAVED_REVISIONS, (self.answers + self.machine_answers) // 20)
        if self.saved_revision is not None and self.revision - self.saved_revision <= allowed:
            return None
        file = io.BytesIO()
        np.savez(
            file,
            stamp=[_SNAPSHOT_FORMAT, self.epoch, self.revision],
            last_change=self.last_change,
            search=np.frombuffer(self.search.to_bytes(), np.uint8),
        )
        return file.getvalue()

    def _restore(self, data: bytes, revision: int) -> None:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as stored:
            if stored["stamp"].tolist() != [_SNAPSHOT_FORMAT, self.epoch, revision]:
                raise ValueError("the snapshot does not match its row")
            self.search.restore(stored["search"].tobytes())
            self.last_change = int(stored["last_change"])
        self.revision = self.saved_revision = revision

    def is_new_answer(self, entry: Entry) -> bool:
        is_new = entry.action == "answer" and entry.replaces is None
        return is_new and entry.annotator not in self.machines

    def _tell_all(self, entries: list[Entry]) -> None:
        self.search.tell_all([(entry.item, entry.given, entry.annotator) for entry in entries])
        self.last_change = entries[-1].revision

    def _apply(self, entry: Entry) -> None:
        item, name, machine = entry.item, entry.annotator, entry.annotator in self.machines
        if entry.action == "skip" and machine:
            self._machine_skips[name].append(item)
        elif entry.action == "skip":
            self.search.skip(item, name)
        elif not machine:
            self.last_change = entry.revision
        # A new note keeps the answer's place, since an item's earliest is its label in an audit.
        if entry.label != entry.replaces:
            if entry.replaces is not None:
                self.search.retract(item, entry.replaces, name, machine=machine)
            if entry.label is not None:
                self.search.tell(item, entry.label, name, machine=machine)
