"""The pages' idea of who is signed in."""

from playwright.sync_api import expect

from tests.browser.jobs import Job
from tests.browser.labelling import press, shown, start, until
from tests.support import Server


def sign_out(page):
    page.get_by_role("button", name="Sign out").click()


def expect_signed_out(page):
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def expect_user(page, name):
    expect(page.locator("#user .name")).to_have_text(name)


def test_signing_out_leaves_nobody_signed_in(page, server, job):
    page.goto(job.dashboard)
    expect_user(page, "admin")
    start(page, job)
    start(page, job)
    sign_out(page)
    expect_signed_out(page)
    page.goto(server.url)
    expect_signed_out(page)


def test_signing_out_reaches_that_persons_other_tabs_and_no_one_elses(page, server, job):
    link = job.invite()["link"]
    same, away, colleague = (page.context.new_page() for _ in range(3))
    for tab, address in (page, link), (same, link), (away, link), (colleague, job.invite()["link"]):
        tab.goto(address)
        shown(tab)
    away.goto(f"{server.url}/healthz")
    sign_out(page)
    expect_signed_out(same)
    away.go_back()
    expect_signed_out(away)
    press(colleague, "1")
    page.goto(link)
    shown(page)


def test_signing_out_warns_of_an_unsent_answer(page, job):
    item = start(page, job)
    page.route("**/answer", lambda route: route.abort())
    page.keyboard.press("1")
    sign_out(page)
    expect(page.get_by_role("dialog")).to_contain_text("not reached the server")
    page.get_by_role("button", name="Stay signed in").click()
    page.unroute("**/answer")
    until(page, lambda: job.answers() == [(item, "neg", None)])


def test_the_first_sign_in_lasts_and_the_gate_says_how_to_get_back(page, server):
    page.goto(f"{server.url}/#token={server.admin_token}")
    expect_user(page, "admin")
    later = page.context.new_page()
    page.close()
    later.goto(server.url)
    expect_user(later, "admin")
    sign_out(later)
    expect(later.locator("#gate")).to_contain_text("ulam link")


def test_a_viewers_link_does_not_replace_ones_own_sign_in(page, server, job):
    other, viewer = Job(server), job.invite("viewer")
    page.goto(f"{server.url}/#token={server.admin_token}")
    expect_user(page, "admin")
    page.goto(viewer["link"])
    page.reload()
    expect_user(page, viewer["name"])
    for path in f"dashboard/{other.id}", "", f"dashboard/{job.id}":
        page.goto(f"{server.url}/{path}")
        expect_user(page, "admin")


def test_another_engineers_link_does_not_replace_the_remembered_sign_in(page, server):
    body = {"name": "engineer-2", "role": "engineer"}
    link = f"{server.url}/#token={server.admin.post('/v1/users', json=body).json()['token']}"
    page.goto(f"{server.url}/#token={server.admin_token}")
    expect_user(page, "admin")
    trying, later = page.context.new_page(), page.context.new_page()
    trying.goto(link)
    expect(trying.locator("#visitor")).to_contain_text("stays signed in as admin")
    later.goto(server.url)
    expect_user(later, "admin")
    trying.get_by_role("button", name="Go back to admin").click()
    expect_user(trying, "admin")

    trying.goto(link)
    trying.get_by_role("button", name="Stay signed in as engineer-2").click()
    last = page.context.new_page()
    last.goto(server.url)
    expect_user(last, "engineer-2")


def test_a_revoked_link_never_falls_back_on_someone_else(page, server, job):
    person = job.invite()
    page.goto(f"{server.url}/#token={server.admin_token}")
    expect_user(page, "admin")
    page.goto(person["link"])
    shown(page)
    job.admin.delete(f"/v1/users/{person['id']}/token").raise_for_status()
    for _ in range(2):
        page.reload()
        expect(page.get_by_text("no longer valid")).to_be_visible()


def test_signing_in_revoking_and_live_updates_across_two_replicas(new_page, postgres, redis):
    shared = {"database_url": postgres.new_database(), "redis_url": redis.url}
    with Server(**shared) as first, Server(**shared) as second:
        job = Job(first)
        person, viewer = job.invite(), job.invite("viewer")
        page, dashboard = new_page(), new_page()
        dashboard.goto(viewer["link"])
        expect(dashboard.locator("#link")).to_have_text("Live")
        page.goto(f"{second.url}/label/{job.id}")
        page.get_by_label("Token or invitation link").fill(person["link"])
        page.keyboard.press("Enter")
        press(page, "1")
        expect(dashboard.locator("#headline")).to_contain_text("1 answer")

        shown(page)
        first.admin.delete(f"/v1/users/{person['id']}/token").raise_for_status()
        second.admin.delete(f"/v1/users/{viewer['id']}/token").raise_for_status()
        page.keyboard.press("1")
        for tab in page, dashboard:
            expect(tab.get_by_text("no longer valid")).to_be_visible()
        assert len(job.answers()) == 1
