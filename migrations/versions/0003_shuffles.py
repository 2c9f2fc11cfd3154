"""Keep the shuffles that audits and measurements draw from.

Every summary and belief is to be worked out again, since the rule for a claim is stricter.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("shuffle", sa.BigInteger(), nullable=True))
    op.add_column("jobs", sa.Column("audits", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "shuffles",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("data", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_shuffles_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "revision", name=op.f("pk_shuffles")),
    )
    op.execute("UPDATE jobs SET summary_revision = -1")
    op.execute("DELETE FROM beliefs")
