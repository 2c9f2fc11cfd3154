import sys

import numpy as np
import polars as pl
import pytest

from tests.client.pools import reviews, true_label
from ulam.cli.plot import draw
from ulam.notebook.simulation import Curves

QUICK = ["--runs", 2, "--answers", 12, "--strategy", "random", "--strategy", "modified-ngbs"]


def test_a_table_and_its_arrays_give_the_same_curves(run):
    pool = reviews()
    truth = [true_label(id) for id in pool["id"]]
    pl.DataFrame(pool | {"verdict": [*truth[:-1], None]}).write_csv("pool.csv")
    predictions = np.array([pool[name] for name in pool if name.startswith("pred:")]).T[:-1]
    truth = np.array(truth[:-1])
    np.savez("pool.npz", predictions=1 * (predictions == "pos"), truth=1 * (truth == "pos"))

    curves = run("simulate", "pool.npz", *QUICK, "--json")
    assert len(curves["random"]["regret"]) == 13
    assert curves == run("simulate", "pool.csv", "--truth", "verdict", *QUICK, "--json")
    shown = run("simulate", "pool.csv", "--truth", "verdict", *QUICK)
    assert "modified-ngbs" in shown.out
    assert "1 item with no true label" in shown.err
    assert "--truth" in run("simulate", "pool.csv", code=6).err
    assert "fastest" in run("simulate", "pool.npz", "--strategy", "fastest", code=6).err


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_text("not arrays"),
        lambda path: np.savez(path, predictions=[[0, 1]]),
        lambda path: np.savez(path, predictions=[["a", "b"]], truth=["a"]),
        lambda path: np.savez(path, predictions=np.array([[0, 1]], object), truth=[0]),
    ],
)
def test_other_arrays_are_refused(run, tmp_path, write):
    write(tmp_path / "pool.npz")
    assert "`predictions`" in run("simulate", "pool.npz", code=6).err


@pytest.mark.parametrize(
    ("option", "name", "start"),
    [("--plot", "a.PNG", b"\x89PNG"), ("--plot", "a.svg", b"<?xml"), ("-o", "a.pdf", b"%PDF")],
)
def test_the_suffix_sets_the_format_of_the_plot(run, tmp_path, option, name, start):
    np.savez("pool.npz", predictions=[[0, 1], [1, 1]], truth=[0, 1])
    run("simulate", "pool.npz", *QUICK, option, name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_plot_shows_the_means_of_the_runs_in_points():
    runs = Curves(np.array([[0.3, 0], [0.1, 0]]), np.array([[0.5, 1], [0.5, 0.8]]), [1, None], 0)
    regret, confidence = draw({"random": runs}, 0.95).axes
    assert [text.get_text() for text in regret.get_legend().texts] == ["random"]
    assert regret.lines[0].get_ydata() == pytest.approx([20, 0])
    assert confidence.lines[0].get_ydata() == pytest.approx([50, 90])
    assert confidence.lines[1].get_ydata() == pytest.approx([95, 95])


@pytest.mark.parametrize(
    ("name", "advice"), [("a.pgf", ".svg"), ("no/a.png", "folder"), ("a.png", ".[plot]")]
)
def test_a_plot_that_cannot_be_drawn_is_refused_before_the_pool_is_read(
    run, tmp_path, monkeypatch, name, advice
):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    (tmp_path / "pool.npz").write_text("not arrays")
    assert advice in run("simulate", "pool.npz", "--plot", name, code=2).err


def test_only_the_plot_needs_matplotlib(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.setitem(sys.modules, "ulam.cli.plot", None)
    np.savez("pool.npz", predictions=[[0, 1], [1, 1]], truth=[0, 1])
    assert "modified-ngbs" in run("simulate", "pool.npz", *QUICK).out
