"""A baseline that has the hypotheses' votes as well as some answers to random items.

It labels the whole pool from the votes, puts in the answers, and trains on the result. Each way to
label is tried with each learner, so that the comparison can be with the best of them.
"""

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC


def pool_labellings(votes, drawn, said):
    """By name, each item's chance of the second class."""
    best_first = np.argsort(-(votes[drawn] == np.array(said)[:, None]).mean(axis=0), kind="stable")
    for count in (1, 3, 5, 11):
        yield f"vote of the best {count}", votes[:, best_first[:count]].mean(axis=1)
    yield "vote of all", votes.mean(axis=1)
    for C in (0.01, 0.1, 1):
        stack = LogisticRegression(C=C, class_weight="balanced").fit(votes[drawn], said)
        yield f"logistic regression on the votes, C={C}", stack.predict_proba(votes)[:, 1]


def predictions(train, test, chances):
    """By name, each learner's classes for the test items. `train` and `test` are kernels."""
    labels, sureness = chances > 0.5, np.abs(2 * chances - 1)
    for C in (0.1, 0.3, 1, 3, 10):
        svm = SVC(C=C, kernel="precomputed", class_weight="balanced")
        yield f"SVC, C={C}", svm.fit(train, labels, sureness / sureness.mean()).predict(test)
    alphas = (0.03, 0.1, 0.3, 1, 3)
    centred = np.tile(chances - chances.mean(), (len(alphas), 1)).T
    values = (
        KernelRidge(alpha=np.array(alphas), kernel="precomputed").fit(train, centred).predict(test)
    )
    for alpha, own in zip(alphas, values.T, strict=True):
        yield f"kernel ridge, alpha={alpha}", own + chances.mean() > 0.5


def accuracy_by_setting(train, test, truth, votes, drawn, said):
    accuracies = {}
    for labelling, chances in pool_labellings(votes, drawn, said):
        chances[drawn] = said
        for learner, predicted in predictions(train, test, chances):
            accuracies[f"{labelling}; {learner}"] = 100 * np.mean(predicted == truth)
    return accuracies
