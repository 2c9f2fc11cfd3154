import csv

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.files.samples import CLASSES, HEADER, ROWS, as_csv, labels, mentions, table

CLEAN = as_csv()
SAME_AS_CLEAN = {
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "bars": as_csv(delimiter="|"),
    "excel's hint": "sep=;\r\n" + as_csv(delimiter=";"),
    "excel's quoted hint": '"sep=^"\n' + as_csv(delimiter="^"),
    "windows line ends": as_csv(lineterminator="\r\n"),
    "old mac line ends": as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no last line end": CLEAN.rstrip(),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "space after separators": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "typed header": as_csv([[" Id", "TEXT ", "Pred: rules", "PRED :llm "], *ROWS]),
    "typed labels": CLEAN.replace(",bug", ", BUG ").replace(",idea", ",Ｉdea"),
    "empty rows": "\n" + as_csv([HEADER, [], ROWS[0], [" "], [""] * 4, *ROWS[1:], ["", ""]]),
    "empty columns": as_csv([["", *row[:2], "", *row[2:], ""] for row in (HEADER, *ROWS)]),
    "separators past the header": as_csv([HEADER, *([*row, "", ""] for row in ROWS)]),
}
SAME_WITH_A_WARNING = {
    "title": ("Triage, week 9\n\n" + CLEAN, "Triage"),
    "export details": ("ID,7731\nOwner,support\n" + CLEAN, "2 rows above"),
    "group names": ("item,item,models,models\n" + CLEAN, "line 2"),
    "joined files": (as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]), "repeat the header"),
    "totals": (CLEAN + "Total,,4,3\n", "totals at line 7"),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_ways_of_saving_give_the_same_pool(read, content):
    pool = read(content, CLASSES)
    assert table(pool) == [HEADER, *ROWS]
    assert (pool.warnings, pool.metadata) == ([], None)


@pytest.mark.parametrize(
    ("content", "words"), SAME_WITH_A_WARNING.values(), ids=SAME_WITH_A_WARNING
)
def test_what_is_left_out_or_guessed_is_reported(read, content, words):
    pool = read(content, CLASSES)
    assert table(pool) == [HEADER, *ROWS]
    [warning] = pool.warnings
    assert words in warning


def test_an_item_called_total_is_kept(read):
    assert read("id,text,pred:a\nx,one,1\ntotal,two,0\n").ids == ["x", "total"]


def test_a_row_of_data_is_not_taken_for_the_header(read):
    pool = read("file,first,second\nscan,text,image\nmemo,text,text\n")
    assert [column.header for column in pool.columns] == ["file", "first", "second"]


def test_a_title_is_skipped_above_headers_of_the_users_own(read):
    pool = read("Week 9\nticket;body\nt1;Hello, you\n", columns={"text": "body"})
    assert pool.texts == ["Hello, you"]


def test_one_column_may_hold_commas(read):
    assert read("text\nWell, no\nYes\n").texts == ["Well, no", "Yes"]


def test_tabs_without_quoting_keep_their_quotes(read, small_blocks):
    texts = ['"Whole"', *["filler " * 9] * 9, '"Best" pizza', '"Never closed', 'a 5" nail']
    pool = read("id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert pool.texts == texts


def test_a_quote_inside_a_bare_cell_is_text(read):
    assert read('id,text\n1,a 5" nail\n2,"x,y"\n').texts == ['a 5" nail', "x,y"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1,Slow, again,bug\n", ["line 2", "4 fields", "comma"]),
        ('1,"a\nb",bug\n\n2,short\n', ["line 5", "2 fields", '"pred:a"']),
        ('1,"Never closed,bug\n2,"Fine",bug\n', ["line 2", "not closed"]),
        ('1,"Best" pizza,bug\n', ["line 2", "not closed"]),
        ('1,fine,bug\n2,cut,"bu', ["line 3", "not closed"]),
    ],
)
def test_broken_rows_are_refused_by_line(refusal, rows, words):
    assert mentions(refusal("id,text,pred:a\n" + rows), *words)


@pytest.mark.parametrize("content", ["", "\n \n", ",,\n", "id,text\n", "id,text\n,\n", "[]"])
def test_empty_tables_are_refused(refusal, content):
    assert "empty" in refusal(content)


def test_other_kinds_of_file_are_named(refusal):
    assert "gzip" in refusal(b"\x1f\x8b\x08\x00")
    assert ".xls" in refusal(b"\xd0\xcf\x11\xe0\xa1\xb1")


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    texts=st.lists(st.text(' ,;\t"\n\ré😀x', max_size=60), min_size=1, max_size=25),
    separator=st.sampled_from(",;\t"),
    padding=st.sampled_from([[], [""]]),
)
def test_any_text_survives_and_errors_keep_their_line(
    read, refusal, small_blocks, texts, separator, padding
):
    rows = [[f"i{n}", text, "bug", *padding] for n, text in enumerate(texts)]
    content = as_csv([HEADER[:3], *rows], delimiter=separator, lineterminator="\r\n")
    pool = read(content, CLASSES, encoding="utf-8")
    assert (pool.texts, labels(pool)) == (texts, [["bug"]] * len(texts))
    if not any("\r" in text for text in texts):
        line = content.count("\n") + 1
        wrong = content + separator.join(["last", "x", "other"])
        assert f"line {line} " in refusal(wrong, CLASSES, encoding="utf-8")


def test_a_bare_quote_does_not_cut_a_later_cell_at_a_blocks_end(read, small_blocks):
    long = "line\n" * 200
    assert read(f'id,text\n1,5" nail\n2,"{long}"\n3,x\n').texts == ['5" nail', long, "x"]
