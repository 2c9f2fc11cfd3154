import json

import pyarrow as pa
import pytest

from tests.files.logs import lines
from tests.files.samples import CLASSES, HEADER, ROWS, as_csv, as_workbook, mentions, table, votes
from ulam.files import TableError, read_answers

LONG = [["id", "text", "hypothesis", "prediction"]] + [
    [id, text, name, label]
    for id, text, *own in ROWS
    for name, label in zip(("rules", "llm"), own, strict=True)
]
LONG_RECORDS = [dict(zip(LONG[0], row, strict=True)) for row in LONG[1:]]


def part(*columns, rows=ROWS):
    return [[row[column] for column in columns] for row in (HEADER, *rows)]


SAME_AS_WIDE = {
    "long": {"a": as_csv(LONG)},
    "long, as JSON": {"a": lines(LONG_RECORDS)},
    "long, as Parquet": {"a": pa.Table.from_pylist(LONG_RECORDS)},
    "long, as a workbook": {"a": as_workbook(LONG)},
    "long, in two parts": {"a": as_csv(LONG[:4]), "b": as_csv([LONG[0], *LONG[4:]])},
    "columns apart": {"a": as_csv(part(0, 1, 2)), "b": as_workbook(part(3, 0, rows=ROWS[::-1]))},
    "rows apart": {"a": as_csv([HEADER, *ROWS[:2]]), "b": as_csv([HEADER, *ROWS[1:]])},
    "a file a model": {
        "items.csv": as_csv(part(0, 1)),
        "run/rules.csv": as_csv(part(0, 2)).replace("pred:rules", "Prediction"),
        "run/llm.csv": as_csv(part(0, 1, 3)).replace("pred:llm", "prediction"),
    },
}


@pytest.mark.parametrize("files", SAME_AS_WIDE.values(), ids=SAME_AS_WIDE)
def test_layouts_give_the_same_pool(join, small_blocks, files):
    pool = join(files, CLASSES)
    assert table(pool) == [HEADER, *ROWS]
    assert (pool.warnings, pool.metadata) == ([], None)


def test_a_long_table_may_have_its_own_headers_and_details_of_each_call(read):
    content = "key,model,said,ms,shop,gold\n1,a,bug,5,x,bug\n1,b,idea,9,x,Bug\n2,a,bug,4,y,\n"
    pool = read(content, columns={"id": "key", "hypothesis": "model", "prediction": "said"})
    assert (votes(pool), pool.gold.tolist()) == ({"a": "bug bug", "b": "idea -"}, [0, -1])
    assert pool.metadata == ['{"shop": "x"}', '{"shop": "y"}']
    assert mentions(pool.warnings[0], '"b" lacks', '"2"')
    assert '"ms"' in pool.warnings[1]


def test_beside_predictions_a_hypothesis_is_a_sentence(read):
    pool = read("id,hypothesis,prediction,pred:a\n1,It rains,x,bug\n")
    assert (pool.hypotheses, json.loads(pool.metadata[0])["hypothesis"]) == (["a"], "It rains")


def test_one_name_in_two_files_with_other_predictions_is_two_hypotheses(join):
    pool = join({"v1.csv": "id,pred:m\n1,bug\n", "v2.csv": "id,pred:m\n1,idea\n"})
    assert votes(pool) == {"m (v1)": "bug", "m (v2)": "idea"}


def test_shards_with_no_ids_go_end_to_end_and_keep_their_repeats(join):
    pool = join({"a": "text,pred:m\nUp,bug\nIn,idea\n", "b": "text,pred:m\nUp,idea\nOut,bug\n"})
    assert (pool.texts, votes(pool)) == (["Up", "In", "Up", "Out"], {"m": "bug idea idea bug"})
    assert (pool.ids, pool.has_ids) == (["1", "2", "3", "4"], False)
    shards = {f"m-0000{n}-of-00002.csv": f"text,prediction\nT{n},bug\n" for n in range(2)}
    assert votes(join(shards)) == {"m": "bug bug"}


