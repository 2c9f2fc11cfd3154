"""One training run. It holds its model's row by a heartbeat, so a killed run is taken up again."""

import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import ColumnElement, select, update

from ulam.errors import NotFound, Unavailable
from ulam.jobs import answer_log, model_store, rounds
from ulam.jobs.service import Service
from ulam.learn.examples import LearningError, TrainingSet, WeightedAnswer
from ulam.schemas.jobs import JobSettings, Method
from ulam.store import parts
from ulam.store.schema import models

log = logging.getLogger(__name__)

_HOLD_SECONDS = 12
_MOST_ATTEMPTS = 3


def due_models(service: Service) -> list[str]:
    """Those that wait, and those whose run has died, oldest first."""
    with service.database.read() as connection:
        due = select(models.c.id).where(_is_due()).order_by(models.c.created_at)
        return list(connection.scalars(due))


def train(service: Service, model_id: str) -> None:
    """Does nothing unless the model is due, so it is harmless to ask twice."""
    with service.database.write() as connection:
        taken = connection.execute(
            update(models)
            .where(models.c.id == model_id, _is_due())
            .values(state="training", attempts=models.c.attempts + 1, **_held())
            .returning(models.c.job_id, models.c.method, models.c.attempts)
        ).first()
    if taken is None:
        return
    # If this run stalls and another takes over, this no longer matches, and nothing is written.
    mine = (models.c.id == model_id) & (models.c.attempts == taken.attempts)
    started = time.monotonic()
    with _heartbeat(service, mine):
        if taken.attempts > _MOST_ATTEMPTS:
            outcome = _failure(
                f"Training was cut short {_MOST_ATTEMPTS} times. The machine may lack the memory."
            )
        else:
            outcome = _run(service, taken.job_id, taken.method)
        outcome |= {"finished_at": time.time(), "seconds": time.monotonic() - started}
        with service.database.write() as connection:
            connection.execute(update(models).where(mine).values(outcome))


def _run(service: Service, job_id: str, method: Method) -> dict[str, Any]:
    from ulam.learn.training import train  # scikit-learn is slow to import

    try:
        examples, settings, revisions = _gather(service, job_id)
        model = train(
            examples,
            method=method,
            text_features=settings.text_features,
            seed=settings.seed % 2**32,
        )
        return model_store.ready_values(model, model.to_bytes(), revisions)
    except (LearningError, NotFound) as error:
        return _failure(str(error))
    except Unavailable:
        raise  # not this model's fault: its hold lapses, and it is tried again
    except Exception as error:
        log.exception("Training failed for job %s", job_id)
        return _failure(f"Training failed with {type(error).__name__}. The server's log has more.")


def _gather(service: Service, job_id: str) -> tuple[TrainingSet, JobSettings, list[int]]:
    with rounds.current(service, job_id) as (job, live):
        labels, certainty = live.labels()
        errors = {report.name: report.error for report in live.search.annotators()}
        leader, columns = live.search.leader, live.columns
    service.desks.forget(job_id)  # a worker may not see this job again
    seen = answer_log.standing_at(job.revision)
    pages = answer_log.pages(service.database, job, seen)
    rows = [row for page in pages for row in page if row.annotator not in live.excluded]
    outline = job.outline
    stored = parts.items_between(service.database, job_id, 0, outline.items)
    examples = TrainingSet(
        classes=job.classes,
        texts=[item.text or "" for item in stored] if outline.has_text else None,
        features=columns.features if outline.features else None,
        feature_names=outline.features,
        posterior_labels=labels,
        posterior_certainty=certainty,
        gold=columns.gold,
        answers=[
            WeightedAnswer(
                row.item,
                row.label,
                reliability=1 - errors[row.annotator],
                note=row.note,
                note_vector=json.loads(row.note_vector or "null"),
                drawn_at_random=row.purpose == "judge",
            )
            for row in rows
        ],
        leader_name=None if leader is None else live.hypotheses[leader],
        leader_predictions=None if leader is None else columns.predictions[:, leader],
    )
    return examples, job.settings, [row.revision for row in rows]


@contextmanager
def _heartbeat(service: Service, mine: ColumnElement[bool]) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(_HOLD_SECONDS / 4):
            with suppress(Unavailable), service.database.write() as connection:
                connection.execute(update(models).where(mine).values(_held()))

    thread = threading.Thread(target=beat, name="ulam-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _is_due() -> ColumnElement[bool]:
    return models.c.state.in_(("queued", "training")) & (models.c.held_until < time.time())


def _held() -> dict[str, float]:
    return {"held_until": time.time() + _HOLD_SECONDS}


def _failure(reason: str) -> dict[str, Any]:
    return {"state": "failed", "error": reason}
