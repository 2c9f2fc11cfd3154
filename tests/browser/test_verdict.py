"""The dashboard's first screen: who won, whether that is certified, how good it is, what next."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import choose_file, click
from tests.browser.jobs import Job, pool_rows
from tests.support.jobs import CLASSES
from ulam.verify import check


def expect_verdict(page, job, kind):
    """The page has the API's verdict, word for word."""
    now = job.get("/convergence")
    assert now["verdict"]["kind"] == kind.lower().replace(" ", "-")
    expect(page.locator("#kind")).to_have_text(kind)
    headline, _, grounds = now["verdict"]["text"].partition(". ")
    expect(page.locator("#headline")).to_contain_text(headline)
    expect(page.locator("#grounds")).to_have_text(grounds)
    return now


@pytest.mark.quick
@pytest.mark.parametrize("link", ["Live", "Polling"])
def test_the_verdict_follows_the_answers(page, job, link):
    if link == "Polling":
        page.route("**/events", lambda route: route.abort())
    page.goto(job.dashboard)
    expect_verdict(page, job, "Undecided")
    expect(page.locator("#next")).to_contain_text("Invite annotators")
    expect(page.locator("#link")).to_have_text(link)

    job.add_answers(range(30))
    expect_verdict(page, job, "Estimate")
    expect(page.locator("#ranking tbody th").first).to_have_text("1 good Leader")
    expect(page.locator("#contenders-chart")).to_contain_text("After 30 answers")


def test_an_estimate_is_certified_and_measured_from_the_first_screen(new_page, server):
    job = Job(server, pool_rows(200), on_converged="stop")
    job.label()
    page, viewer = new_page(), new_page()
    page.goto(job.dashboard)
    now = expect_verdict(page, job, "Estimate")
    expect(page.locator("#certificate")).to_contain_text(f"about {now['answers_to_certify']} more")
    expect(page.locator("#score")).to_contain_text("Not measured")
    expect(page.locator("#ranking")).to_contain_text(f"{100 * now['hypotheses'][1]['gap']:.1f} ")
    expect(page.locator("#ranking")).not_to_contain_text(re.compile(r"\d\.\d%"))

    click(page, "Certify")
    expect(page.locator("#certificate")).to_contain_text("of 2 rivals ruled out")
    job.label()
    now = expect_verdict(page, job, "Certified")
    expect(page.locator("#certificate")).to_contain_text("only an expert can reveal")
    expect(page.locator("#certificate")).not_to_contain_text("mark-expert")
    expect(page.locator("#ranking")).not_to_contain_text("Chance of being best")
    with page.expect_download() as download:
        click(page, "Download the certificate")
    assert check(download.value.path().read_bytes())["leader"] == "good"

    click(page, "Measure")
    expect(page.locator("#score")).to_contain_text("± 3 points")
    expect(page.locator("#state")).to_have_text("Searching")
    job.label()
    measured = expect_verdict(page, job, "Certified")["measured"]
    expect(page.locator("#score")).to_contain_text(f"{100 * measured['value']:.1f}% 95% interval")
    expect(page.locator("#actions")).to_be_in_viewport()

    viewer.goto(job.invite("viewer")["link"])
    now = expect_verdict(viewer, job, "Certified")
    expect(viewer.locator("#verdict button")).to_have_text(["Save a summary to hand on"])
    viewer.get_by_role("link", name="All jobs").click()
    expect(viewer.locator("#jobs")).to_contain_text(f"{now['verdict']['text']}Certified")


def test_a_claim_that_later_answers_refute_leaves_the_page(page, server):
    rows = [{"id": n, "pred:A": CLASSES[n % 2], "pred:B": CLASSES[1 - n % 2]} for n in range(200)]
    job = Job(server, rows, confidence=0.8)
    job.add_answers(range(25))
    page.goto(job.dashboard)
    assert expect_verdict(page, job, "Estimate")["leader"] == "A"
    job.add_answers(range(25, 51), wrong=True)
    expect_verdict(page, job, "Undecided")
    job.add_answers(range(51, 200), wrong=True)
    expect(page.locator("#ranking tbody th").first).to_have_text("1 B Leader")
    expect(page.locator("#verdict")).not_to_contain_text(re.compile(r"\bA (is|leads|wins)"))


def test_a_spent_budget_is_not_called_a_win(page, server):
    job = Job(server, budget=1)
    job.add_answers([0])
    page.goto(job.dashboard)
    expect_verdict(page, job, "Undecided")
    expect(page.locator("#next")).to_contain_text("Raise the budget")


@pytest.mark.parametrize("lone", [{}, {"pred:lone": "pos"}])
def test_with_nothing_to_compare_nothing_is_sure(page, server, lone):
    job = Job(server, [{"id": item, "text": f"Review {item}"} | lone for item in range(5)])
    page.goto(job.dashboard)
    expect_verdict(page, job, "Nothing to compare")
    expect(page.locator("#pool")).to_contain_text("Items5")
    assert "%" not in page.locator("#page").inner_text()
    expect(page.get_by_role("button", name="Certify")).to_have_count(0)


def test_a_new_job_can_ask_for_a_certificate_and_a_measurement(page, server):
    page.goto(f"{server.url}/#token={server.admin_token}")
    choose_file(page, pool_rows())
    page.get_by_label("Certify the winner").check()
    page.get_by_label("Measure the winner").fill("3.5")
    page.get_by_text("When to stop").click()
    page.get_by_label("Hypothesis to find").select_option("exact")
    click(page, "Create job")
    expect(page.get_by_role("alert").last).to_contain_text("best")
    page.get_by_label("Hypothesis to find").select_option("best")
    click(page, "Create job")
    expect(page.locator("#score")).to_contain_text("± 3.5 points")
    made = server.admin.get(f"/v1/jobs/{page.url.rpartition('/')[2]}").json()
    assert (made["certify"], made["precision"]) == (True, 0.035)
