"""axe-core's rules, WCAG 2.2 AA among them, on each screen."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.chromium import DESKTOP, PHONE
from tests.browser.jobs import Job, as_csv, pool_rows
from tests.browser.labelling import press, shown, start

RULES = {"rules": {"target-size": {"enabled": True}}, "resultTypes": ["violations"]}


@pytest.fixture(params=["light desktop", "dark phone"])
def page(request, new_page):
    scheme, device = request.param.split()
    device = PHONE if device == "phone" else DESKTOP
    return new_page(color_scheme=scheme, reduced_motion="reduce", **device)


def check(page, waived=()):
    rules = RULES["rules"] | {rule: {"enabled": False} for rule in waived}
    results = Axe().run(page, options=RULES | {"rules": rules})
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_labelling(page, server):
    job = Job(server, classes=["neg", "pos", *(f"topic {n}" for n in range(12))], budget=2)
    start(page, job)
    press(page, "1")
    check(page)
    shown(page)
    page.keyboard.press("1")
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    check(page)


def test_an_item_with_every_part(page, server):
    parts = {
        "text": "## Which?\n| a | b |\n|---|---|\n| `c` | [d](https://example.org) |",
        "messages": '[{"role": "user", "content": "Hello"}]',
        "field:One": "```\n" + "wide " * 60 + "\n```",
        "field:Other": "x" * 200,
        "choices": '{"neg": "The first is worse", "pos": "The first is better"}',
    }
    start(page, Job(server, pool_rows(**parts)))
    check(page)


def test_dashboard(page, job):
    job.add_answers(range(10))
    job.add_answers([1], annotator="hasty", wrong=True, note="unsure")
    job.add_answers([2], annotator="chief")
    job.admin.patch(f"{job.path}/annotators/chief", json={"expert": True}).raise_for_status()
    settings = {"gate": {"candidate": "fair", "baseline": "good"}, "costs": {"good": 2, "fair": 1}}
    job.admin.patch(job.path, json=settings).raise_for_status()
    page.goto(job.dashboard)
    for part in "#requests", "#checks table", "#costs .area":
        expect(page.locator(part)).to_be_visible()
    expect(page.locator("#disputes")).to_contain_text("unsure")
    expect(page.locator("#pool")).to_contain_text("Cells")
    check(page)
    for dialog in "Invite", "Settings":
        page.get_by_role("button", name=dialog, exact=True).click()
        expect(page.get_by_role("dialog")).to_be_visible()
        check(page)
        page.keyboard.press("Escape")


def test_people_and_settings(page, server, job):
    job.invite()
    page.goto(job.dashboard)
    for dialog in "People", "Settings":
        page.get_by_role("button", name=dialog, exact=True).click()
        expect(page.get_by_role("dialog")).to_be_visible()
        check(page)
        page.keyboard.press("Escape")
    page.goto(f"{server.url}/people")
    expect(page.get_by_role("table")).to_be_visible()
    check(page)


def test_signing_in_and_making_a_job(page, server, job):
    page.goto(server.url)
    page.get_by_label("Token or invitation link").fill(server.admin_token)
    check(page)
    page.keyboard.press("Enter")
    file = {"name": "pool.csv", "mimeType": "text/csv", "buffer": as_csv(pool_rows())}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_label("Use of text")).to_be_visible()
    check(page)


def test_api_reference(page, server):
    page.goto(f"{server.url}/docs")
    page.locator(".opblock-summary-control", has_text="/convergence").click()
    expect(page.get_by_role("button", name="Execute")).to_be_visible()
    # Faults in Swagger UI's own markup.
    check(page, waived=["heading-order", "region", "label", "scrollable-region-focusable"])
