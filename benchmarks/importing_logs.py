"""Importing a folder of evaluation logs over HTTP, beside parsing their JSON. Linux only.

python -m benchmarks.importing_logs [--logs 50] [--items 10000] [--tools lm-eval inspect ...]
"""

import argparse
import json
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import psutil

import ulam
from benchmarks.importing import SENTENCE, peak_bytes, report, warmed
from tests.files import logs
from tests.support import Server

TARGET_RATIO = 5
TARGET_BYTES = 1e9
EVENTS = 12  # each of about 400 characters; a sample of Inspect's mock model has more


def inspect_samples(outputs, texts):
    event = {"event": "span", "uuid": "x" * 22, "timestamp": logs.TIME, "pending": None}
    event |= {f"field_{n}": {"op": "add", "value": n} for n in range(8)}
    return [
        logs.inspect_sample(n, output, texts[n], metadata={}, events=[event] * EVENTS)
        for n, output in enumerate(outputs)
    ]


def files_of(tool, model, picks, texts):
    outputs = [("{}", "{}.", "**{}**")[n % 3].format(logs.MOODS[p]) for n, p in enumerate(picks)]
    if tool == "lm-eval":
        return {f"{model}/samples_moods_{logs.TIME}.jsonl": logs.harness_choice(picks, texts=texts)}
    if tool == "inspect":
        return {f"{model}.json": logs.inspect_json(model, inspect_samples(outputs, texts))}
    if tool == "inspect-eval":
        samples = inspect_samples(outputs, texts)
        return {f"{model}.eval": logs.inspect_eval(model, samples, zstandard=False)}
    if tool == "promptfoo":
        return {f"{model}.json": logs.promptfoo({(model, "Mood: {{review}}"): outputs}, texts)}
    if tool == "openai-batch":
        return {
            f"{model}.jsonl": logs.openai_output(model, outputs),
            "in.jsonl": logs.openai_input(texts),
        }
    results = logs.anthropic_results(model, outputs)
    return {f"{model}.jsonl": results, "requests.json": logs.anthropic_requests(texts)}


TOOLS = ["lm-eval", "inspect", "inspect-eval", "promptfoo", "openai-batch", "anthropic-batch"]


def write_logs(folder, tool, models, items):
    """Models that are 75 to 90 % right about three classes."""
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(SENTENCE.split(), 15)) for _ in range(items)]
    truth = rng.integers(3, size=items)
    for number, error in enumerate(rng.uniform(0.1, 0.25, models)):
        picks = (truth + (rng.random(items) < error) * rng.integers(1, 3, items)) % 3
        logs.write(folder, files_of(tool, f"model-{number}", picks.tolist(), texts))


def parse(path):
    """The standard library's parser on all of a file's JSON, keeping nothing."""
    if path.suffix == ".eval":
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                json.loads(archive.read(name))
    elif path.suffix == ".json":
        json.loads(path.read_bytes())
    else:
        with path.open() as lines:
            for line in lines:
                json.loads(line)


def measure(tool, models, items):
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        write_logs(Path(folder), tool, models, items)
        paths = [path for path in Path(folder).rglob("*") if path.is_file()]
        size = sum(path.stat().st_size for path in paths)
        process = psutil.Process(warmed(server).pid)

        def timed(work):
            """On the clock, and in this process and the server together."""
            before = [time.perf_counter(), time.process_time() + sum(process.cpu_times()[:2])]
            work()
            after = [time.perf_counter(), time.process_time() + sum(process.cpu_times()[:2])]
            return np.subtract(after, before)

        bare = timed(lambda: list(map(parse, paths)))
        with ulam.Client(server.url, server.admin_token) as client:
            job = client.create_job(classes=logs.MOODS)
            whole = timed(lambda: job.set_pool(folder))
            assert (job.info().items, job.info().hypotheses) == (items, models)
            assert not any(one.unread for one in job.ranking())
        peak = peak_bytes(server)
    ratio, cpu_ratio = whole / bare
    figure = (
        f"{tool:16}{size / 1e6:5.0f} MB: import {whole[0]:.1f} s, parse {bare[0]:.1f} s, "
        f"ratio {ratio:.1f} (in CPU time {cpu_ratio:.1f}), peak memory {peak / 1e9:.2f} GB"
    )
    return report(
        figure, f"≤ {TARGET_RATIO}, < 1 GB", ratio <= TARGET_RATIO and peak < TARGET_BYTES
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=50)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    options = parser.parse_args()
    results = [measure(tool, options.logs, options.items) for tool in options.tools]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
