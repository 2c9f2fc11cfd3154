"""Ordinary slips on the labelling page store no wrong answer and lose no note."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser.jobs import Job, pool_rows
from tests.browser.labelling import open_recent, press, select, shown, start, type_note, until

LONG = "A long story. " * 500


def click(page, name):
    """Click a button that puts the item away, and wait for the next."""
    before = shown(page)
    page.locator("#centre").get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#item")).not_to_have_attribute("data-item", before)
    return before


def test_after_a_click_the_scrolling_keys_only_scroll(page, server):
    job = Job(server, pool_rows(text=LONG))
    start(page, job)
    first = click(page, "neg")
    for button, key in [("pos", "Space"), ("pos", "ArrowDown"), ("Undo", "Space")]:
        click(page, button)
        item = shown(page)
        page.keyboard.press(key)
        until(page, lambda: page.locator(".pane").evaluate("pane => pane.scrollTop") > 0)
        assert shown(page) == item
    until(page, lambda: len(job.answers()) == 2)
    assert (first, "neg", None) in job.answers()


def test_a_triple_click_quotes_only_its_own_item(page, job):
    start(page, job)
    page.locator("#item .text").click(click_count=3)
    expect(page.locator("#note")).not_to_have_value("")
    first, *others = (press(page, "1") for _ in range(3))
    assert {item for item, _, note in job.answers() if note} == {first}
    assert len(job.answers()) == 1 + len(others)


@pytest.mark.parametrize("classes", [10, 12])
def test_a_digit_answers_with_itself(page, server, classes):
    rows = [{"id": n, "text": "A digit", "pred:a": 0, "pred:b": 1} for n in range(3)]
    job = Job(server, rows, classes=list(map(str, range(classes))))
    start(page, job)
    item = press(page, "7")
    assert job.answers() == [(item, "7", None)]


def test_undo_takes_back_a_skip_even_after_a_reload(page, job):
    start(page, job)
    answered, skipped = press(page, "1"), press(page, "s")
    page.reload()
    press(page, "u")
    assert press(page, "2") == skipped
    until(page, lambda: set(job.answers()) == {(answered, "neg", None), (skipped, "pos", None)})


def test_undo_takes_back_a_correction_and_then_the_latest_answer(page, job):
    start(page, job)
    type_note(page, "cold")
    first, second = press(page, "1"), press(page, "1")
    open_recent(page, first)
    type_note(page, "warm")
    with page.expect_response("**/my-answers?limit=10"):
        press(page, "2")
    press(page, "u")
    until(page, lambda: set(job.answers()) == {(first, "neg", "cold"), (second, "neg", None)})
    press(page, "u")
    until(page, lambda: job.answers() == [(first, "neg", "cold")])


def test_ctrl_z_takes_back_a_quotation_or_typing_and_no_answer(page, job):
    start(page, job)
    press(page, "1")
    item, note = shown(page), page.locator("#note")
    select(page, "Review")
    expect(note).to_have_value("“Review”")
    select(page, "service")
    expect(note).to_have_value("“Review” “service”")
    for left in "“Review”", "":
        page.keyboard.press("Control+z")
        expect(note).to_have_value(left)
    page.keyboard.press("n")
    page.keyboard.type("slow\n")
    page.keyboard.press("Control+z")
    expect(note).not_to_have_value("slow")
    assert (shown(page), len(job.answers())) == (item, 1)


def test_half_a_note_outlives_its_lease_and_its_tab(page, server):
    job = Job(server, lease_seconds=0.2)
    link = job.invite()["link"]
    page.goto(link)
    item = shown(page)
    page.locator("#note").fill("the soup was")
    page.close()
    time.sleep(0.3)
    job.add_answers([int(item)], annotator="colleague")

    reopened = page.context.new_page()
    reopened.goto(link)
    assert press(reopened, "1") == item
    assert (item, "neg", "the soup was") in job.answers()
    reopened.reload()
    assert shown(reopened) != item


def test_the_note_on_screen_is_the_one_stored(page, job):
    start(page, job)
    item = press(page, "1")
    open_recent(page, item)
    type_note(page, "on reflection")
    open_recent(page, item)
    press(page, "2")
    until(page, lambda: job.answers() == [(item, "pos", "on reflection")])


def test_no_key_answers_an_image_that_has_not_come(page, server):
    job, held = Job(server, pool_rows(image=f"{server.url}/static/icon.svg?item")), []
    page.route("**/icon.svg?item", lambda route: held.append(route), times=1)
    page.clock.install()
    page.goto(job.invite()["link"], wait_until="commit")
    expect(page.get_by_text("Loading the image")).to_be_visible()
    page.clock.fast_forward(60_000)
    page.keyboard.press("1")
    expect(page.locator("#count")).to_have_text("0 answers")
    held[0].continue_()
    item = press(page, "2")
    assert job.answers() == [(item, "pos", None)]


def test_a_bounce_of_the_key_answers_once(page, job):
    page.clock.install(time=0)
    start(page, job)
    page.clock.pause_at(3600)
    press(page, "1")
    for milliseconds, count in (120, "1 answer"), (120, "2 answers"):
        page.clock.run_for(milliseconds)
        page.keyboard.press("1")
        assert page.locator("#count").inner_text() == count


def test_new_instructions_and_classes_reach_a_brisk_annotator(page, server):
    job = Job(server, pool_rows(100))
    start(page, job)
    press(page, "1")
    change = {"instructions": "Mind the irony.", "classes": ["neg", "pos", "ironic"]}
    job.admin.patch(job.path, json=change).raise_for_status()
    instructions = page.locator("#instructions")
    for _ in range(20):  # Never resting for as long as makes the page check by itself.
        press(page, "1")
        if instructions.inner_text() == "Mind the irony.":
            break
    assert instructions.inner_text() == "Mind the irony."
    assert page.get_by_role("button", name="ironic").is_visible()
    assert "have changed" in page.locator("#news").inner_text()


def test_the_keys_work_after_a_search_and_on_a_russian_keyboard(page, server):
    job = Job(server, classes=["neg", "pos", *(f"topic {n}" for n in range(12))])
    item = start(page, job)
    page.keyboard.type("/topic 7")
    press(page, "Enter")
    press(page, "Alt+u")
    assert shown(page) == item
    for key, code in ("ы", "KeyS"), ("г", "KeyU"):
        before = shown(page)
        page.locator("#item").dispatch_event("keydown", {"key": key, "code": code, "altKey": True})
        expect(page.locator("#item")).not_to_have_attribute("data-item", before)
    assert shown(page) == item
    until(page, lambda: job.answers() == [])


def test_typing_searches_many_classes_and_never_skips_or_undoes(page, server):
    named = ["automatic_top_up", "top_up_limits", "lost_or_stolen", "401k"]
    job = Job(server, classes=["neg", "pos", *(f"topic {n}" for n in range(70)), *named])
    start(page, job)
    expected = []
    for typed, label in zip(["automatic", "top up", "stolen", "401"], named, strict=True):
        page.keyboard.type(typed)
        expected.append((press(page, "Enter"), label, None))
    assert job.answers() == expected

    expect(page.locator("#skip kbd")).to_have_text("Alt+S")
    page.locator("#choices").evaluate("list => list.scrollTop = 200")
    press(page, "Alt+s")
    assert page.locator("#choices").evaluate("list => list.scrollTop") == 0
