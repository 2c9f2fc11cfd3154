"""What the learning benchmarks share."""

import resource
import time

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.extmath import safe_sparse_dot

from ulam.learn.examples import TrainingSet

C_GRID = [1, 3, 10, 30, 100]


def timed(work, *args, **options):
    start = time.perf_counter()
    return work(*args, **options), time.perf_counter() - start


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def verdict(met):
    return "met" if met else "MISSED"


def mean_and_error(values):
    return f"{np.mean(values):+.1f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.1f}"


def without_hypotheses(classes, texts, answers):
    unknown = np.full(len(texts), -1)
    return TrainingSet(classes, texts, None, [], unknown, np.zeros(len(texts)), unknown, answers)


def accuracy(model, items, truth):
    """In percent. `truth` indexes the model's classes."""
    said = [model.classes.index(one["label"]) for one in model.predict(items)]
    return 100 * np.mean(np.equal(said, truth))


def kernels(model, texts, test_texts):
    """Each text's and each test text's kernel against the texts, on a model's very features."""
    blocks = [encoder.encode([*texts, *test_texts]) for encoder in model._encoders]
    products = [safe_sparse_dot(b, b[: len(texts)].T, dense_output=True) for b in blocks]
    return np.split(np.mean(products, axis=0, dtype=float), [len(texts)])


def tuned_svm_accuracy(model, texts, labels, test_texts, truth):
    """scikit-learn's SVC on a model's features, with C chosen in five folds."""
    train, test = kernels(model, texts, test_texts)
    search = GridSearchCV(
        SVC(kernel="precomputed", class_weight="balanced"), {"C": C_GRID}, cv=StratifiedKFold(5)
    )
    return 100 * search.fit(train, labels).score(test, truth)
