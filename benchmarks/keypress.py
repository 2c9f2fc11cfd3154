"""From a key press to the next item on screen, in Chromium, beside a round trip to /healthz."""

import argparse
import sys

import numpy as np

from tests.browser.chromium import DESKTOP, chromium
from tests.support import Server
from tests.support.jobs import CLASSES, ENDLESS, create_job, invite, made_up_pool

TARGET_MS = 100

# The clock starts at the key event's own time. It stops in the first task after the frame that
# holds the new item, by which time the browser has laid it out and painted it.
STOPWATCH = """() => {
    window.lap = new Promise((resolve, reject) => {
        setTimeout(reject, 30000, new Error("No next item came."));
        addEventListener("keydown", ({timeStamp}) => {
            new MutationObserver((_, observer) => {
                observer.disconnect();
                const stop = () => resolve(performance.now() - timeStamp);
                requestAnimationFrame(() => setTimeout(stop));
            }).observe(document.getElementById("item"), {attributeFilter: ["data-item"]});
        }, {once: true, capture: true});
    });
}"""
ROUND_TRIP = """async () => {
    const started = performance.now();
    await (await fetch("/healthz", {cache: "no-store"})).text();
    return performance.now() - started;
}"""


def measure(page, pool, presses):
    """Milliseconds for each press, and for a bare round trip after each."""
    rng = np.random.default_rng(0)
    laps, trips = [], []
    for _ in range(presses):
        label = pool.label(page.locator("#item[aria-busy=false]").get_attribute("data-item"), rng)
        page.evaluate(STOPWATCH)
        page.keyboard.press(str(CLASSES.index(label) + 1))
        laps.append(page.evaluate("window.lap"))
        trips.append(page.evaluate(ROUND_TRIP))
    return laps, trips


def report(title, times):
    median, p95 = np.percentile(times, [50, 95])
    print(f"{title:<44} median {median:6.1f} ms   p95 {p95:6.1f} ms   max {max(times):6.1f} ms")
    return p95


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--hypotheses", type=int, default=100)
    parser.add_argument("--presses", type=int, default=300)
    options = parser.parse_args()
    pool = made_up_pool(options.items, options.hypotheses)
    print(f"{options.items:,} items × {options.hypotheses} hypotheses, {options.presses} presses")

    worst = 0
    with Server() as server, chromium() as browser:
        for watched in [False, True]:
            job = create_job(server.admin, pool, **ENDLESS)
            if watched:
                dashboard = browser.new_page(**DESKTOP)
                dashboard.goto(f"{server.url}/dashboard/{job}#token={server.admin_token}")
                dashboard.locator("#pool dl").first.wait_for()
            page = browser.new_page(**DESKTOP)
            page.goto(f"{server.url}/label/{job}#token={invite(server.admin, job, job)}")
            laps, trips = measure(page, pool, options.presses)
            page.close()
            title = "Key press to next item" + (", dashboard open" if watched else "")
            worst = max(worst, report(title, laps))
            report("  Round trip to /healthz", trips)
    print(f"Target: p95 under {TARGET_MS} ms. {'Met' if worst < TARGET_MS else 'MISSED'}.")
    return int(worst >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
