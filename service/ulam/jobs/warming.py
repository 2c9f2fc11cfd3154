"""Loads and compiles what a job needs while the server is idle, so that no upload waits for it."""

import tempfile
from pathlib import Path

from ulam import files
from ulam.jobs.live import new_search
from ulam.schemas.jobs import JobSettings


def warm_up() -> None:
    """Read a small pool, and ask about it. Nothing is stored."""
    rows = (f"{n},text,{n % 2},{n // 2 % 2},{n // 4 % 2}\n" for n in range(16))
    with tempfile.TemporaryDirectory(prefix="ulam-") as folder:
        path = Path(folder, "pool.csv")
        path.write_text("id,text,pred:a,pred:b,pred:c\n" + "".join(rows))
        pool = files.read_pool([files.Source(path, path.name)], None)
    search = new_search(JobSettings(), pool.predictions, pool.hypotheses, n_classes=2)
    for label in (0, 1):
        search.tell(search.ask() or 0, label)
        search.annotators()
    search.labels()
