"""A log's predictions are the model's own, as its tool would count them."""

import json

import pytest

from tests.files import logs
from tests.files.logs import MOODS, TEXTS, TRUTH, harness, inspect_sample, promptfoo_tests
from tests.files.samples import as_csv, mentions, votes
from ulam.files import TableError

DOCS = [{"review": text} for text in TEXTS]
PERPLEXITY = {
    "doc_id": 0,
    "doc": {},
    "arguments": [["Hi"]],
    "filtered_resps": [-9.5],
    "word_perplexity": [-9.5, 1],
}
ALL_RIGHT = {"m": " ".join(TRUTH)}


def review(doc):
    return doc["review"]


@pytest.mark.parametrize(
    ("metrics", "asked", "picked"),
    [
        (["acc"], None, "no"),
        (["acc_norm"], None, "by all means"),
        (["acc", "acc_norm"], None, "no"),
        (["acc", "acc_norm"], "acc_norm", "by all means"),
    ],
)
def test_an_option_is_picked_as_the_tasks_metric_picks_it(join, metrics, asked, picked):
    log = harness(DOCS[:1], review, options=lambda doc: ["no", "by all means"], metrics=metrics)
    pool = join({"m": log}, log_metric=asked)
    assert votes(pool) == {"m": picked}
    assert ("`log_metric`" in str(pool.warnings)) == (len(metrics) > 1 and not asked)
    with pytest.raises(TableError, match="acc_norm"):
        join({"m": log}, log_metric="f1")


@pytest.mark.parametrize("order", [1, -1])
def test_filters_that_an_older_log_does_not_name(join, order):
    parts = [harness(DOCS, review, outputs=one) for one in (["[invalid]"] * 4, TRUTH)][::order]
    assert votes(join({"m": "".join(parts)}, MOODS)) == ALL_RIGHT
    strict = str(1 + (order < 0))
    assert votes(join({"m": "".join(parts)}, MOODS, filter=strict)) == {"m": "- - - -"}


@pytest.mark.parametrize(
    "written",
    [
        "<think>cross?\n\ncalm</think>\n\n%s",
        "Thinking: cross?\n\ncalm\n\n%s",
        "Thinking: cross\nSignature: abc\n\n%s\n\nThat is all.",
        '```json\n{"reasoning": "Not cross.", "mood": "%s"}\n```',
        'I will call it.\n\n{"type": "tool_use", "name": "tag", "input": {"label": "%s", "n": 1}}',
        '[{"type": "function", "function": {"name": "%s", "arguments": "{}"}}]',
        "**%s**\n\nThe writer " + "is not cross, " * 30,
        "The writer " + "is not cross, " * 30 + "\n%s",
        "Not cross. <answer>%s</answer>",
    ],
)
def test_a_label_beside_thinking_or_commentary_is_read(join, written):
    log = promptfoo_tests(DOCS, review, [written % mood for mood in TRUTH])
    assert votes(join({"m": log}, MOODS)) == ALL_RIGHT


@pytest.mark.parametrize(
    "written", ["glad\ncross", "<think>\nglad\n", '{"first": "glad", "second": "calm"}']
)
def test_two_labels_or_unfinished_thinking_are_unread(join, written):
    assert votes(join({"m": promptfoo_tests(DOCS[:1], review, [written])}, MOODS)) == {"m": "-"}


def said(text, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}


def call(mood):
    return {"name": "tag", "arguments": json.dumps({"mood": mood})}


@pytest.mark.parametrize(
    "body",
    [
        lambda mood: {"choices": [{"message": {"tool_calls": [{"function": call(mood)}]}}]},
        lambda mood: {"choices": [{"message": {"content": "Hm.", "function_call": call(mood)}}]},
        lambda mood: {"output": [said("Hm."), {"type": "function_call", **call(mood)}]},
        lambda mood: {
            "output": [{"type": "reasoning"}, said("calm", phase="commentary"), said(mood)]
        },
    ],
)
def test_a_label_in_a_call_or_a_final_message_is_read(join, body):
    results = (
        {"custom_id": n, "response": {"status_code": 200, "body": {"model": "m", **body(mood)}}}
        for n, mood in enumerate(TRUTH)
    )
    assert votes(join({"out": logs.lines(results)})) == ALL_RIGHT


def test_inspects_pattern_does_not_let_the_reference_through(join):
    def scored(n, output, answer):
        return inspect_sample(
            n, output, scores={"pattern": {"answer": answer, "explanation": output}}
        )

    samples = [scored(0, "So glad or cross", "glad"), scored(1, "So calm", None)]
    log = json.loads(logs.inspect_json("m", samples))
    with pytest.raises(TableError, match="`extract`"):
        join({"a": json.dumps(log)}, MOODS)
    log["eval"]["scorers"] = [
        {"name": "pattern", "options": {"pattern": r"so (\w+)(?: or (\w+))?"}}
    ]
    assert votes(join({"a": json.dumps(log)}, MOODS)) == {"m": "- calm"}


