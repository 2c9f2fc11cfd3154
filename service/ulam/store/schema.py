"""The tables. Times are seconds since the epoch; an item is its row number in the pool."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
)

REVISION = "0012"  # the migration that leads to these

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)


# A pair of outputs is one number, and so is an answer to several criteria.
_WIDE = BigInteger().with_variant(Integer, "sqlite")


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _belongs_to(name: str, parent: str, **options: Any) -> Column[Any]:
    return Column(name, ForeignKey(parent, ondelete="CASCADE"), nullable=False, **options)


users = Table(
    "users",
    metadata,
    Column("id", Text, primary_key=True),
    _required("name", Text),
    _required("role", Text),
    Column("created_by", ForeignKey("users.id"), index=True),
    _required("created_at", Double),
    _required("machine", Boolean, server_default=false()),
    _required("expert", Boolean, server_default=false()),
    CheckConstraint("role IN ('admin', 'engineer', 'annotator', 'viewer')", name="role"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("hash", Text, primary_key=True),
    _belongs_to("user_id", "users.id", index=True),
    # A local token lets the command line on the server's own machine in.
    _required("local", Boolean),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner_id", ForeignKey("users.id"), nullable=False, index=True),
    _required("created_at", Double),
    _required("settings", Text),
    _required("paused", Boolean, default=False),
    Column("outline", Text),  # the pool's counts and where its arrays are; null in a draft
    Column("note_width", Integer),
    # Every change takes the next revision under this row's lock, which orders the answers.
    _required("revision", BigInteger, default=0),
    # A change that the search cannot absorb answer by answer starts a new epoch.
    _required("epoch", Integer, default=0),
    # The rest is derived from the answers.
    _required("summary", Text),
    _required("summary_revision", BigInteger, default=0),  # -1: by an older Ulam
    Column("claim", Text),
    _required("exhausted", Boolean, default=False),  # for some annotator, of what would help
    Column("recheck_at", Double),  # when the summary may change with nobody doing anything
    _required("trained_items", Integer, default=0),
    Column("trained_on", Text),
    # Not derived. A shuffle is void, and this null, once hypotheses, terms or labellers change.
    Column("shuffle", BigInteger),  # the revision of the current one
    _required("audits", Integer, server_default="0"),  # shuffles under which `certify` was ever on
    Column("convergence", Text),  # the reply to a poll, as of `summary_revision`; null if none yet
    Column("held_at", Double),  # between the transactions of a long append: see `holding`
    # It is being imported or deleted. Nobody sees it, and after this time it is swept away.
    Column("hidden_until", Double),
)

# Appended to, never changed. A shuffle's seed is drawn by the server, so nobody can choose it.
shuffles = Table(
    "shuffles",
    metadata,
    _belongs_to("job_id", "jobs.id", primary_key=True),
    _required("revision", BigInteger, primary_key=True),
    _required("attempt", Integer),
    _required("data", Text),
)

certificates = Table(
    "certificates",
    metadata,
    _belongs_to("job_id", "jobs.id", primary_key=True),
    _required("number", Integer, primary_key=True),
    _required("record", Text),  # an `Issued`, as JSON
    _required("data", LargeBinary),  # its file without the predictions, as JSON under zlib
)

# Everyone who takes part in a job, under a name that is theirs alone in it.
members = Table(
    "members",
    metadata,
    _belongs_to("job_id", "jobs.id", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("user_id", ForeignKey("users.id")),  # null if their answers came in a file
    _required("admitted", Boolean),
    _required("excluded", Boolean, default=False),
    _required("machine", Boolean, server_default=false()),  # by their account, a file or a mark
    _required("expert", Boolean, server_default=false()),  # likewise
    UniqueConstraint("user_id", "job_id"),
)

# A pool is too large for one transaction, so it is written in parts that belong to no job
# until the last moment. A part without a job is swept away after `keep_until`.
parts = Table(
    "parts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="SET NULL"), index=True),
    _required("keep_until", Double),
    sqlite_autoincrement=True,
)

items = Table(
    "items",
    metadata,
    _required("part_id", Integer, primary_key=True),
    _required("position", Integer, primary_key=True),
    _required("id", Text),
    Column("text", Text),
    Column("image", Text),
    Column("metadata", Text),
    Column("content", Text),  # a `Content`, as JSON
    sqlite_with_rowid=False,
)

# Predictions that are free text. The `item` of a query, a lease or an answer is the number of a
# unit, from which the job's kind works out which of these it shows.
outputs = Table(
    "outputs",
    metadata,
    _required("part_id", Integer, primary_key=True),
    _required("position", Integer, primary_key=True),
    _required("item", Integer),
    _required("text", Text),
    Column("context", Text),
)

chunks = Table(
    "chunks",
    metadata,
    _required("part_id", Integer, primary_key=True),
    Column("name", Text, primary_key=True),
    _required("position", Integer, primary_key=True),
    _required("data", LargeBinary),
)

queries = Table(
    "queries",
    metadata,
    Column("id", Text, primary_key=True),
    _belongs_to("job_id", "jobs.id"),
    _required("item", _WIDE),
    _required("annotator", Text),
    # Zero unless a repeat is intended, so that nobody gets an item twice by accident.
    _required("repeat", BigInteger),
    # As it first came, perhaps on a file's word. Only `asks` says what Ulam asked, and why.
    _required("purpose", Text),
    _required("asked_at", Double),
    Column("revision", BigInteger),  # of its latest row in `answers`
    Column("previous", BigInteger),  # what `revision` was before its last change
    UniqueConstraint("job_id", "annotator", "item", "repeat"),
)

# Each time that Ulam put a query to someone, and why; each skip; each lease that came to nothing.
# Appended to, never changed, and never from a file of answers.
asks = Table(
    "asks",
    metadata,
    Column("id", _WIDE, primary_key=True),
    _belongs_to("job_id", "jobs.id"),
    _required("query_id", Text),
    _required("item", _WIDE),
    _required("annotator", Text),
    _required("event", Text),
    Column("purpose", Text),
    _required("revision", BigInteger),  # the job's at that time, which places it among the answers
    _required("created_at", Double),
    Index(None, "job_id", "query_id"),
    CheckConstraint("event IN ('ask', 'skip', 'expiry')", name="event"),
    CheckConstraint("purpose IN ('search', 'audit', 'measurement', 'teaching')", name="purpose"),
    CheckConstraint("(event = 'ask') = (purpose IS NOT NULL)", name="reason"),
)

# One lease an item and one an annotator, whichever replica writes it.
leases = Table(
    "leases",
    metadata,
    _belongs_to("job_id", "jobs.id", primary_key=True),
    _required("item", _WIDE, primary_key=True),
    _required("annotator", Text),
    _required("query_id", Text),
    _required("expires_at", Double),
    UniqueConstraint("job_id", "annotator"),
)

# The truth: appended to, never changed. A correction or an undo is a new row.
answers = Table(
    "answers",
    metadata,
    _belongs_to("job_id", "jobs.id", primary_key=True),
    _required("revision", BigInteger, primary_key=True),
    _required("query_id", Text),
    _required("item", _WIDE),
    _required("annotator", Text),
    _required("action", Text),
    Column("label", _WIDE),
    Column("replaces", _WIDE),  # the label that this row withdraws
    Column("note", Text),
    Column("note_vector", Text),
    Column("seconds", Double),
    _required("created_at", Double),
    CheckConstraint("action IN ('answer', 'undo', 'skip')", name="action"),
    CheckConstraint("(action = 'answer') = (label IS NOT NULL)", name="label"),
)

# What the posterior says, given every answer through `revision`. Rewritten with the summary.
beliefs = Table(
    "beliefs",
    metadata,
    _belongs_to("job_id", "jobs.id", primary_key=True),
    _required("revision", BigInteger),
    _required("part_id", Integer),  # of the pool's arrays, which name the hypotheses
    _required("hypotheses", LargeBinary),  # a .npy file with a record for each, best first
    _required("annotators", Text),  # JSON: by name, their error and its interval
)

history = Table(
    "history",
    metadata,
    _belongs_to("job_id", "jobs.id", primary_key=True),
    _required("revision", BigInteger, primary_key=True),
    _required("point", Text),
)

# Also the training queue: Redis only carries the news that a row here is due.
models = Table(
    "models",
    metadata,
    Column("id", Text, primary_key=True),
    _belongs_to("job_id", "jobs.id"),
    _required("version", Integer),
    _required("state", Text),
    _required("method", Text),
    _required("created_at", Double),
    _required("attempts", Integer, default=0),
    _required("held_until", Double, default=0.0),
    Column("finished_at", Double),
    Column("seconds", Double),
    Column("answers", Integer),
    Column("report", Text),
    Column("error", Text),
    Column("answer_revisions", Text),
    Column("file", LargeBinary),
    UniqueConstraint("job_id", "version"),
    Index(None, "state"),
    CheckConstraint("state IN ('queued', 'training', 'ready', 'failed')", name="state"),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    _belongs_to("job_id", "jobs.id", index=True),
    _required("url", Text),
    _required("events", Text),  # JSON
    _required("secret", Text),  # in the clear, since it signs
    _required("created_at", Double),
    _required("chat", Boolean, server_default=false()),
    _required("disabled", Boolean, server_default=false()),
    _required("not_before", Double, server_default="0"),  # as its latest Retry-After asked
)

# The outbox, and then the log. A row is written in the transaction that makes its news true.
deliveries = Table(
    "deliveries",
    metadata,
    Column("position", _WIDE, primary_key=True),
    _required("id", Text),
    _belongs_to("webhook_id", "webhooks.id", index=True),
    _required("event", Text),
    _required("body", Text),
    _required("created_at", Double),
    _required("outcome", Text, default="pending"),
    _required("attempts", Integer, default=0),
    Column("result", Text),
    Column("next_attempt_at", Double, index=True),  # null unless it is pending
)
