"""The generated pools that a release is pinned with. An item's id is its row number."""

import dataclasses

import numpy as np

from tests.support.jobs import CLASSES, made_up_pool

ITEMS = 60
POOL = made_up_pool(ITEMS, 5)
WORDS = [["cold", "slow", "rude", "fade 冷"], ["warm", "quick", "kind", "déjà 9 €"]]
INPUTS = [
    {"text": "cold slow soup", "features": [-1.0, 0.2]},
    {"text": "warm kind soup", "features": [1.5, None]},
    {"text": "déjà", "features": {"x": 0.1, "y": -0.4}},
]


def _with_a_clear_winner():
    pool = made_up_pool(100, 3)
    wrong = np.random.default_rng(2).random((100, 3)) < [0.05, 0.2, 0.3]
    return dataclasses.replace(pool, predictions=pool.truth[:, None] ^ wrong)


AUDITED = _with_a_clear_winner()


def with_the_truth(pool):
    return np.column_stack([pool.predictions[:, :4], pool.truth])


def plain_rows(pool):
    return [
        {"id": str(item), "text": f"item {item}"}
        | {f"pred:h{h}": CLASSES[label] for h, label in enumerate(row)}
        for item, row in enumerate(pool.predictions)
    ]


def full_rows(predictions):
    """With gold labels, metadata, features, and empty cells."""
    rng = np.random.default_rng(1)
    return [
        {
            "id": str(item),
            "text": " ".join([*rng.choice(WORDS[truth], 2), "soup"]),
            "gold": CLASSES[truth] if item % 12 == 1 else None,
            "shop": f"shop {item % 3}",
            "feature:x": round(rng.normal(2 * int(truth) - 1), 3),
            "feature:y": None if item % 10 == 3 else round(rng.normal(), 3),
            **{f"pred:h{h}": CLASSES[label] for h, label in enumerate(predictions[item])},
            **({"pred:h1": None} if item % 7 == 0 else {}),
        }
        for item, truth in enumerate(POOL.truth)
    ]


def rows_with_content():
    """With conversations, named texts, options, and a hypothesis that gives probabilities."""
    rng = np.random.default_rng(3)
    return [
        row
        | {
            "messages": [
                {"role": "user", "content": f"How was order {row['id']}?"},
                {"role": "assistant", "content": "<b>Déjà</b> vu.\n"},
            ],
            "field:Reply": f"reply {row['id']}",
            "choices": {"neg": "It was bad", "pos": "It was good"},
            "shop": f"shop {int(row['id']) % 3}",
            "prob:soft:pos": round(0.5 * int(truth) + rng.uniform(0.05, 0.45), 2),
        }
        for row, truth in zip(plain_rows(POOL)[:40], POOL.truth, strict=False)
    ]


def graded_codes():
    """Items × hypotheses. Output 0 is the right one, and -1 is none."""
    rng = np.random.default_rng(4)
    codes = (rng.random((40, 3)) < [0.1, 0.4, 0.5]) * rng.integers(1, 3, (40, 3))
    codes[::9, 2] = -1
    return codes


def graded_rows():
    words = {0: "Right: {}\nin two lines", 1: "=1+{}", 2: "faux « {} »"}
    return [
        {"id": str(item), "text": f"Question {item}", "gold": f"reference {item}"}
        | {f"pred:h{h}": words[code].format(item) for h, code in enumerate(row) if code >= 0}
        for item, row in enumerate(graded_codes())
    ]


def right_label(pool, query):
    """What a simulated annotator who never errs answers."""
    if output := query.get("output"):
        return "right" if output["text"].startswith("Right") else "wrong"
    return CLASSES[pool.truth[int(query["item"]["id"])]]
