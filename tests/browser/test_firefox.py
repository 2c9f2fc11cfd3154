"""The main flows in Firefox, and whatever depends on the browser."""

import pytest
from marionette_driver.keys import Keys

from tests.browser import outputs
from tests.browser.firefox import firefox
from tests.browser.jobs import Job, as_csv, pool_rows, silence
from tests.browser.long_names import TOO_WIDE, check_the_cost_chart, long_named_job
from tests.support import wait_until
from tests.support.jobs import checked

pytestmark = pytest.mark.slow

SELECT_LAST_WORD = """const text = document.querySelector("#item .text").firstChild;
getSelection().setBaseAndExtent(text, text.data.lastIndexOf(" ") + 1, text, text.length)"""


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as window:
        yield window


def shown(window):
    return window.find("#item[aria-busy=false]").get_attribute("data-item")


def press(window, key):
    before = shown(window)
    window.press(key)
    window.find(f'#item:not([data-item="{before}"])')
    return before


def test_an_annotator_quotes_answers_undoes_and_reloads(window, job):
    window.open(job.invite()["link"])
    shown(window)
    window.driver.execute_script(SELECT_LAST_WORD)
    window.find("#note", "“service”")
    first, second = press(window, "1"), press(window, "1")
    press(window, "u")
    window.driver.refresh()
    assert shown(window) == second
    window.find(".choice", "pos").click()
    wait_until(lambda: set(job.answers()) == {(first, "neg", "“service”"), (second, "pos", None)})


def test_outputs_are_shown_faithfully(window, job):
    window.open(job.invite()["link"])
    shown(window)
    outputs.check_nothing_is_lost(window.evaluate)
    outputs.check_maths(window.evaluate)
    outputs.check_directions(window.evaluate)


def test_a_triple_click_quotes_only_its_own_item(window, job):
    window.open(job.invite()["link"])
    shown(window)
    window.click_at(window.find("#item .text"), 30, times=3)
    window.find("#note", "service”")
    first, *others = (press(window, "1") for _ in range(3))
    assert {item for item, _, note in job.answers() if note} == {first}
    assert len(job.answers()) == 1 + len(others)


def test_typing_searches_many_classes(window, server):
    job = Job(server, classes=["neg", "pos", "stolen", *(f"topic {n}" for n in range(12))])
    window.open(job.invite()["link"])
    shown(window)
    window.press("stol")
    assert window.find("#search").get_property("value") == "stol"
    item = press(window, Keys.ENTER)
    assert job.answers() == [(item, "stolen", None)]


def test_the_keys_work_after_a_click_on_the_player(window, server):
    job = Job(server, pool_rows(3, audio=silence()))
    window.open(job.invite()["link"])
    shown(window)
    window.click_at(window.find("#item audio"), 150)
    item = press(window, "1")
    assert job.answers() == [(item, "neg", None)]


def test_an_engineer_makes_a_job_invites_watches_and_downloads(window, server, tmp_path):
    (file := tmp_path / "Made in Firefox.csv").write_bytes(as_csv(pool_rows()))
    window.open(f"{server.url}/#token={server.admin_token}")
    window.find("input[type=file]").send_keys(str(file))
    window.find("#new-job", "30 items and 3 hypotheses")
    window.click("Create job")
    window.find("#link", "Live")

    window.click("Invite")
    window.find("dialog input").send_keys("guest")
    window.click("Make a link")
    link = window.find("dialog input", "#token=").get_property("value")
    window.click("Close")
    address, _, token = link.partition("#token=")
    guest = server.client(token)
    query = guest.post(f"/v1/jobs/{address.rpartition('/')[2]}/queries").json()["query"]
    guest.put(f"/v1/queries/{query['id']}/answer", json={"label": "pos"}).raise_for_status()
    window.find("#confidence-chart", "After 1 answer")
    window.click("CSV")
    wait_until(lambda: any(b"guest" in one.read_bytes() for one in window.downloads.glob("*.csv")))
    window.click("Sign out")
    window.find("h1", "Sign in")


def test_a_second_tab_replaces_no_label(window, job):
    link = job.invite()["link"]
    window.open(link)
    item = shown(window)
    with window.second_tab():
        window.open(link)
        assert press(window, "1") == item
    window.find("#news", "another tab")
    assert shown(window) != item
    assert job.answers() == [(item, "neg", None)]


