"""Loads and compiles what a job needs while the server is idle, so that no upload waits for it."""

import tempfile
from pathlib import Path

from ulam import files
from ulam.jobs.lifecycle import new_settings
from ulam.jobs.live import new_engine
from ulam.jobs.pools.columns import columns_of
from ulam.schemas.jobs import JobSettings


def warm_up() -> None:
    """Read a small pool, and ask about it. Nothing is stored."""
    rows = (f"{n},text,{n % 2},{n // 2 % 2},{n // 4 % 2}\n" for n in range(16))
    with tempfile.TemporaryDirectory(prefix="ulam-") as folder:
        path = Path(folder, "pool.csv")
        path.write_text("id,text,pred:a,pred:b,pred:c\n" + "".join(rows))
        pool = files.read_pool([files.Source(path, path.name)], None)
    settings = new_settings(JobSettings())
    engine = new_engine(settings, columns_of(pool))
    for label in (0, 1):
        question = engine.question("")
        engine.tell([(question.unit if question else 0, label, "")])
        engine.annotators()
    engine.posterior.labels()
