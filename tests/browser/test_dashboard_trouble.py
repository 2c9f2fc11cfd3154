"""The dashboard says what is wrong, soon, and stops saying it once that is over."""

from playwright.sync_api import expect

from tests.browser.dashboard import choose_file, click
from tests.browser.jobs import Job, pool_rows
from tests.browser.labelling import until


def test_a_failing_server_is_not_called_unreachable(page, job):
    page.route("**/events", lambda route: route.abort())
    page.goto(job.dashboard)
    expect(page.locator("#link")).to_have_text("Polling")
    page.route("**/convergence", lambda route: route.fulfill(status=500))
    expect(page.locator("#link")).to_have_text("Server error")
    page.unroute_all()
    expect(page.locator("#link")).to_have_text("Live")


def test_a_hung_poll_report_or_button_says_so(page, job):
    page.route("**/events", lambda route: route.abort())
    page.goto(job.dashboard)
    expect(page.locator("#link")).to_have_text("Polling")
    held = []
    page.route("**/v1/**", lambda route: held.append(route))
    click(page, "Pause")
    expect(page.locator("#problem")).to_contain_text("Still waiting")
    expect(page.locator("#link")).to_have_text("Slow server")
    expect(page.locator("#trouble")).to_contain_text("slow")
    page.unroute_all()
    expect(page.locator("#state")).to_have_text("Paused")
    expect(page.locator("#problem")).to_be_empty()
    expect(page.locator("#trouble")).to_be_empty()


def test_a_lost_request_is_told_as_past_and_the_pool_report_recovers(page, job):
    page.route("**/report", lambda route: route.abort(), times=1)
    page.route("**/pause", lambda route: route.abort())
    page.goto(job.dashboard)
    click(page, "Pause")
    expect(page.locator("#problem")).to_contain_text("No reply came")
    expect(page.locator("#link")).to_have_text("Live")
    expect(page.locator("#pool")).to_contain_text("Items30")
    expect(page.locator("#page")).not_to_contain_text("can’t be reached")


def test_agreement_comes_with_its_count_and_not_from_a_few_items(page, job):
    job.add_answers(range(20))
    job.add_answers(range(12), annotator="second")
    job.add_answers([19], annotator="third", wrong=True)
    page.goto(job.dashboard)
    rows = page.locator("#annotators tr")
    expect(rows.filter(has_text="second")).to_contain_text("1.00 on 12 shared items")
    expect(rows.filter(has_text="third")).to_contain_text("– only 1 shared item")


def test_a_new_hypothesis_is_shown_however_low_it_ranks(page, server):
    rivals = [{f"pred:h{n}": row["pred:good"] for n in range(10)} for row in pool_rows()]
    job = Job(server, [row | more for row, more in zip(pool_rows(), rivals, strict=True)])
    job.add_answers(range(30))
    page.goto(job.dashboard)
    expect(page.locator("#annotators")).to_contain_text("careful")
    click(page, "Add hypotheses")
    dialog = page.get_by_role("dialog")
    choose_file(dialog, [{"id": item, "pred:newcomer": "pos"} for item in range(30)])
    click(dialog, "Add hypotheses")
    until(page, lambda: job.get()["hypotheses"] == 14)
    rank = [one["name"] for one in job.get("/hypotheses")["hypotheses"]].index("newcomer") + 1
    assert rank > 8
    expect(page.locator("#ranking tbody th").last).to_contain_text(f"{rank} newcomer New")


def test_the_guarantee_says_why_there_is_none(page, server):
    job = Job(server, target="exact")
    page.goto(job.dashboard)
    page.get_by_label("error rate α").fill("0.1")
    click(page, "Work out the guarantee")
    report = job.get("/report?alpha=0.1")
    assert report["guaranteed_answers"] is None
    expect(page.locator("#guarantee")).to_contain_text(report["notes"][0])


def test_a_blank_name_is_refused_in_plain_words(page, job):
    page.goto(job.dashboard)
    click(page, "Invite")
    page.get_by_label("Name").fill("  ")
    click(page, "Make a link")
    assert page.get_by_label("Name").evaluate("box => box.validationMessage") == "Type a name."
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_empty()
