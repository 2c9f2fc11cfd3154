"""Let a webhook be a chat tool's, be disabled, or be left alone for a while."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for name in ("chat", "disabled"):
        op.add_column(
            "webhooks", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.add_column(
        "webhooks", sa.Column("not_before", sa.Double(), nullable=False, server_default="0")
    )