def test_the_buttons_stay_on_a_low_screen(window, server):
    window.open(Job(server, pool_rows(text="A long story. " * 300)).invite()["link"])
    with window.sized(844, 340):
        shown(window)
        bottom = "() => document.getElementById('choices').getBoundingClientRect().bottom"
        assert window.evaluate(bottom) <= window.evaluate("() => innerHeight") <= 340


def test_a_double_click_on_revoke_only_asks(window, server, job):
    people = job.invite(), job.invite()
    window.open(job.dashboard)
    window.click("People")
    window.click_at(window.find("dialog button", "Revoke"), 10, times=2)
    window.find("dialog.question", people[0]["name"])
    assert not any(one["revoked"] for one in job.get("/members")["users"])
    window.find("dialog.question button", "Revoke").click()
    window.find("dialog .badge", "Revoked")
    assert [one["revoked"] for one in job.get("/members")["users"]] == [True, False]


def test_long_names_fit_and_a_request_and_an_import_stay_in_view(window, server):
    job = long_named_job(server)
    window.open(job.dashboard)
    window.click("Show slices")
    window.click("Label 15 more")
    window.find("#slices", "Collecting")
    window.open(job.dashboard)
    window.find("#requests", "Where region is")
    with window.sized(500, 800):
        check_the_cost_chart(window.evaluate)
        assert window.evaluate(TOO_WIDE) == []
    window.click("Import answers")
    window.find("dialog button", "Undo").click()
    window.find("dialog.question button", "Undo the import").click()
    window.find("dialog", "Withdrew 30 answers")


def test_a_click_on_create_counts_straight_after_typing_classes(window, server, tmp_path):
    (file := tmp_path / "typed.csv").write_bytes(as_csv(pool_rows()))
    window.open(f"{server.url}/#token={server.admin_token}")
    window.find("input[type=file]").send_keys(str(file))
    window.find("#new-job", "30 items and 3 hypotheses")
    window.find("textarea[placeholder]").send_keys("neg, pos, neither")
    window.click("Create job")
    window.find("#link", "Live")


def test_a_change_that_ends_a_certificate_asks_first_and_an_expert_is_marked(window, server):
    job = Job(server, pool_rows(60), certify=True, on_converged="stop")
    job.label()
    window.open(job.dashboard)
    window.click("Mark as machine")
    window.find("dialog.question", "The certificate of good no longer stands")
    window.find("dialog.question button", "Cancel").click()
    assert job.get()["verdict"]["kind"] == "certified"
    window.click("I am the expert")
    window.find("#whose", "Those of experts: admin")


def new_user(server, role):
    return checked(server.admin.post("/v1/users", json={"name": f"Firefox {role}", "role": role}))


def test_an_engineers_link_leaves_the_admin_signed_in_and_adds_the_admins_annotator(window, server):
    engineer, annotator = new_user(server, "engineer"), new_user(server, "annotator")
    job = checked(server.client(engineer["token"]).post("/v1/jobs", json={}))["id"]
    files = {"file": ("pool.csv", as_csv(pool_rows()))}
    checked(server.admin.put(f"/v1/jobs/{job}/pool", files=files))
    window.open(f"{server.url}/#token={server.admin_token}")
    window.find("header", "admin")
    with window.second_tab():
        window.open(f"{server.url}/dashboard/{job}#token={engineer['token']}")
        window.find("#visitor", "stays signed in as admin")
        window.click("Invite")
        window.find("dialog input").send_keys(annotator["name"])
        window.click("Make a link")
        window.click("Add them to this job")
        window.find("dialog", "can now open this job")
    assert server.client(annotator["token"]).get(f"/v1/jobs/{job}").is_success
    with window.second_tab():
        window.open(server.url)
        window.find("header", "admin")


def test_two_long_outputs_are_both_in_view_on_a_narrow_screen(window, server):
    rows = [{"id": "q", "text": "Why? " * 300, "pred:a": "So. " * 300, "pred:b": "No. " * 300}]
    window.open(Job(server, rows, classes=None, task="prefer").invite()["link"])
    with window.sized(500, 700):
        shown(window)
        second, note = window.find(".output", "Second").rect, window.find("#note").rect
        assert second["height"] > 100 and second["y"] + second["height"] <= note["y"]
