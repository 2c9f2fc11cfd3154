import json
import subprocess
import sys

import numpy as np
import pytest

from tests.files.samples import CLASSES, as_csv, labels, mentions
from ulam.files import ColumnRole, TableError, class_matcher

OWN = "Ticket,Body,GPT-a,gpt-b,m[1],size,truth,team\nt1,Hi,bug,idea,bug,3,idea,web\n"


def test_own_headers_are_mapped(read):
    columns = {
        "id": "ticket",
        "text": " BODY",
        "hypotheses": ["gpt*", "m[1]"],
        "features": "size",
        "gold": "truth",
    }
    pool = read(OWN, columns=columns)
    assert (pool.ids, pool.texts, pool.hypotheses) == (["t1"], ["Hi"], ["GPT-a", "gpt-b", "m[1]"])
    assert (pool.features.tolist(), pool.gold.tolist()) == ([[3]], [1])
    assert pool.metadata == ['{"team": "web"}']
    assert pool.columns[1:3] == [
        ColumnRole("Body", "text", "text"),
        ColumnRole("GPT-a", "hypothesis", "GPT-a"),
    ]


def test_a_glob_leaves_standard_and_mapped_columns_alone(read):
    pool = read("id,body,gold,a,b\n1,Hi,x,x,y\n", columns={"text": "body", "hypotheses": ["*"]})
    assert pool.hypotheses == ["a", "b"]


def test_any_column_can_be_kept_as_metadata(read):
    content = "id,text,pred:a,pred:b,metadata:gold\n1,Hi,x,y,z\n"
    pool = read(content, columns={"hypotheses": ["pred:a"], "metadata": ["text", "pred:b"]})
    assert (pool.texts, pool.hypotheses) == (None, ["a"])
    assert json.loads(pool.metadata[0]) == {"text": "Hi", "pred:b": "y", "gold": "z"}


def test_a_mapping_replaces_the_standard_column(read):
    pool = read("id,key\n1,k\n", columns={"id": "key"})
    assert (pool.ids, pool.metadata) == (["k"], ['{"id": "1"}'])


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        (["id"], ["must be an object"]),
        ({"txt": "Body"}, ['"txt"', "text"]),
        ({"text": ["Body"]}, ["one header"]),
        ({"hypotheses": [1]}, ["list of headers"]),
        ({"text": "bod"}, ['"bod"', '"Body"']),
        ({"hypotheses": ["claude*"]}, ['"claude*"']),
        ({"id": "body", "text": "body"}, ["both id and text"]),
        ({"label": "truth"}, ["gold"]),
    ],
)
def test_bad_mappings_are_refused(refusal, columns, words):
    assert mentions(refusal(OWN, columns=columns), *words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,pred:a\nx,bug\ny,bug\nx,idea\n", ["line 4", "line 2", '"x"']),
        ("id,pred:a\nx,bug\n ,bug\n", ["line 3", "id is missing"]),
        ("id,pred:a,pred:b\nx,bug,rant\ny,praise,bug\n", ["line 2", '"pred:b"', '"rant"']),
        ("id,gold\nx,rant\n", ["line 2", '"gold"', '"rant"']),
        ("id,pred:a,Pred: A\nx,bug,bug\n", ["same name"]),
        ("id,text,Text\nx,a,b\n", ["both called"]),
        ("id,pred:\nx,bug\n", ["needs a name"]),
        ("id,text\nx,a\0b\n", ["line 2", '"text"', "NUL"]),
    ],
)
def test_bad_contents_are_refused_by_place(refusal, content, words):
    assert mentions(refusal(content, CLASSES), *words)


def test_unknown_labels_can_abstain_and_are_counted(read, refusal):
    content = "id,pred:a,pred:b\nx,bug,Sorry\ny,?,?\nz,idea,bug\n"
    pool = read(content, CLASSES, unknown_labels="abstain")
    assert labels(pool) == [["bug", ""], ["", ""], ["idea", "bug"]]
    assert mentions(pool.warnings[0], "3 labels", '2 in "pred:b"', '"Sorry" at line 2')
    assert "rant" in refusal("gold\nrant\n", CLASSES, unknown_labels="abstain")


def test_classes_are_inferred_in_their_usual_spelling_and_order(read):
    spellings = ["BUG", "bug", "bug ", "10", "9.0", "-1", "c10", "c9"]
    pool = read(as_csv([["pred:a"], *([label] for label in spellings)]))
    assert pool.classes == ["-1", "9", "10", "bug", "c9", "c10"]
    assert pool.predictions.ravel().tolist() == [3, 3, 3, 2, 1, 0, 5, 4]
    assert (pool.ids[0], pool.has_ids, pool.texts) == ("1", False, None)


@pytest.mark.parametrize(("count", "dtype"), [(127, np.int8), (1_000, np.int16)])
def test_predictions_are_compact(read, small_blocks, count, dtype):
    rows = [[n, count - 1 - n] for n in reversed(range(count))]
    pool = read(as_csv([["pred:a", "pred:b"], *rows]))
    assert pool.predictions.tolist() == rows
    assert pool.predictions.dtype == dtype
    assert pool.predictions.flags.c_contiguous


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("pred:a,gpt\nbug,idea\nidea,bug\n", 'look like labels: "gpt"'),
        ("text,a,b\nx,1,0\ny,0,0\nz,1,1\n", 'look like labels: "a", "b"'),
        ("body,size\nx,1\n", "No header is one of Ulam's"),
        ("pred:a\nbug\n?\n", 'missing value: "?"'),
        ("pred:a\nbug\nbug!\n", 'punctuation: "bug!"'),
        ("pred:a\n2.25\n7.75\n", "a score"),
        ("pred:a,pred:b\nbug,\n", 'abstain on every item: "b"'),
        ("id,text\na,\nb,x\n", "no text for 1 item"),
        ("id,image\na,C:/cat.png\n", "cannot show"),
        ("id,text\n1.23457E+18,x\n", "been a float"),
        ("id,text\na ,x\n", "outer spaces"),
        ("text,\nx,0\n", "Column 2 has values but no header"),
        ("pred:a,pred:b\n1,0\n,\n0,1\n", "without the empty rows, the first at line 3"),
        ("text\n'@home\n", "apostrophe"),
    ],
)
def test_likely_accidents_get_one_warning(read, content, words):
    [warning] = read(content).warnings
    assert words in warning


def test_images_and_metadata(read):
    pool = read("id,image,team,size\na, https://example.org/a.png ,web,007\nb,,,\n")
    assert pool.images == ["https://example.org/a.png", None]
    assert list(map(json.loads, pool.metadata)) == [{"team": "web", "size": "007"}, {}]


@pytest.mark.parametrize(
    ("label", "index"),
    [
        *[(one, 0) for one in ("1", " 1.0", "1,0", "+1", "1.000000000000000000e+00", "１")],
        ("01", 1),
        ("−1.0", 2),
        ("CAFE\u0301 ", 3),
        ("1.10", 4),
        *[(other, None) for other in ("1.1", "1,000", "001", "1e0", "cafe", "")],
    ],
)
def test_the_rule_for_matching_labels(label, index):
    assert class_matcher(["1", "01", "-1", "café", "1.10"])(label) == index


@pytest.mark.parametrize("classes", [["Bug", "bug "], ["1", "1.0"], ["a", " "]])
def test_classes_that_cannot_be_told_apart_are_refused(classes):
    with pytest.raises(TableError):
        class_matcher(classes)


def test_matching_labels_loads_no_heavy_library():
    code = "import sys, ulam.files.limits; print({'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
