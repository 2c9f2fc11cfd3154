"""Record why each query was asked, and what each job's posterior says.

Only tables are added. `beliefs` is filled by a job's next answer, or the next read of its ranking.
"""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_INTO_ASKS = (
    "INSERT INTO asks (job_id, query_id, item, annotator, event, purpose, revision, created_at)"
)
# A query's purpose may be a file's word. It is Ulam's own where the query is leased now, or has
# no entry in the log (a file's queries all have), or where Ulam timed an entry from the asking.
_ASKS = f"""{_INTO_ASKS}
SELECT q.job_id, q.id, q.item, q.annotator, 'ask',
    CASE q.purpose WHEN 'judge' THEN 'measurement' WHEN 'teach' THEN 'teaching' ELSE 'search' END,
    COALESCE(timed.revision - 1, j.revision), q.asked_at
FROM queries q
JOIN jobs j ON j.id = q.job_id
LEFT JOIN leases l ON l.job_id = q.job_id AND l.item = q.item AND l.query_id = q.id
LEFT JOIN (
    SELECT a.query_id, MIN(a.revision) AS revision
    FROM answers a JOIN queries asked ON asked.id = a.query_id
    WHERE a.seconds > 0 AND a.seconds = a.created_at - asked.asked_at
    GROUP BY a.query_id
) timed ON timed.query_id = q.id
WHERE q.purpose <> 'import'
    AND (l.query_id IS NOT NULL OR q.revision IS NULL OR timed.revision IS NOT NULL)
ORDER BY q.asked_at
"""
_SKIPS = f"""{_INTO_ASKS}
SELECT a.job_id, a.query_id, a.item, a.annotator, 'skip', NULL, a.revision, a.created_at
FROM answers a JOIN asks ON asks.job_id = a.job_id AND asks.query_id = a.query_id
WHERE a.action = 'skip'
ORDER BY a.revision
"""
# A query that has neither an entry nor a lease must have lost its lease. When is not known.
_EXPIRIES = f"""{_INTO_ASKS}
SELECT q.job_id, q.id, q.item, q.annotator, 'expiry', NULL, j.revision, :now
FROM queries q JOIN jobs j ON j.id = q.job_id
WHERE q.revision IS NULL
    AND NOT EXISTS (SELECT 1 FROM leases l WHERE l.job_id = q.job_id AND l.query_id = q.id)
"""


def upgrade() -> None:
    op.create_table(
        "asks",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("query_id", sa.Text(), nullable=False),
        sa.Column("item", sa.Integer(), nullable=False),
        sa.Column("annotator", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.CheckConstraint("event IN ('ask', 'skip', 'expiry')", name=op.f("ck_asks_event")),
        sa.CheckConstraint(
            "purpose IN ('search', 'audit', 'measurement', 'teaching')",
            name=op.f("ck_asks_purpose"),
        ),
        sa.CheckConstraint("(event = 'ask') = (purpose IS NOT NULL)", name=op.f("ck_asks_reason")),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_asks_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_asks")),
    )
    op.create_index(op.f("ix_asks_job_id_query_id"), "asks", ["job_id", "query_id"])
    op.create_table(
        "beliefs",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("part_id", sa.Integer(), nullable=False),
        sa.Column("hypotheses", sa.LargeBinary(), nullable=False),
        sa.Column("annotators", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_beliefs_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", name=op.f("pk_beliefs")),
    )
    op.execute(_ASKS)
    op.execute(_SKIPS)
    op.execute(sa.text(_EXPIRIES).bindparams(now=time.time()))
