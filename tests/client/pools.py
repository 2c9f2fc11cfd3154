"""A small pool of reviews whose best hypothesis is plain."""

import numpy as np

WORDS = {"neg": ["cold", "rude", "slow", "bland"], "pos": ["tasty", "kind", "quick", "fresh"]}
ERROR_RATES = {"good": 0.02, "fair": 0.25, "poor": 0.4}


def reviews(size=120):
    rng = np.random.default_rng(0)
    truth = np.arange(size) % 2
    classes = np.array(list(WORDS))
    return {
        "id": [f"{n:03}" for n in range(size)],
        "text": [" ".join(rng.choice(WORDS[name], 2)) + " meal" for name in classes[truth]],
        **{
            f"pred:{name}": classes[truth ^ (rng.random(size) < rate)].tolist()
            for name, rate in ERROR_RATES.items()
        },
    }


def true_label(item_id):
    return list(WORDS)[int(item_id) % 2]


def judge(item):
    return true_label(item.id), item.text.split()[0]
