from playwright.sync_api import expect

from tests.browser.jobs import Job


def test_an_annotator_is_marked_as_a_machine_and_compared_with_people(page, server):
    job = Job(server)
    job.add_answers(range(4))
    job.add_answers(range(4), annotator="llm")
    page.goto(job.dashboard)
    page.get_by_role("button", name="Mark as machine: llm").click()
    expect(page.locator("#annotators")).to_contain_text("llm agrees with people on 100%")
    expect(page.get_by_role("button", name="Mark as person: llm")).to_be_focused()

    page.get_by_role("button", name="Invite", exact=True).click()
    page.get_by_role("dialog").get_by_role("textbox").fill("bot")
    page.get_by_role("dialog").get_by_role("combobox").select_option("machine")
    page.get_by_role("dialog").get_by_role("textbox").first.press("Enter")
    expect(page.locator("#annotators tr", has_text="bot")).to_contain_text("Machine")
