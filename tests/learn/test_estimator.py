"""SVMPlus as scikit-learn's users meet it."""

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from ulam import SVMPlus


def draw(n_classes=2, n=120):
    X, y = make_classification(n, 6, n_informative=4, n_classes=n_classes, random_state=0)
    return X, y, np.random.default_rng(0).normal(size=(n, 3))


@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
def test_it_passes_scikit_learns_checks(kernel):
    results = check_estimator(SVMPlus(kernel=kernel), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kernel": "linear", "C": 0.1},
        {"C": 1e-3, "gamma": "auto"},
        {"class_weight": "balanced", "C": 10},
        {"class_weight": {0: 3}, "gamma": 0.5},
    ],
)
def test_without_privileged_input_it_is_svc(n_classes, settings):
    X, y, _ = draw(n_classes)
    own, svc = (
        SVMPlus(**settings).fit(X[:90], y[:90]),
        SVC(tol=1e-8, **settings).fit(X[:90], y[:90]),
    )
    assert own.decision_function(X) == pytest.approx(svc.decision_function(X), abs=1e-3)
    assert (own.predict(X) == svc.predict(X)).all()


def test_a_weight_is_a_repeat_and_zero_drops_the_row():
    X, y, notes = draw(3)
    weights = np.arange(len(y)) % 3
    weighted = SVMPlus().fit(X, y, weights, privileged=notes)
    X_again, y_again, notes_again = (np.repeat(a, weights, axis=0) for a in (X, y, notes))
    repeated = SVMPlus().fit(X_again, y_again, privileged=notes_again)
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X), abs=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("form", ["sparse", "precomputed", "far from the origin"])
def test_the_form_of_the_input_changes_nothing(form, n_classes):
    X, y, notes = draw(n_classes)
    notes[::4] = np.nan
    dense = SVMPlus(gamma=0.2, privileged_gamma=0.3).fit(X, y, privileged=notes)
    model, X_new, notes_new = sklearn.clone(dense), X + 1e7, notes + 1e7
    if form == "sparse":
        X_new, notes_new = sparse.csr_matrix(X), sparse.coo_array(np.nan_to_num(notes))
    elif form == "precomputed":
        model.set_params(kernel="precomputed", privileged_kernel="precomputed")
        X_new, notes_new = rbf_kernel(X, gamma=0.2), rbf_kernel(np.nan_to_num(notes), gamma=0.3)
        notes_new[::4] = notes_new[:, ::4] = np.nan
    model.fit(X_new, y, privileged=notes_new)
    assert model.decision_function(X_new) == pytest.approx(dense.decision_function(X), abs=1e-3)
    expected = pytest.approx(dense.slack_function(notes), abs=1e-3, nan_ok=True)
    assert model.slack_function(notes_new) == expected


def test_the_slack_function_learns_which_notes_mark_wrong_labels():
    rng = np.random.default_rng(0)
    X, doubtful = rng.normal(size=(200, 2)), rng.random(200) < 0.2
    X[:, 0] += 3 * np.sign(X[:, 0])
    model = SVMPlus(kernel="linear", C=10).fit(X, (X[:, 0] > 0) ^ doubtful, privileged=doubtful)
    sure, unsure, blank = model.slack_function([0, 1, np.nan])
    assert unsure > sure + 0.5
    assert np.isnan(blank)


def test_a_search_over_a_pipeline_routes_each_folds_own_notes():
    X, y, notes = draw()
    pipeline = make_pipeline(StandardScaler(), SVMPlus())
    train, test = next(KFold(3).split(X))
    by_hand = sklearn.clone(pipeline).fit(X[train], y[train], svmplus__privileged=notes[train])

    def total(model, X, y):
        return model.decision_function(X).sum()

    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {"svmplus__C": [1, 5]}, cv=KFold(3), scoring=total)
        search.fit(X, y, privileged=notes)
        assert GridSearchCV(pipeline, {}).fit(X, y, privileged=notes).best_score_ > 0.6
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(
        total(by_hand, X[test], None)
    )
    assert search.best_estimator_[-1].slack_function(notes).shape == y.shape


@pytest.mark.parametrize(
    ("settings", "privileged", "message"),
    [
        ({}, np.ones((7, 2)), "privileged has 7 rows, and X has 120"),
        ({}, np.tile([1, np.nan], (120, 1)), "Row 0 of privileged is partly NaN"),
        ({}, np.full((120, 1), np.inf), "infinity"),
        ({"privileged_kernel": "precomputed"}, np.ones((120, 150)), "must be square"),
        ({"slack": "squared"}, None, "'slack' parameter"),
        ({"slack_penalty": 0}, None, "'slack_penalty' parameter"),
        ({"class_weight": {0: 0}}, None, "class 0 has zero"),
    ],
)
def test_bad_input_is_named(settings, privileged, message):
    X, y, _ = draw()
    with pytest.raises(ValueError, match=message):
        SVMPlus(**settings).fit(X, y, privileged=privileged)


def test_there_is_no_slack_function_without_notes():
    X, y, notes = draw()
    with pytest.raises(ValueError, match="no privileged input"):
        SVMPlus().fit(X, y, privileged=notes * np.nan).slack_function(notes)
