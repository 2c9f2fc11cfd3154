import json

import pandas as pd
import pyarrow as pa
import pytest

from ulam.files import TooLarge

CHAT = [{"role": "user", "content": 'It\'s "cold",\nwhy?'}, {"role": "assistant", "content": "é"}]
ROW = {
    "id": "a",
    "messages": CHAT,
    "field:Reply A": "9",
    "choices": ["Quito", "Lima, Peru"],
    "audio": "https://example.org/a.mp3",
    "pred:m": "B",
}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def contents(pool):
    return [json.loads(content or "{}") for content in pool.contents]


@pytest.mark.parametrize(
    "written",
    [
        lines(ROW),
        pa.Table.from_pylist([ROW]),
        pd.DataFrame([ROW]).to_csv(index=False),
        pd.DataFrame([ROW | {"messages": json.dumps(CHAT)}]).to_csv(index=False, sep=";"),
    ],
    ids=["jsonl", "parquet", "csv from pandas", "json in csv"],
)
def test_every_format_gives_the_same_content(read, written):
    pool = read(written)
    assert contents(pool) == [
        {
            "messages": CHAT,
            "fields": {"Reply A": "9"},
            "choices": {"A": "Quito", "B": "Lima, Peru"},
            "audio": "https://example.org/a.mp3",
        }
    ]
    assert (pool.classes, pool.texts, pool.metadata, pool.warnings) == (["A", "B"], [""], None, [])


@pytest.mark.parametrize(
    ("choices", "labels", "classes", "expected"),
    [
        (["x", "y", "z"], ["a", "c"], None, {"a": "x", "B": "y", "c": "z"}),
        (["x", "y", "z"], [0, 2], None, {"0": "x", "1": "y", "2": "z"}),
        (["x", "y", "z"], [1, 3], None, {"1": "x", "2": "y", "3": "z"}),
        (["x", "", "z", None], ["A", "C"], None, {"A": "x", "C": "z"}),
        (["x", "y"], ["A", "B"], ["B", "A", "tie"], {"A": "x", "B": "y"}),
        (["x", "y"], ["one", "two"], ["one", "two"], {"one": "x", "two": "y"}),
        (["Pos", "neg"], ["neg", "pos"], ["neg", "pos"], {"pos": "pos", "neg": "neg"}),
        (["Lima", "Quito"], ["Lima", "Lima"], None, {"Lima": "Lima", "Quito": "Quito"}),
        ({"label": ["1", "2"], "text": ["x", "y"]}, [2, 2], None, {"1": "x", "2": "y"}),
        ({"yes": 1, "no": 2.5, "maybe": None}, ["no", "no"], None, {"yes": "1", "no": "2.5"}),
    ],
)
def test_each_option_gets_its_class(read, choices, labels, classes, expected):
    pool = read(lines({"choices": choices, "pred:m": labels[0], "pred:n": labels[1]}), classes)
    assert contents(pool) == [{"choices": expected}]
    assert set(expected) <= set(pool.classes)
    assert [pool.classes[code] for code in pool.predictions[0]] == list(map(str, labels))


@pytest.mark.parametrize(
    ("choices", "label", "classes", "cause"),
    [
        (["x", "y", "z"], 1, None, "from 0 or from 1"),
        (["x", "y"], "pos", None, "not clear which"),
        (["x", "y", "z"], "A", ["A", "B"], "not clear which"),
        (["no", "Yes, it is"], "no", ["yes", "no"], "not clear which"),
        ({"A": "x", "C": "y"}, "A", ["A", "B"], '"C", which is not one of the classes'),
    ],
)
def test_options_are_never_matched_to_classes_by_a_guess(
    read, refusal, choices, label, classes, cause
):
    written = lines({"choices": choices, "pred:m": label})
    assert cause in refusal(written, classes, columns={"choices": "choices"})
    pool = read(written, classes)
    assert pool.contents is None and cause in pool.warnings[0]


def test_a_message_keeps_its_words_and_calls_and_nothing_that_names_the_model(read):
    thought = {"type": "thinking", "thinking": "I am acme-large"}
    call = {"type": "function", "function": {"name": "find", "arguments": '{"q": 1}'}}
    messages = [
        {"from": "human", "value": "Look"},
        {"role": "user", "content": [{"type": "text", "text": "Here"}, {"type": "image_url"}]},
        {"role": "assistant", "model": "acme-large", "content": [thought], "tool_calls": [call]},
    ]
    assert contents(read(lines({"id": 1, "messages": messages})))[0]["messages"] == [
        {"role": "user", "content": "Look"},
        {"role": "user", "content": "Here\n\n[image_url, not shown]"},
        {"role": "assistant", "content": '```\nfind({"q": 1})\n```'},
    ]


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("messages", 12),
        ("audio", "yes"),
        ("choices", [{"text": "a vote"}, {"text": "another"}]),
    ],
)
def test_a_column_that_only_has_the_name_stays_metadata(read, refusal, header, value):
    written = lines({"text": "t", header: value})
    pool = read(written)
    assert (pool.contents, json.loads(pool.metadata[0])) == (None, {header: value})
    assert "kept as metadata" in pool.warnings[0]
    assert f'column "{header}"' in refusal(written, columns={header: header})


def test_a_glob_may_take_a_hypothesis_called_audio(read):
    pool = read("text,audio,video\nt,pos,neg\n", columns={"hypotheses": ["*"]})
    assert pool.hypotheses == ["audio", "video"]


def test_a_bad_cell_among_good_ones_is_refused_with_its_place(refusal):
    assert 'line 2 (id "b")' in refusal(lines(ROW, ROW | {"id": "b", "messages": "[{cut"}))
    assert "surrogate" in refusal(lines({"choices": ["x", "\ud83d"]}))
    assert "limit" in refusal(lines({"choices": ["x", "y" * 10**6]}), kind=TooLarge)


def test_a_field_that_names_a_hypothesis_gets_a_warning(read):
    pool = read("reply,acme,pred:acme\nx,y,pos\n", columns={"fields": ["reply", "acme"]})
    assert contents(pool) == [{"fields": {"reply": "x", "acme": "y"}}]
    assert "may bias" in pool.warnings[0]
