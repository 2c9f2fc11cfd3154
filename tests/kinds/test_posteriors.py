"""What holds for every target's posterior."""

import numpy as np
import pytest

from tests.search.pools import classifiers
from ulam.kinds import kind_of
from ulam.kinds.classify import posterior as best
from ulam.search.ledger import Ledger
from ulam.search.posterior import SearchSettings

PREDICTIONS, TRUTH = classifiers([0.3, 0.0, 0.25, 0.2], 200, 3, abstain=0.1)
EVERY = np.arange(4)


@pytest.fixture(params=["best", "exact"])
def fitted(request):
    """A posterior after 40 right answers, and a way to make another on the same ledger."""
    kind = kind_of("classify", request.param)
    pool = kind.pool(PREDICTIONS, 3, None)
    ledger, settings = Ledger(pool), SearchSettings(None, 0.01, np.full(4, 0.25), False, None, 0)
    posterior = kind.posterior(pool, ledger, settings)
    for item in range(40):
        posterior.refit(ledger.extend([(item, TRUTH[item], "ab"[item % 2])]))
    return posterior, ledger, lambda: kind.posterior(pool, ledger, settings)


def beliefs(posterior):
    confidences = [posterior.confidence_in(hypothesis) for hypothesis in EVERY]
    estimates = [*posterior.accuracy(EVERY), *posterior.annotator_errors()]
    return np.hstack([posterior.leader, posterior.p_best, confidences, *estimates])


def test_beliefs_are_probabilities_that_favour_the_best(fitted):
    posterior, *_ = fitted
    assert posterior.leader == 1 and 1 in posterior.contenders()
    assert posterior.p_best.sum() == pytest.approx(1)
    assert all(posterior.p_best[h] - 1e-9 <= posterior.confidence_in(h) <= 1 for h in EVERY)
    for mean, low, high in (posterior.accuracy(EVERY), posterior.annotator_errors()):
        assert ((low >= 0) & (low <= mean) & (mean <= high) & (high <= 1)).all()
    assert np.mean(posterior.labels()[0] == TRUTH) > 0.95


def test_one_refit_gives_what_many_do(fitted):
    posterior, ledger, another = fitted
    at_once = another()
    at_once.refit(ledger.as_changes())
    assert beliefs(at_once) == pytest.approx(beliefs(posterior), abs=1e-6)


def test_the_stored_state_gives_the_beliefs_without_a_fit(fitted, monkeypatch):
    posterior, _, another = fitted
    expected, loaded = beliefs(posterior), another()
    loaded.load(posterior.state())
    monkeypatch.delattr(best, "fit_weights")
    assert beliefs(loaded) == pytest.approx(expected)
