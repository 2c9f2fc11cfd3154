"""Let people be experts, and keep the certificates that a job has issued."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    for table in ("users", "members"):
        op.add_column(
            table, sa.Column("expert", sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.create_table(
        "certificates",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("record", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "number", name="pk_certificates"),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="fk_certificates_job_id", ondelete="CASCADE"
        ),
    )
    # Claims now rest on what people agree on, so every summary and belief is worked out again.
    op.execute("UPDATE jobs SET summary_revision = -1, convergence = NULL")
    op.execute("DELETE FROM beliefs")
