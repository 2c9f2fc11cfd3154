"""The API reference at /docs."""

import json

from playwright.sync_api import expect

from tests.browser.jobs import as_csv, pool_rows

MARKUP = "<b id=injected>café</b>"


def opened(page, name):
    call = page.locator(f".opblock[id$='-{name}']")
    call.locator(".opblock-summary-control").click()
    return call


def tried(page, name, body=None, file=None, **parameters):
    """Make a call as a reader would, leaving the other fields as they come. Returns its reply."""
    call = opened(page, name)
    for parameter, value in parameters.items():
        call.get_by_placeholder(parameter, exact=True).fill(value)
    if body:
        call.locator("textarea").fill(json.dumps(body))
    if file:
        upload = {"name": "pool.csv", "mimeType": "text/csv", "buffer": file}
        call.locator("input[type=file]").set_input_files(upload)
    call.get_by_role("button", name="Execute").click()
    reply = call.locator(".live-responses-table .response")
    shown = reply.locator(".highlight-code pre").inner_text()
    assert reply.locator(".response-col_status").inner_text() in ("200", "201"), shown
    return json.loads(shown)


def test_it_has_every_call_and_needs_no_other_server(page, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/docs", wait_until="networkidle")
    paths = server.anonymous.get("/openapi.json").json()["paths"]
    expect(page.locator(".opblock")).to_have_count(sum(map(len, paths.values())))
    expect(page.locator(".info pre:not(.version)")).to_contain_text("/v1/me")
    assert [url for url in requested if not url.startswith(server.url)] == []


def test_the_introduction_can_be_followed_with_a_token(page, server):
    page.goto(f"{server.url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(server.admin_token)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()

    job = tried(page, "create_job")["id"]
    tried(page, "put_pool", file=as_csv(pool_rows(text=MARKUP)), job=job)
    query = tried(page, "ask", job=job)["query"]
    assert query["item"]["text"] == MARKUP
    expect(page.locator("#injected")).to_have_count(0)
    tried(page, "answer", {"label": "pos"}, query=query["id"])
    assert tried(page, "read_convergence", job=job)["answers"] == 1


def test_someone_who_has_signed_in_need_not_give_their_token_again(page, server):
    page.goto(f"{server.url}/#token={server.admin_token}")
    page.get_by_role("link", name="API reference").click()
    assert tried(page, "read_me")["role"] == "admin"
    assert server.admin_token not in page.content()


def test_signing_out_in_another_tab_ends_that(page, server):
    page.goto(f"{server.url}/#token={server.admin_token}")
    expect(page.locator("#user .name")).to_have_text("admin")
    reference = page.context.new_page()
    reference.goto(f"{server.url}/docs")
    assert tried(reference, "read_me")["role"] == "admin"
    with reference.expect_navigation():
        page.get_by_role("button", name="Sign out").click()
    reference.bring_to_front()
    call = opened(reference, "read_me")
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table .response")).to_contain_text("401")
