import datetime

import pytest

from tests.files.samples import CLASSES, as_workbook, mentions
from ulam.files import AnswerRow, TableError, read_answers


def test_own_headers_and_loose_spelling(saved):
    content = "Ticket;Who;Verdict;Why\n007; Zoe\u0308;BUG;slow, too\n\n7;Zoë;;\n"
    columns = {"item": "ticket", "annotator": "who", "label": "verdict", "note": "why"}
    answers = read_answers(saved(content, columns=columns), CLASSES)
    assert answers.rows == [
        AnswerRow("007", "Zoë", 0, "slow, too", place="line 2"),
        AnswerRow("7", "Zoë", None, place="line 4"),
    ]
    assert mentions(answers.warnings[0], "skips", "line 4")


def test_ids_and_labels_alone_will_do(saved):
    answers = read_answers(saved("id,label,probability\na,idea,0.9\n"), CLASSES)
    assert answers.rows == [AnswerRow("a", "imported", 1, place="line 2")]
    assert mentions(" ".join(answers.warnings), '"imported"', '"probability"')


def test_a_sheets_times_are_in_utc(saved):
    rows = [["Item", "Label", "Answered at", "Seconds"], [1, "bug", datetime.date(1970, 1, 2), 1.5]]
    [row] = read_answers(saved(as_workbook(rows)), CLASSES).rows
    assert (row.item, row.answered_at, row.seconds) == ("1", 86_400, 1.5)


def test_unknown_labels_can_be_skips(saved):
    answers = read_answers(saved("item,label\na,Sorry\n", unknown_labels="abstain"), CLASSES)
    assert answers.rows[0].label is None
    assert mentions(answers.warnings[0], "1 label", "skips", '"Sorry"')


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("item,label\n", ["empty"]),
        ("item,verdict\na,bug\n", ['"label"', '"verdict"', "`columns`"]),
        ("item,label\na,bug\nb,rant\n", ["line 3", '"label"', '"rant"']),
        ("item,label\n,bug\n", ["line 2", "item is missing"]),
        ("item,annotator,label\na,,bug\n", ["line 2", "annotator is missing"]),
        ("item,label,answered_at\na,bug,01/02/2025\n", ["line 2", "`dates`"]),
        ("item,label,answered_at\na,bug,4532.5\n", ["line 2", "ISO 8601"]),
        ("item,label,seconds\na,bug,-1\n", ["line 2", '"seconds"']),
        ("item,label,note_vector\na,bug,[NaN]\n", ["line 2", "list of numbers"]),
        pytest.param(f"item,label,note\na,bug,{'x' * 20_001}", ["20,000"], id="long note"),
        pytest.param(f'item,label,note_vector\na,bug,"{[0] * 4_097}"', ["4,096"], id="long vector"),
        ("item,label,excluded\na,bug,perhaps\n", ["line 2", '"perhaps"']),
    ],
)
def test_bad_answers_are_refused_by_place(saved, content, words):
    with pytest.raises(TableError) as caught:
        read_answers(saved(content), CLASSES)
    assert mentions(str(caught.value), *words)
