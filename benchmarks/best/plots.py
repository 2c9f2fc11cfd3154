"""The plots of regret and calibration that `--plots` draws."""

from math import ceil

import numpy as np
from matplotlib.figure import Figure

from benchmarks.best.common import HELD_OUT

BINS = (0, 0.3, 0.5, 0.65, 0.8, 0.9, 0.95, 0.99, 1.001)


def regret_curves(by_pool, path):
    columns = min(5, len(by_pool))
    rows = ceil(len(by_pool) / columns)
    figure = Figure(figsize=(max(2.6 * columns, 8), 2.6 * rows + 0.4), layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes, (pool, methods) in zip(panels, by_pool.items(), strict=False):
        for name, runs in methods.items():
            answers = np.arange(1, runs.regret.shape[1] + 1)
            axes.plot(answers[9:], 100 * runs.regret.mean(0)[9:], label=name)
        axes.set(title=pool + " (held out)" * (pool in HELD_OUT), ylim=(0, None))
    panels[0].legend(frameon=False)
    figure.supxlabel("answers")
    figure.supylabel("mean regret, points")
    figure.savefig(path, dpi=90)


def calibration(groups, path):
    """Every moment of every run, binned by the confidence stated then."""
    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name, runs in groups.items():
        which = np.digitize(runs.confidence, BINS)
        bins = [which == b for b in np.unique(which) if (which == b).sum() >= 50]
        stated = [runs.confidence[inside].mean() for inside in bins]
        axes.plot(stated, [runs.right[inside].mean() for inside in bins], "o-", label=name)
    axes.set(xlabel="stated confidence", ylabel="share of leaders within the tolerance")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=90)
