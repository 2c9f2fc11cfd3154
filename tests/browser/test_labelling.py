import base64

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import PHONE
from tests.browser.jobs import Job, pool_rows
from tests.browser.labelling import press, select, shown, start, type_note, until

SQUARE = b'<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><path d="M0 0h8v8z"/></svg>'


@pytest.mark.quick
def test_one_key_answers_and_brings_the_next_item(page, server):
    job = Job(server, instructions="Was the diner pleased?")
    item = start(page, job)
    expect(page.locator("#item")).to_contain_text(f"Review {item}:")
    expect(page.get_by_text("Was the diner pleased?")).to_be_visible()

    first, second = press(page, "1"), press(page, "2")

    assert sorted(job.answers()) == sorted([(first, "neg", None), (second, "pos", None)])
    expect(page.locator("#count")).to_have_text("2 answers")


def test_one_tap_answers_on_a_phone_without_scrolling(new_page, job):
    page = new_page(**PHONE)
    item = start(page, job)
    button = page.get_by_role("button", name="pos", exact=True)
    expect(button).to_be_in_viewport(ratio=1)
    button.tap()
    until(page, lambda: job.answers() == [(item, "pos", None)])


def test_keys_that_are_not_answers_answer_nothing(page, job):
    item = start(page, job)
    for key in ["3", "0", "Control+1", "Alt+2", "Enter"]:
        page.keyboard.press(key)
    page.get_by_label("Single-key shortcuts").uncheck()
    page.keyboard.press("1")
    expect(page.locator("#count")).to_have_text("0 answers")
    assert shown(page) == item


def test_a_digit_in_a_note_is_not_an_answer(page, job):
    item = start(page, job)
    page.keyboard.press("n")
    page.keyboard.type("1 star, 2 hours")
    page.keyboard.press("Enter")
    press(page, "1")
    assert job.answers() == [(item, "neg", "1 star, 2 hours")]
    expect(page.locator("#note")).to_have_value("")


def test_selected_words_are_quoted_into_the_note(page, job):
    item = start(page, job)
    note = page.locator("#note")
    select(page, "Rev")
    expect(note).to_have_value("“Rev”")
    select(page, "Review")
    expect(note).to_have_value("“Review”")
    select(page, "service")
    expect(note).to_have_value("“Review” “service”")
    press(page, "2")
    assert job.answers() == [(item, "pos", "“Review” “service”")]


@pytest.mark.parametrize("key", ["1", "Enter"])
def test_a_held_key_answers_once(page, job, key):
    item = start(page, job)
    page.get_by_role("button", name="neg", exact=True).focus()
    page.keyboard.down(key)
    expect(page.locator("#item")).not_to_have_attribute("data-item", item)
    for _ in range(5):
        page.keyboard.down(key)
    expect(page.locator("#count")).to_have_text("1 answer")
    assert job.answers() == [(item, "neg", None)]


def test_a_skipped_item_is_not_answered(page, job):
    start(page, job)
    press(page, "s")
    assert job.answers() == []


@pytest.mark.quick
def test_undo_withdraws_answers_and_shows_their_items_again(page, job):
    start(page, job)
    page.locator("#note").fill("too salty")
    page.keyboard.press("Escape")
    first, second, third = press(page, "1"), press(page, "1"), shown(page)
    press(page, "u")
    press(page, "u")
    until(page, lambda: job.answers() == [])

    page.reload()
    assert shown(page) == first
    expect(page.locator("#note")).to_have_value("too salty")
    assert [press(page, "2"), press(page, "s"), shown(page)] == [first, second, third]
    until(page, lambda: job.answers() == [(first, "pos", "too salty")])


def test_a_recent_answer_can_be_corrected(page, job):
    start(page, job)
    first, second, third = press(page, "1"), press(page, "1"), shown(page)
    page.locator("#recent").get_by_role("button", name=f"Review {first}:").click()
    expect(page.locator("#revisit")).to_contain_text("neg")

    assert [press(page, "2"), shown(page)] == [first, third]
    until(page, lambda: set(job.answers()) == {(first, "pos", None), (second, "neg", None)})
    expect(page.locator("#count")).to_have_text("2 answers")


