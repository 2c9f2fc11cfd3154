"""Names that are long and differ only at the end. Each check takes a browser's `evaluate`."""

from tests.browser.jobs import Job, pool_rows
from tests.support import wait_until

STEM = "meta_llama_3_1_70b_instruct_awq_temperature_0_system_prompt__"
NAMES = [f"{STEM}v{number}" for number in (10, 11, 12, 13)]

LABELS = """() => [...document.querySelectorAll("#costs .label:not([hidden])")].map((label) => {
    const { left, right, top, bottom } = label.getBoundingClientRect();
    return { text: label.textContent, left, right, top, bottom };
}).filter(({ text }) => text)"""
KEY = """() => [...document.querySelectorAll("#costs .key:not([hidden]) li")].map(
    (entry) => entry.textContent
)"""
TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.ariaLabel ?? "page")"""


def long_named_job(server):
    columns = dict(zip(NAMES, ["good", "good", "fair", "poor"], strict=True))
    rows = [
        {"id": row["id"], "text": row["text"], "region": STEM + "ab"[row["id"] % 2]}
        | {f"pred:{name}": row[f"pred:{like}"] for name, like in columns.items()}
        for row in pool_rows(60)
    ]
    job = Job(server, rows, costs=dict(zip(NAMES, [5, 5.05, 1, 0.5], strict=True)))
    job.add_answers(range(30), annotator=STEM)
    return job


def check_the_cost_chart(evaluate):
    labels = wait_until(lambda: evaluate(LABELS))
    assert sorted(evaluate(KEY) or [label["text"] for label in labels]) == NAMES
    assert len(labels) == len(NAMES)
    for index, a in enumerate(labels):
        for b in labels[:index]:
            apart = max(a["left"] - b["right"], b["left"] - a["right"])
            assert max(apart, a["top"] - b["bottom"], b["top"] - a["bottom"]) > -1
    assert evaluate("() => document.querySelector('#comparison option').text") == "…_v10"
    assert evaluate("() => document.querySelectorAll('#costs .down').length") >= 2
