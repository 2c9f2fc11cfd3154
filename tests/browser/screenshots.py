"""Take the pictures in docs/images: python -m tests.browser.screenshots docs/images

The reviews are generated, and the annotators are simulated.
"""

import sys
from itertools import cycle
from pathlib import Path

import numpy as np

from tests.browser.chromium import DESKTOP, chromium
from tests.browser.jobs import Job
from tests.browser.labelling import press, shown
from tests.support import Server
from tests.support.jobs import checked

CLASSES = ["Unhappy", "Happy"]
INSTRUCTIONS = """Would this diner come back?

Judge the visit as a whole. A small complaint in a warm review is still Happy. If you can’t tell, \
skip."""
OPENINGS = ["We came for a birthday.", "Stopped in after work.", "Our second visit this year."]
DISHES = ["soup", "risotto", "flatbread", "curry", "lemon tart", "grilled trout"]
FOOD = [
    ["arrived cold", "tasted of nothing", "was far too salty", "was dry and overpriced"],
    ["was perfectly judged", "was worth the trip alone", "tasted wonderful", "was a delight"],
]
SERVICE = [
    ["we waited an hour for the bill", "nobody came to our table", "the waiter rolled his eyes"],
    ["the staff could not have been kinder", "we never felt rushed", "service was quick and warm"],
]
FAMILIES = ["prompt-v", "finetune-", "judge-", "rules-v"]
ERRORS = {"simulated-1": 0.04, "simulated-2": 0.08, "simulated-3": 0.12}


def reviews(rng, items=800, hypotheses=24):
    """The pool's rows, and each item's true class and deciding words."""
    errors = rng.permutation([0.06, *np.linspace(0.09, 0.2, hypotheses - 1)])
    rows, truths = [], []
    for item in range(items):
        truth, mixed = rng.integers(2), rng.random() < 0.3
        food, service = rng.choice(FOOD[truth]), rng.choice(SERVICE[truth ^ mixed])
        joint = "though" if mixed else "and"
        text = f"{rng.choice(OPENINGS)} The {rng.choice(DISHES)} {food}, {joint} {service}."
        wrong = rng.random(hypotheses) < errors * (2 if mixed else 0.6)
        guesses = {
            f"pred:{FAMILIES[n % 4]}{n // 4 + 1}": CLASSES[truth ^ wrong[n]]
            for n in range(hypotheses)
        }
        rows.append({"id": item, "text": text} | guesses)
        truths.append((truth, food))
    return rows, truths


def simulate(job, people, truths, rng):
    """Until the job is done."""
    for name, client in cycle(people.items()):
        turn = checked(client.post(f"{job.path}/queries"))
        if turn["status"] == "done":
            return
        if query := turn.get("query"):
            truth, words = truths[int(query["item"]["id"])]
            answer = {"label": CLASSES[truth ^ (rng.random() < ERRORS[name])], "note": words}
            checked(client.put(f"/v1/queries/{query['id']}/answer", json=answer))


def main(folder):
    rng = np.random.default_rng(0)
    rows, truths = reviews(rng)
    goal = {"certify": True, "precision": 0.04, "on_converged": "stop", "lease_seconds": 20}
    with Server() as server, chromium() as browser:
        job = Job(
            server, rows, name="Diner reviews", classes=CLASSES, instructions=INSTRUCTIONS, **goal
        )
        page = browser.new_page(viewport={"width": 1200, "height": 640}, device_scale_factor=1.5)
        page.goto(job.invite(name="annotator-1")["link"])
        for _ in range(6):
            press(page, str(truths[int(shown(page))][0] + 1))
        page.locator("#item .text").evaluate(
            """({firstChild: text}, words) => getSelection().setBaseAndExtent(
                text, text.data.indexOf(words), text, text.data.indexOf(words) + words.length)""",
            truths[int(shown(page))][1],
        )
        page.wait_for_timeout(300)
        page.screenshot(path=folder / "label.png")

        page.goto("about:blank")
        people = {name: server.client(job.invite(name=name)["token"]) for name in ERRORS}
        simulate(job, people, truths, rng)
        page.set_viewport_size(DESKTOP["viewport"] | {"height": 975})
        page.goto(job.dashboard)
        page.locator("#annotators table").wait_for()
        page.wait_for_timeout(1500)
        page.screenshot(path=folder / "dashboard.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
