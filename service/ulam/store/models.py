"""Models, whose rows are also the queue of those that are still to be trained."""

import json
import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from ulam.errors import Conflict, NotFound
from ulam.schemas.jobs import Method
from ulam.schemas.models import Model
from ulam.store.database import Connection, Database, Readable, fetch, new_id
from ulam.store.schema import models

HOLD_SECONDS = 12
_MODELS = select(
    *models.c["id", "version", "state", "method", "answers", "error", "report", "created_at"],
    models.c.job_id.label("job"),
).order_by(models.c.version.desc())


class TrainingRun(NamedTuple):
    model_id: str
    job_id: str
    method: Method
    attempt: int


class Trained(NamedTuple):
    method: str
    report: dict[str, Any]
    file: bytes
    answer_revisions: list[int]


def load(source: Readable, model_id: str) -> Model:
    for row in fetch(source, _MODELS.where(models.c.id == model_id)):
        return _as_model(row)
    raise NotFound(f"The model {model_id!r} has been deleted.")


def of_job(source: Readable, job_id: str) -> list[Model]:
    """Newest first."""
    return [_as_model(row) for row in fetch(source, _MODELS.where(models.c.job_id == job_id))]


def file_of(source: Readable, model_id: str) -> bytes:
    return bytes(_of_ready(source, model_id, "file"))


def answers_seen(source: Readable, model_id: str) -> list[int]:
    """The revisions of the answers that a model was trained on."""
    return list(json.loads(_of_ready(source, model_id, "answer_revisions")))


def count_by_state(source: Readable) -> dict[str, int]:
    return dict(fetch(source, select(models.c.state, func.count()).group_by(models.c.state)))


def latest_seconds(source: Readable) -> float:
    """How long the run that finished last took."""
    finished = select(models.c.seconds).where(models.c.finished_at.is_not(None))
    rows = fetch(source, finished.order_by(models.c.finished_at.desc()).limit(1))
    return float(rows[0].seconds) if rows else 0.0


def queue(connection: Connection, job_id: str, method: Method) -> str:
    """The id of a run that will see all answers so far. The job must be locked."""
    of_job = models.c.job_id == job_id
    waiting = of_job & (models.c.state == "queued") & (models.c.method == method)
    if model_id := connection.scalar(select(models.c.id).where(waiting)):
        return str(model_id)
    latest = connection.scalar(select(func.max(models.c.version)).where(of_job)) or 0
    return _insert(connection, job_id, latest + 1, time.time(), state="queued", method=method)


def insert_ready(
    connection: Connection, job_id: str, version: int, created_at: float, trained: Trained
) -> None:
    _insert(connection, job_id, version, created_at, **_ready(trained))


def due(source: Readable) -> list[str]:
    """Those that wait, and those whose run has died, oldest first."""
    oldest_first = select(models.c.id).where(_is_due()).order_by(models.c.created_at)
    return [row.id for row in fetch(source, oldest_first)]


def start_run(database: Database, model_id: str) -> TrainingRun | None:
    """None unless the model is due."""
    take = (
        models.update()
        .where(models.c.id == model_id, _is_due())
        .values(state="training", attempts=models.c.attempts + 1)
        .values(held_until=time.time() + HOLD_SECONDS)
        .returning(*models.c["id", "job_id", "method", "attempts"])
    )
    with database.write() as connection:
        taken = connection.execute(take).first()
    return TrainingRun(*taken) if taken else None


def extend_hold(database: Database, run: TrainingRun) -> None:
    with database.write() as connection:
        _update(connection, run, held_until=time.time() + HOLD_SECONDS)


def give_back(database: Database, run: TrainingRun) -> None:
    """Queue the model again at once, as if this run had never begun."""
    with database.write() as connection:
        _update(connection, run, state="queued", attempts=run.attempt - 1, held_until=0.0)


def finish_run(
    connection: Connection, run: TrainingRun, result: Trained | str, seconds: float
) -> bool:
    """The result is the model, or why there is none. False if the run has been taken over."""
    values = {"state": "failed", "error": result} if isinstance(result, str) else _ready(result)
    return _update(connection, run, finished_at=time.time(), seconds=seconds, **values)


def _insert(connection: Connection, job_id: str, version: int, at: float, **values: Any) -> str:
    row = {"id": (model_id := new_id()), "job_id": job_id, "version": version, "created_at": at}
    connection.execute(models.insert(), row | values)
    return model_id


def _update(connection: Connection, run: TrainingRun, **values: Any) -> bool:
    # If this run stalls and another takes over, this no longer matches, and nothing is written.
    mine = (models.c.id == run.model_id) & (models.c.attempts == run.attempt)
    change = models.update().where(mine, models.c.state == "training").values(values)
    return bool(connection.execute(change).rowcount)


def _ready(trained: Trained) -> dict[str, Any]:
    return trained._asdict() | {
        "state": "ready",
        "report": json.dumps(trained.report),
        "answers": len(trained.answer_revisions),
        "answer_revisions": json.dumps(trained.answer_revisions),
    }


def _of_ready(source: Readable, model_id: str, column: str) -> Any:
    rows = fetch(source, select(*models.c["state", column]).where(models.c.id == model_id))
    state, value = rows[0] if rows else ("deleted", None)
    if state != "ready":
        raise Conflict(f"This model is not ready: its state is {state}.")
    return value


def _is_due() -> ColumnElement[bool]:
    return models.c.state.in_(("queued", "training")) & (models.c.held_until < time.time())


def _as_model(row: Any) -> Model:
    created_at = datetime.fromtimestamp(row.created_at, UTC)
    report = json.loads(row.report or "null")
    named = {name: report[name] for name in ("uses", "winner") if name in (report or {})}
    parsed = {"report": report, "created_at": created_at, **named}
    return Model(**row._asdict() | parsed)
