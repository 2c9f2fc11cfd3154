import pytest


def labels(cli, job):
    own = cli("my-answers", job, "--json")["recent"]
    return [(one["label"], one["note"]) for one in reversed(own)]


def test_keys_answer_note_skip_and_undo(cli, job):
    printed = cli("label", job, typed="u\n1\nn\n2 words\n2\ns\n1\nu\n/\npo\nNEG\nq\n2\n").out
    assert labels(cli, job) == [("neg", None), ("pos", "2 words"), ("pos", None), ("neg", None)]
    assert "You gave 4 answers" in printed


def test_a_piped_line_that_is_no_answer_stops_it(cli, job):
    assert "maybe" in cli("label", job, typed="1\nmaybe\n2\n", code=6).err
    assert labels(cli, job) == [("neg", None)]


@pytest.mark.parametrize(("classes", "answer"), [("0,1", "1"), ("a,b", "a"), ("0,1,unsure", "1")])
def test_a_digit_is_its_own_key(cli, tmp_path, classes, answer):
    (tmp_path / "one.csv").write_text(f"text,pred:x,pred:y\nthe item,{classes[:3]}\n")
    job = cli("create", "one.csv", "--classes", classes, "--json")["id"]
    assert "the item" in cli("label", job, typed="1\n").out
    assert labels(cli, job) == [(answer, None)]
