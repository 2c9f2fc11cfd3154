"""What Prometheus can read of this process. No label names a job or a person."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

REQUESTS = Counter("ulam_requests", "Requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram(
    "ulam_request_seconds", "Time until the reply began.", ["method", "route"], buckets=_SECONDS
)
# A labelled series is born at 1, where `increase` cannot see it. This one is there from the start.
FAILURES = Counter("ulam_failures", "Requests that failed by a fault of the server's.")
OPEN_REQUESTS = Gauge("ulam_open_requests", "Requests in progress, event streams included.")

ANSWERS = Counter("ulam_answers", "Answers, and changes to them, that were stored.", ["action"])
REFIT_SECONDS = Histogram("ulam_refit_seconds", "Time to update a posterior.", buckets=_SECONDS)
REPLAYED = Counter("ulam_replayed_answers", "Stored answers told to a search to catch it up.")
CONVERGED = Counter("ulam_converged", "Searches that reached their job's confidence.")
LIVE_JOBS = Gauge("ulam_live_jobs", "Jobs whose search is held in this process's memory.")
WRITER_SECONDS = Histogram(
    "ulam_sqlite_writer_seconds", "How long each turn as SQLite's writer took.", buckets=_SECONDS
)

# These two come from the database, so every replica reports the same: take max, not sum.
MODELS = Gauge("ulam_models", "Models in each state.", ["state"])
TRAINING_SECONDS = Gauge("ulam_training_seconds", "How long the latest finished training took.")
