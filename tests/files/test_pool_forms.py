"""Pools as pandas, R, Hugging Face and joins write them."""

import base64
import json
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

from tests.files.samples import CLASSES, as_csv, as_workbook, labels, mentions
from ulam.files import read_answers

PNG = b"\x89PNG\r\n\x1a\n and so on"
URI = "data:image/png;base64," + base64.b64encode(PNG).decode()
FRAME = pd.DataFrame({"text": ["Crash", "Undo"], "pred:a": ["bug", "idea"]}, index=[7, 0])


def in_grids(*rows):
    return pytest.mark.parametrize(
        "content", [as_csv(rows), as_workbook(rows)], ids=["csv", "xlsx"]
    )


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(),
        FRAME.reset_index(names="Unnamed: 0").to_csv(),
        FRAME.reset_index(names="Unnamed: 0").to_json(orient="records"),
        as_workbook([["", *FRAME], *FRAME.itertuples()]),
        FRAME.to_json(),
        FRAME.to_json(orient="split"),
        FRAME.to_parquet(),
        FRAME.set_axis(pd.RangeIndex(7, -1, -7)).to_parquet(),
        FRAME.set_axis(pd.RangeIndex(7, -1, -7, name="id")).to_parquet(),
    ],
    ids=lambda content: type(content).__name__,
)
def test_the_index_is_the_id_where_there_is_no_other(read, content):
    pool = read(content)
    assert (pool.ids, pool.texts, pool.metadata) == (["7", "0"], ["Crash", "Undo"], None)


def test_beside_an_id_the_index_is_nothing(read):
    pool = read(",Unnamed: 0,id,a\n0,0,x,bug\n1,1,y,idea\n", columns={"hypotheses": ["*"]})
    assert (pool.ids, pool.hypotheses, pool.warnings) == (["x", "y"], ["a"], [])


@pytest.mark.parametrize("rows", [2, 300])
def test_an_index_that_repeats_is_no_id(read, small_blocks, rows):
    pool = read(",text\n" + "".join(f"{n},Crash\n" for n in range(rows)) * 2)
    assert (pool.ids[0], pool.ids[-1], pool.has_ids) == ("1", str(2 * rows), False)
    assert "repeats" in pool.warnings[-1]


def test_the_index_names_the_items_of_answers(saved):
    rows = read_answers(saved(",al,bo\n7,bug,idea\n0,,bug\n"), CLASSES).rows
    assert [(row.item, row.annotator) for row in rows] == [("7", "al"), ("7", "bo"), ("0", "bo")]


@in_grids(["t1", "Crash", "bug"], ["t2", "Undo", "bug"])
def test_with_no_header_the_first_row_is_an_item(read, content):
    pool = read(content)
    assert (len(pool.ids), "first row" in pool.warnings[0]) == (2, True)
    pool = read(content, columns={"text": "column 2", "hypotheses": ["column 3"]})
    assert (pool.texts, labels(pool)) == (["Crash", "Undo"], [["bug"], ["bug"]])


@pytest.mark.parametrize(
    "texts",
    [
        ["It crashes when I save", "Undo, please"],
        ["Slow, ugly, and it crashes", "Undo, please"],
        ["Slow, and it also crashes", "Undo, please"],
        ['"Save" does nothing at all', "Fine; thanks", "text"],
        ["保存するとクラッシュします。", "元に戻す"],
    ],
)
def test_one_text_a_line(read, texts):
    assert read("\n".join(texts), header=False).texts == texts
    assert read("\n".join(texts), name="lines.txt").texts == texts


@in_grids(["t1", "Crash", "bug"], ["t2", "Undo", "idea"], ["t3", "Slow", "bug"])
def test_the_user_can_say_that_a_row_like_the_others_is_the_header(read, content):
    assert [column.header for column in read(content, header=True).columns][:2] == ["t1", "Crash"]


@pytest.mark.parametrize(
    "content",
    [
        "sentence\nIt crashes when I save\n",
        "m1,m2\n0,1\n",
        "0,1\n1,1\n",
        "k,v\nx,y\n",
        "Best.-Nr.,What the customer wrote to us,Mistral Small 3 24B\n7,Too slow,bug\n",
        "message,spam\nWin a prize,spam\nSee you at six,ham\n",
    ],
)
def test_headers_of_the_users_own_stay_headers(read, content):
    assert read(content).columns[0].header == content.splitlines()[0].split(",")[0]


def test_optional_fields_may_be_left_off(read, refusal):
    pool = read("id,text,pred:a,gold,shop\nx,Crash,bug\ny,Undo,idea,idea,web\n")
    assert (pool.gold.tolist(), "line 2" in pool.warnings[0]) == ([-1, 1], True)
    assert "line 3" in refusal("id,shop,text\nx,web,Crash\ny,web\n")


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("row_names", [True, False])
def test_tables_from_r(read, separator, row_names):
    rows = [['"id"', '"text"', '"pred:a"'], ['"x"', r'"Say \"hi\" to C:\me"', "NA"]]
    rows += [['"y"', '"Undo, please"', '"idea"']]
    for number in (1, 2) if row_names else ():
        rows[number].insert(0, f'"{number}"')
    pool = read("".join(separator.join(row) + "\n" for row in rows), CLASSES)
    assert (pool.ids, pool.texts) == (["x", "y"], [r'Say "hi" to C:\me', "Undo, please"])
    assert (pool.predictions.tolist(), pool.metadata) == ([[-1], [1]], None)


@pytest.mark.parametrize("separator", ["\t", " "])
def test_tables_from_r_without_quotes(read, separator):
    pool = read("text pred:a\n4 Crash bug\n9 Undo idea\n".replace(" ", separator))
    assert (pool.ids, pool.texts) == (["4", "9"], ["Crash", "Undo"])


