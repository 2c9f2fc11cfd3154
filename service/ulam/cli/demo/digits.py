"""A pool of handwritten digits, and a few dozen real classifiers' predictions on them."""

import base64
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

# In this order each digit is its own key on the labelling page.
CLASSES = list("1234567890")
TRAINING_DIGITS = 200
HELD_OUT_DIGITS = 400
DARKEST_PIXEL = 16


@dataclass(frozen=True)
class Digits:
    """The pool's ids are its row numbers, from 0."""

    pixels: NDArray[np.float64]
    truth: NDArray[np.int64]
    names: list[str]
    predictions: NDArray[np.int64]
    held_out_pixels: NDArray[np.float64]
    held_out_truth: NDArray[np.int64]

    @property
    def accuracies(self) -> NDArray[np.float64]:
        return np.asarray((self.predictions == self.truth[:, None]).mean(axis=0))

    def table(self) -> dict[str, Any]:
        """What is uploaded. The true labels are not in it."""
        return {
            "id": np.arange(len(self.truth)),
            "image": [_png(row) for row in self.pixels],
            **{f"feature:pixel-{n}": column for n, column in enumerate(self.pixels.T)},
            **{f"pred:{name}": self.predictions[:, n] for n, name in enumerate(self.names)},
        }


def make_digits(seed: int) -> Digits:
    """Split the digits three ways: to fit the candidates, for the pool, and to test the model."""
    pixels, truth = load_digits(return_X_y=True)
    pixels = pixels / DARKEST_PIXEL
    order = np.random.default_rng(seed).permutation(len(truth))
    training, held_out, pool = np.split(order, np.cumsum([TRAINING_DIGITS, HELD_OUT_DIGITS]))
    # On data this small, threads cost more than they save.
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        predictions = {
            name: model.fit(pixels[training], truth[training]).predict(pixels[pool])
            for name, model in _candidates(seed)
        }
    matrix = np.column_stack(list(predictions.values()))
    return Digits(
        pixels[pool], truth[pool], list(predictions), matrix, pixels[held_out], truth[held_out]
    )


def _candidates(seed: int) -> Iterator[tuple[str, Any]]:
    for neighbours in (1, 3, 5, 9, 15):
        yield f"knn-{neighbours}", KNeighborsClassifier(neighbours)
    for gamma in (0.01, 0.03, 0.1, 0.3, 0.8):
        yield f"svm-rbf-{gamma}", SVC(C=3, gamma=gamma)
    for penalty in (0.1, 1, 10):
        yield f"logistic-{penalty}", LogisticRegression(C=penalty)
        yield f"ridge-{penalty}", RidgeClassifier(alpha=penalty)
    for trees in (5, 15, 50):
        yield f"forest-{trees}", RandomForestClassifier(trees, random_state=seed)
        yield f"extra-trees-{trees}", ExtraTreesClassifier(trees, random_state=seed)
    for depth in (4, 6, 10):
        yield f"tree-{depth}", DecisionTreeClassifier(max_depth=depth, random_state=seed)
    for width in (8, 16, 64):
        yield f"mlp-{width}", MLPClassifier(width, solver="lbfgs", max_iter=60, random_state=seed)
    for degree in (2, 3, 5):
        yield f"svm-poly-{degree}", SVC(kernel="poly", degree=degree)
    yield "svm-linear", SVC(kernel="linear")
    yield "lda", LinearDiscriminantAnalysis()
    yield "bayes-gaussian", GaussianNB()
    yield "bayes-bernoulli", BernoulliNB(binarize=0.5)
    yield "bayes-multinomial", MultinomialNB()


def _png(pixels: NDArray[np.float64]) -> str:
    file = io.BytesIO()
    Image.fromarray((255 * (1 - pixels.reshape(8, 8))).astype(np.uint8)).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
