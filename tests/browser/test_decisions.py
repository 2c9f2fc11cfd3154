"""The dashboard's cards for comparing, slicing, costs and the summary."""

from playwright.sync_api import expect

from tests.browser.dashboard import click
from tests.browser.jobs import Job, pool_rows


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
    assert job.get()["gate"] == {"candidate": "fair", "baseline": "good", "margin": 0.3}

    click(page, "Show slices")
    south, north = (page.locator("#slices tbody tr").nth(place) for place in range(2))
    expect(north).to_contain_text("<b>north</b>4020good")
    expect(south).to_contain_text("No labels yet")
    click(south, "Label 50 more")
    expect(south).to_contain_text("Asked for")
    assert job.get()["focus"] == {"by": "region", "value": "south", "labelled_items": 50}

    click(page, "Show classes")
    expect(page.locator("#class-report tbody tr")).to_have_count(4)

    click(page, "Costs and retirement")
    page.get_by_label("Cost of good").fill("5")
    page.get_by_label("Cost of fair").fill("0.5")
    page.get_by_label("Retire poor").check()
    click(page.get_by_role("dialog"), "Save")
    expect(page.locator("#costs")).to_contain_text("good is the cheapest")
    expect(page.locator("#costs i")).to_have_text(["good", "fair"])
    assert job.get()["retired"] == ["poor"]

    with page.expect_download() as saving:
        click(page, "Save a summary to hand on")
    saving.value.save_as(tmp_path / "summary.html")
    page.goto((tmp_path / "summary.html").as_uri())
    expect(page.locator(".verdict")).to_contain_text(job.get()["verdict"]["text"])
