"""The certificates that a job has issued, which it keeps when it moves on."""

import zlib

from sqlalchemy import select

from ulam.errors import NotFound
from ulam.store.database import Connection, Readable, fetch, upsert
from ulam.store.records import Issued
from ulam.store.schema import certificates


def save(connection: Connection, job_id: str, issued: Issued, packed: bytes) -> None:
    row = {"job_id": job_id, "number": issued.number, "record": issued.model_dump_json()}
    connection.execute(upsert(certificates, "record", "data"), row | {"data": packed})


def amend(connection: Connection, job_id: str, issued: Issued) -> None:
    own = (certificates.c.job_id == job_id) & (certificates.c.number == issued.number)
    connection.execute(certificates.update().where(own).values(record=issued.model_dump_json()))


def of_job(source: Readable, job_id: str) -> list[Issued]:
    """Newest first."""
    own = select(certificates.c.record).where(certificates.c.job_id == job_id)
    rows = fetch(source, own.order_by(certificates.c.number.desc()))
    return [Issued.model_validate_json(row.record) for row in rows]


def pack(sealed: bytes) -> bytes:
    """Slow for a large pool, and so done before the transaction."""
    return zlib.compress(sealed, 1)


def load(source: Readable, job_id: str, number: int) -> bytes:
    own = (certificates.c.job_id == job_id) & (certificates.c.number == number)
    for row in fetch(source, select(certificates.c.data).where(own)):
        return zlib.decompress(row.data)
    raise NotFound(f"The job has issued no certificate number {number}.")
