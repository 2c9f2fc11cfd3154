"""Tell programs from people."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("users", "members"):
        machine: sa.Column[bool] = sa.Column(
            "machine", sa.Boolean(), nullable=False, server_default=sa.false()
        )
        op.add_column(table, machine)
