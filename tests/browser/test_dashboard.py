import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import PHONE
from tests.browser.dashboard import choose_file, click
from tests.browser.jobs import Job, pool_rows
from tests.browser.labelling import press, shown, until
from tests.support import wait_until


def test_a_stream_that_a_proxy_holds_back_gives_way_to_polling(page, job):
    held = []
    page.route("**/events", lambda route: held.append(route))
    page.goto(job.dashboard)
    expect(page.locator("#link")).to_have_text("Polling")
    held[0].abort()


@pytest.mark.parametrize("name", ["team a/b #2 & c+d", ".."])
def test_disputes_show_their_notes_and_an_annotator_can_be_excluded(page, job, name):
    job.add_answers(range(20))
    job.add_answers([4], annotator=name, wrong=True, note="reads as irony")
    page.goto(job.dashboard)
    expect(page.locator("#disputes")).to_contain_text("Review 4:")
    expect(page.locator("#disputes")).to_contain_text("reads as irony")

    click(page, f"Exclude {name}")
    expect(page.get_by_role("button", name=f"Include {name}")).to_be_focused()
    expect(page.locator("#confidence-chart")).to_contain_text("After 20 answers")


@pytest.mark.quick
def test_an_invitation_made_on_the_dashboard_opens_the_labelling_page(new_page, job):
    page, annotator = new_page(), new_page()
    page.goto(job.dashboard)
    click(page, "Invite")
    page.get_by_label("Name").fill(f"guest of {job.id}")
    click(page, "Make a link")
    annotator.goto(page.get_by_label("Link for guest").input_value())
    press(annotator, "1")
    expect(page.locator("#annotators")).to_contain_text(f"guest of {job.id}")


def test_an_engineer_pauses_resumes_and_changes_settings(page, job):
    page.goto(job.dashboard)
    click(page, "Pause")
    expect(page.locator("#state")).to_have_text("Paused")
    click(page, "Resume")
    expect(page.locator("#state")).to_have_text("Searching")
    click(page, "Settings")
    page.get_by_label("Instructions").fill("Mind the irony.")
    click(page, "Save")
    until(page, lambda: job.get()["instructions"] == "Mind the irony.")


def test_hypotheses_are_added_under_the_users_own_headers(page, job):
    page.goto(job.dashboard)
    click(page, "Add hypotheses")
    dialog = page.get_by_role("dialog")
    choose_file(dialog, [{"id": item, "next month": "pos"} for item in range(30)])
    dialog.get_by_label("Use of next month").select_option("Hypothesis")
    click(dialog, "Add hypotheses")
    expect(dialog).to_contain_text("1 hypothesis.")
    expect(page.locator("#ranking")).to_contain_text("next month")


def test_a_draft_gets_its_pool_and_then_answers_from_files(page, server):
    job = Job(server, rows=[])
    page.goto(job.dashboard)
    dialog = page.get_by_role("dialog")
    answers = [{"item": 0, "annotator": "earlier", "label": "neg"}]
    more = pool_rows(31)[30:]
    for title, rows in {"Upload the pool": pool_rows(), "Add items": more}.items():
        click(page, title)
        choose_file(dialog, rows)
        click(dialog, title)
        expect(dialog).to_contain_text(f"Added {len(rows)} item")
        click(dialog, "Close")
    click(page, "Import answers")
    choose_file(dialog, answers)
    click(dialog, "Import answers")
    expect(page.locator("#headline")).to_contain_text("after 1 answer")
    expect(page.locator("#pool")).to_contain_text("Items31")


def test_a_models_card_pictures_its_uses_tries_predictions_and_adds_it_to_the_job(page, job):
    job.add_answers(range(30))
    job.admin.post(f"{job.path}/models").raise_for_status()
    wait_until(lambda: job.get("/models")["models"][0]["report"], "the newest model")
    page.goto(job.dashboard)
    expect(page.locator("#model svg circle")).to_have_count(4)
    page.get_by_label("Try it on a text").fill("service")
    page.get_by_text("Add the predictions that it uses").click()
    page.locator("#trial select").first.select_option("neg")
    with page.expect_request("**/predict") as asked:
        click(page, "Predict")
    assert "neg" in asked.value.post_data_json["items"][0]["predictions"].values()
    page.get_by_label("The use to prove").select_option("cascade")
    click(page, "Add as a hypothesis")
    until(page, lambda: job.get()["hypotheses"] == 4)
    assert any(one["name"].endswith("-cascade") for one in job.get("/hypotheses")["hypotheses"])


