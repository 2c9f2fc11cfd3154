"""Items that are recordings."""

import pytest
from playwright.sync_api import expect

from tests.browser.jobs import Job, pool_rows, silence
from tests.browser.labelling import press, shown, start, until

pytestmark = pytest.mark.slow


def play(page):
    audio = page.locator("#item audio").element_handle()
    page.keyboard.press("p")
    until(page, lambda: audio.evaluate("audio => !audio.paused && audio.duration") == 200)
    return audio


def test_audio_plays_by_key_and_stops_with_its_item_or_the_job(page, server):
    job = Job(server, pool_rows(3, audio=silence(200)))
    start(page, job)
    audio = play(page)
    press(page, "1")
    assert audio.evaluate("audio => audio.paused")

    shown(page)
    audio = play(page)
    job.admin.post(f"{job.path}/pause").raise_for_status()
    expect(page.get_by_role("heading", name="Paused")).to_be_visible()
    assert audio.evaluate("audio => audio.paused")
    page.reload()
    expect(page.get_by_role("heading", name="Paused")).to_be_visible()
    job.admin.post(f"{job.path}/resume").raise_for_status()
    press(page, "1")


def test_the_keys_work_after_a_click_on_the_player(page, server):
    job = Job(server, pool_rows(4, audio=silence()))
    start(page, job)
    for left, effect in (25, "audio => !audio.paused"), (300, "audio => audio.currentTime > 2"):
        shown(page)
        audio = page.locator("#item audio")
        audio.click(position={"x": left, "y": 27})
        until(page, lambda audio=audio, effect=effect: audio.evaluate(effect))
        press(page, "1")
    assert len(job.answers()) == 2


def test_audio_that_failed_to_load_can_only_be_skipped(page, server):
    job = Job(server, pool_rows(3, audio=f"{server.url}/static/missing.wav"))
    page.goto(job.invite()["link"])
    expect(page.locator("#revisit")).to_contain_text("nothing to judge without the audio")
    item = page.locator("#item").get_attribute("data-item")
    page.keyboard.type("1s")
    expect(page.locator("#item")).not_to_have_attribute("data-item", item)
    assert job.answers() == []
