"""The benchmarks still run. At these sizes their figures mean nothing, and are not checked."""

import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

from tests.benchmarks import tiny_data

ROOT = Path(__file__).parents[2]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("benchmarks/**/*.py"))
    if "def main(" in path.read_text("utf-8")
]
SQLITE = "--database sqlite"
# Each script's arguments, and the constants that shrink it further.
RUNS = {
    "best.crowd": (". --runs 2", {"ANSWERS": 30}),
    "best.large": (". --runs 1", {"ANSWERS": 26}),
    "best.leases": (". --runs 1", {"CONFIDENCE": 0.99999, "MOST_ANSWERS": 30}),
    "best.llms": (". --runs 2", {"RANDOM_RUNS": 1}),
    "best.metrics": (". --runs 1", {"FIRST": 2, "ANSWERS": 4}),
    "best.pools": (". --runs 2 --errors 0.1", {"ITEMS": 60}),
    "best.refit": ("", {"HYPOTHESES": 4, "REPEATS": 1}),
    "claims.audit": (". --runs 1", {"ITEMS": 100}),
    "claims.crowd": (". --runs 1", {}),
    "claims.experts": (". --runs 1", {"ITEMS": 100}),
    "claims.forecast": (". --runs 1", {"EVERY": 2}),
    "claims.gate": (". --runs 1", {"ITEMS": 100, "RACE": 5, "PAIRS": 1}),
    "claims.machines": (". --runs 2", {"ITEMS": 60, "ANSWERS": 26}),
    "claims.precision": (". --runs 1", {"PRECISION": 0.15}),
    "claims.risk": ("--runs 1", {"ITEMS": 100, "DISPUTED": 30}),
    "claims.speed": ("", {"SIZES": [(2000, 5)], "ANSWERS": 3}),
    "claims.truth": (". --runs 1", {"GAPS": defaultdict(lambda: (-1, 1))}),
    "exact": ("--runs 10", {"MOST_ANSWERS": 2}),
    "grading.claims": ("--runs 1", {"ITEMS": 30, "TOLERANCES": [0.1]}),
    "grading.machine": ("graded/outputs.csv graded/verdicts.csv --runs 2", {"MARKS": [3]}),
    "grading.pools": ("graded --runs 2", {"FIRST": 2, "VERDICTS": 5, "BASELINE_RUNS": 2}),
    "importing": ("--rows 100 --skip-large", {"ROUNDS": 1}),
    "importing_logs": ("--logs 2 --items 20 --tools lm-eval", {}),
    "keypress": ("--items 100 --hypotheses 5 --presses 25", {}),
    "learning.crowd": (
        "crowd --runs 2",
        {"TARGETS": {"movies": 0}, "ANSWERS": 30, "POOL": 100, "TEST": 50},
    ),
    "learning.large_pool": ("--items 200", {"ANSWERS": 30, "TEST": 20}),
    "learning.mnist_plus": ("notes --runs 2", {"SIZES": [20], "COSTS": [1], "PENALTIES": [1]}),
    "learning.notes": ("notes --runs 2", {"TARGETS": {"esnli": 0}, "LABELS": 30, "POOL": 100}),
    "learning.oracle": ("--runs 2", {"SIZES": [10], "TUNING_RUNS": 1}),
    "learning.solver": ("--rows 50 --large", {}),
    "learning.uses": (". --runs 2 --privileged --prove", {}),
    "ratings.claims": ("rated --runs 1 --trials 1", {"ITEMS": 30}),
    "ratings.regret": ("rated --runs 1", {"BUDGETS": [20], "BASELINE_RUNS": 2}),
    "ratings.speed": ("--items 50 --hypotheses 4 --answers 3", {}),
    "replay_crowd": (
        "crowd/movies --runs 1 --features tfidf",
        {"BUDGET": 120, "KILL_AFTER": 5, "LEFT_OUT": 10},
    ),
    "replay_pools": ("pools --runs 1", {"POOLS": ["llmbar"], "ANSWERS": 5}),
    "scale": ("--items 100 --hypotheses 50 --target best", {}),
    "service.auditing": (f"--items 2000 --hypotheses 10 --answers 160 {SQLITE}", {}),
    "service.grade_costs": ("--items 20 --hypotheses 10 --answers 2", {}),
    "service.polling": (f"--items 100 --rounds 3 {SQLITE}", {"ANSWERS": 2}),
    "service.restart": (f"--items 200 --hypotheses 10 --answers 16 {SQLITE}", {}),
    "service.soak": ("--seconds 10 --jobs 1", {"ITEMS": 200}),
    "service.stalls": (f"--answers 100 --annotators 2 --usual 3 {SQLITE}", {}),
    "service.starting": ("--rounds 1 --idle 0", {}),
    "service.throughput": (f"--late 500 {SQLITE}", {"ITEMS": 1000, "EARLY": 100, "WINDOW": 100}),
    "service.wide": ("--answers 3", {}),
    "startup": ("", {"ROUNDS": 1}),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    tiny_data.write(folder := tmp_path_factory.mktemp("data"))
    return folder


@pytest.mark.parametrize("name", MODULES)
def test_a_script_imports(name):
    assert callable(import_module(name).main)


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_a_script_runs_and_prints_its_figures(name, data, monkeypatch, capsys):
    script, (arguments, constants) = import_module(f"benchmarks.{name}"), RUNS[name]
    for constant, value in constants.items():
        monkeypatch.setattr(script, constant, value)
    words = [str(data / word) if (data / word).exists() else word for word in arguments.split()]
    monkeypatch.setattr(sys, "argv", [name, *words])
    try:
        script.main()
    except SystemExit as end:
        assert end.code in (0, 1)  # 1 is a missed target
    assert any(map(str.isdigit, capsys.readouterr().out))
