"""A confidence that holds for careless teams as well as careful ones.

The posterior is calibrated only on average over its prior on error rates, so it is too sure of a
careless team. We therefore also weigh a hypothesis's rivals at each of several fixed error rates,
and use the rate that favours them most. A team that errs at any of those rates then makes a wrong
claim at confidence c with probability under (1 - c) / c, whatever is asked and whenever the search
stops. docs/explanation/exact.md has the proof.
"""

import numpy as np

from ulam.arrays import Floats, Indices

# As shares of a random clicker's error: with two classes, from 0.05 to 0.3.
GUARDED_SHARES = np.linspace(0.1, 0.6, 6)


def log_likelihood(errors: Floats, answers: int, misses: Indices, n_classes: int) -> Floats:
    """Of the answers, if everyone has the same error rate: rates × hypotheses."""
    right, wrong = np.log1p(-errors)[:, None], np.log(errors / (n_classes - 1))[:, None]
    return np.asarray(answers * right + misses * (wrong - right))


def against_rivals(hypothesis: int, weighings: Floats) -> float:
    """Its weight in the first row, against its rivals' in whichever row favours them most.

    `weighings` holds logs, with a column for each hypothesis.
    """
    own, rivals = weighings[0, hypothesis], weighings.copy()
    if own == -np.inf:
        return 0.0
    rivals[:, hypothesis] = -np.inf
    peak = max(own, rivals.max())
    weight = np.exp(own - peak)
    return float(weight / (weight + np.exp(rivals - peak).sum(1).max()))
