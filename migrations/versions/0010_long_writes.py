"""Let a job be written or deleted in many short transactions, unseen until the last."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("held_at", sa.Double()))
    op.add_column("jobs", sa.Column("hidden_until", sa.Double()))
    op.add_column("queries", sa.Column("previous", sa.BigInteger()))
