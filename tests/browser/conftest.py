"""A browser whose pages must raise no error and break no rule of the content policy."""

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import DESKTOP, chromium
from tests.browser.jobs import Job

PATIENCE_MS = 120_000  # Only a failure waits this long, and a loaded machine is no failure.
expect.set_options(timeout=PATIENCE_MS)


# Playwright keeps an event loop running in this thread, which other folders' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Makes pages, each in a browser profile of its own."""
    contexts, faults = [], []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def new_page(**options):
        context = browser.new_context(**DESKTOP | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", note_violation)
        contexts.append(context)
        return context.new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def job(server):
    return Job(server)
