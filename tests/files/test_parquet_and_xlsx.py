import contextlib
import datetime
import decimal
import io
import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from openpyxl.styles import Font

from tests.files.samples import (
    CLASSES,
    HEADER,
    RECORDS,
    ROWS,
    as_csv,
    as_workbook,
    labels,
    mentions,
    table,
)
from ulam.files import TableError


def test_frames_read_like_their_csv(read):
    frame = pd.DataFrame(
        {
            "id": [12345678901.0, 7, 8],
            "text": ["a", None, "NA"],
            "pred:int": [1, 0, 1],
            "pred:float": np.array([1, np.nan, 0], np.float32),
            "pred:category": pd.Categorical(["1", "0", None]),
            "pred:null": [None] * 3,
            "feature:x": [0.1, np.nan, 1e-12],
            "feature:flag": [True, False, True],
        },
        index=[5, 3, 9],
    )
    expected = read(frame.to_csv(index=False))
    pl.from_pandas(frame).write_parquet(from_polars := io.BytesIO())
    for content in frame.to_parquet(), from_polars.getvalue():
        pool = read(content)
        assert (pool.ids, pool.metadata) == (["12345678901", "7", "8"], None)
        assert (pool.texts, labels(pool)) == (expected.texts, labels(expected))
        np.testing.assert_array_equal(pool.features, expected.features)


@pytest.mark.parametrize("classes", [None, CLASSES])
def test_coded_columns_give_their_labels_and_not_their_unused_categories(read, classes):
    rows = np.random.default_rng(0).choice([*CLASSES, ""], size=(3_000, 3)).tolist()
    frame = pd.DataFrame(rows, columns=["pred:a", "pred:b", "team"]).replace("", None)
    frame["pred:b"] = pd.Categorical(frame["pred:b"], ["unused", "idea", "bug"], ordered=True)
    frame["text"] = frame["team"]
    pool = read(frame.to_parquet(row_group_size=1_000), classes)
    assert (pool.classes, labels(pool)) == (CLASSES, [row[:2] for row in rows])
    assert pool.texts == [row[2] for row in rows]
    assert [json.loads(one).get("team", "") for one in pool.metadata] == pool.texts


def test_any_parquet_type_can_be_metadata(read):
    row = {
        "id": b"a",
        "day": datetime.date(2025, 3, 1),
        "at": datetime.datetime(2025, 3, 1, 8, tzinfo=datetime.UTC),
        "price": decimal.Decimal("1.50"),
        "raw": b"\xff",
        "nested": {"tags": ["x"], "on": datetime.date(2025, 3, 2)},
    }
    pool = read(pa.Table.from_pylist([row]))
    assert pool.ids == ["a"]
    assert json.loads(pool.metadata[0]) == {
        "day": "2025-03-01",
        "at": "2025-03-01T08:00:00.000000+00:00",
        "price": "1.50",
        "raw": "/w==",
        "nested": {"tags": ["x"], "on": "2025-03-02"},
    }


def test_parquet_errors_name_the_row(refusal):
    assert mentions(refusal(pa.table({"pred:a": ["bug", "rant"]}), CLASSES), "row 2", "rant")
    assert mentions(refusal(pa.table({"text": [b"\xff"]})), "row 1", '"text"')


def test_a_sheet_with_a_title_and_margins(read, refusal):
    rows = [[], [None, "Triage"], [], *([None, *row] for row in (HEADER, ROWS[0], [], *ROWS[1:]))]
    workbook = as_workbook(rows)
    workbook.active["XFD1048576"].font = Font(bold=True)
    assert table(read(workbook, CLASSES)) == [HEADER, *ROWS]
    assert mentions(refusal(workbook, ["bug", "other"]), "row 7", '"pred:rules"')


def test_cells_keep_their_values(read):
    rows = [
        ["id", "pred:a", "feature:x", "weight"],
        [7, 1, 0.1234567890123456, 1e-12],
        ["007", "1.0", 1e-12, "007"],
    ]
    pool = read(as_workbook(rows))
    assert (pool.ids, pool.classes) == (["7", "007"], ["1"])
    assert pool.features.ravel().tolist() == [0.1234567890123456, 1e-12]
    assert pool.metadata == ['{"weight": "1e-12"}', '{"weight": "007"}']


def test_ids_too_long_for_a_spreadsheets_numbers_are_reported(read):
    assert "15 digits" in read(as_workbook([["id"], [1234567890123450000]])).warnings[0]


@pytest.mark.parametrize(
    ("cell", "words"), [("#REF!", ["row 3", '"#REF!"']), ("=C2", ["cell C3", "no saved value"])]
)
def test_failed_formulas_do_not_pass_for_abstentions(refusal, cell, words):
    rows = [[None, "id", "pred:a"], [None, "x", "bug"], [None, "y", cell]]
    assert mentions(refusal(as_workbook(rows), CLASSES), *words)


def test_the_sheet_with_the_table_is_found_or_named(read, refusal):
    workbook = as_workbook()
    workbook.active.title = "Data"
    workbook.create_sheet("Blank", 0)
    workbook.create_sheet("Read me", 0).append(["About this file"])
    workbook.create_sheet("More").append(["id"])
    workbook["More"].append(["z"])
    pool = read(workbook)
    assert table(pool) == [HEADER, *ROWS]
    assert 'sheet "Data"' in pool.warnings[0]
    assert read(workbook, sheet="more").ids == ["z"]
    assert '"Read me"' in refusal(workbook, sheet="Nope")


@pytest.mark.parametrize(
    "content",
    [pa.Table.from_pylist(RECORDS), as_workbook(), as_csv(), json.dumps(RECORDS)],
    ids=["parquet", "xlsx", "csv", "json"],
)
def test_damage_is_refused_and_never_crashes(saved, read, content):
    whole, random_ = saved(content).path.read_bytes(), random.Random(0)
    assert table(read(whole)) == [HEADER, *ROWS]
    with pytest.raises(TableError):
        read(whole[:-9])
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[random_.randrange(len(whole))] = random_.randrange(256)
        with contextlib.suppress(TableError):
            read(bytes(damaged))
