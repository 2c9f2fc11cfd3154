import json

from playwright.sync_api import expect

from tests.browser.jobs import Job
from tests.support import Server
from tests.support.provider import Provider
from tests.support.receiver import Receiver


def test_an_admin_signs_in_at_the_provider_and_sets_up_a_webhook(page):
    server = Server(env={"ULAM_WEBHOOK_NETWORKS": "127.0.0.1"})
    with Provider() as provider, provider.trusted_by(server, "*=admin"), Receiver() as receiver:
        dashboard = Job(server).dashboard.partition("#")[0]
        # The provider's page asks for a style sheet from elsewhere.
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(dashboard)
        page.get_by_role("link", name="single sign-on").click()
        page.locator("input[name=sub]").first.fill("someone")
        page.locator("input[name=sub]").first.press("Enter")
        page.get_by_role("button", name="Add a webhook").click()
        expect(page).to_have_url(dashboard)

        page.get_by_label("URL").fill(receiver.url)
        page.get_by_label("Google Chat").check()
        page.get_by_label("URL").press("Enter")
        assert page.get_by_label("Signing secret").input_value().startswith("whsec_")
        page.get_by_role("button", name="Close").click()
        page.get_by_role("button", name="Deliveries: 127.0.0.1").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_role("dialog")).to_contain_text("HTTP 204")
        assert [list(json.loads(body)) for body, _ in receiver.received] == [["text"]]

        page.get_by_role("button", name="Close").click()
        page.once("dialog", lambda question: question.accept())
        page.get_by_role("button", name="Remove: 127.0.0.1").click()
        expect(page.locator("#webhooks")).not_to_contain_text("127.0.0.1")
        page.close()
