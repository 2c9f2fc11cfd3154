import pytest
from playwright.sync_api import expect

from tests.browser.jobs import Job, pool_rows
from tests.browser.labelling import press, start

MARKUP = "<img src=x onerror=alert(1)><b id=injected>"


@pytest.mark.parametrize("path", ["/", "/label/any", "/dashboard/any", "/people", "/docs"])
def test_every_page_has_a_strict_policy(server, path):
    headers = server.anonymous.get(path).raise_for_status().headers
    assert "default-src 'none'; script-src 'self';" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["referrer-policy"] == "no-referrer"


@pytest.mark.quick
def test_markup_in_users_text_is_shown_as_text(page, server):
    rows = pool_rows(text=MARKUP, about=MARKUP, **{f"pred:{MARKUP}": "neg"})
    settings = {"name": MARKUP, "instructions": MARKUP, "classes": ["neg", "pos", MARKUP]}
    job = Job(server, rows, show=["about"], **settings)
    start(page, job)
    page.locator("#note").fill(MARKUP)
    page.keyboard.press("Escape")
    item = press(page, "3")
    for place in ["#job", "#instructions", "#item .text", "#item dd", "#choices", "#recent"]:
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#injected")).to_have_count(0)

    job.add_answers([int(item)], annotator=MARKUP)
    page.goto(job.dashboard)
    for place in ["#job", "#ranking", "#contenders-chart", "#annotators", "#disputes .note"]:
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#injected")).to_have_count(0)


def test_an_address_that_is_not_an_images_is_never_loaded(page, job):
    def swap_in_a_script(route):
        turn = route.fetch().json()
        turn["query"]["item"]["image"] = "javascript:alert(1)"
        route.fulfill(json=turn)

    page.route("**/queries", swap_in_a_script)
    start(page, job)
    expect(page.locator("#item")).to_contain_text("couldn’t be loaded")
    expect(page.locator("#item img")).to_have_count(0)


def test_the_token_travels_only_in_the_authorization_header_of_api_calls(page, server):
    job = Job(server, pool_rows(image=f"{server.url}/static/icon.svg?item"))
    requests = []
    page.on("request", lambda request: requests.append(request))
    sent = []
    for link, ready in {job.invite()["link"]: "#item img", job.dashboard: "#link.live"}.items():
        page.goto(link)
        page.locator(ready).wait_for()
        assert "token" not in page.url
        token = link.partition("#token=")[2]
        for request in [request for request in requests if request.response()]:
            headers = request.all_headers()
            assert not headers.get("referer")
            assert ("authorization" in headers) == ("/v1/" in request.url)
            assert token not in request.url.partition("#")[0]
            sent.append(request.url)
        requests.clear()
    assert any(url.endswith("?item") for url in sent)
