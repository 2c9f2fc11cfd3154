import pytest

from tests.files.samples import CLASSES, as_csv, mentions, votes


def column(*outputs):
    return as_csv([["id", "pred:m"], *enumerate(outputs)])


@pytest.mark.parametrize(
    "output",
    ["Bug.", " bug\n", '"bug"', "'Bug.'", "**Bug**.", "_bug_", "`bug`", "“bug”", "***bug***"],
)
def test_what_surrounds_a_label_is_ignored(read, output):
    assert votes(read(column(output), CLASSES)) == {"m": "bug"}
    assert read(column(output, output, "bug")).classes == ["bug"]


@pytest.mark.parametrize(
    "output", ["not bug", "bug or idea", "It is a bug.", "bug?", "bug...", "*bug"]
)
def test_a_class_is_never_picked_out_of_more(read, output):
    pool = read(column(output, output, "idea"), CLASSES, unknown_labels="abstain")
    assert (votes(pool), pool.unread) == ({"m": "- - idea"}, {"m": [(output, 2)]})


@pytest.mark.parametrize("marker", ["NA", "N/A", "null", "NaN", "<NA>", "#N/A", "None"])
def test_a_missing_marker_abstains_unless_it_is_a_class(read, marker):
    content = column("bug", marker, "idea")
    for pool in read(content), read(content, CLASSES):
        assert (votes(pool), marker in pool.warnings[0]) == ({"m": "bug - idea"}, True)
    assert votes(read(content, [*CLASSES, marker])) == {"m": f"bug {marker} idea"}


def test_a_list_of_one_label_is_that_label(read, refusal):
    assert votes(read(column("['bug']", '["idea"]', "[]", "('bug',)", "[1]"))) == {
        "m": "bug idea - bug 1"
    }
    assert votes(read('[{"pred:m": ["bug"]}, {"pred:m": []}]')) == {"m": "bug -"}
    assert "one label" in refusal(column("['bug', 'idea']"))


def test_classes_may_themselves_have_stops_and_stars(read):
    classes = ["*", "**", "***", "U.S."]
    assert read(column(*classes)).classes == classes
    assert votes(read(column("no.", "no"), ["no", "no."])) == {"m": "no. no"}


def test_the_pattern_is_applied_and_then_the_labels(read):
    outputs = ["Verdict: **YES**.", "Well.\nVerdict: 0", "idea", "Verdict: pass", "Unsure"]
    options = {"extract": r"Verdict: (\S+)", "labels": {"yes": "bug", "0": "idea", "pass": None}}
    pool = read(column(*outputs), CLASSES, unknown_labels="abstain", **options)
    assert (votes(pool), pool.unread) == ({"m": "bug idea idea - -"}, {"m": [("Unsure", 1)]})


def test_a_join_applies_each_only_once(join):
    files = {"a.csv": "id,prediction\n1,xxbug\n2,xidea\n", "b.csv": "id,gold\n1,bug\n"}
    labels = {"xbug": "idea", "idea": "bug"}
    assert votes(join(files, CLASSES, extract="x(.*)", labels=labels)) == {"a": "idea bug"}


def test_a_pattern_that_would_backtrack_for_ever_ends(read):
    pool = read(column("a" * 50_000 + "!"), CLASSES, extract="^(a+)+$", unknown_labels="abstain")
    assert votes(pool) == {"m": "-"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"extract": "(?<=a)b"}, ["`extract`", "look-arounds"]),
        ({"extract": "("}, ["`extract`"]),
        ({"extract": "a" * 1_001}, ["1,000"]),
        ({"labels": {"yes": "rant"}}, ["`labels`", "rant"]),
        ({"labels": {"yes": ["bug"]}}, ["`labels`", "one class"]),
        ({"labels": {"yes": "bug", "YES": "idea"}}, ["`labels`", "two classes"]),
    ],
)
def test_bad_options_are_refused(refusal, options, words):
    assert mentions(refusal(column("bug"), CLASSES, **options), *words)
