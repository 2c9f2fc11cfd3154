"""Importing a pool over HTTP, beside duckdb's bare read of the same file. Linux only.

python -m benchmarks.importing [--rows 100000] [--formats csv parquet jsonl] [--skip-large]
"""

import argparse
import random
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tests.support import Server, wait_until
from tests.support.jobs import CLASSES, ENDLESS, checked, create_job, invite, made_up_pool

HYPOTHESES = 100
ROUNDS = 3
TARGET_RATIOS = {".csv": 5, ".jsonl": 5, ".parquet": 3}
TARGET_BYTES = 2e9
ANNOTATORS = 4
THINKING_SECONDS = 0.2

SENTENCE = "the café was slow, but warm and the soup came with fresh bread"
WORDS = pa.array(SENTENCE.split())
READS = {
    "csv": "read_csv(?, all_varchar = true)",
    "parquet": "read_parquet(?)",
    "jsonl": "read_json(?)",
}


def batches(rows):
    """Items with 15 words of text, and hypotheses that are 75 to 90 % right."""
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 0.25, HYPOTHESES)
    for start in range(0, rows, 20_000):
        size = min(20_000, rows - start)
        truth, hardness = rng.integers(2, size=size), 3 * rng.beta(1, 2, size)
        words = [WORDS.take(rng.integers(len(WORDS), size=size)) for _ in range(15)]
        columns = {
            "id": [f"item-{start + row}" for row in range(size)],
            "text": pc.binary_join_element_wise(*words, " "),
        }
        for number, error in enumerate(errors):
            labels = truth ^ (rng.random(size) < error * hardness)
            columns[f"pred:model-{number}"] = pa.array(CLASSES).take(labels)
        yield pa.record_batch(columns)


def write_pool(folder, rows, format):
    path = Path(folder, f"pool-{rows}.{format}")
    reader = pa.RecordBatchReader.from_batches(next(batches(1)).schema, batches(rows))
    with duckdb.connect() as connection:
        connection.register("pool", reader)
        connection.execute(f"COPY pool TO '{path}'")
    return path


def bare_read_seconds(path):
    """Every cell, into Arrow: nothing is checked, coded or stored."""
    with duckdb.connect() as connection:
        start = time.perf_counter()
        query = f"SELECT * FROM {READS[path.suffix[1:]]}"
        connection.sql(query, params=[str(path)]).to_arrow_table()
        return time.perf_counter() - start


def import_seconds(server, path, rows):
    """From the first byte sent until the job is ready to be labelled."""
    job = checked(server.admin.post("/v1/jobs", json={"classes": CLASSES}))["id"]
    start = time.perf_counter()
    with path.open("rb") as file:
        reply = checked(server.admin.put(f"/v1/jobs/{job}/pool", files={"file": file}, timeout=900))
    seconds = time.perf_counter() - start
    assert (reply["items"], reply["hypotheses"]) == (rows, HYPOTHESES), reply
    return seconds


def peak_bytes(server):
    status = Path(f"/proc/{server.pid}/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


class Annotators:
    """Simulated annotators who work in a job of their own until the `with` block ends."""

    def __init__(self, server):
        self.pool = made_up_pool(5_000, 20)
        self.job = create_job(server.admin, self.pool, **ENDLESS)
        self.clients = [
            server.client(invite(server.admin, self.job, f"annotator-{number}"))
            for number in range(ANNOTATORS)
        ]
        self.waits, self.failures = [], []
        self._stop = threading.Event()

    def __enter__(self):
        self.waits = []
        self._stop.clear()
        self._threads = [threading.Thread(target=self._work, args=[one]) for one in self.clients]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        wait_until(lambda: self.waits or self.failures, "an answer")  # after a very short import
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _work(self, client):
        rng = random.Random(0)
        try:
            turn = checked(client.post(f"/v1/jobs/{self.job}/queries"))
            while not self._stop.wait(rng.uniform(0, 2 * THINKING_SECONDS)):
                query, start = turn["query"], time.perf_counter()
                answer = {"label": self.pool.label(query["item"]["id"], rng)}
                turn = checked(client.put(f"/v1/queries/{query['id']}/answer", json=answer))["next"]
                self.waits.append(time.perf_counter() - start)
        except Exception as error:
            self.failures.append(error)

    def summary(self):
        median, high, worst = 1000 * np.quantile(self.waits, [0.5, 0.95, 1])
        return (
            f"{len(self.waits)} answers, median {median:.0f} ms, 95th percentile {high:.0f} ms, "
            f"longest {worst:.0f} ms"
        )


def report(figure, target, met):
    print(f"{figure}    target {target}: {'met' if met else 'MISSED'}", flush=True)
    return met


def warmed(server):
    """The first upload pays for importing libraries and loading compiled code."""
    create_job(server.admin, made_up_pool(1_000, 10))
    return server


def against_duckdb(path, rows):
    with Server() as server:
        warmed(server)
        # Taking turns gives both the same load.
        turns = [
            (bare_read_seconds(path), import_seconds(server, path, rows)) for _ in range(ROUNDS)
        ]
    bare, whole = map(statistics.median, zip(*turns, strict=True))
    figure = (
        f"{path.suffix[1:]:8}{rows:,} × {HYPOTHESES}, {path.stat().st_size / 1e6:.0f} MB: "
        f"import {whole:.2f} s, duckdb {bare:.2f} s, ratio {whole / bare:.1f}"
    )
    target = TARGET_RATIOS[path.suffix]
    return report(figure, f"≤ {target}", whole <= target * bare), whole


def at_ten_times(path, rows, small_seconds):
    with Server() as server:
        seconds = import_seconds(warmed(server), path, rows)
        peak = peak_bytes(server)
    growth = f"{rows:,} rows: import {seconds:.1f} s, {seconds / small_seconds:.1f} times as long"
    return [
        report(growth, "≤ 10", seconds <= 10 * small_seconds),
        report(f"server's peak memory {peak / 1e9:.2f} GB", "< 2 GB", peak < TARGET_BYTES),
    ]


def with_annotators(path, rows):
    with Server() as server:
        annotators = Annotators(server)
        with annotators:
            time.sleep(4)
        print(f"annotators, idle server: {annotators.summary()}")
        with annotators:
            seconds = import_seconds(server, path, rows)
    print(f"annotators, during a {seconds:.1f} s import of {rows:,} rows: {annotators.summary()}")
    for failure in annotators.failures:
        print(f"failed: {failure!r}")
    met = not annotators.failures and max(annotators.waits) < 1
    return report(f"{len(annotators.failures)} failed", "none fails or waits 1 s", met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", nargs="+", choices=READS, default=["csv"])
    parser.add_argument("--skip-large", action="store_true", help="leave out ten times the rows")
    options = parser.parse_args()
    results = []
    for format in options.formats:
        with tempfile.TemporaryDirectory() as folder:
            rows = options.rows
            path = write_pool(folder, rows, format)
            met, seconds = against_duckdb(path, rows)
            results.append(met)
            if not options.skip_large:
                rows *= 10
                path = write_pool(folder, rows, format)
                results += at_ten_times(path, rows, seconds)
            results.append(with_annotators(path, rows))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