@pytest.mark.parametrize(
    "content",
    [
        "id,text,pred:a\n1,Slow,again,bug\n2,Undo,please,idea\n",
        "id\ttext\tpred:a\nx\tSlow\tagain\tbug\ny\tUndo\tplease\tidea\n",
        '"id","text","pred:a"\n"x",Slow,again,bug\n"y",Undo,please,idea\n',
    ],
)
def test_a_separator_in_every_text_is_not_taken_for_row_names(refusal, content):
    assert "line 2" in refusal(content)


REPEATS = [["id", "shop", "pred:a", "ID", "shop", "pred:a"], ["x", "web", "bug", "x", "app", "bug"]]


@pytest.mark.parametrize(
    "content",
    [as_csv(REPEATS), as_workbook(REPEATS), pa.table([[c] for c in REPEATS[1]], REPEATS[0])],
    ids=["csv", "xlsx", "parquet"],
)
def test_a_header_may_repeat_if_it_agrees_or_is_metadata(read, content):
    pool = read(content)
    assert (pool.ids, pool.hypotheses) == (["x"], ["a"])
    assert json.loads(pool.metadata[0]) == {"shop": "web", "shop (column 5)": "app"}


def test_so_may_a_key(read, refusal):
    assert read('[{"id": "x", "id": "x", "ID": "x"}]').ids == ["x"]
    assert "twice" in refusal('[{"id": "x", "id": "y"}]')


@pytest.mark.parametrize("codes", [("0", "1"), ("LABEL_0", "LABEL_1"), ("False", "True")])
def test_codes_beside_names_are_refused_until_they_are_mapped(read, refusal, codes):
    content = "pred:a,pred:svm\nbug,{}\nidea,{}\n".format(*codes)
    assert mentions(refusal(content), '"svm"', "`labels`")
    assert "gold" in refusal(content.replace("pred:svm", "gold"))
    pool = read(content, labels=dict(zip(codes, CLASSES, strict=True)))
    assert labels(pool) == [["bug"] * 2, ["idea"] * 2]


def test_other_names_get_a_warning_but_a_baseline_does_not(read):
    assert "never agree" in read("pred:a,pred:b\nbug,defect\nidea,wish\n").warnings[0]
    assert read("pred:a,pred:b\nbug,other\nidea,other\n").warnings == []


@pytest.mark.parametrize(
    "content",
    [
        pa.table(
            {"image": [{"bytes": PNG, "path": "a.png"}, {"bytes": None, "path": "https://b"}]}
        ),
        as_csv([["image"], [{"bytes": PNG, "path": None}], ["https://b"]]),
        json.dumps([{"image": {"bytes": URI.split(",")[1]}}, {"image": {"src": "https://b"}}]),
    ],
    ids=["parquet", "csv", "json"],
)
def test_embedded_images_become_data_uris(read, content):
    assert read(content).images == [URI, "https://b"]


def test_bytes_are_an_image_only_if_a_browser_shows_them(read, refusal):
    assert read(pa.table({"img": [PNG]}), columns={"image": "img"}).images == [URI]
    assert mentions(refusal(pa.table({"image": [b"II*\0\xff"]})), "row 1", "no format")


def test_class_labels_have_their_names(read):
    label = {"_type": "ClassLabel", "names": ["idea", "bug"]}
    notes = {"info": {"features": {"gold": label, "tags": {"_type": "List", "feature": label}}}}
    table = pa.table({"gold": [1, -1, 0], "tags": [[0, 1], [], []]})
    table = table.replace_schema_metadata({"huggingface": json.dumps(notes)})
    pool = read(table, CLASSES)
    assert (pool.gold.tolist(), pool.metadata[0]) == ([0, -1, 1], '{"tags": ["idea", "bug"]}')
    assert read(table, ["0", "1"]).gold.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    "content",
    [
        pa.table({"e": [[1, 0.5], [3, 4]]}),
        '{"e": [1, 0.5]}\n{"e": [3, 4]}',
        "e\n[1.  0.5]\n[3 4]\n",
    ],
    ids=["parquet", "json", "csv"],
)
def test_a_list_is_so_many_features(read, content):
    pool = read(content, columns={"features": ["e"]})
    assert (pool.feature_names, pool.features.tolist()) == (["e.0", "e.1"], [[1, 0.5], [3, 4]])


def test_lists_of_features_are_of_one_length(refusal):
    assert "line 2" in refusal('{"feature:e": [1, 2]}\n{"feature:e": [3]}')


def test_a_zone_that_the_system_lacks_does_no_harm(read):
    kind, noon = pa.timestamp("ms", "Mars/Olympus"), datetime(2025, 1, 2, 12, tzinfo=UTC)
    when = pa.array([int(noon.timestamp() * 1000)]).cast(kind)
    inner = pa.StructArray.from_arrays([when], ["at"])
    kept = json.loads(read(pa.table({"text": ["x"], "at": when, "log": inner})).metadata[0])
    assert datetime.fromisoformat(kept["at"]) == datetime.fromisoformat(kept["log"]["at"]) == noon


@pytest.mark.parametrize("start", ["", "\ufeff\n", '<?xml version="1.0"?>\n<!-- A logo -->\n'])
def test_an_svg_is_called_one(refusal, start):
    assert "SVG" in refusal(start + '<svg width="9"><path d="M0,0"/></svg>')


def test_a_path_leads_into_json_inside_a_cell(read):
    content = as_csv([["doc"], ['{"body": ["Crash"]}']])
    assert read(content, columns={"text": "doc.body.0"}).texts == ["Crash"]
