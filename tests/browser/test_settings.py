"""Changing a job's settings on its dashboard."""

from playwright.sync_api import expect

from tests.browser.dashboard import click
from tests.browser.jobs import Job, pool_rows


def save(page):
    click(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_saving_in_one_tab_keeps_what_another_tab_saved(new_page, job):
    first, second = new_page(), new_page()
    for page in first, second:
        page.goto(job.dashboard)
        click(page, "Settings")
    first.get_by_label("Instructions").fill("Mind the irony.")
    second.get_by_label("Most answers").fill("70")
    before = job.get()
    save(first)
    save(second)
    assert job.get() == before | {"instructions": "Mind the irony.", "budget": 70}


def test_the_settings_are_there_in_plain_words_and_survive_escape(page, server):
    job = Job(server, pool_rows(shop="north"), on_converged="stop", confidence=0.999)
    page.goto(job.dashboard)
    click(page, "Settings")
    expect(page.get_by_label("Confidence (%)")).to_have_value("99.9")
    page.get_by_label("Instructions").fill("Half a thought")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_contain_text("not saved")

    page.get_by_label("Classes").fill("pos\nneg")
    click(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Classes: once a job")
    page.get_by_label("Classes").fill("neg\npos\nmixed")
    page.get_by_role("checkbox", name="shop").check()
    page.get_by_label("Once it is found").select_option("Keep searching")
    page.get_by_text("How items are handed out").click()
    page.get_by_label("Minutes to hold").fill("1.5")
    save(page)
    expected = {"instructions": "Half a thought", "on_converged": "continue", "lease_seconds": 90}
    expected |= {"classes": ["neg", "pos", "mixed"], "show": ["shop"], "confidence": 0.999}
    assert job.get().items() >= expected.items()
