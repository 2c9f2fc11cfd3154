"""Keep each item's messages, fields, choices and audio."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("items", sa.Column("content", sa.Text(), nullable=True))