def test_a_model_is_trained_and_tried(page, job):
    job.add_answers(range(30), note="the adjectives")
    page.goto(job.dashboard)
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        click(page, "Train now")
    # The answers may have begun an earlier model, which the page shows meanwhile.
    report = wait_until(lambda: job.get("/models")["models"][0]["report"], "the newest model")
    expect(page.locator("#model")).to_contain_text(report["advice"][0])
    page.get_by_label("Try it on a text").fill("warm kind service")
    click(page, "Predict")
    expect(page.locator("#trial .badge")).to_have_text("pos")

    held = []
    page.route("**/predict", lambda route: held.append(route), times=1)
    click(page, "Predict")
    until(page, lambda: held)
    page.get_by_label("Try it on a text").fill("cold slow service")
    click(page, "Predict")
    expect(page.locator("#trial .badge")).to_have_text("neg")
    with page.expect_request_finished(lambda request: request.url.endswith("/predict")):
        held[0].continue_()
    page.wait_for_timeout(200)
    expect(page.locator("#trial .badge")).to_have_text("neg")


def test_a_viewer_reads_and_downloads_but_has_no_controls(page, job):
    job.add_answers(range(3))
    page.goto(job.invite("viewer")["link"])
    with page.expect_download() as download:
        click(page, "Answers, with notes as CSV")
    assert download.value.url == f"{job.server.url}{job.path}/answers?format=csv"  # and not a blob
    assert [one["path"] for one in page.context.cookies()] == [f"{job.path}/answers"]
    assert download.value.suggested_filename.endswith(".csv")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert sorted(row["item"] for row in csv.DictReader(file)) == ["0", "1", "2"]
    expect(page.locator("#annotators")).to_contain_text("careful")
    expect(page.get_by_role("button", name=re.compile("Invite|Pause|Train|Exclude"))).to_have_count(
        0
    )


def test_an_annotator_is_refused_the_dashboard(page, job):
    page.goto(job.invite()["link"].replace("/label/", "/dashboard/"))
    expect(page.get_by_role("heading", name="can’t be opened")).to_be_visible()
    page.get_by_role("link", name="See your jobs").click()
    page.get_by_role("link", name="Reviews").click()
    shown(page)


@pytest.mark.quick
def test_a_job_is_made_from_a_file_with_its_own_headers(page, server):
    rows = [
        {"ticket": f"00{n}", "body": f"Ticket {n}", "rules": "spam", "llm [v2]": label}
        for n, label in enumerate(["ham", "spam", "ham"])
    ]
    page.goto(f"{server.url}/#token={server.admin_token}")
    choose_file(page, rows, "Tickets.csv")
    page.get_by_label("Use of ticket").select_option("Item id")
    page.get_by_label("Use of body").select_option("Text to show")
    click(page, "Use every metadata column as a hypothesis")
    expect(page.locator("#new-job")).to_contain_text("3 items and 2 hypotheses")
    click(page, "Create job")

    expect(page.locator("#job")).to_have_text("Tickets")
    job = page.url.rpartition("/")[2]
    item = server.admin.get(f"/v1/jobs/{job}/items").json()["items"][0]
    assert (item["id"], item["text"]) == ("000", "Ticket 0")
    assert item["predictions"] == {"rules": "spam", "llm [v2]": "ham"}


def test_a_bad_file_names_its_fault_and_makes_no_job(page, server):
    before = server.admin.get("/v1/jobs").json()
    page.goto(f"{server.url}/#token={server.admin_token}")
    choose_file(page, [row | {"id": "twin"} for row in pool_rows(2)])
    expect(page.get_by_role("alert").first).to_contain_text("twin")
    click(page, "Create job")
    expect(page.get_by_role("alert").last).to_contain_text("Mend that first")
    assert len(server.admin.get("/v1/jobs").json()["jobs"]) == len(before["jobs"])


