import io
import re

import openpyxl
from playwright.sync_api import expect

from tests.browser.dashboard import choose_file, click
from tests.browser.jobs import as_csv, pool_rows
from tests.browser.labelling import until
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
    unread = page.locator("table", has_text="outputs that are no class")
    expect(unread).to_contain_text("Mood: cross")
    page.get_by_text("Reading options").click()
    type_option(page, "Label pattern", "Mood: (cross)")
    expect(unread).not_to_contain_text("Mood: cross")
    page.get_by_label("Use of target").select_option("gold")
    page.get_by_label("Use of target").select_option("metadata")
    page.get_by_role("button", name="Create job").click()
    expect(page.locator("#warnings")).to_contain_text("could change the winner")
    expect(page.locator("#ranking")).to_contain_text("25.0% of outputs unusable")


def test_a_long_table_is_read_once_its_columns_are_named(page, server):
    rows = b"id,text,model,said\n1,Hi,a,x\n1,Hi,b,y\n2,Ho,a,y\n2,Ho,b,y\n"
    file = {"name": "long.csv", "mimeType": "text/csv", "buffer": rows}
    home(page, server).locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("is repeated")).to_be_visible()
    page.get_by_label("Use of model").select_option("hypothesis_name")
    page.get_by_label("Use of said").select_option("prediction")
    expect(page.get_by_text("2 items and 2 hypotheses")).to_be_visible()


