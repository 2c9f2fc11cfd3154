"""What a job believes, and what it believed before."""

import io
import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from ulam.store.database import Connection, Readable, fetch, upsert
from ulam.store.jobs import JobRecord
from ulam.store.records import HistoryPoint
from ulam.store.schema import beliefs, history


class Belief(NamedTuple):
    """What the posterior says, given every answer through `revision`."""

    revision: int
    part_id: int  # of the pool's arrays, which name the hypotheses
    hypotheses: NDArray[Any]  # records, best first: `column`, and the figures of a `Hypothesis`
    annotators: dict[str, list[float]]  # by name: their error, and its interval's low and high


def load_belief(source: Readable, job: JobRecord) -> Belief | None:
    """None if it is older than this record of the job."""
    fresh = (beliefs.c.job_id == job.id) & (beliefs.c.revision >= job.revision)
    for row in fetch(source, select(beliefs).where(fresh)):
        hypotheses = np.load(io.BytesIO(row.hypotheses), allow_pickle=False)
        return Belief(row.revision, row.part_id, hypotheses, json.loads(row.annotators))
    return None


def save_belief(connection: Connection, job_id: str, belief: Belief) -> None:
    file = io.BytesIO()
    np.save(file, belief.hypotheses, allow_pickle=False)
    encoded = {"hypotheses": file.getvalue(), "annotators": json.dumps(belief.annotators)}
    row = {"job_id": job_id, **belief._asdict(), **encoded}
    connection.execute(upsert(beliefs, *Belief._fields), row)


def add_history(connection: Connection, job_id: str, points: dict[int, HistoryPoint]) -> None:
    """The points are by revision, and the first for each revision stands."""
    if rows := [
        {"job_id": job_id, "revision": revision, "point": point.model_dump_json()}
        for revision, point in points.items()
    ]:
        connection.execute(upsert(history), rows)


def load_history(source: Readable, job_id: str, most: int = 2**31 - 1) -> dict[int, HistoryPoint]:
    """By revision, oldest first. Evenly thinned to `most`, and always ending with the latest."""
    age = (func.row_number().over(order_by=history.c.revision.desc()) - 1).label("age")
    stride = (func.count().over() // most + 1).label("stride")
    numbered = select(history, age, stride).where(history.c.job_id == job_id).cte()
    kept = select(numbered).where(numbered.c.age % numbered.c.stride == 0)
    rows = fetch(source, kept.order_by(numbered.c.revision))
    return {row.revision: HistoryPoint.model_validate_json(row.point) for row in rows}
