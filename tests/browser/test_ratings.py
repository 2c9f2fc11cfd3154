import pytest
from playwright.sync_api import expect

from tests.browser.chromium import PHONE
from tests.browser.dashboard import choose_file, click
from tests.browser.jobs import Job
from tests.browser.labelling import shown, until
from tests.client.test_ratings import TASKS, replies
from ulam import Client

ROWS = [{"id": "q", "text": "Why?", "pred:kind": "So", "pred:curt": "No", "context:kind": "Page 7"}]


def opened(page, server, **settings):
    job = Job(server, ROWS, classes=None, **settings)
    page.goto(job.invite()["link"])
    shown(page)
    assert "curt" not in page.content()
    return job


def given(page, job):
    until(page, job.answers)
    return job.answers()[0][1]


@pytest.mark.quick
def test_criteria_are_rated_by_key_and_a_slip_is_taken_back(page, server):
    job = opened(page, server, task="rate", criteria=["helpful", "safe"], rubric={"1": "Useless"})
    expect(page.get_by_role("group", name="helpful")).to_contain_text("Useless")
    for key, then in ("1", "safe"), ("Backspace", "helpful"), ("4", "safe"):
        page.keyboard.press(key)
        expect(page.get_by_role("group", name=then)).to_have_attribute("aria-current", "step")
        page.wait_for_timeout(300)
    page.keyboard.press("5")
    assert float(given(page, job)) == 4.5


def test_a_long_scale_takes_a_typed_number_but_none_beyond_it(page, server):
    job = opened(page, server, task="rate", scale=[0, 100])
    page.keyboard.type("730\n")
    assert "from 0 to 100" in page.locator(".number").evaluate("box => box.validationMessage")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    assert float(given(page, job)) == 73


def test_two_outputs_stand_side_by_side_and_are_stacked_on_a_phone(page, server):
    job = opened(page, server, task="prefer")
    expect(page.locator("#item")).to_contain_text("Page 7")
    first, second = (one.bounding_box() for one in page.locator("#item .output").all())
    assert first["y"] == second["y"] and first["x"] < second["x"]
    page.set_viewport_size({"width": 375, "height": 700})
    first, second = (one.bounding_box() for one in page.locator("#item .output").all())
    assert first["x"] == second["x"] and first["y"] < second["y"]
    page.keyboard.press("3")
    assert given(page, job) == "tie"


@pytest.mark.parametrize("task", ["criteria", "prefer"])
def test_the_dashboard_sets_hypotheses_head_to_head_and_reports_on_judges(page, server, task):
    settings, judge = TASKS[task]
    with Client(server.url, server.admin_token) as client:
        job = client.create_job(replies(), **settings)
        job.labeller().run(judge, limit=15)
        page.goto(job.link("dashboard"))
    expect(page.locator("#head-to-head")).to_contain_text("warm")
    expect(page.locator("#judges")).to_contain_text("llm")
    expect(page.locator("#criteria-card")).to_be_visible(visible=task == "criteria")
    assert "NaN" not in page.get_by_role("main").inner_text()


def test_both_of_two_long_outputs_are_on_a_phones_screen(new_page, server):
    rows = [{"id": "q", "text": "Why? " * 300, "pred:a": "So. " * 300, "pred:b": "No. " * 300}]
    page = new_page(**PHONE)
    page.goto(Job(server, rows, classes=None, task="prefer").invite()["link"])
    shown(page)
    for output in page.locator("#item .output").all():
        expect(output).to_be_in_viewport(ratio=1, timeout=5000)
        assert output.bounding_box()["height"] > 120


def test_raters_are_told_which_end_of_the_scale_is_good(page, server):
    opened(page, server, task="rate")
    assert "from 1 (worst) to 5 (best)" in page.locator("#instructions").inner_text()


def test_a_point_is_a_step_of_the_scale_in_the_settings_as_in_the_results(page, server):
    with Client(server.url, server.admin_token) as client:
        settings, judge = TASKS["criteria"]
        job = client.create_job(replies(), precision=0.2, certify=False, **settings)
        job.labeller().run(judge)
        page.goto(job.link("dashboard"))
        expect(page.locator("#score")).to_contain_text("interval")
        assert "yet to reach" not in page.locator("#score").inner_text()
        click(page, "Settings")
        assert page.get_by_label("Tolerance").input_value() == "0.2"
        expect(page.get_by_label("Metric")).to_be_hidden()
        page.get_by_label("Weights").fill("safe = 2")
        click(page, "Save")
        click(page.get_by_role("dialog", name="This changes what the job has shown"), "Cancel")
        page.get_by_label("Tolerance").fill("0.4")
        click(page, "Save")
        click(page, "Save anyway")
        until(page, lambda: job.info().tolerance == 0.1)
        assert job.info().precision == 0.2


def test_the_column_that_names_an_outputs_author_can_be_chosen(page, server):
    job = Job(server, ROWS, classes=None, task="rate")
    page.goto(job.dashboard)
    click(page, "Import answers")
    choose_file(page, [{"item": "q", "annotator": "x", "variant": "curt", "rating": 2}])
    page.get_by_label("Use of variant").select_option(label="Who wrote the output")
    expect(page.get_by_role("dialog")).to_contain_text("This would add 1 answer")