def choose_bytes(scope, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    scope.locator("input[type=file]").set_input_files(file)


def test_a_mapping_goes_with_its_sheet_and_options_with_their_file(page, server):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ["ticket", "pred:a", "pred:b"], ["t1", "x", "y"]:
        book.active.append(row)
    second = book.create_sheet("Second")
    for row in ["case", "pred:a", "pred:b"], ["c1", "x", "y"], ["c2", "y", "y"]:
        second.append(row)
    book.save(saved)
    choose_bytes(home(page, server), "book.xlsx", saved.getvalue())
    page.get_by_label("Use of ticket").select_option("Item id")
    expect(page.locator("#new-job")).to_contain_text("Give “Sheet” for another")
    page.get_by_text("Reading options").click()
    type_option(page, "Sheet", "Second")
    expect(page.get_by_label("Use of case")).to_have_value("metadata")
    expect(page.get_by_text("2 items and 2 hypotheses")).to_be_visible()

    page.get_by_label("Encoding").select_option("cp1251")
    choose_file(page, pool_rows(3, text="Café"))
    expect(page.locator(".mapping")).to_contain_text("Café")
    expect(page.get_by_label("Sheet")).to_have_value("")


def test_a_refused_file_can_be_mapped_and_keeps_its_warnings(page, server):
    rows = [
        {"id": "twin", "ticket": n, "when": f"day {n}", "rules": "xy"[n % 2], "llm": "xy"[n > 9]}
        for n in range(30)
    ]
    choose_file(home(page, server), rows)
    form = page.locator("#new-job")
    expect(form).to_contain_text("is repeated")
    page.get_by_label("Use of ticket").select_option("Item id")
    expect(page.get_by_label("Use of id")).to_have_value("metadata")
    expect(form).to_contain_text("the values look like labels")
    expect(form).not_to_contain_text("`columns`")
    click(page, "Use every metadata column as a hypothesis")
    expect(form).to_contain_text(
        'There are 33 classes, because no other hypothesis shares most values of "when"'
    )


def test_answers_are_previewed_and_mapped_and_a_refusal_outlives_escape(page, job):
    rows = [
        {"item": 0, "who said": name, "label": "neg", "note": "très froid"}
        for name in ("first", "second")
    ]
    page.goto(job.dashboard)
    click(page, "Import answers")
    dialog = page.get_by_role("dialog")
    choose_bytes(dialog, "answers.csv", as_csv(rows).decode().encode("mac-roman"))
    dialog.get_by_label("Encoding").select_option("mac-roman")
    expect(dialog).to_contain_text("does not say whose answers")
    click(dialog, "Import answers")
    expect(dialog).to_contain_text("Mend that first")
    expect(dialog.locator(".mapping")).to_contain_text("très froid")
    dialog.get_by_label("Use of who said").select_option("Annotator")
    expect(dialog).to_contain_text("By 2 annotators: first (1), second (1)")
    assert job.answers() == []

    held = []
    page.route("**/answers", lambda route: held.append(route), times=1)
    click(dialog, "Import answers")
    until(page, lambda: held)
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    held[0].fulfill(status=409, json={"detail": "The job changed."})
    expect(dialog).to_contain_text("The job changed.")
    click(dialog, "Import answers")
    expect(dialog).to_contain_text("Added 2 answers")
    assert job.answers() == [("0", "neg", "très froid")] * 2


def test_an_import_whose_reply_was_lost_can_be_undone_after_a_reload(page, job):
    def lose_the_reply(route):
        job.add_answers(range(3))
        route.abort()

    page.goto(job.dashboard)
    click(page, "Import answers")
    dialog = page.get_by_role("dialog")
    choose_file(dialog, [{"item": 0, "annotator": "careful", "label": "neg"}])
    expect(dialog).to_contain_text("This would add 1 answer")
    page.route("**/answers", lose_the_reply, times=1)
    click(dialog, "Import answers")
    expect(dialog.get_by_role("row", name="answers.csv")).to_contain_text("3 careful")
    page.reload()
    click(page, "Import answers")
    click(page, "Undo answers.csv")
    click(page, "Undo the import")
    expect(dialog).to_contain_text("Withdrew 3 answers")
    assert job.answers() == []


def test_a_job_that_is_refused_or_broken_off_leaves_no_draft(page, server):
    def jobs():
        return len(server.admin.get("/v1/jobs").json()["jobs"])

    before, held = jobs(), []
    choose_file(home(page, server), pool_rows())
    page.get_by_role("textbox", name="Metric").fill("f1:nothing")
    click(page, "Create job")
    expect(page.locator("#new-job form .problem")).to_contain_text("nothing")
    page.get_by_role("textbox", name="Metric").fill("accuracy")
    page.route(re.compile("/pools?$"), lambda route: held.append(route))
    click(page, "Create job")
    until(page, lambda: held)
    page.reload()
    assert jobs() == before


def test_a_click_on_create_counts_though_the_preview_redraws_under_it(page, server):
    choose_file(home(page, server), pool_rows(**{"pred:odd": "Neg"}))
    expect(page.get_by_text("30 items and 4 hypotheses")).to_be_visible()
    page.get_by_label("Classes").fill("neg\npos\nneither")
    page.get_by_role("button", name="Create job").hover()
    previews = []
    page.on("request", lambda request: previews.append(request.url))
    page.mouse.down()
    page.wait_for_timeout(500)
    assert previews == []
    page.mouse.up()
    expect(page).to_have_url(re.compile("/dashboard/"))


def test_the_name_and_classes_go_with_their_file(page, server):
    choose_file(home(page, server), pool_rows(), "first.csv")
    page.get_by_label("Name", exact=True).fill("Mine")
    type_option(page, "Classes", "pos\nneg")
    choose_file(page, pool_rows(9), "first.csv")
    expect(page.get_by_text("9 items")).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Mine")
    choose_file(page, [{"id": 1, "pred:a": "x", "pred:b": "y"}], "second.csv")
    expect(page.get_by_text("Classes: x, y")).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_have_value("second")


def test_thresholds_make_hypotheses_of_probabilities(page, server):
    rows = [{"id": n, "text": "Hi", "prob:a:x": n / 4, "prob:a:y": 1 - n / 4} for n in range(5)]
    choose_file(home(page, server), rows)
    expect(page.get_by_label("Use of prob:a:x")).to_have_value("probability")
    page.get_by_text("Reading options").click()
    type_option(page, "Thresholds", '{"x": [0.3, 0.6, 0.9]}')
    expect(page.get_by_text("5 items and 3 hypotheses")).to_be_visible()


def test_an_encoding_is_chosen_by_its_sample(page, server):
    rows = "id,text,pred:a,pred:b\n1,Příliš žluté,x,y\n2,Dobře,y,y\n"
    choose_bytes(home(page, server), "czech.csv", rows.encode("cp1250"))
    expect(page.locator("option[value=cp1250]")).to_contain_text("Příliš žluté")
    page.get_by_role("button", name="Go to “Encoding”").click()
    expect(page.get_by_label("Encoding")).to_be_focused()
    page.get_by_label("Encoding").select_option("cp1250")
    expect(page.get_by_label("What annotators will see")).to_have_text("Příliš žluté")


def test_the_first_row_can_be_made_an_item(page, server):
    choose_bytes(home(page, server), "rows.csv", b"Too hot,w,x\nJust right,y,z\n")
    expect(page.get_by_text("1 item and")).to_be_visible()
    expect(page.get_by_text("untick “First row is the header”")).to_be_visible()
    expect(page.locator("#new-job")).not_to_contain_text("{")
    page.get_by_label("First row is the header").uncheck()
    page.get_by_label("Use of column 1").select_option("text")
    expect(page.get_by_label("What annotators will see")).to_have_text("Too hot")


def test_several_tables_are_mapped_by_their_own_headers(page, server):
    files = [
        {"name": name, "mimeType": "text/csv", "buffer": f"ask,said\nHi,{a}\nHo,y\n".encode()}
        for name, a in (("small.csv", "x"), ("big.csv", "y"))
    ]
    home(page, server).locator("input[type=file]").set_input_files(files)
    page.get_by_label("Use of ask").select_option("text")
    page.get_by_label("Use of said").select_option("prediction")
    expect(page.get_by_text("2 items and 2 hypotheses")).to_be_visible()
    expect(page.get_by_label("Use of said")).to_have_value("prediction")
    page.get_by_role("button", name="Create job").click()
    expect(page.locator("#ranking")).to_contain_text("small")


def test_open_answers_offer_the_task_that_fits(page, server):
    log = logs.promptfoo({(name, "{{review}}"): [name + t for t in logs.TEXTS] for name in "ab"})
    choose_bytes(home(page, server), "results.json", log.replace("equals", "is").encode())
    offers = page.get_by_role("button", name="Use the task")
    expect(offers).to_have_count(3)
    offers.first.click()
    shown = page.get_by_label("What annotators will see")
    expect(shown).to_contain_text("a" + logs.TEXTS[0])
    page.get_by_label("expected", exact=True).check()
    expect(shown).to_contain_text("glad")
