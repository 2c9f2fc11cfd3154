"""Deleting jobs, and who is offered the controls."""

import re

from playwright.sync_api import expect

from tests.browser.dashboard import click
from tests.browser.jobs import Job
from tests.support.jobs import checked


def test_a_job_is_deleted_from_its_settings_and_a_draft_from_the_list(page, server, job):
    draft = Job(server, rows=[], name=f"Draft beside {job.id}")
    job.add_answers(range(3))
    page.goto(job.dashboard)
    click(page, "Settings")
    click(page, "Delete the job")
    expect(page.get_by_role("dialog", name="Delete this job?")).to_contain_text("3 answers")
    click(page, "Delete for good")

    click(page, f"Delete Draft beside {job.id}")
    click(page, "Delete for good")
    expect(page.locator("#jobs")).not_to_contain_text(job.id)
    assert [server.admin.get(one.path).status_code for one in (job, draft)] == [404, 404]


def test_an_engineer_who_only_watches_sees_the_owner_and_no_controls(page, server, job):
    watcher = checked(server.admin.post("/v1/users", json={"name": "watcher", "role": "engineer"}))
    server.admin.put(f"{job.path}/members/{watcher['id']}").raise_for_status()
    job.add_answers(range(3))
    page.goto(f"{server.url}/#token={watcher['token']}")
    expect(page.locator("#jobs").get_by_role("cell", name="admin")).to_be_visible()
    expect(page.locator("#jobs button")).to_have_count(0)
    page.get_by_role("link", name="Reviews").click()
    expect(page.locator("#annotators")).to_contain_text("careful")
    controls = re.compile("Invite|Pause|Train|Exclude|Settings|Certify|Measure|Archive|People")
    expect(page.get_by_role("button", name=controls)).to_have_count(0)
