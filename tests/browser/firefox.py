"""The system's Firefox, driven by Marionette. Playwright needs a build of its own."""

from contextlib import contextmanager

from marionette_driver.marionette import Marionette

from tests.support import find_program, free_port, wait_until


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def open(self, address):
        self.driver.navigate("about:blank")
        self.driver.navigate(address)

    @contextmanager
    def second_tab(self):
        first = self.driver.current_window_handle
        self.driver.switch_to_window(self.driver.open("tab", focus=True)["handle"])
        try:
            yield
        finally:
            self.driver.close()
            self.driver.switch_to_window(first)

    @contextmanager
    def sized(self, width, height):
        """The page gets this height. Firefox's window is at least 500 pixels wide."""
        before = self.driver.window_rect
        frame = before["height"] - self.evaluate("() => innerHeight")
        self.driver.set_window_rect(width=width, height=height + frame)
        try:
            yield
        finally:
            self.driver.set_window_rect(width=before["width"], height=before["height"])

    def find(self, selector, words=""):
        """Wait for an element that is shown and holds these words."""
        script = """return [...document.querySelectorAll(arguments[0])].find(
            (one) => one.checkVisibility() && (one.value || one.textContent).includes(arguments[1])
        )"""
        return wait_until(lambda: self.driver.execute_script(script, [selector, words]))

    def evaluate(self, function, argument=None):
        """Call a function in the page, as Playwright's method does."""
        script = f"return ({function})(arguments[0])"
        return self.driver.execute_script(script, [argument], sandbox=None)

    def click_at(self, element, left, times=1):
        """Click this many pixels from an element's left edge."""
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(left - int(element.rect["width"] / 2), 0, origin=element)
        for _ in range(times):
            mouse.click()
        mouse.perform()

    def click(self, caption):
        self.find("button", caption).click()

    def press(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()


@contextmanager
def firefox(folder):
    downloads = folder / "downloads"
    downloads.mkdir()
    driver = Marionette(
        app="fxdesktop",
        bin=str(find_program("firefox-esr")),
        port=free_port(),
        headless=True,
        startup_timeout=300,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        prefs={"browser.download.folderList": 2, "browser.download.dir": str(downloads)},
    )
    try:
        driver.start_session()
        yield Firefox(driver, downloads)
    finally:
        driver.cleanup()
