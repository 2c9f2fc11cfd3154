import json
import random

import pandas as pd
import pytest

from tests.files.samples import CLASSES, HEADER, RECORDS, ROWS, labels, mentions, table
from ulam.files.formats import json_table, records


def as_lines(objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


FRAME = pd.DataFrame(RECORDS)
LISTED = [
    {"id": id, "text": text, "predictions": {"rules": rules, "llm": llm or None}}
    for id, text, rules, llm in ROWS
]
SHAPES = {
    "array": json.dumps(RECORDS),
    "indented, with a mark": json.dumps(RECORDS, indent=2).encode("utf-8-sig"),
    "utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "lines": as_lines(RECORDS),
    "lines with gaps": as_lines(RECORDS).replace("}\n", "}\r\n \r\n"),
    "old mac line ends": as_lines(RECORDS).replace("\n", "\r"),
    "keys left out": as_lines({k: v for k, v in one.items() if v} for one in RECORDS),
    "keys in two cases": as_lines(RECORDS).replace('"text"', '"Text"', 2),
    "NaN for nothing": as_lines(RECORDS).replace(': ""', ": NaN"),
    "as the service lists items": json.dumps({"items": LISTED, "next_cursor": None}),
    "a list a column": json.dumps(FRAME.to_dict("list")),
    "keyed by id": FRAME.set_index("id").to_json(orient="index"),
    "pandas columns": FRAME.to_json(),
    "pandas split": FRAME.to_json(orient="split"),
}


@pytest.mark.parametrize("content", SHAPES.values(), ids=SHAPES)
def test_shapes_give_the_same_pool(read, small_blocks, content):
    pool = read(content, CLASSES)
    assert table(pool) == [HEADER, *ROWS]
    assert (pool.warnings, pool.metadata) == ([], None)


def test_one_object_is_one_item(read):
    pool = read('{"id": "a", "pred:m": "x", "tags": [{"name": "new"}]}')
    assert (pool.ids, pool.metadata) == (["a"], ['{"tags": [{"name": "new"}]}'])


def test_numbers_and_booleans_are_read_as_their_text(read):
    rows = [{"id": 2**70, "pred:a": 1.0}, {"id": 12345678901.0, "pred:a": "1"}]
    pool = read(as_lines([*rows, {"id": "x", "pred:a": True}]))
    assert pool.ids == [str(2**70), "12345678901", "x"]
    assert labels(pool) == [["1"], ["1"], ["true"]]


def test_metadata_is_always_valid_json(read):
    assert read('[{"id": 1, "m": [NaN, Infinity]}]').metadata == ['{"m": [null, "inf"]}']


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"id": 1}\n{"id": 2,}\n', ["line 2", "not valid JSON"]),
        ('[{"id": 1},\n{"id": 2}', ["line 2", "closing bracket"]),
        ('[{"id": 1}]\n[{"id": 2}]', ["line 2", "more after"]),
        ('```json\n[{"id": 1}]\n```', ["line 1", "```"]),
        ('[{"id": 1}, [2]]', ["record 2", "not a JSON object"]),
        ('{"id": 1, "id": 2}', ["line 1", '"id" is given twice']),
        ('{"id": 1, "ID": 2}', ["line 1", '"id" is given twice']),
        ('[{"id": 1}, {"text": "x"}]', ["record 2", "id is missing"]),
        ('[{"id": "a", "pred:m": ["x", "y"]}]', ["record 1", '"pred:m"']),
        ('[{"id": "a", "text": "so \\ud83c"}]', ['id "a"', '"text"', "half a character"]),
        ('[{"id": "a", "m": {"k": "\\udc00"}}]', ['id "a"', '"m"', "half a character"]),
        ('[{"id": "a", "\\udc00": 1}]', ["record 1", "half a character"]),
        ('[{"id": ' + "9" * 5000 + "}]", ["line 1", "too many digits"]),
        ("[,,{}{},,]", ["line 1", "not valid JSON"]),
        ('[{"id": 1} {"id": 2}]', ["line 1", "Expecting ','"]),
        ('[{"id": 1},\n,{"id": 2}]', ["line 2", "not valid JSON"]),
        ('[{"id": 1},]', ["line 1", "not valid JSON"]),
        ('[{"id": 1}],', ["line 1", "more after"]),
        ('{"id": 1}{"id": 2}', ["line 1", "more on the line"]),
        ('{"id": 1},\n{"id": 2}', ["line 1", "more on the line"]),
    ],
    ids=lambda value: value[-1][:20],
)
def test_bad_json_is_refused_by_place(refusal, content, words):
    assert mentions(refusal(content), *words)


@pytest.fixture
def fast_blocks(monkeypatch, small_blocks):
    """Hand over to Arrow after two records, and list the blocks that it took."""
    monkeypatch.setattr(records, "_BATCH_ROWS", range(1, 2))
    taken, parse = [], json_table._by_arrow

    def watched(*arguments):
        taken.append(parse(*arguments))
        return taken[-1]

    monkeypatch.setattr(json_table, "_by_arrow", watched)
    return taken


def test_both_parsers_agree_while_types_and_keys_change(read, fast_blocks):
    random_ = random.Random(0)
    texts = ['}, {"id": "x"}', "2024-01-02", "é\n", "}\n{"]
    rows = [
        {"id": f"i{n}", "text": random_.choice(texts), "pred:a": random_.randrange(3)}
        for n in range(120)
    ]
    rows[50]["pred:late"] = 2
    rows[80]["pred:a"] = 1.0
    rows[100]["parts"] = [{"id": 1}, {"id": 2}]
    pool = read(as_lines(rows))
    assert pool.texts == [row["text"] for row in rows]
    assert pool.predictions.tolist() == [[row["pred:a"], row.get("pred:late", -1)] for row in rows]
    assert json.loads(pool.metadata[100]) == {"parts": rows[100]["parts"]}
    assert sum(len(block) for block in fast_blocks if block) > 40


@pytest.mark.parametrize("fault", [{"pred:a": "rant"}, {"text": "\udc00"}, {"text": "\ud83c"}])
def test_errors_keep_their_line_after_arrow_has_read_on(refusal, fast_blocks, fault):
    rows = [{"id": f"i{n}", "text": "x", "pred:a": "bug"} for n in range(40)]
    rows[30] |= fault
    assert 'line 31 (id "i30")' in refusal(as_lines(rows), CLASSES)
    assert any(fast_blocks)
