"""What can be said of a file's columns, so that a user can map them."""

import json

from ulam.files import Source, read_headers, read_pool


def source(tmp_path, content, **options):
    (path := tmp_path / "file").write_text(content)
    return Source(path, **options)


def test_a_refused_table_still_gives_its_headers(tmp_path):
    assert read_headers(source(tmp_path, "id,pred:a,rater\n1,x,\n1,y,someone\n")) == [
        ("id", "id", ["1", "1"]),
        ("pred:a", "hypothesis", ["x", "y"]),
        ("rater", "metadata", [None, "someone"]),
    ]


def test_tasks_give_the_keys_of_their_data_and_broken_text_is_sendable(tmp_path):
    tasks = [{"data": {"text": "cut \ud83d" + "x" * 200}, "annotations": []}]
    [text] = [one for one in read_headers(source(tmp_path, json.dumps(tasks))) if one[1] == "text"]
    assert text == ("text", "text", ["cut ?" + "x" * 95])


def test_only_a_mapped_column_loses_its_warning(tmp_path):
    table = "id,pred:a,seen,unseen\n1,x,x,y\n2,y,y,x\n"
    pool = read_pool(source(tmp_path, table, columns={"metadata": ["seen"]}))
    assert any('look like labels: "unseen".' in warning for warning in pool.warnings)


def test_many_classes_are_a_warning_only_where_one_column_brings_them(tmp_path):
    def warnings(third):
        rows = (f"{n},c{n % 40},c{n * 3 % 40},{third(n)}\n" for n in range(200))
        pool = read_pool(source(tmp_path, "id,pred:a,pred:b,pred:c\n" + "".join(rows)))
        return [warning for warning in pool.warnings if "classes, because" in warning]

    assert warnings(lambda n: f"c{n % 45}") == []
    [warning] = warnings(lambda n: f"day {n}")
    assert "240 classes" in warning and 'of "c".' in warning
