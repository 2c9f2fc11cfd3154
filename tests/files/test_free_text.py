import json

import pytest

from tests.files import logs
from ulam.files import Source, TableError, read_pool

LONG = "Let me think. " * 40 + "Answer: glad"


def read(folder, files, **options):
    logs.write(folder, files)
    sources = [Source(folder / name, name, free_text=True, **options) for name in files]
    return read_pool(sources, ["wrong", "right"])


def written(pool):
    texts = [*pool.outputs, None]
    columns = zip(pool.hypotheses, pool.predictions.T, strict=True)
    return {name: [texts[code] for code in codes] for name, codes in columns}


def test_only_what_a_reader_cannot_see_is_ignored(tmp_path):
    outputs = ["Café\r\nau lait", " Cafe\u0301\nau lait\n", "café\nau lait.", " ", "N/A", "a\0b"]
    rows = [{"id": 1, "hypothesis": f"h{n}", "prediction": one} for n, one in enumerate(outputs)]
    pool = read(tmp_path, {"long.jsonl": logs.lines(rows)})
    assert pool.outputs == ["Café\nau lait", "café\nau lait.", "N/A", "a\ufffdb"]
    assert pool.predictions.tolist() == [[0, 0, 1, -1, 2, 3]]
    assert pool.classes == ["wrong", "right"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": logs.openai_output("m", [LONG, None, "x", "y"])},
        {"a.jsonl": logs.anthropic_results("m", [LONG, None, "x", "y"])},
        {"a.json": logs.promptfoo({("m", "{{review}}"): [LONG, None, "x", "y"]})},
        {
            "a.eval": logs.inspect_eval(
                "m", [*map(logs.inspect_sample, range(4), [LONG, None, *"xy"])]
            )
        },
        {"a.jsonl": logs.harness_generative([LONG, "", "x", "y"], last_word=["glad", "", *"xy"])},
        {"a.csv": f"id,pred:m\n1,{LONG}\n2,\n3,x\n4,y\n"},
    ],
    ids=["openai", "anthropic", "promptfoo", "inspect", "lm-eval", "wide"],
)
def test_outputs_are_kept_whole_unless_a_part_is_asked_for(tmp_path, files):
    assert list(written(read(tmp_path, files)).values()) == [[LONG, None, "x", "y"]]
    narrowed = read(tmp_path, files, extract=r"Answer: (\w+)")
    assert list(written(narrowed).values()) == [["glad", None, "x", "y"]]


def test_a_filter_of_the_harness_applies_on_request(tmp_path):
    files = {"a.jsonl": logs.harness_generative([LONG], last_word=["glad"])}
    assert read(tmp_path, files, filter="last-word").outputs == ["glad"]


def test_a_chosen_option_is_shown_among_the_others(tmp_path):
    log = logs.harness_choice([1, 0], options=lambda n: [f"{n} {mood}" for mood in logs.MOODS])
    pool = read(tmp_path, {"a.jsonl": log})
    assert list(written(pool).values()) == [["0 cross", "1 glad"]]
    assert json.loads(pool.contents[0])["choices"]["B"] == "0 cross"


def test_gold_is_a_reference_and_not_a_verdict(tmp_path):
    files = {"a.csv": "id,gold,pred:a,pred:b\n1,Paris,Paris,It is Paris\n"}
    pool = read(tmp_path, files)
    assert (pool.gold.tolist(), json.loads(pool.metadata[0])) == ([-1], {"gold": "Paris"})
    assert "kept as metadata" in pool.warnings[0]
    with pytest.raises(TableError, match="not for grading"):
        read(tmp_path, files, labels={"Paris": "right"})
