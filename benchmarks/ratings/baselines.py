"""Other ways to choose. Each takes a set's answers, and gives its pick after each budget."""

import numpy as np

EXPLORATION = 2  # of UCB-E, in variances of a rating


def _rounds(answers):
    """Every item with the first rater, and then with the next."""
    return np.moveaxis(answers, -1, 0).reshape(-1, *answers.shape[1:-1])


def _even_scores(rounds, alive, start, budget, rng):
    """Totals and counts after whole items, or after rounds of every pair on an item of its own."""
    size = rounds.shape[1]
    if rounds.ndim == 2:
        turn, place = np.divmod(np.arange(budget), len(alive))
        who, values = alive[place], rounds[(start + turn) % len(rounds), alive[place]]
    else:
        first, second = alive[rng.permutation(np.triu_indices(len(alive), 1), axis=1)]
        first, second = np.resize(first, budget), np.resize(second, budget)
        votes = rounds[(start + np.arange(budget)) % len(rounds), first, second]
        who, values = np.append(first, second), np.append(votes, -votes)
    return np.array([np.bincount(who, values, size), np.bincount(who, minlength=size)])


def evenly(answers, budgets, rng):
    rounds, every = _rounds(answers), np.arange(answers.shape[1])
    scores = (_even_scores(rounds, every, 0, budget, rng) for budget in budgets)
    return [(totals / counts.clip(1)).argmax() for totals, counts in scores]


def successive_halving(answers, budgets, rng):
    """It starts afresh for each budget, which it must know."""
    rounds, picks = _rounds(answers), []
    stages = int(np.ceil(np.log2(answers.shape[1])))
    for budget in budgets:
        alive, scores, start = np.arange(answers.shape[1]), 0, 0
        for _ in range(stages):
            stage = _even_scores(rounds, alive, start, budget // stages, rng)
            scores, start = scores + stage, start + int(stage[1].max())
            means = (scores[0] / scores[1].clip(1))[alive]
            alive = alive[np.argsort(-means, stable=True)[: (len(alive) + 1) // 2]]
        picks.append(alive[0])
    return picks


def ucb_e(answers, budgets, rng):
    """Audibert, Bubeck and Munos (2010). It is told the ratings' variance."""
    rounds, width, picks = _rounds(answers), EXPLORATION * answers.var(), []
    totals, counts = rounds[0].copy(), np.ones(answers.shape[1], int)
    for told in range(len(totals) + 1, max(budgets) + 1):
        chosen = (totals / counts + np.sqrt(width / counts)).argmax()
        totals[chosen] += rounds[counts[chosen] % len(rounds), chosen]
        counts[chosen] += 1
        if told in budgets:
            picks.append((totals / counts).argmax())
    return picks


def rmed(answers, budgets, rng):
    """RMED1 of Komiyama and others (2015), leaving out duels of the leader with itself."""
    rounds, size, picks = _rounds(answers), answers.shape[1], []
    wins, queue = np.zeros((size, size)), list(rng.permutation(np.triu_indices(size, 1), axis=1).T)
    for told in range(1, max(budgets) + 1):
        first, second = queue.pop()
        share = (1 + rounds[told % len(rounds), first, second]) / 2
        wins[[first, second], [second, first]] += share, 1 - share
        if queue and told not in budgets:
            continue
        rates = ((wins + 1e-9) / (wins + wins.T + 2e-9)).clip(1e-9, 0.5)
        surprise = rates * np.log(2 * rates) + (1 - rates) * np.log(2 - 2 * rates)
        against = ((wins + wins.T) * surprise).sum(1)
        leader = against.argmin()
        picks += [leader] * (told in budgets)
        near = against - against[leader] <= np.log(told) + 0.3 * size**1.01
        worst = (rates + np.eye(size)).argmin(1)
        rivals = np.where((rates[:, leader] < 0.5) | (rates.min(1) == 0.5), leader, worst)
        rivals[leader] = worst[leader]
        queue = queue or [(one, rivals[one]) for one in np.flatnonzero(near)]
    return picks
