import json
from dataclasses import replace

import pytest

from tests.files.samples import CLASSES, HEADER, ROWS, choice, labels, mentions, table
from ulam.files import AnswerRow, read_answers

NOTE = {"from_name": "why", "type": "textarea", "value": {"text": ["It crashes", "twice"]}}
ANNOTATED = [
    {
        "id": 31,
        "data": {"text": "Crash", "team": "web"},
        "annotations": [
            {
                "completed_by": {"id": 4, "email": "a@example.org"},
                "result": [NOTE, choice("Idea")],
                "lead_time": 2.5,
                "created_at": "1970-01-01T00:01:00.500000Z",
            },
            {"completed_by": 5, "was_cancelled": True, "result": []},
            {"result": [choice("bug")]},
            {"completed_by": 6, "result": []},
        ],
    }
]


def task(*results, **parts):
    predictions = [{"model_version": "m", "result": list(results)}]
    return json.dumps([{"data": {"id": "a"}, "predictions": predictions, **parts}])


def test_each_model_version_is_a_hypothesis(read):
    tasks = [
        {
            "id": number,
            "data": {"id": id, "text": text},
            "predictions": [
                {"model_version": name, "result": [choice(label)]}
                for name, label in (("rules", rules), ("llm", llm))
                if label
            ],
        }
        for number, (id, text, rules, llm) in enumerate(ROWS)
    ]
    for content in json.dumps(tasks), "\n".join(map(json.dumps, tasks)):
        pool = read(content, CLASSES)
        assert (table(pool), pool.format) == ([HEADER, *ROWS], "label-studio")


def test_annotations_are_answers(read, saved):
    expected = [
        AnswerRow("31", "a@example.org", 1, "It crashes\ntwice", None, 2.5, 60.5, place="task 1"),
        AnswerRow("31", "5", None, place="task 1"),
        AnswerRow("31", "label-studio-3", 0, place="task 1"),
    ]
    pool = read(json.dumps(ANNOTATED))
    assert (pool.classes, pool.answers) == (["bug", "Idea"], expected)
    assert "1 annotation with no choice" in pool.warnings[0]
    assert read_answers(saved(json.dumps(ANNOTATED)), CLASSES).rows == [
        replace(row, text="Crash") for row in expected
    ]


def test_answers_do_not_need_the_predictions(saved):
    content = json.dumps([{**ANNOTATED[0], "predictions": [8, 9]}])
    assert len(read_answers(saved(content), CLASSES).rows) == 3


def test_one_of_several_controls_can_be_picked(read, refusal):
    content = task(choice("high", "urgency"), choice("bug"))
    assert mentions(refusal(content), "task 1", '"urgency"', '"kind"', "`columns`")
    assert labels(read(content, columns={"label": "kind"})) == [["bug"]]
    assert "from_name" in refusal(content, columns={"label": "sort"})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (task(predictions=[8, 9]), ["predictions are only ids"]),
        (task(annotations=[8]), ["annotations are only ids"]),
        (task({"type": "rectanglelabels"}), ['"rectanglelabels"']),
        (task({"type": "choices", "value": {"choices": CLASSES}}), ["one label"]),
        (task({"type": "choices", "value": 3}), ["must hold"]),
        (task(choice("rant")), ['"pred:m"', '"rant"']),
        (task(annotations=[{"completed_by": 7, "result": [choice("rant")]}]), ['"7"', '"rant"']),
        (task(predictions=[{"result": [choice(label)]} for label in CLASSES]), ["disagree"]),
    ],
)
def test_tasks_that_give_no_single_label_are_refused(refusal, content, words):
    assert mentions(refusal(content, CLASSES), "task 1", *words)
