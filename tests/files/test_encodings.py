import json

import pytest

from tests.files.samples import as_csv, mentions

FILLER = ["plain words"] * 99
WRITERS = {
    "csv": lambda texts: as_csv([["id", "text"], *enumerate(texts)]),
    "tsv": lambda texts: as_csv([["id", "text"], *enumerate(texts)], delimiter="\t"),
    "json": lambda texts: json.dumps([{"text": text} for text in texts], ensure_ascii=False),
    "jsonl": lambda texts: "\n".join(json.dumps({"text": t}, ensure_ascii=False) for t in texts),
}
UNICODE = [
    "Paid 9€ for tea",
    "It fell −3",
    "in\u200bvisible",
    "\x1b[1m\x02é",
    "<meta charset=cp1252>é",
]


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("text", UNICODE)
def test_valid_utf_8_is_read_as_such_wherever_it_stands(read, small_blocks, write, text):
    for texts in [text], [text, *FILLER], [*FILLER, text]:
        pool = read(write(texts))
        assert (pool.texts, pool.encoding, pool.warnings) == (texts, "utf-8", [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Très bien", "cp1252"),
        ("Děkuji, vše v pořádku", "cp1250"),
        ("Çok güzel değil", "cp1254"),
        ("Очень хороший чайник", "cp1251"),
        ("今天的天气很好", "gb18030"),
        ("今日はいい天気です", "cp932"),
    ],
)
def test_a_code_page_is_refused_until_it_is_named(read, refusal, small_blocks, text, encoding):
    content = WRITERS["csv"]([*FILLER, text]).encode(encoding)
    assert mentions(refusal(content), "line 101", "`encoding`")
    pool = read(content, encoding=encoding)
    assert (pool.texts[-1], pool.warnings) == (text, [])


def test_a_byte_order_mark_outranks_the_encoding_that_is_given(read):
    assert read("text\nTrès\n".encode("utf-8-sig"), encoding="cp1252").texts == ["Très"]


def test_utf_16_with_no_mark_is_asked_for_and_then_read(read, refusal):
    content = "id,text\n1,天気\n".encode("utf-16-le")
    assert "encoding" in refusal(content)
    assert read(content, encoding="utf-16-le").texts == ["天気"]


@pytest.mark.parametrize("rows", [1, 50_000])
def test_a_wrong_encoding_is_refused_by_line(refusal, rows):
    content = b"text\n" + b"a\n" * rows + b"caf\xe9\nb\n"
    assert mentions(refusal(content, encoding="utf-8"), f"line {rows + 2}:", "encoding")


@pytest.mark.parametrize("name", ["klingon", "zlib", "rot13", "a\0b"])
def test_only_text_encodings_are_accepted(refusal, name):
    assert "no encoding" in refusal("id\n1\n", encoding=name)
