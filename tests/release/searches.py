"""The searches whose `to_bytes()` a release is pinned with."""

import numpy as np

import ulam
from tests.release.pools import AUDITED, ITEMS, POOL, graded_codes, with_the_truth
from tests.support.jobs import CLASSES


def all_searches():
    """By name: a search, and a record of what it was given and what it then held."""
    return {
        "best": _corrected("best", POOL.predictions),
        "exact": _corrected("exact", with_the_truth(POOL)),
        "certified": _certified(),
        "graded": _graded(),
    }


def _corrected(target, predictions):
    """With a correction, an answer taken back, and both kinds of skip."""
    gold = np.where(np.arange(ITEMS) % 12 == 1, POOL.truth, -1)
    arguments = {"predictions": predictions.tolist(), "gold": gold.tolist()}
    arguments |= {"target": target, "prior": [2, 1, 1, 1, 1], "seed": 3}
    search, rng, answers = ulam.Search(**arguments), np.random.default_rng(0), []
    for annotator in ["a", "b"] * 10:
        item = search.ask(annotator)
        answers.append([item, CLASSES.index(POOL.label(item, rng)), annotator])
        search.tell(*answers[-1])
    search.retract(*answers.pop(3))
    search.retract(*answers[5])
    answers[5][1] ^= 1
    search.tell(*answers[5])
    search.skip(search.ask("a"), "a")
    search.skip(search.ask("b"))
    open_items = {name: search.open_items(name).tolist() for name in ("a", "b", "newcomer")}
    return search, {"arguments": arguments, "answers": answers, "open_items": open_items}


def _certified():
    arguments = {"predictions": AUDITED.predictions.tolist(), "seed": 3}
    arguments |= {"certify": True, "precision": 0.15}
    search, answers = ulam.Search(**arguments), []
    by_machine = [[item, int(AUDITED.predictions[item, 1]), "llm"] for item in range(20)]
    for answer in by_machine:
        search.tell(*answer, machine=True)
    while (item := search.ask("a")) is not None:
        answers.append([item, int(AUDITED.truth[item]), "a"])
        search.tell(*answers[-1])
    return search, _record(search, arguments, answers, by_machine)


def _graded():
    arguments = {"outputs": graded_codes().tolist(), "seed": 3, "certify": True, "precision": 0.15}
    search, answers = ulam.GradedSearch(**arguments), []
    by_machine = [[item, row[0], True, "llm"] for item, row in enumerate(arguments["outputs"][:10])]
    for answer in by_machine:
        search.tell(*answer, machine=True)
    while question := search.ask("a"):
        item, output = map(int, question)
        answers.append([item, output, output == 0, "a"])
        search.tell(*answers[-1])
    return search, _record(search, arguments, answers, by_machine)


def _record(search, arguments, answers, by_machine):
    assert search.certified is not None
    return {
        "arguments": arguments,
        "answers": answers,
        "machine_answers": by_machine,
        "certified": int(search.certified),
        "measured": float(search.measured.value),
    }
