from playwright.sync_api import expect

from tests.files import logs


def home(page, server):
    page.goto(f"{server.url}/#token={server.admin_token}")
    return page


def type_option(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).blur()


def test_a_folder_of_logs_becomes_a_job_that_owns_up_to_unread_outputs(page, server, tmp_path):
    with home(page, server).expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(logs.wordy_and_terse(tmp_path))
    expect(page.get_by_text("40 items and 2 hypotheses (lm-eval)")).to_be_visible()
    unread = page.locator("table", has_text="Commonest unread outputs")
    expect(unread).to_contain_text("Mood: cross")
    page.get_by_text("Reading options").click()
    type_option(page, "Label pattern", "Mood: (cross)")
    expect(unread).not_to_contain_text("Mood: cross")
    page.get_by_label("Use of target").select_option("gold")
    page.get_by_label("Use of target").select_option("metadata")
    page.get_by_role("button", name="Create job").click()
    expect(page.locator("#warnings")).to_contain_text("could change the winner")
    expect(page.locator("#ranking")).to_contain_text("25.0% unread")


def test_a_long_table_is_read_once_its_columns_are_named(page, server):
    rows = b"id,text,model,said\n1,Hi,a,x\n1,Hi,b,y\n2,Ho,a,y\n2,Ho,b,y\n"
    file = {"name": "long.csv", "mimeType": "text/csv", "buffer": rows}
    home(page, server).locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("is repeated")).to_be_visible()
    page.get_by_text("Reading options").click()
    type_option(page, "Column of hypotheses", "model")
    type_option(page, "Column of predictions", "said")
    expect(page.get_by_text("2 items and 2 hypotheses")).to_be_visible()