def test_signing_in_and_out(page, server, job):
    page.goto(server.url)
    token = page.get_by_label("Token or invitation link")
    token.fill("not a token ✓")
    click(page, "Sign in")
    expect(page.get_by_role("alert")).not_to_be_empty()

    token.fill(f" {job.invite('viewer')['link']} ")
    page.get_by_label("Stay signed in").check()
    click(page, "Sign in")
    expect(page.get_by_role("link", name="Reviews")).to_be_visible()
    other_tab = page.context.new_page()
    other_tab.goto(server.url)
    expect(other_tab.get_by_role("link", name="Reviews")).to_be_visible()
    click(other_tab, "Sign out")
    expect(other_tab.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_revoked_viewer_loses_the_open_dashboard(page, job):
    viewer = job.invite("viewer")
    page.goto(viewer["link"])
    expect(page.locator("#link")).to_have_text("Live")
    job.admin.delete(f"/v1/users/{viewer['id']}/token").raise_for_status()
    expect(page.get_by_text("no longer valid")).to_be_visible()


def test_an_exact_job_works_out_its_guarantee(page, server):
    rows = [
        {"id": item, "text": f"Commit {item}"}
        | {f"pred:from {cut}": "pos" if item >= cut else "neg" for cut in range(1, 8)}
        for item in range(8)
    ]
    job = Job(server, rows, target="exact", reask=True)
    page.goto(job.dashboard)
    page.get_by_label("error rate α").fill("0.1")
    click(page, "Work out the guarantee")
    guaranteed = job.get("/report?alpha=0.1")["guaranteed_answers"]
    expect(page.locator("#pool")).to_contain_text(f"suffice{guaranteed:,}")


def test_a_model_on_features_is_tried_with_numbers(page, server):
    rows = [
        {"id": item, "feature:x": item % 2 + item / 100, "feature:y": item % 3}
        for item in range(30)
    ]
    job = Job(server, rows)
    job.add_answers(range(30))
    page.goto(job.dashboard)
    click(page, "Train now")
    features = page.get_by_label("Try it on features")
    features.fill("1.1, two", timeout=180_000)
    click(page, "Predict")
    expect(page.locator("#trial")).to_contain_text("“two” is not a number")
    features.fill("1.1, 2")
    click(page, "Predict")
    expect(page.locator("#trial .badge")).to_have_text("pos")


def test_long_names_leave_the_figures_in_view_and_stay_distinct_on_a_phone(new_page, server):
    family = "organisation/very_long_model_name_instruct_finetuned_on_reviews_checkpoint_"
    rows = [
        {key.replace("pred:", f"pred:{family}"): value for key, value in row.items()}
        for row in pool_rows()
    ]
    job = Job(server, rows)
    job.add_answers(range(4))
    page = new_page(**PHONE | {"viewport": {"width": 360, "height": 640}})
    page.goto(job.dashboard)
    expect(page.locator("#contenders-chart bdi")).to_have_count(3)
    cut_short = """(all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).length"""
    assert page.locator("html, #ranking .scroll, .legend bdi").evaluate_all(cut_short) == 0


def test_an_exclusion_takes_the_old_curve_away_and_replaces_the_model(page, job):
    job.add_answers(range(4), annotator="hasty", wrong=True)
    job.add_answers(range(4, 30))
    page.goto(job.dashboard)
    click(page, "Train now")
    expect(page.locator("#model")).to_contain_text("from 30 answers", timeout=180_000)
    chart = page.locator("#confidence-chart")

    def expect_the_curve_to_start_at(answers):
        def starts_there():
            chart.locator(".u-over").hover(position={"x": 2, "y": 50})
            chart.locator(".u-over").hover(position={"x": 1, "y": 50})
            return f"After {answers} answers" in chart.inner_text()

        until(page, starts_there)

    expect_the_curve_to_start_at(0)
    click(page, "Exclude hasty")
    expect(page.locator("#charts-cut")).to_be_visible()
    expect_the_curve_to_start_at(26)
    expect(page.locator("#model")).to_contain_text("from 26 answers", timeout=180_000)
    expect(page.locator("#model")).not_to_contain_text("since withdrawn")
    click(page, "Include hasty")
    expect_the_curve_to_start_at(0)
