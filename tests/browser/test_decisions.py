"""The dashboard's cards for comparing, slicing, costs and the summary."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import click
from tests.browser.jobs import Job, pool_rows
from tests.browser.long_names import TOO_WIDE, check_the_cost_chart, long_named_job


def test_an_engineer_compares_slices_prices_retires_and_hands_on_a_summary(page, server, tmp_path):
    rows = [row | {"region": ["<b>north</b>", "south"][row["id"] >= 40]} for row in pool_rows(120)]
    job = Job(server, rows, metric="f1:pos")
    job.add_answers(range(20))
    page.goto(job.dashboard)

    comparison = page.locator("#comparison")
    comparison.get_by_label("Margin").fill("30")
    click(comparison, "Compare")
    expect(comparison).to_contain_text("whether fair is more than 30 points behind good in f1:pos")
    click(comparison, "Collect these answers")
    expect(comparison).to_contain_text("The job is asking")
    assert job.get()["gate"] == {
        "candidate": "fair",
        "baseline": "good",
        "margin": 0.3,
        "where": None,
        "criterion": None,
    }

    click(page, "Show slices")
    south, north = (page.locator("#slices tbody tr").nth(place) for place in range(2))
    expect(north).to_contain_text("<b>north</b>4020good")
    expect(south).to_contain_text("No labels yet")
    click(south, "Label 50 more")
    expect(south).to_contain_text("Collecting")
    assert job.get()["focus"] == {"by": "region", "value": "south", "labelled_items": 50}

    click(page, "Show classes")
    expect(page.locator("#class-report tbody tr")).to_have_count(4)

    click(page, "Costs and retirement")
    page.get_by_label("Cost of good").fill("5")
    page.get_by_label("Cost of fair").fill("0.5")
    page.get_by_label("Retire poor").check()
    click(page.get_by_role("dialog"), "Save")
    expect(page.locator("#costs")).to_contain_text("good is the cheapest")
    expect(page.locator("#costs .label")).to_have_text(["good", "fair"])
    expect(page.locator("#ranking").get_by_role("row", name="fair")).to_contain_text("0.5")
    assert job.get()["retired"] == ["poor"]

    with page.expect_download() as saving:
        click(page, "Save a summary to hand on")
    saving.value.save_as(tmp_path / "summary.html")
    page.goto((tmp_path / "summary.html").as_uri())
    expect(page.locator(".verdict")).to_contain_text(job.get()["verdict"]["text"])


@pytest.mark.slow
def test_long_names_are_told_apart_and_fit_the_dashboard_and_the_summary(page, server, tmp_path):
    job = long_named_job(server)
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 800})
        page.goto("about:blank")
        page.goto(job.dashboard)
        click(page, "Show slices")
        expect(page.locator("#slices tbody tr")).to_have_count(2)
        check_the_cost_chart(page.evaluate)
        assert page.evaluate(TOO_WIDE) == []

    (tmp_path / "summary.html").write_text(job.admin.get(f"{job.path}/summary").text)
    page.goto((tmp_path / "summary.html").as_uri())
    for media, width in ("screen", 360), ("print", 718):  # A4 with margins of 1 cm
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(TOO_WIDE) == []


def test_the_two_downloads_of_labels_have_different_names(page, job):
    page.goto(job.dashboard)
    names = set()
    for place in range(2):
        with page.expect_download() as saving:
            page.get_by_role("button", name=re.compile("label.* as CSV")).nth(place).click()
        names.add(saving.value.suggested_filename)
    assert len(names) == 2
