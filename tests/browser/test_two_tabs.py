"""One person, with the same link open twice."""

import pytest
from playwright.sync_api import expect

from tests.browser.labelling import open_recent, press, shown, type_note, until

pytestmark = pytest.mark.slow


@pytest.fixture
def tabs(page, job):
    link, tabs = job.invite()["link"], (page, page.context.new_page())
    for tab in tabs:
        tab.goto(link)
        shown(tab)
    return tabs


@pytest.fixture
def devices(new_page, job):
    """The second never checks for news, so it stays as stale as can be."""
    link, devices = job.invite()["link"], (new_page(), new_page())
    devices[1].add_init_script("window.setInterval = () => {}")
    for device in devices:
        device.goto(link)
        shown(device)
    return devices


def test_the_other_tab_moves_on(tabs):
    first, second = tabs
    item = press(first, "1")
    expect(second.locator("#news")).to_contain_text("another tab")
    expect(second.locator("#item")).not_to_have_attribute("data-item", item)
    assert shown(second) == shown(first)
    expect(second.locator("#count")).to_have_text("1 answer")


def test_a_half_written_note_survives_an_answer_in_the_other_tab_and_a_reload(tabs, job):
    first, second = tabs
    second.locator("#note").fill("the soup was")
    type_note(first, "slow")
    item = press(first, "1")
    expect(second.locator("#revisit")).to_contain_text("You answered “neg” in another tab")
    second.reload()
    expect(second.locator("#note")).to_have_value("slow\nthe soup was")
    assert press(second, "2") == item
    until(second, lambda: job.answers() == [(item, "pos", "slow\nthe soup was")])


def test_a_stale_page_replaces_no_label_unasked_and_erases_no_note(devices, job):
    fresh, stale = devices
    type_note(fresh, "cold soup")
    item = press(fresh, "1")
    stale.keyboard.press("2")
    expect(stale.locator("#revisit")).to_contain_text("You answered “neg” in another tab")
    assert job.answers() == [(item, "neg", "cold soup")]

    for key in "2uu":
        shown(stale)
        stale.keyboard.press(key)
    until(stale, lambda: job.answers() == [])
    assert press(stale, "2") == item
    until(stale, lambda: job.answers() == [(item, "pos", "cold soup")])
    expect(stale.locator("#count")).to_have_text("1 answer")


def test_a_stale_undo_keeps_an_answer_that_was_corrected_elsewhere(devices, job):
    fresh, stale = devices
    item = press(stale, "1")
    stale.route("**/my-answers?limit=10", lambda route: route.abort())
    open_recent(fresh, item)
    type_note(fresh, "on reflection")
    press(fresh, "2")
    until(fresh, lambda: job.answers() == [(item, "pos", "on reflection")])
    stale.keyboard.press("u")
    expect(stale.locator("#revisit")).to_contain_text("You answered “pos” in another tab")
    expect(stale.locator("#note")).to_have_value("on reflection")
    assert job.answers() == [(item, "pos", "on reflection")]
