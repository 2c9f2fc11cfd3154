"""Steps on the labelling page."""

from playwright.sync_api import expect


def shown(page):
    """The id of the item that is waiting for an answer."""
    expect(page.locator("#item[aria-busy=false]")).to_be_visible()
    return page.locator("#item").get_attribute("data-item")


def start(page, job):
    page.goto(job.invite()["link"])
    return shown(page)


def press(page, key):
    """Press a key that puts the item away, and wait for the next."""
    before = shown(page)
    page.keyboard.press(key)
    expect(page.locator("#item")).not_to_have_attribute("data-item", before)
    return before


def open_recent(page, item):
    page.locator("#recent").get_by_role("button", name=f"Review {item}:").click()
    expect(page.locator("#item")).to_have_attribute("data-item", item)


def type_note(page, words):
    page.locator("#note").fill(words)
    page.keyboard.press("Enter")


def until(page, condition):
    """Wait for something outside the page, while the page and its routes keep running."""
    for _ in range(2400):
        if condition():
            return
        page.wait_for_timeout(50)
    raise AssertionError("It never happened.")


def select(page, first, last=None):
    """Select the item's words from `first` to the end of `last`."""
    page.locator("#item").evaluate(
        """(item, [first, last]) => {
            const find = (words) => {
                const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
                while (!walker.nextNode().data.includes(words));
                return [walker.currentNode, walker.currentNode.data.indexOf(words)];
            };
            const [node, start] = find(last);
            getSelection().setBaseAndExtent(...find(first), node, start + last.length);
        }""",
        [first, last or first],
    )
