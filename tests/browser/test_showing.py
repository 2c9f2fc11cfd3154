"""How an item is drawn: Markdown, conversations, fields, choices and outputs."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import outputs
from tests.browser.jobs import Job, pool_rows
from tests.browser.labelling import press, select, shown, start, until

PLAIN = [
    "2*3*4 = 24, f(**a, **b), 2**3 and 4**5, __init__ and snake_case_name",
    "# of items: 3\n- one\n- two\n\n1986. A good year\n> quoted\n---\n    indented",
    "f**k this s**t, *sigh* &amp; <b>so</b> ``on'' and `on' \\(.*\\) C:\\_new [1](2)",
]
MARKDOWN = """## Steps
Call **the desk** about `a < b`, 2*3*4, __init__ and \\(.*\\).

3. third
7. seventh

```python
if a:
    print("<b>")
```
| Name | Size |
|---|---|
| cup | 2 |

<img src=x onerror=alert(1)> ![a cat](/static/icon.svg?leak) [run](javascript:alert(1))
[help](https://example.org/help)"""


def draw(page, item):
    """Put an item on the page as its own module does."""
    page.evaluate(
        """async (item) => {
            const {wholeItem} = await import("/static/shared/item.js");
            document.getElementById("item").replaceChildren(wholeItem(item));
        }""",
        item,
    )


def test_plain_text_reads_exactly_as_typed(page, job):
    start(page, job)
    for text in PLAIN:
        draw(page, {"id": "1", "text": text})
        assert page.locator("#item").inner_text() == text


def test_no_character_or_indentation_is_lost(page, job):
    start(page, job)
    outputs.check_nothing_is_lost(page.evaluate)


def test_maths_is_typeset_and_quoted_as_typed(page, server):
    start(page, Job(server, pool_rows(text=r"So $\vec v^*$ wins")))
    expect(page.locator("#item .katex")).to_be_visible()
    select(page, "So", "wins")
    expect(page.locator("#note")).to_have_value(r"“So $\vec v^*$ wins”")
    outputs.check_maths(page.evaluate)


def test_each_paragraph_has_its_own_direction(page, job):
    start(page, job)
    outputs.check_directions(page.evaluate)


@pytest.mark.slow
def test_a_long_chat_leaves_its_last_turn_and_the_output_on_screen(page, server):
    chat = [{"role": "user", "content": f"Turn {n}. " + "So it goes. " * 20} for n in range(20)]
    replies = {f"pred:{name}": f"First words.\n{name} " + "and so on " * 900 for name in "ab"}
    rows = [{"id": "chat", "messages": json.dumps(chat), **replies}]
    start(page, Job(server, rows, task="grade", classes=None))
    for width, height in (1280, 800), (360, 640), (844, 340):
        page.set_viewport_size({"width": width, "height": height})
        page.reload()
        shown(page)
        for part in ".output .caption", ".message:last-child .caption", "#choices":
            expect(page.locator(part)).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("PageDown")
    until(page, lambda: page.locator(".judged").evaluate("pane => pane.scrollTop") > 0)


def test_markdown_is_drawn_loads_nothing_and_can_be_quoted(page, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    start(page, Job(server, pool_rows(text=MARKDOWN)))
    item = page.locator("#item")
    expect(item.locator("strong")).to_have_text(["the desk"])
    expect(item).to_contain_text("2*3*4, __init__ and \\(.*\\).")
    assert item.locator("pre").inner_text() == 'if a:\n    print("<b>")\n'
    assert item.locator("li").evaluate_all("items => items.map((li) => li.value)") == [3, 7]
    expect(item.get_by_role("cell")).to_have_text(["cup", "2"])
    expect(item).to_contain_text("<img src=x onerror=alert(1)> ![a cat](/static/icon.svg?leak)")
    expect(item.get_by_role("link")).to_have_attribute("href", "https://example.org/help")
    assert not [url for url in requested if "leak" in url or not url.startswith(server.url)]

    select(page, "Steps", "the desk")
    expect(page.locator("#note")).to_have_value("“Steps Call the desk”")
    page.get_by_role("button", name="Show as typed").click()
    assert item.locator(".text").text_content() == MARKDOWN
    press(page, "1")
    page.reload()
    shown(page)
    assert item.locator(".text").text_content() == MARKDOWN


def test_a_conversation_and_two_replies_on_both_pages(page, server):
    chat = [{"role": "user", "content": "A prime?"}, {"role": "assistant", "content": "Odd?"}]
    replies = {"field:Reply A": "Take nine", "field:Reply B": "Take seven"}
    job = Job(server, pool_rows(text="A prime?", messages=json.dumps(chat), **replies))
    item = start(page, job)
    expect(page.locator("#item .caption")).to_have_text(["User", "Assistant", "Reply A", "Reply B"])
    expect(page.locator("#item").get_by_text("A prime?")).to_have_count(1)
    select(page, "nine", "seven")
    expect(page.locator("#note")).to_have_value("“nine Take seven”")

    def side_by_side():
        first, second = (part.bounding_box() for part in page.locator(".part").all())
        return first["y"] == second["y"]

    assert side_by_side()
    page.set_viewport_size({"width": 360, "height": 640})
    assert not side_by_side()

    job.add_answers([int(item)])
    job.add_answers([int(item)], annotator="hasty", wrong=True)
    page.goto(job.dashboard)
    page.locator("#disputes summary").click()
    expect(page.locator("#disputes .part")).to_contain_text(["Take nine", "Take seven"])


def test_each_items_options_label_the_buttons(page, server):
    options = {"two": {"A": "Quito", "C": "Lima"}, "three": {"A": "x", "B": "y", "C": "z"}}
    rows = [
        {"id": id, "text": "Which?", "choices": json.dumps(choices), "pred:m": "A", "pred:n": "C"}
        for id, choices in options.items()
    ]
    job = Job(server, rows, classes=None)
    start(page, job)
    for answered in 1, 2:
        choices = options[shown(page)]
        expect(page.locator(".choice .option")).to_have_text(list(choices.values()))
        page.keyboard.press("2")
        until(page, lambda answered=answered: len(job.answers()) == answered)
    assert sorted(job.answers()) == [("three", "B", None), ("two", "C", None)]


def test_an_output_is_drawn_under_its_item(page, job):
    def add_an_output(route):
        turn = route.fetch().json()
        turn["query"]["output"] = {"title": "Output to judge", "text": "It is **42**"}
        route.fulfill(json=turn)

    page.route("**/queries", add_an_output)
    start(page, job)
    press(page, "1")
    press(page, "u")
    expect(page.locator("#item .text")).to_contain_text(["Review", "It is 42"])
    expect(page.locator("#item .output")).to_contain_text("Output to judge")