def test_many_classes_get_a_search_box(page, server):
    classes = ["neg", "pos", "café crème", "cafe", *(f"topic {n}" for n in range(30))]
    job = Job(server, classes=classes)
    start(page, job)
    page.keyboard.press("/")
    page.keyboard.type("topic 12")
    first = press(page, "Enter")
    page.keyboard.type("/CAFE")
    page.keyboard.press("ArrowDown")
    second = press(page, "Enter")
    assert set(job.answers()) == {(first, "topic 12", None), (second, "café crème", None)}


def test_a_tiny_image_is_drawn_large_and_crisp(page, server):
    address = "data:image/svg+xml;base64," + base64.b64encode(SQUARE).decode()
    start(page, Job(server, pool_rows(image=address)))
    image = page.locator("#item img")
    expect(image).to_have_css("image-rendering", "pixelated")
    assert image.bounding_box()["height"] > 200


@pytest.mark.slow
def test_a_pause_lets_a_note_be_finished_and_ends_by_itself(page, job):
    item = start(page, job)
    type_note(page, "cold")
    job.admin.post(f"{job.path}/pause").raise_for_status()
    expect(page.locator("#pause")).to_contain_text("You can finish this item")
    page.keyboard.press("1")
    expect(page.get_by_role("heading", name="Paused")).to_be_visible()
    job.admin.post(f"{job.path}/resume").raise_for_status()
    assert shown(page) != item
    assert job.answers() == [(item, "neg", "cold")]


def test_the_page_waits_for_a_pool_and_then_for_nothing_more(page, server):
    job = Job(server, rows=[], classes=None, budget=1)
    page.goto(job.invite()["link"])
    expect(page.get_by_role("heading", name="Waiting")).to_be_visible()
    job.upload(pool_rows())
    shown(page)
    page.keyboard.press("1")
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    expect(page.locator("#rest")).to_contain_text("1 answer")


def test_two_people_in_two_tabs_stay_themselves_after_a_reload(page, job):
    tabs = {"first": page, "second": page.context.new_page()}
    people = {name: job.invite() for name in tabs}
    for name, tab in tabs.items():
        tab.goto(people[name]["link"])
        shown(tab)
    press(tabs["second"], "1")
    for (name, tab), count in zip(tabs.items(), ["0 answers", "1 answer"], strict=True):
        tab.reload()
        expect(tab.locator("#user")).to_contain_text(people[name]["name"])
        expect(tab.locator("#count")).to_have_text(count)


def test_a_second_link_in_the_same_tab_changes_who_is_labelling(page, job):
    start(page, job)
    other = job.invite()
    page.goto(other["link"])
    expect(page.locator("#user")).to_contain_text(other["name"])


def test_the_last_answer_can_be_undone_from_the_finished_screen(page, server):
    job = Job(server, budget=1)
    item = start(page, job)
    page.keyboard.press("1")
    finished = page.get_by_role("heading", name="All done")
    expect(finished).to_be_visible()
    page.keyboard.press("u")
    assert shown(page) == item
    until(page, lambda: job.answers() == [])
    page.keyboard.press("2")
    until(page, lambda: job.answers() == [(item, "pos", None)])
    expect(finished).to_be_visible()


def test_a_double_click_answers_once(page, job):
    start(page, job)
    # The second click comes as the next item appears, however slow this machine is.
    page.evaluate(
        """() => new MutationObserver(() => setTimeout(() => {
            document.querySelector(".choice").dispatchEvent(new MouseEvent("click", {detail: 2}));
            document.body.dataset.clicked = "";
        }, 5)).observe(document.getElementById("item"), {attributeFilter: ["data-item"]})"""
    )
    page.get_by_role("button", name="neg", exact=True).click()
    page.locator("body[data-clicked]").wait_for()
    expect(page.locator("#count")).to_have_text("1 answer")


def test_the_keyboard_scrolls_a_long_item(page, server):
    start(page, Job(server, pool_rows(text="A long story. " * 500)))
    page.keyboard.press("PageDown")
    until(page, lambda: page.locator(".pane").evaluate("pane => pane.scrollTop") > 0)
