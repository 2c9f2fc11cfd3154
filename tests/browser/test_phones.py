"""The labelling page on small screens, and by touch."""

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import DESKTOP, PHONE
from tests.browser.jobs import Job, pool_rows
from tests.browser.labelling import select, start, until

INSTRUCTIONS = "Choose the topic that fits best. If two fit, take the first.\nIf none does, skip."
NAMES = ["neg", "pos", "card_payment_wrong_exchange_rate", "internationalisation", "late delivery"]
SIZES = [
    {"width": 360, "height": 640},
    {"width": 375, "height": 553},
    {"width": 844, "height": 340},
]

# The names that leave their button, or have a word on two lines.
BADLY_SET = """(names) => names.filter((name) => {
    const [outer, inner] = [name.parentNode, name].map((box) => box.getBoundingClientRect());
    const broken = [...name.textContent.matchAll(/\\S+/g)].some(({index, 0: word}) => {
        const range = new Range();
        range.setStart(name.firstChild, index);
        range.setEnd(name.firstChild, index + word.length);
        return range.getClientRects().length > 1;
    });
    return broken || inner.right > outer.right || inner.bottom > outer.bottom;
}).map((name) => name.textContent)"""


def topics(server, classes):
    names = NAMES + [f"topic {n}" for n in range(classes - len(NAMES))]
    rows = pool_rows(text="I was charged twice, and nobody answers my letters. " * 8)
    return Job(server, rows, classes=names, instructions=INSTRUCTIONS), names


@pytest.mark.parametrize("classes", [10, 30])
def test_the_item_comes_first_and_every_class_can_be_read(new_page, server, classes):
    (job, names), page = topics(server, classes), new_page(**PHONE)
    item = start(page, job)
    for size in DESKTOP["viewport"], *SIZES:
        page.set_viewport_size(size)
        assert page.locator("#item").bounding_box()["height"] >= 0.3 * size["height"]
        for part in "#item", "#choices", "#skip":
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.locator(".choice span").evaluate_all(BADLY_SET) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    page.get_by_role("button", name=names[-1], exact=True).tap()
    until(page, lambda: job.answers() == [(item, names[-1], None)])


def test_words_are_quoted_by_touch(new_page, job):
    page = new_page(**PHONE)
    item = start(page, job)
    box = page.locator("#item .text").bounding_box()
    finger = {"x": int(box["x"]) + 20, "y": int(box["y"]) + 12, "button": "left"}
    session = page.context.new_cdp_session(page)
    # Only Chromium's touch emulator makes a long press of a touch that is held.
    session.send("Emulation.setEmitTouchEventsForMouse", {"enabled": True})
    session.send("Input.emulateTouchFromMouseEvent", finger | {"type": "mousePressed"})
    expect(page.locator("#note")).to_have_value("“Review”")
    session.send("Input.emulateTouchFromMouseEvent", finger | {"type": "mouseReleased"})
    session.send("Emulation.setEmitTouchEventsForMouse", {"enabled": False})
    select(page, "Review", ":")  # as dragging the selection's handle does
    page.get_by_role("button", name="pos", exact=True).tap()
    until(page, lambda: job.answers() == [(item, "pos", f"“Review {item}:”")])


def test_the_dashboard_says_what_to_do_next_without_scrolling(new_page, server):
    job, page = Job(server, certify=True), new_page(**PHONE | {"viewport": SIZES[0]})
    job.add_answers(range(10))
    page.goto(job.dashboard)
    expect(page.locator("#link")).to_have_text("Live")
    expect(page.locator("#next")).to_be_in_viewport(ratio=1)
