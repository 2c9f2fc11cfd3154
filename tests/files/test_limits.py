import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

from tests.files.samples import as_workbook, mentions
from ulam.files import TooLarge, limits, read_pool

# In a process of its own, so that the peak is this file's alone.
MEASURE = """
import pathlib, sys
from ulam.files import Source, TooLarge, read_pool
for path in sys.argv[1:]:
    try:
        read_pool(Source(pathlib.Path(path)))
        sys.exit(f"{path} was accepted")
    except TooLarge:
        pass
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def hypotheses(count):
    return ",".join(f"pred:{n}" for n in range(count)) + "\n" + ",".join("1" * count) + "\n"


PAST_A_LIMIT = {
    "MAX_ROWS": lambda limit: "pred:a\n" + "1\n" * (limit + 1),
    "MAX_COLUMNS": lambda limit: hypotheses(limit + 1),
    "MAX_HYPOTHESES": lambda limit: hypotheses(limit + 1),
    "MAX_CLASSES": lambda limit: "pred:a\n" + "\n".join(map(str, range(limit + 1))),
    "MAX_NAME_LENGTH": lambda limit: "pred:a\n" + "x" * (limit + 1),
    "MAX_ID_LENGTH": lambda limit: "id\n" + "x" * (limit + 1),
    "MAX_TEXT_LENGTH": lambda limit: "text\n" + "é" * (limit + 1),
    "MAX_IMAGE_LENGTH": lambda limit: "image\n" + "x" * (limit + 1),
    "MAX_ROW_LENGTH": lambda limit: 'id,text\n1,"' + "x" * (2 * limit),
    "MAX_NESTING": lambda limit: '{"id": 1, "m": ' + "[" * (limit + 1) + "]" * (limit + 1) + "}",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_the_refusal_states_the_limit(refusal, name):
    limit = getattr(limits, name)
    assert f"{limit:,}" in refusal(PAST_A_LIMIT[name](limit), kind=TooLarge)


@pytest.mark.parametrize("name", ["MAX_CLASSES", "MAX_ID_LENGTH", "MAX_TEXT_LENGTH", "MAX_NESTING"])
def test_the_limit_itself_is_allowed(read, name):
    assert read(PAST_A_LIMIT[name](getattr(limits, name) - 1)).ids


def test_a_huge_file_is_refused_unread(saved):
    source = saved("id\n")
    with source.path.open("r+b") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(TooLarge, match="bytes"):
        read_pool(source)


def test_endless_nesting_is_refused(refusal):
    assert "nesting" in refusal('[{"m": ' + "[" * 200_000, kind=TooLarge)


def test_long_metadata_is_refused_by_column(refusal):
    content = json.dumps([{"id": "a", "m": "x", "log": "x" * limits.MAX_TEXT_LENGTH}])
    assert mentions(refusal(content, kind=TooLarge), "record 1", '"log"')


def packed(table, **options):
    parquet.write_table(table, file := io.BytesIO(), store_schema=False, **options)
    return file.getvalue()


def rewritten(members):
    as_workbook().save(original := io.BytesIO())
    with (
        zipfile.ZipFile(original) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name, content in ({name: old.read(name) for name in old.namelist()} | members).items():
            new.writestr(name, content)
    return file.getvalue()


def sheet(rows):
    return {"xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>"}


def expanding_files():
    repeated = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 500_000])
    yield packed(pa.table({"text": repeated}))
    yield packed(pa.table({"m": pa.ListArray.from_arrays([0, len(repeated)], repeated)}))
    yield packed(pa.table({"m": pa.StructArray.from_arrays([repeated], ["inner"])}))
    late = pa.DictionaryArray.from_arrays(pa.array([None, 0, *[1] * 200_000]), ["a", "x" * 15_000])
    yield packed(pa.table({"text": late}))
    short = pa.repeat("a", len(repeated))
    for columns in ([repeated, short], [short, repeated]):
        yield packed(pa.Table.from_arrays(columns, ["m", "m"]))
    yield packed(pa.table({"text": pa.nulls(limits.MAX_ROWS + 1, pa.string())}))
    yield packed(pa.table({"text": ["x" * 40_000_000]}), compression="zstd")
    corner = as_workbook()
    corner.active["XFD1048576"] = "x"
    yield corner
    yield rewritten(sheet(" " * 30_000_000))
    cell = "<c><v>1</v></c>"
    yield rewritten(sheet(f'<row>{cell * 9_000}</row><row r="900000">{cell}</row>'))
    shared = {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 500_000}</t></si></sst>"}
    yield rewritten(shared | sheet('<row><c t="s"><v>0</v></c></row>' * 50_000))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_small_files_that_expand_hugely_are_refused_in_bounded_memory(saved):
    paths = [saved(content).path for content in expanding_files()]
    assert max(path.stat().st_size for path in paths) < 200_000
    peak_kilobytes = int(subprocess.check_output([sys.executable, "-c", MEASURE, *paths]))
    assert peak_kilobytes < 400_000


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "files.md").read_text()
    stated = set(re.findall(r"[\d,]*\d(?: GiB)?", manual.partition("## Limits")[2]))
    for name, limit in vars(limits).items():
        if name.startswith("MAX_"):
            assert {f"{limit:,}", f"{limit / 2**30:g} GiB"} & stated, name