def test_a_reference_may_be_an_options_words(join):
    samples = [inspect_sample(n, "A", choices=[f"x{n}", f"y{n}"], target=f"y{n}") for n in range(2)]
    pool = join({"a": logs.inspect_json("m", samples)}, columns={"gold": "target"})
    assert pool.gold.tolist() == [1, 1]


def test_promptfoos_repeats_are_one_item(join):
    outputs = [one for mood in TRUTH for one in (mood, "calm", "calm")]
    pool = join({"m": promptfoo_tests([doc for doc in DOCS for _ in "abc"], review, outputs)})
    assert (pool.ids, pool.texts, votes(pool)) == (list("0123"), TEXTS, ALL_RIGHT)


def test_promptfoos_older_summary_is_read(join):
    results = [
        {
            "provider": {"id": name},
            "prompt": {"raw": text, "display": "{{review}}"},
            "vars": {"review": text},
            "response": {"output": mood if name == "m" else "calm"},
        }
        for text, mood in zip(TEXTS, TRUTH, strict=True)
        for name in "mn"
    ]
    results[1], results[3] = results[3], results[1]  # They come in the order that calls end.
    results[1]["response"] = {"output": "cross"}
    pool = join({"a": json.dumps({"version": 2, "results": results})})
    assert (pool.texts, votes(pool)) == (TEXTS, ALL_RIGHT | {"n": "calm cross calm calm"})


@pytest.mark.parametrize(
    ("references", "outputs"),
    [
        (["12", "7", "30", "44"], ["12", "7", "30", "44"]),
        (["Lima", "Oslo", "Rome"], ["Lima", "Oslo", "Milan"]),
        (["Add them up. " * 20 + "7", "Halve it. " * 30 + "2"], ["7", "2"]),
        (["2", "3"] * 6, list(map(str, range(12)))),
    ],
)
def test_open_answers_are_not_taken_for_classes(join, references, outputs):
    docs = [{"q": f"Question {n}", "a": one} for n, one in enumerate(references)]
    log = harness(docs, lambda doc: doc["q"], lambda doc: doc["a"], outputs=outputs)
    with pytest.raises(TableError, match="`task` to grade"):
        join({"m": log})


def test_sentences_in_a_table_are_not_taken_for_classes(refusal):
    rows = [["text", "pred:a", "pred:b"], *([text, f"So {text}", f"No, {text}"] for text in TEXTS)]
    assert "`task` to grade" in refusal(as_csv(rows))


def test_open_answers_do_not_hide_among_tasks_with_options(join):
    files = {
        f"m/samples_moods_{logs.TIME}.jsonl": logs.harness_choice([0, 1]),
        f"m/samples_sums_{logs.TIME}.jsonl": harness(DOCS, review, outputs=["3", "14", "15", "9"]),
    }
    with pytest.raises(TableError, match="sums/0"):
        join(files)


def test_long_outputs_with_no_reference_suggest_comparing_them(join):
    with pytest.raises(TableError, match=r"`task` to prefer.* grade .* rate"):
        join({"m": promptfoo_tests(DOCS, review, [text * 10 for text in TEXTS])})


def helm(model, **more):
    states = [
        {
            "instance": {
                "id": f"id{n}",
                "input": {"text": text},
                "references": [{"output": {"text": TRUTH[n]}, "tags": ["correct"]}],
            },
            "request": {"prompt": f"Review: Fine.\nMood: calm\n\nReview: {text}\nMood:"},
            "result": {"completions": [{"text": " B" if more else f" {TRUTH[n]}"}]},
            **more,
        }
        for n, text in enumerate(TEXTS)
    ]
    return json.dumps({"adapter_spec": {"model": model}, "request_states": states})


def test_helms_runs_are_read(join):
    files = {
        "moods:model=m/scenario_state.json": helm("m"),
        "moods:model=m/stats.json": '[{"name": {"name": "exact_match"}, "mean": 1}]',
    }
    pool = join(files, columns={"gold": "target"})
    assert (pool.texts, votes(pool), pool.warnings[1:]) == (TEXTS, ALL_RIGHT, [])
    pool = join({"a": helm("m", output_mapping=dict(zip("ABC", MOODS, strict=True)))})
    assert votes(pool) == {"m": "cross cross cross cross"}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (helm("m", reference_index=0), ["HELM", "multiple_choice_joint"]),
        ("q,[m] {{q}}\nHi,[PASS] glad\n", ["promptfoo", "JSON"]),
        ("q,[m] {{q}},Status,Score,Named Scores\nHi,glad,PASS,1,\n", ["promptfoo", "JSON"]),
        (logs.lines([PERPLEXITY]), ["likelihood of one text"]),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", ["git lfs pull"]),
    ],
)
def test_what_is_not_read_is_named(refusal, content, words):
    assert mentions(refusal(content), *words)
