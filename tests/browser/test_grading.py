import pytest
from playwright.sync_api import expect

from tests.browser.jobs import Job, as_csv
from tests.browser.labelling import shown, until

ROWS = [{"id": "q", "text": "6 × 7?", "pred:first": "It is **42**", "pred:second": "It is **41**"}]


def test_a_grade_job_is_made_and_says_that_it_cannot_train(page, server):
    page.goto(f"{server.url}/#token={server.admin_token}")
    file = {"name": "sums.csv", "mimeType": "text/csv", "buffer": as_csv(ROWS)}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_label("Annotators’ task").select_option("grade")
    expect(page.get_by_text("with free text to judge")).to_be_visible()
    expect(page.get_by_label("Classes", exact=True)).to_be_hidden()
    page.get_by_role("button", name="Create job").click()
    expect(page.locator("#ranking")).to_be_visible()
    expect(page.locator("#model-card")).to_be_hidden()
    expect(page.locator("#training")).to_be_hidden()
    expect(page.locator("#downloads")).not_to_contain_text("Label Studio")


@pytest.mark.quick
def test_two_outputs_of_one_item_are_graded_in_turn(page, server):
    job = Job(server, ROWS, task="grade", classes=None)
    page.goto(job.invite()["link"])
    shown(page)
    output = page.locator("#item .output strong")
    earlier = output.inner_text()
    page.keyboard.press("2")
    expect(output).not_to_have_text(earlier)
    shown(page)
    assert not any(name in page.content() for name in ("pred:", "second"))
    page.keyboard.press("1")
    until(page, lambda: len(job.answers()) == 2)
    assert job.answers() == [("q", "right", None), ("q", "wrong", None)]