def test_models_files_with_no_ids_are_joined_on_the_text(join):
    files = {"a.csv": "ask,said\nUp,bug\nIn,idea\n", "b.csv": "ask,said\nIn,bug\nUp,idea\n"}
    pool = join(files, columns={"text": "ask", "prediction": "said"})
    assert (pool.texts, votes(pool)) == (["Up", "In"], {"a": "bug idea", "b": "idea bug"})
    with pytest.raises(TableError, match=r'"ask", "said".*"prediction"'):
        join(files)


def test_two_runs_with_no_ids_are_not_taken_for_shards(join):
    pool = join({"v1.csv": "text,pred:m\nUp,bug\n", "v2.csv": "text,pred:m\nUp,idea\n"})
    assert votes(pool) == {"m (v1)": "bug", "m (v2)": "idea"}


def test_a_file_of_settings_is_left_out_with_a_warning(join):
    pool = join({"a.csv": as_csv(), "config.json": '{"seed": 1}'})
    assert mentions(pool.warnings[0], "config.json", "Left out")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"a": "id,text\n1,Up\n2,In\n", "b": "id,text\n1,Up \n2,Out\n"},
            ['"b"', '"2"', "text", "Out"],
        ),
        ({"a": "id,gold\n1,bug\n", "b": "id,gold\n1,idea\n"}, ['"b"', "gold"]),
        ({"a": "id,text\n1,x\n", "b": "text,pred:m\nx,bug\n"}, ['"b"', "id"]),
        ({"b": "text,pred:m\nx,bug\n", "a": "id,text\n1,x\n"}, ['"a"', "only some"]),
        ({"a": "pred:m\nbug\n", "b": "pred:n\nbug\n"}, ['"b"', "belong together"]),
        ({"a": "text,pred:m\nx,bug\n", "b": "text,pred:n\ny,bug\n"}, ['"b"', "belong together"]),
        ({"a": "id,text\n1,x\n", "b": "id,pred:m\n1,bug\n1,bug\n"}, ['"b"', "line 3", "repeated"]),
        ({"a": "id,text,hypothesis,prediction\n1,x,a,bug\n1,y,b,bug\n"}, ['"1"', "text"]),
        ({"a": "id,hypothesis,prediction\n1,a,bug\n1,a,idea\n"}, ['"1"', '"a"', "two different"]),
        ({"a": "id,hypothesis,prediction\n1,,bug\n"}, ["line 2", "hypothesis is missing"]),
        ({"a": "id,hypothesis,prediction\n1,a,rant\n"}, ['id "1"', "rant"]),
        (
            {"a": "id,hypothesis,prediction\n" + "".join(f"{n},It is {n},bug\n" for n in range(9))},
            ["No item has two rows", "metadata"],
        ),
    ],
)
def test_what_does_not_line_up_is_refused(join, files, words):
    with pytest.raises(TableError) as caught:
        join(files, CLASSES)
    assert mentions(str(caught.value), *words)


NESTED = [
    {"key": {"n": n}, "doc": {"a.b": text, "a": {"b": "no"}}, "out": {"m": [{"text": label}]}}
    for n, (text, label) in enumerate([("Up", "bug"), ("Out", "idea")])
]


@pytest.mark.parametrize("content", [lines(NESTED), pa.Table.from_pylist(NESTED)])
def test_paths_reach_into_nested_data_and_a_key_with_dots_wins(read, refusal, content):
    pool = read(content, columns={"id": "key.n", "text": "doc.a.b", "hypotheses": ["out.m.0.text"]})
    assert (pool.ids, pool.texts) == (["0", "1"], ["Up", "Out"])
    assert votes(pool) == {"out.m.0.text": "bug idea"}
    assert "no header matches" in refusal(content, columns={"text": "doc.c"})


def test_a_header_with_dots_wins_and_a_star_takes_every_key(read):
    record = {"a.b": "Flat", "a": {"b": "Nested"}, "by": {"x": "bug", "y": "idea"}}
    pool = read(json.dumps([record]), columns={"text": "a.b", "hypotheses": ["by.*"]})
    assert (pool.texts, votes(pool)) == (["Flat"], {"by.x": "bug", "by.y": "idea"})


def test_answers_take_paths_too(saved):
    source = saved(lines(NESTED), columns={"item": "key.n", "label": "out.m.0.text"})
    assert [(row.item, row.label) for row in read_answers(source, CLASSES).rows] == [
        ("0", 0),
        ("1", 1),
    ]
