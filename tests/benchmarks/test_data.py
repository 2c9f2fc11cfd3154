"""Building the benchmarks' data folder from generated look-alikes of the repositories."""

import shutil

import numpy as np
import pytest

from benchmarks.data import __main__ as builder
from benchmarks.data.sources import MMLU_PRO_MODELS
from tests.benchmarks import look_alikes


@pytest.fixture
def pools(tmp_path, monkeypatch):
    """Generated pools, cloned into `tmp_path` and taken as the measured ones."""
    rng, pools = np.random.default_rng(0), {}
    for name in builder.POOLS:
        classes, mmlu = 2 if "llmbar" in name else 10, "mmlu" in name
        shape = 30, len(MMLU_PRO_MODELS) if mmlu else 4
        pools[name] = rng.integers(classes + mmlu, size=shape), rng.permutation(30) % classes
        monkeypatch.setitem(builder.MEASURED, name, builder.fingerprint(*pools[name]))
    look_alikes.clones(tmp_path, pools)
    return pools


@pytest.fixture
def build(tmp_path, capsys):
    def build():
        code = builder.main([str(tmp_path), str(tmp_path / "data")])
        lines = [line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()]
        return code, {name: outcome for name, outcome in lines if outcome != "as measured"}

    return build


def test_each_pool_comes_back_as_it_was_published(pools, build, tmp_path):
    assert build() == (0, {})
    for name, (predictions, truth) in pools.items():
        built = np.load(tmp_path / "data" / f"{name}.npz")
        np.testing.assert_array_equal(built["predictions"], predictions)
        np.testing.assert_array_equal(built["truth"], truth)


def test_one_changed_prediction_is_reported(pools, build, tmp_path):
    predictions, truth = pools["pools/cifar10_1_v6"]
    predictions[-1, -1] ^= 1
    look_alikes.cifar10_1(tmp_path / "CIFAR-10.1", predictions, truth)
    code, outcomes = build()
    assert (code, list(outcomes)) == (1, ["pools/cifar10_1_v6"])
    assert outcomes["pools/cifar10_1_v6"].startswith("DIFFERS")


def test_a_missing_clone_or_a_short_file_costs_only_its_own_pool(pools, build, tmp_path):
    shutil.rmtree(tmp_path / "LLMBar")
    predictions, truth = pools["pools/pacs"]
    look_alikes.model_selector(tmp_path / "model-selector", "pacs", predictions[1:], truth)
    code, outcomes = build()
    assert (code, list(outcomes)) == (1, ["pools/llmbar", "pools/pacs"])
    assert "LLMBar" in outcomes["pools/llmbar"]
    assert "(29, 4)" in outcomes["pools/pacs"]
    assert len(list(tmp_path.glob("data/*/*.npz"))) == len(pools) - 2
