from xml.etree import ElementTree

import numpy as np
import pytest

from tests.search.pools import classifiers
from ulam.search.simulation import Curves, plot, simulate


def test_curves_fall_to_no_regret_and_are_drawn(tmp_path):
    predictions, truth = classifiers([0.3, 0.35, 0.02, 0.25], 100, 3)
    curves = simulate(predictions, truth, 3, error=0.05, answers=45, runs=2)
    assert len(curves) == 6
    runs = curves["modified-ngbs"]
    assert runs.regret.shape == runs.confidence.shape == (2, 46)
    assert not runs.regret[:, -1].any() and runs.wrong_claims == 0
    first = runs.converged_at[0]
    assert runs.confidence[0, first] >= 0.95 > runs.confidence[0, :first].max(initial=0)
    plot(curves, tmp_path / "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_wrong_claims_are_counted():
    predictions, truth = classifiers([0] + [0.4] * 15)
    runs = simulate(predictions, truth, error=0.4, runs=10, strategies=["gbs"], target="exact")
    assert runs["gbs"].wrong_claims == (runs["gbs"].regret[:, -1] > 0).sum() > 4


def test_the_truth_must_cover_every_item():
    with pytest.raises(ValueError, match=r"truth\[1\] is -1"):
        simulate([[0, 1], [1, 0]], [0, -1])


@pytest.mark.parametrize("regret", [[0, 0], [0.002, 0.001], [0.3, 0.2, 0]])
def test_the_chart_puts_each_value_at_its_level_and_keeps_names_as_text(tmp_path, regret):
    curves = {"<a> & b": Curves(np.array([regret]), np.ones((1, len(regret))), [0], 0)}
    plot(curves, tmp_path / "curves.svg")
    shapes = list(ElementTree.parse(tmp_path / "curves.svg").getroot())
    assert shapes[-1].text == "<a> & b"
    line = next(shape for shape in shapes if shape.get("stroke-width") == "2")
    axis = [shape for shape in shapes[: shapes.index(line)] if shape.get("text-anchor") == "end"]
    depths, levels = np.array([(tick.get("y"), tick.text) for tick in axis[::-1]], float).T
    drawn = [float(point.split(",")[1]) for point in line.get("points").split()]
    assert np.interp(drawn, depths, levels) == pytest.approx(100 * np.array(regret), rel=0.01)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.pdf", b"%PDF"),
        ("a.JPG", b"\xff\xd8"),
        ("a.ps", b"%!PS"),
        ("a.svgz", b"\x1f\x8b"),
        ("a.pgf", b"\\begin{pgfpicture}"),
        ("a.rgba", b"\xff" * 8),
    ],
)
def test_the_suffix_sets_the_format(tmp_path, name, start):
    plot({"random": Curves(np.zeros((1, 2)), np.ones((1, 2)), [0], 0)}, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
