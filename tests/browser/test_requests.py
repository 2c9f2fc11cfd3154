"""A gate and a slice that the job was asked to label stay in view."""

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import click
from tests.browser.jobs import Job, pool_rows

pytestmark = pytest.mark.slow


def regional_job(server, **settings):
    """The column `region` is empty in its first 25 rows."""
    regions = [""] * 25 + ["north"] * 75 + ["south"] * 100
    rows = [row | {"region": regions[row["id"]]} for row in pool_rows(200)]
    return Job(server, rows, **settings)


def test_a_gate_outlives_a_reload_and_follows_the_answers(page, server):
    job = regional_job(server)
    page.goto(job.dashboard)
    comparison = page.locator("#comparison")

    def compare():
        comparison.get_by_label("Candidate").select_option("good")
        comparison.get_by_label("Baseline").select_option("poor")
        click(comparison, "Compare")
        expect(comparison).to_contain_text("Undecided")

    job.add_answers([0])
    compare()
    click(comparison, "Collect these answers")
    expect(comparison).to_contain_text("The job is asking")
    page.reload()
    expect(page.locator("#requests")).to_contain_text("Release gate Collecting")
    expect(page.locator("#next")).to_contain_text("go to the release gate")

    compare()
    job.label(limit=20)
    assert job.get("/requests")["gate"]["outcome"] == "passed"
    for place in comparison, page.locator("#requests"):
        expect(place).to_contain_text("Passed: ")
    assert "Passed: " in job.admin.get(f"{job.path}/summary").text
    click(page, "Dismiss: Release gate")
    expect(page.locator("#requests")).to_be_hidden()
    assert job.get()["gate"] is None


def test_a_second_slice_asks_first_and_a_spent_budget_is_said(page, server):
    job = regional_job(server, budget=5)
    page.goto(job.dashboard)
    click(page, "Show slices")
    north, south = (page.locator("#slices tr", has_text=name) for name in ("north", "south"))
    click(north, "Label 50 more")
    expect(page.locator("#requests")).to_contain_text("Where region is north, 0 of 50")
    click(south, "Label 50 more")
    expect(page.get_by_role("dialog")).to_contain_text("Where region is north")
    assert job.get()["focus"]["value"] == "north"
    click(page, "Replace it")
    expect(south).to_contain_text("Collecting")
    expect(north).to_contain_text("Label 50 more")

    job.label()
    expect(south).to_contain_text("Held up")
    expect(page.locator("#requests")).to_contain_text("The budget of 5 answers is spent")
    expect(page.locator("#spending")).to_have_text("5 of a budget of 5 answers used.")
    assert "Where region is south, 5 of 50" in job.admin.get(f"{job.path}/summary").text

    page.goto(job.invite("viewer")["link"])
    expect(page.locator("#next")).to_contain_text("Its owner can raise it")
    expect(page.locator("#requests button")).to_have_count(0)
