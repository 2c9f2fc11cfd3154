"""Loads and compiles what a job needs while the server is idle, so that no upload waits for it."""

import tempfile
from pathlib import Path

import numpy as np

from ulam import files
from ulam.jobs.lifecycle import new_settings
from ulam.jobs.live import new_engine
from ulam.jobs.pools.columns import columns_of
from ulam.schemas.jobs import JobSettings
from ulam.search.certifying import audit_progress


def warm_up() -> None:
    """Read a small pool, ask about it, and audit its leader. Nothing is stored."""
    rows = (f"{n},text,{n % 2},{n // 2 % 2},{n // 4 % 2}\n" for n in range(16))
    with tempfile.TemporaryDirectory(prefix="ulam-") as folder:
        path = Path(folder, "pool.csv")
        path.write_text("id,text,pred:a,pred:b,pred:c\n" + "".join(rows))
        pool = files.read_pool([files.Source(path, path.name)], None)
    settings = new_settings(JobSettings())
    engine = new_engine(settings, columns_of(pool))
    for label, name in enumerate("ab"):
        question = engine.question(name)
        engine.tell([(question.unit if question else 0, label, name)])
        engine.annotators()
    engine.posterior.labels()
    engine.aim(engine.goal, shuffle := engine.new_shuffle("", attempt=1))
    for drawn in np.split(shuffle.order, [2]):  # an audit under way, and then one that is won
        engine.tell([(item, item % 2, name) for item in drawn.tolist() for name in "cd"])
        audit_progress(engine)
