"""A job's search in memory: loaded from its stored posterior, and caught up with its answers."""

import io
import logging
import zipfile
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, bindparam, select

from ulam import metrics
from ulam.jobs.pool import Array, load_columns, prior_weights
from ulam.jobs.records import JobRecord
from ulam.jobs.tally import Tally
from ulam.learn.teaching import Shortfall, shortfall
from ulam.schemas.jobs import JobSettings
from ulam.search import Search
from ulam.store.database import Database
from ulam.store.schema import answers, members, posteriors

log = logging.getLogger(__name__)

SEARCH_SETTINGS = {"classes", "target", "strategy", "noise", "tolerance", "reask", "seed", "prior"}
_SNAPSHOT_FORMAT = 1
# Bounds the catching up after a restart, without writing the whole posterior for each answer.
_MOST_UNSAVED_REVISIONS = 50

ANSWERS_BETWEEN = (
    select(*answers.c["revision", "item", "annotator", "action", "label", "replaces"])
    .where(
        answers.c.job_id == bindparam("job"),
        answers.c.revision > bindparam("after"),
        answers.c.revision <= bindparam("through"),
    )
    .order_by(answers.c.revision)
)


def new_search(settings: JobSettings, predictions: Array, **pool: Any) -> Search:
    arguments = settings.model_dump(include=SEARCH_SETTINGS - {"classes", "prior"})
    budget = settings.budget if settings.strategy == "agnostic" else None
    return Search(predictions, budget=budget, **arguments, **pool)


def excluded_names(connection: Connection, job_id: str) -> set[str]:
    excluded = select(members.c.name).where(members.c.job_id == job_id, members.c.excluded)
    return set(connection.scalars(excluded))


class LiveJob:
    """Good for one epoch of one job, and for one thread at a time."""

    revision: int

    def __init__(self, database: Database, job: JobRecord) -> None:
        self.epoch = job.epoch
        self.columns = load_columns(database, job.outline)
        self.hypotheses = self.columns.header.hypotheses
        self.last_withdrawal = 0  # the revision of the latest undo or correction
        self._expected: tuple[int, Array] | None = None
        with database.read() as connection:
            self.excluded = excluded_names(connection, job.id)
            stored = connection.execute(
                select(posteriors).where(
                    posteriors.c.job_id == job.id,
                    posteriors.c.epoch == job.epoch,
                    posteriors.c.revision <= job.revision,
                )
            ).first()
        self._start_afresh(job)
        if stored is not None:
            try:
                self._restore(stored.data, stored.revision)
            except (ValueError, KeyError, EOFError, OSError, RuntimeError, zipfile.BadZipFile):
                log.warning("Job %s has a damaged posterior; rebuilding it from answers", job.id)
                self._start_afresh(job)

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        predictions = self.columns.predictions
        return 3 * predictions.nbytes + self.columns.features.nbytes + 200 * len(predictions)

    def catch_up(self, database: Database, job: JobRecord) -> None:
        if job.revision <= self.revision:
            return
        span = {"job": job.id, "after": self.revision, "through": job.revision}
        with database.read() as connection:
            rows = connection.execute(ANSWERS_BETWEEN, span).all()
        metrics.REPLAYED.inc(len(rows))
        for row in rows:
            if row.annotator not in self.excluded:
                self._apply(row)
        self.revision = job.revision

    def labels(self) -> tuple[Array, Array]:
        """Each item's posterior label, or -1 where nothing points to one, and its probability."""
        labels, probabilities = self.search.labels()
        if not self.hypotheses:
            labels[~self.tally.labelled] = -1
        return labels, probabilities

    def shortfall(self, train_after: int) -> Shortfall:
        # Labelling the whole pool is dear, and its class sizes change slowly.
        stage = self.tally.answers.bit_length()
        if self._expected is None or self._expected[0] != stage:
            labels, _ = self.labels()
            counts = np.bincount(labels[labels >= 0], minlength=len(self.tally.class_counts))
            self._expected = stage, counts
        n_items = len(self.tally.labelled)
        return shortfall(self.tally.class_counts, self._expected[1], n_items, train_after)

    @property
    def worth_saving(self) -> bool:
        allowed = min(_MOST_UNSAVED_REVISIONS, self.tally.answers // 20)
        return self.saved_revision is None or self.revision - self.saved_revision > allowed

    def snapshot(self) -> bytes:
        file = io.BytesIO()
        np.savez(
            file,
            stamp=[_SNAPSHOT_FORMAT, self.epoch, self.revision],
            last_change=self.last_change,
            search=np.frombuffer(self.search.to_bytes(), np.uint8),
            tally=self.tally.rows(),
        )
        return file.getvalue()

    def _start_afresh(self, job: JobRecord) -> None:
        self.search = new_search(
            job.settings,
            self.columns.predictions,
            n_classes=len(job.classes),
            gold=self.columns.gold,
            prior=prior_weights(job.settings.prior, self.hypotheses),
        )
        self.tally = Tally(self.columns.gold, len(job.classes))
        self.revision = 0
        self.last_change = 0  # the revision of the latest answer or undo
        self.saved_revision: int | None = None

    def _restore(self, data: bytes, revision: int) -> None:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as stored:
            if stored["stamp"].tolist() != [_SNAPSHOT_FORMAT, self.epoch, revision]:
                raise ValueError("the snapshot does not match its row")
            self.last_change = int(stored["last_change"])
            self.search.restore(stored["search"].tobytes())
            for item, label, count in stored["tally"].tolist():
                self.tally.add(item, label, count)
        self.revision = self.saved_revision = revision

    def _apply(self, row: Row[*tuple[Any, ...]]) -> None:
        if row.replaces is not None:
            self.search.retract(row.item, row.replaces, annotator=row.annotator)
            self.tally.add(row.item, row.replaces, -1)
            if row.label != row.replaces:  # and not just the note
                self.last_withdrawal = row.revision
        if row.action == "answer":
            self.search.tell(row.item, row.label, annotator=row.annotator)
            self.tally.add(row.item, row.label)
        if row.action == "skip":
            self.search.skip(row.item, annotator=row.annotator)
        else:
            self.last_change = row.revision
