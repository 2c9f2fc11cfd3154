"""SVM+ on Vapnik and Vashist's fives and eights, beside an SVM and shuffled descriptions.

python -m benchmarks.learning.mnist_plus DATA/notes [--runs 12]

As in their study, each method is tuned on the 4,002 validation digits.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import train_test_split

import ulam
from benchmarks.learning.common import mean_and_error

SIZES = range(40, 100, 10)
WIDTHS, COSTS, PENALTIES = (0.03, 0.1, 0.3), (0.3, 3, 30), (0.01, 0.1, 1, 10)


def errors(data, size, seed):
    """Test error in percent of the SVM, SVM+ and the control."""
    rows, _ = train_test_split(
        np.arange(100), train_size=size, stratify=data["y_train"], random_state=seed
    )
    X, y, notes = data["X_train"][rows] / 255, data["y_train"][rows], data["Xstar_train"][rows]
    kernels = {
        (part, width): rbf_kernel(data[f"X_{part}"] / 255, X, gamma=width)
        for part, width in product(("train", "val", "test"), WIDTHS)
    }

    def error(model, width, part):
        return 100 * np.mean(model.predict(kernels[part, width]) != data[f"y_{part}"])

    def tuned(privileged, penalties):
        fits = [
            (fit(kernels["train", width][rows], y, privileged, C, penalty), width)
            for width, C, penalty in product(WIDTHS, COSTS, penalties)
        ]
        return error(*min(fits, key=lambda fitted: error(*fitted, "val")), "test")

    shuffled = np.random.default_rng(seed).permutation(notes)
    return tuned(None, [1]), tuned(notes, PENALTIES), tuned(shuffled, PENALTIES)


def fit(kernel, y, privileged, C, penalty):
    model = ulam.SVMPlus(C, slack_penalty=penalty * C, kernel="precomputed")
    return model.fit(kernel, y, privileged=privileged)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=12)
    options = parser.parse_args()
    data = dict(np.load(options.folder / "mnist_plus.npz"))
    print("Test error in percent. Target: SVM+ nowhere more than 0.5 worse than the SVM.")
    print("rows   SVM  SVM+  shuffled    SVM+ gain  shuffled gain")
    for size in SIZES:
        svm, plus, control = np.transpose([errors(data, size, s) for s in range(options.runs)])
        print(
            f"{size:4}{svm.mean():6.1f}{plus.mean():6.1f}{control.mean():10.1f}"
            f"{mean_and_error(svm - plus):>13}{mean_and_error(svm - control):>15}",
            flush=True,
        )


if __name__ == "__main__":
    main()
