"""Drop the search's snapshots, keep the convergence reply apart, and use one word for each purpose.

A search is rebuilt from its answers, and so is every summary and belief.
"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.drop_table("posteriors")
    op.add_column("jobs", sa.Column("convergence", sa.Text(), nullable=True))
    op.execute("UPDATE jobs SET summary_revision = -1")
    op.execute("DELETE FROM beliefs")
    op.execute("UPDATE queries SET purpose = 'measurement' WHERE purpose = 'judge'")
    op.execute("UPDATE queries SET purpose = 'teaching' WHERE purpose = 'teach'")
