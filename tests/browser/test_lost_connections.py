import pytest
from playwright.sync_api import expect

from tests.browser.jobs import Job
from tests.browser.labelling import press, shown, start, until
from tests.support import Server

ANSWERS = "**/v1/queries/*/answer"


@pytest.mark.quick
def test_an_answer_given_offline_is_kept_and_sent_once(page, job):
    item = start(page, job)
    page.context.set_offline(True)
    page.keyboard.press("2")
    expect(page.locator("#connection")).to_contain_text("saved on this device")
    page.keyboard.press("1")
    assert job.answers() == []

    page.context.set_offline(False)
    assert shown(page) != item
    expect(page.locator("#connection")).to_be_empty()
    assert job.answers() == [(item, "pos", None)]


def test_an_answer_can_be_undone_and_changed_while_offline(page, job):
    item = start(page, job)
    page.context.set_offline(True)
    for key in "1u2":
        page.keyboard.press(key)
    page.context.set_offline(False)
    assert shown(page) != item
    assert job.answers() == [(item, "pos", None)]


def test_an_unsent_answer_outlives_its_tab(page, job):
    link = job.invite()["link"]
    page.goto(link)
    item = shown(page)
    page.route(ANSWERS, lambda route: route.abort())
    page.locator("#note").fill("kind staff")
    page.get_by_role("button", name="pos", exact=True).click()
    expect(page.locator("#connection")).to_contain_text("Retrying")
    page.close()

    reopened = page.context.new_page()
    reopened.goto(link)
    assert shown(reopened) != item
    expect(reopened.locator("#count")).to_have_text("1 answer")
    assert job.answers() == [(item, "pos", "kind staff")]


def test_an_answer_whose_reply_was_lost_is_not_doubled_by_a_reload(page, job):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    item = start(page, job)
    page.route(ANSWERS, lose_the_reply)
    page.keyboard.press("1")
    expect(page.locator("#connection")).to_contain_text("Retrying")
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    assert shown(page) != item
    expect(page.locator("#count")).to_have_text("1 answer")
    assert job.answers() == [(item, "neg", None)]


def test_a_reload_keeps_the_item_and_a_half_written_note(page, job):
    item = start(page, job)
    page.locator("#note").fill("the soup was")
    page.reload()
    assert shown(page) == item
    expect(page.locator("#note")).to_have_value("the soup was")


def test_a_refused_answer_comes_back_with_its_note_and_the_reason(page, job):
    item = start(page, job)
    page.route(ANSWERS, lambda route: route.continue_(post_data={"label": "maybe"}), times=1)
    page.locator("#note").fill("slow")
    page.get_by_role("button", name="neg", exact=True).click()
    expect(page.locator("#problem")).to_contain_text("'maybe' is not one of")
    assert shown(page) == item
    expect(page.locator("#note")).to_have_value("slow")
    expect(page.locator("#count")).to_have_text("0 answers")


def test_an_answer_waits_for_the_same_persons_new_token(page, job):
    person = job.invite()
    page.goto(person["link"])
    item = shown(page)
    token = job.admin.post(f"/v1/users/{person['id']}/token").json()["token"]
    page.keyboard.press("1")
    page.get_by_label("Token or invitation link").fill(token)
    page.keyboard.press("Enter")
    until(page, lambda: job.answers() == [(item, "neg", None)])


def test_labelling_works_where_storage_is_blocked(page, job):
    page.add_init_script(
        "for (const name of ['localStorage', 'sessionStorage'])"
        "  Object.defineProperty(window, name, {get() { throw new Error('blocked'); }});"
    )
    start(page, job)
    item = press(page, "1")
    page.reload()
    assert shown(page) != item
    assert job.answers() == [(item, "neg", None)]


def test_both_pages_carry_on_after_the_server_is_killed(new_page):
    with Server() as server:
        job = Job(server)
        page, dashboard = new_page(), new_page()
        dashboard.goto(job.dashboard)
        expect(dashboard.locator("#link")).to_have_text("Live")
        item = start(page, job)
        server.kill()
        page.keyboard.press("1")
        expect(page.locator("#connection")).to_contain_text("Retrying")
        expect(dashboard.locator("#link")).to_have_text("Reconnecting…")

        server.start()
        assert shown(page) != item
        assert job.answers() == [(item, "neg", None)]
        expect(dashboard.locator("#headline")).to_contain_text("after 1 answer")
        expect(dashboard.locator("#link")).to_have_text("Live")


def test_a_hung_answer_is_reported_at_once_and_sent_again(page, job):
    page.clock.install()
    item = start(page, job)
    page.route(ANSWERS, lambda route: None, times=1)
    page.keyboard.press("1")
    page.clock.run_for(3500)
    assert "slow to reply" in page.locator("#connection").inner_text()
    page.clock.run_for(15_000)
    until(page, lambda: job.answers() == [(item, "neg", None)])
    expect(page.locator("#connection")).to_be_empty()


def test_a_page_that_hangs_as_it_opens_says_so_and_tries_again(page, job):
    page.clock.install()
    page.route("**/v1/me", lambda route: None, times=1)
    page.goto(job.invite()["link"])
    expect(page.locator("#gate")).to_contain_text("slow to reply")
    page.clock.run_for(15_000)
    shown(page)


def test_a_failing_server_is_not_called_offline(page, job):
    item = start(page, job)
    page.route(ANSWERS, lambda route: route.fulfill(status=500))
    page.keyboard.press("1")
    expect(page.locator("#connection")).to_contain_text("The server has a problem (error 500)")
    page.unroute(ANSWERS)
    until(page, lambda: job.answers() == [(item, "neg", None)])
    expect(page.locator("#connection")).to_be_empty()
