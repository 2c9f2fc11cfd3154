import json

import numpy as np
import pytest

from tests.files.samples import as_csv, mentions


def column(cells, separator):
    return as_csv([["id", "feature:x"], *enumerate(cells)], delimiter=separator)


@pytest.mark.parametrize(
    ("cells", "separator", "decimal", "numbers"),
    [
        (["1.234", " 2e3", "-.5", "+7"], ",", None, [1.234, 2000, -0.5, 7]),
        (["1,5", "2,250", "3"], ";", None, [1.5, 2.25, 3]),
        (["1.234,5", "1\u202f000,25", "1.000.000"], ";", None, [1234.5, 1000.25, 1e6]),
        (["1,234.5", "1'000", "1,000,000"], ",", None, [1234.5, 1000, 1e6]),
        (["−2", "(3.5)", "１２", "TRUE", "false"], ",", None, [-2, -3.5, 12, 1, 0]),
        (["", "NA", "NaN", "#N/A", "1"], ",", None, [np.nan] * 4 + [1]),
        (["1,234", "0.5"], ",", ".", [1234, 0.5]),
        (["1,234"], ";", ",", [1.234]),
        (["1.234"], ";", ",", [1234]),
        (["1.234", "0.5"], ";", None, [1.234, 0.5]),
    ],
)
def test_numbers_as_people_write_them(read, cells, separator, decimal, numbers):
    pool = read(column(cells, separator), decimal=decimal)
    np.testing.assert_array_equal(pool.features.ravel(), numbers)


@pytest.mark.parametrize(
    ("cells", "separator", "words"),
    [
        (["7", "1,234"], ",", ["line 3", '"1,234"', "`decimal`"]),
        (["7", "1.234"], ";", ["line 3", '"1.234"', "`decimal`"]),
        (["1,5", "1.234"], ";", ["line 2", "line 3", "`decimal`"]),
        (["1,234", "0.5"], ",", ["line 2", "line 3", "`decimal`"]),
        (["1", "About 5"], ",", ["line 3", '"feature:x"', '"About 5"']),
        (["1 2"], ",", ["not a number"]),
        (["5²"], ",", ["not a number"]),
        (["inf"], ",", ["line 2", "infinite"]),
    ],
)
def test_doubtful_numbers_are_refused(refusal, cells, separator, words):
    assert mentions(refusal(column(cells, separator)), *words)


def test_marks_are_compared_across_the_whole_file(refusal, small_blocks):
    assert "line 102" in refusal(column(["1.234", *["1"] * 99, "0,5"], ";"))


def test_a_decimal_comma_does_not_change_json_numbers(read):
    content = json.dumps([{"feature:x": 1.234}, {"feature:x": "2,5"}])
    assert read(content, decimal=",").features.ravel().tolist() == [1.234, 2.5]
