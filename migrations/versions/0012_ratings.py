"""Give outputs a context, and make room for the numbers of pairs and of answers to criteria."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("outputs", sa.Column("context", sa.Text()))
    if op.get_bind().dialect.name == "postgresql":  # SQLite's integers have 64 bits already
        for table in ("queries", "asks", "leases", "answers"):
            op.alter_column(table, "item", type_=sa.BigInteger())
        for column in ("label", "replaces"):
            op.alter_column("answers", column, type_=sa.BigInteger())
