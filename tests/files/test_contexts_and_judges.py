"""What comes with an output: its context and judges' scores, from tables and from logs."""

import json

import numpy as np
import pytest

from tests.files import logs
from ulam.files import TableError, without_context


def written(pool, row=0):
    return dict(
        zip(
            pool.hypotheses,
            (without_context(pool.outputs[c]) for c in pool.predictions[row]),
            strict=True,
        )
    )


def test_a_wide_table_has_them_by_hypothesis_whatever_its_name(read):
    table = (
        "id,pred:a:1,pred:b,Context:A:1,judge:gpt:4:a:1,judge:gpt:4:b\nq,Yes,Yes,It says so.,4.5,\n"
    )
    pool = read(table, free_text=True)
    assert (
        written(pool) == {"a:1": ("Yes", "It says so."), "b": ("Yes", None)} and not pool.metadata
    )
    assert list(pool.judges) == ["gpt:4"] and np.array_equal(
        pool.judges["gpt:4"], [[4.5, np.nan]], True
    )
    assert "Context:A:1" in read(table).metadata[0]


@pytest.mark.parametrize(
    ("header", "cell", "cause"),
    [
        ("context:c", "x", "a hypothesis"),
        ("judge:a", "1", "judge:JUDGE:NAME"),
        ("judge:j:a", "good", "line 2"),
    ],
)
def test_one_that_fits_no_hypothesis_or_is_no_number_is_refused(refusal, header, cell, cause):
    assert cause in refusal(f"id,pred:a,pred:b,{header}\nq,Yes,No,{cell}\n", free_text=True)


def long_table(*contexts):
    rows = zip("ab", contexts, strict=True)
    return logs.lines(
        {"id": "q", "hypothesis": h, "prediction": "Yes", "contexts": c, "judge:j": 2}
        for h, c in rows
    )


def test_in_a_long_table_a_context_is_the_outputs_only_if_it_differs(read):
    passages = [{"title": "Ink", "text": "It dries.", "retriever": "bm25"}, "It runs."]
    pool = read(long_table(passages, {"tool": "look", "model": "b"}), free_text=True)
    assert written(pool) == {
        "a": ("Yes", "Ink\nIt dries.\n\nIt runs."),
        "b": ("Yes", '{"tool": "look"}'),
    }
    assert pool.judges["j"].tolist() == [[2, 2]] and not pool.warnings and not pool.metadata
    same = read(long_table("Shared.", "Shared."), free_text=True)
    assert written(same)["a"] == ("Yes", None) and "Shared." in same.metadata[0]
    named = read(long_table("Shared.", "Shared."), free_text=True, columns={"context": "contexts"})
    assert written(named)["a"] == ("Yes", "Shared.")


def test_a_calls_arguments_stay_whole_and_its_makers_marks_go(read):
    call = {"args": {"car_model": "Golf", "id": 7}, "agent": "b", "tool_call_id": "toolu_1"}
    pool = read(long_table("None.", call), free_text=True)
    assert json.loads(written(pool)["b"][1]) == {"args": call["args"]}


def test_free_text_gets_no_warning_about_classes(read):
    rows = "".join(f"{n},One {n},Two {n},Three {n}\n" for n in range(100))
    assert not read(f"id,pred:a,pred:b,pred:c\n{rows}", free_text=True).warnings


def test_promptfoo_gives_its_contexts_always_and_its_scores_when_asked(read):
    log = json.loads(
        logs.promptfoo({(name, "Mood? {{review}}"): logs.TRUTH for name in ("one", "two")})
    )
    for result in log["results"]["results"]:
        result["response"]["metadata"] = {"sources": [f"Passage {result['promptIdx']}"]}
        result |= {
            "score": 0.5,
            "namedScores": {"tone": result["promptIdx"]},
            "gradingResult": {"componentResults": [{}]},
        }
    pool = read(json.dumps(log), free_text=True)
    assert (
        written(pool) == {"one": ("glad", "Passage 0"), "two": ("glad", "Passage 1")}
        and not pool.judges
    )
    judges = read(json.dumps(log), free_text=True, log_scores=True).judges
    assert {name: one[0].tolist() for name, one in judges.items()} == {
        "promptfoo": [0.5, 0.5],
        "tone": [0, 1],
    }
    with pytest.raises(TableError, match="for context"):
        read(json.dumps(log), free_text=True, columns={"context": "response.nowhere"})


def test_inspect_gives_an_agents_steps_and_its_scores(join):
    def sample(n, found):
        call = {"id": "call_1", "function": "search", "arguments": {"for": "ink"}}
        messages = [
            {"role": "user", "content": logs.TEXTS[n]},
            {"role": "assistant", "content": "", "tool_calls": [call], "model": "secret"},
            {"role": "tool", "content": found},
            {"role": "assistant", "content": "Done."},
        ]
        scores = {"graded": {"value": "CI"[n % 2]}, "parts": {"value": {"tone": 3}}}
        return logs.inspect_sample(n, "Done.", messages=messages, scores=scores)

    files = {
        f"{m}.eval": logs.inspect_eval(m, [sample(n, f"Found {len(m)}") for n in range(4)])
        for m in ("a", "bb")
    }
    pool = join(files, free_text=True, log_scores=True)
    text, context = written(pool)["bb"]
    assert (
        text == "Done."
        and "search(" in context
        and context.endswith("tool: Found 2")
        and "secret" not in context
    )
    assert (
        pool.judges["graded"][:, 0].tolist() == [1, 0, 1, 0]
        and pool.judges["parts.tone"].min() == 3
    )


def test_passages_that_each_log_put_in_its_own_prompt_are_contexts_and_not_the_items(join):
    def log(name):
        found = json.loads(logs.promptfoo({(name, "Use {{context}} for: {{review}}"): logs.TRUTH}))
        for result in found["results"]["results"]:
            passage = (
                f"What {name} found on {['north', 'south', 'east', 'west'][result['testIdx']]} here"
            )
            result["testCase"]["vars"]["context"] = passage
            result["prompt"]["raw"] = result["prompt"]["raw"].replace("{{context}}", passage)
        return json.dumps(found)

    pool = join({name: log(name) for name in ("one", "two")}, free_text=True)
    assert written(pool)["two"] == ("glad", "What two found on north here")
    assert "found" not in str((pool.texts, pool.contents, pool.metadata))
