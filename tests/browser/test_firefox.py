"""The main flows in Firefox, and whatever depends on the browser."""

import pytest
from marionette_driver.keys import Keys

from tests.browser import outputs
from tests.browser.firefox import firefox
from tests.browser.jobs import Job, as_csv, pool_rows, silence
from tests.support import wait_until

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
