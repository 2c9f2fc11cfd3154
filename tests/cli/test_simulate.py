import numpy as np
import polars as pl
import pytest

from tests.client.pools import reviews, true_label

QUICK = ["--runs", 2, "--answers", 12, "--strategy", "random", "--strategy", "modified-ngbs"]


def test_a_table_and_its_arrays_give_the_same_curves(run, tmp_path):
    pool = reviews()
    truth = [true_label(id) for id in pool["id"]]
    pl.DataFrame(pool | {"verdict": [*truth[:-1], None]}).write_csv("pool.csv")
    predictions = np.array([pool[name] for name in pool if name.startswith("pred:")]).T[:-1]
    truth = np.array(truth[:-1])
    np.savez("pool.npz", predictions=1 * (predictions == "pos"), truth=1 * (truth == "pos"))

    curves = run("simulate", "pool.npz", *QUICK, "--json")
    assert len(curves["random"]["regret"]) == 13
    assert curves == run("simulate", "pool.csv", "--truth", "verdict", *QUICK, "--json")
    assert (tmp_path / "simulation.png").read_bytes().startswith(b"\x89PNG")
    shown = run("simulate", "pool.csv", "--truth", "verdict", *QUICK, "-o", "plot.svg")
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
