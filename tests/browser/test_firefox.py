"""The main flows in the system's Firefox, which Playwright drives over WebDriver BiDi."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.dashboard import click
from tests.browser.jobs import as_csv, pool_rows
from tests.browser.labelling import press, select, shown, start, until
from tests.support import find_program


@pytest.fixture(scope="module")
def browser():
    program = find_program("firefox-esr")
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        yield browser
        browser.close()


def test_an_annotator_quotes_answers_undoes_and_reloads(page, job):
    first = start(page, job)
    select(page, "service")
    expect(page.locator("#note")).to_have_value("“service”")
    press(page, "1")
    second = press(page, "1")
    press(page, "u")
    page.reload()
    assert shown(page) == second
    click(page, "pos")
    until(page, lambda: job.answers() == [(first, "neg", "“service”"), (second, "pos", None)])


def test_an_engineer_makes_a_job_invites_watches_and_downloads(page, server, tmp_path):
    (file := tmp_path / "Made in Firefox.csv").write_bytes(as_csv(pool_rows()))
    page.goto(server.url)
    page.get_by_label("Token or invitation link").fill(server.admin_token)
    click(page, "Sign in")
    expect(page.get_by_role("heading", name="New job")).to_be_visible()
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("30 items and 3 hypotheses")).to_be_visible()
    click(page, "Create job")
    expect(page.locator("#link")).to_have_text("Live")

    click(page, "Invite")
    page.get_by_label("Name").fill("guest")
    click(page, "Make a link")
    token = page.get_by_label("Link for guest").input_value().partition("#token=")[2]
    click(page, "Close")
    guest, job = server.client(token), page.url.rpartition("/")[2]
    query = guest.post(f"/v1/jobs/{job}/queries").json()["query"]["id"]
    guest.put(f"/v1/queries/{query}/answer", json={"label": "pos"}).raise_for_status()
    expect(page.locator("#confidence-chart")).to_contain_text("After 1 answer")
    with page.expect_download() as download:
        click(page, "Answers, with notes as CSV")
    assert "guest" in download.value.path().read_text(encoding="utf-8-sig")
