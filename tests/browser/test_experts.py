"""Experts, gold and future traffic on the dashboard, and the question before evidence is lost."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import choose_file, click
from tests.browser.jobs import Job, pool_rows
from tests.support.jobs import CLASSES

pytestmark = pytest.mark.slow

LOSS = "This changes what the job has shown"


def certified_job(server):
    job = Job(server, pool_rows(60), certify=True, on_converged="stop")
    job.label()
    assert job.get()["verdict"]["kind"] == "certified"
    return job


def test_whatever_would_end_a_certificate_asks_first(page, server):
    job = certified_job(server)
    page.goto(job.dashboard)
    expect(page.locator("#traffic")).to_contain_text("95% sure that no rival beats good")
    expect(page.locator("#whose")).to_contain_text("Those of admin alone")
    question = page.get_by_role("dialog", name=LOSS)

    def decline(close=True):
        expect(question).to_contain_text("The certificate of good no longer stands")
        click(question, "Cancel")
        if close:
            click(page, "Close")

    click(page, "Mark as machine: admin")
    decline(close=False)
    click(page, "Costs and retirement")
    page.get_by_label("Retire poor").check()
    click(page, "Save")
    decline()
    click(page, "Settings")
    page.get_by_label("Tolerance").fill("2")
    click(page, "Save")
    decline()
    click(page, "Invite")
    page.get_by_label("Name").fill(f"expert of {job.id}")
    page.get_by_label("Role").select_option("expert")
    click(page, "Make a link")
    decline()
    click(page, "Import answers")
    choose_file(page, [{"item": 1, "annotator": "chief", "label": "pos", "expert": "true"}])
    click(page.get_by_role("dialog"), "Import answers")
    decline()
    assert job.get()["verdict"]["kind"] == "certified"

    click(page, "Add items")
    choose_file(page, pool_rows(63)[60:])
    click(page.get_by_role("dialog"), "Add items")
    click(question, "Add items anyway")
    # A dialog that is closed before its work has ended comes back with the outcome.
    expect(page.get_by_role("dialog")).to_contain_text("Added 3 items")
    click(page, "Close")
    expect(page.locator("#earlier")).to_contain_text("the pool as it was before more was added")
    with page.expect_download() as download:
        click(page, "Download no. 1")
    assert json.loads(download.value.path().read_bytes())


def test_a_lone_labeller_becomes_the_expert_and_back(page, job):
    job.label(limit=3)
    page.goto(job.dashboard)
    click(page, "I am the expert")
    expect(page.locator("#whose")).to_contain_text("Those of experts: admin")
    assert job.get("/convergence")["labels_by"] == "experts"
    click(page, "Unmark as expert: admin")
    expect(page.locator("#whose")).to_contain_text("No expert has checked them")


def test_an_expert_is_invited_settles_disputes_and_checks_the_others(page, server):
    job = Job(server, pool_rows(30), on_converged="stop")
    job.add_answers(range(30))
    job.add_answers([4], annotator="hasty", wrong=True)
    page.goto(job.dashboard)
    click(page, "Invite an expert")
    page.get_by_label("Name").fill(f"expert of {job.id}")
    click(page, "Make a link")
    token = page.get_by_label("Link for").input_value().partition("#token=")[2]
    click(page, "Close")

    click(page, "Send disputes to the experts")
    expect(page.locator("#review")).to_contain_text("Experts settle these")
    job.label(limit=1, token=token)
    assert job.answers()[-1][0] == "4"
    click(page, "Have the experts label 30 at random")
    expect(page.locator("#checks")).to_contain_text("asked for 30")
    job.label(token=token)
    careful = page.locator("#checks").get_by_role("row", name="careful")
    expect(careful).to_contain_text("30 at random")
    expect(careful).to_contain_text("neg: 100%")


def test_gold_experts_answers_and_an_untuned_hypothesis_are_added(page, job):
    job.add_answers(range(10))
    page.goto(job.dashboard)
    dialog = page.get_by_role("dialog")

    def add(title, rows, outcome, tick=None):
        click(page, title)
        choose_file(dialog, rows)
        if tick:
            dialog.get_by_label(tick).check()
        click(dialog, title)
        expect(dialog).to_contain_text(outcome)
        warnings = dialog.locator(".notice").all_inner_texts()
        click(dialog, "Close")
        return " ".join(warnings)

    def hypothesis(name, lag):
        return [{"id": n, f"pred:{name}": CLASSES[n // lag % 2]} for n in range(30)]

    late = add("Add hypotheses", hypothesis("late", 2), "and 1 hypothesis.")
    assert "Made without this job’s labels" in late
    assert not add("Add hypotheses", hypothesis("fresh", 3), "and 1 hypothesis.", "Made without")
    add("Add gold labels", [{"id": 3, "gold": "pos"}], "Added 1 gold label")
    assert job.get("/items")["items"][3]["gold"] == "pos"
    answers = [{"item": 5, "annotator": "chief", "label": "pos"}]
    add("Import answers", answers, "Added 1 answer", "These are experts’ answers")
    expect(page.locator("#whose")).to_contain_text("Those of experts: chief")


def test_scope_and_group_are_set_and_a_gate_is_narrowed_to_a_slice(page, server):
    rows = [row | {"chat": row["id"] // 2, "week": row["id"] // 20} for row in pool_rows(40)]
    job = Job(server, rows)
    page.goto(job.dashboard)
    click(page, "Settings")
    page.get_by_label("The gate and the score").select_option("pool")
    page.get_by_label("Items belong together").select_option("chat")
    click(page, "Save")
    page.get_by_label("On which items").select_option("week=1")
    click(page, "Compare")
    click(page, "Collect these answers")
    expect(page.locator("#requests")).to_contain_text("where week=1, on these items")
    settings = job.get()
    assert (settings["scope"], settings["group"]) == ("pool", "chat")


def test_a_job_that_ran_out_says_what_it_could_prove(page, server):
    job = Job(server, pool_rows(200), certify=True, budget=12)
    job.label()
    proved = job.get("/convergence")["proved_tolerance"]
    page.goto(job.dashboard)
    expect(page.locator("#certificate")).to_contain_text(f"Proved only to {100 * proved:.3g} point")
    expect(page.locator("#traffic")).to_contain_text("Nothing is proved yet")
