"""Running a team from the browser alone."""

import secrets

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import click
from tests.browser.jobs import as_csv, pool_rows
from tests.browser.labelling import press, until
from tests.support.jobs import checked


def link_for(page, name):
    return page.get_by_label(f"Link for {name}", exact=True).input_value()


def works(server, link):
    return server.client(link.partition("#token=")[2]).get("/v1/me").is_success


def test_an_admin_adds_an_engineer_gives_them_a_new_link_and_revokes_it(new_page, server):
    page, engineer, name = new_page(), new_page(), f"engineer-{secrets.token_hex(3)}"
    page.goto(f"{server.url}/#token={server.admin_token}")
    page.get_by_role("link", name="People").click()
    page.get_by_label("Name").fill(name)
    click(page, "Add")
    first = link_for(page, name)
    engineer.goto(first)
    expect(engineer.get_by_role("heading", name="New job")).to_be_visible()
    engineer.get_by_role("link", name="People").click()
    expect(engineer.get_by_label("Role").locator("option")).to_contain_text(["Annotator"])
    expect(engineer.get_by_label("Role")).not_to_contain_text("Engineer")

    page.get_by_label("Name").fill(name.upper())
    click(page, "Add")
    expect(page.locator("#addition")).to_contain_text(f"already a {name}")
    click(page, f"Revoke: {name}")
    click(page, "Revoke")
    expect(page.get_by_role("rowheader", name=name)).to_contain_text("Revoked")
    assert not works(server, first)
    click(page, f"New link: {name}")
    expect(page.get_by_label(f"Link for {name}", exact=True)).not_to_have_value(first)
    assert works(server, link_for(page, name))
    expect(page.get_by_role("rowheader", name=name)).not_to_contain_text("Revoked")


def test_inviting_a_name_again_leads_to_a_new_link_for_the_same_person(new_page, server, job):
    page, annotator = new_page(), new_page()
    old = job.invite(name="annotator-1")["link"]
    page.goto(job.dashboard)
    click(page, "Invite")
    page.get_by_label("Name").fill("annotator-1")
    click(page, "Make a link")
    expect(page.get_by_role("dialog")).to_contain_text("annotator-1 is already in this job")
    click(page, "Close")

    click(page, "People")
    click(page, "New link: annotator-1")
    click(page, "New link")
    annotator.goto(link_for(page, "annotator-1"))
    press(annotator, "1")
    assert not works(server, old)
    counts = {one["name"]: one["answers"] for one in job.get("/annotators")["annotators"]}
    assert counts == {"annotator-1": 1}


def test_members_are_added_and_removed_and_a_namesake_is_told_apart(page, server, job):
    name = f"viewer-{secrets.token_hex(3)}"
    viewer = checked(server.admin.post("/v1/users", json={"name": name, "role": "viewer"}))
    page.goto(job.dashboard)
    click(page, "People")
    page.get_by_label("Someone who already").select_option(viewer["id"])
    click(page, "Add")
    expect(page.get_by_role("rowheader", name=name)).to_be_visible()
    assert server.client(viewer["token"]).get(job.path).is_success
    click(page, f"Remove: {name}")
    click(page, "Remove")
    expect(page.get_by_role("dialog")).to_contain_text("Nobody has been invited")
    assert server.client(viewer["token"]).get(job.path).status_code == 404

    click(page, "Close")
    click(page, "Invite")
    page.get_by_label("Name").fill(name)
    click(page, "Make a link")
    click(page, "Make a second account")
    assert works(server, link_for(page, f"{name} (2)"))


@pytest.mark.parametrize("caption", ["Revoke", "New link"])
def test_a_double_click_shuts_nobody_out_unasked(page, server, job, caption):
    first, second = job.invite(), job.invite()
    page.goto(job.dashboard)
    click(page, "People")
    page.get_by_role("button", name=f"{caption}: {first['name']}").dblclick(delay=100)
    question = page.get_by_role("dialog", name=f"{caption}: {first['name']}?")
    question.get_by_role("button", name=caption).dispatch_event("click", {"detail": 2})
    assert works(server, first["link"])
    question.get_by_role("button", name=caption).dblclick(delay=100)
    until(page, lambda: not works(server, first["link"]))
    expect(page.get_by_role("dialog")).to_have_count(1)
    assert works(server, second["link"])


def test_an_engineer_adds_an_annotator_whom_the_admin_created(page, server):
    def create(role):
        body = {"name": f"{role}-{secrets.token_hex(3)}", "role": role}
        return checked(server.admin.post("/v1/users", json=body))

    engineer, annotator = create("engineer"), create("annotator")
    job = checked(server.client(engineer["token"]).post("/v1/jobs", json={}))
    files = {"file": ("pool.csv", as_csv(pool_rows()))}
    checked(server.admin.put(f"/v1/jobs/{job['id']}/pool", files=files))
    page.goto(f"{server.url}/people#token={engineer['token']}")
    row = page.get_by_role("row", name=annotator["name"])
    expect(row).to_contain_text("By admin")
    expect(row.get_by_role("button")).to_have_count(0)
    page.get_by_label("Name").fill(annotator["name"])
    click(page, "Add")
    expect(page.locator("#addition")).to_contain_text("There is already")

    page.goto(f"{server.url}/dashboard/{job['id']}")
    click(page, "Invite")
    page.get_by_label("Name").fill(annotator["name"])
    click(page, "Make a link")
    click(page, "Add them to this job")
    expect(page.get_by_role("dialog")).to_contain_text("can now open this job")
    assert server.client(annotator["token"]).get(f"/v1/jobs/{job['id']}").is_success


def test_an_engineer_is_not_shown_another_engineers_annotators(server):
    first, second = (
        server.client(checked(server.admin.post("/v1/users", json=body))["token"])
        for body in [{"name": "engineer", "role": "engineer"}] * 2
    )
    own = checked(first.post("/v1/users", json={"name": "own", "role": "annotator"}))
    listed = checked(second.get("/v1/users?shared=true"))["users"]
    assert own["id"] not in {user["id"] for user in listed}
    assert {user["role"] for user in listed} <= {"annotator", "viewer"}
    assert checked(second.get("/v1/users"))["users"] == []
