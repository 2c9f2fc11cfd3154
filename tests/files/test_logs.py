import json

import pytest

from tests.files import logs
from tests.files.logs import MOODS, TEXTS, TIME, TRUTH, inspect_sample
from tests.files.samples import mentions, votes
from ulam.files import TableError, limits

BIG = ["glad", "Cross.", "**calm**", ' "Glad"\n']
SMALL = ["glad", None, "not glad", "cross"]


def samples(outputs):
    return [inspect_sample(n, output) for n, output in enumerate(outputs)]


FOLDERS = {
    "lm-eval": {
        f"big/samples_moods_{TIME}.jsonl": logs.harness_generative(BIG),
        f"x__small/results_{TIME}.json": logs.harness_results("small"),
        f"x__small/samples_moods_{TIME}.jsonl": logs.harness_generative([o or "" for o in SMALL]),
    },
    "inspect": {
        "a.json": logs.inspect_json("big", samples(BIG)),
        "b.json": logs.inspect_json("small", samples(SMALL)),
        "logs.json": json.dumps({"a.json": logs.inspect_header("big")}),
    },
    "inspect, packed": {
        "a.eval": logs.inspect_eval("big", samples(BIG)),
        "b.eval": logs.inspect_eval("small", samples(SMALL), zstandard=False),
    },
    "promptfoo": {
        "out": logs.promptfoo({("big", "{{review}}"): BIG, ("small", "{{review}}"): SMALL})
    },
    "openai-batch": {
        "a": logs.openai_output("big", BIG),
        "b": logs.openai_input(),
        "c": logs.openai_output("small", SMALL),
        "d": logs.lines([{"custom_id": "r1", "response": None, "error": {"code": "expired"}}]),
    },
    "anthropic-batch": {
        "a": logs.anthropic_requests(),
        "b": logs.anthropic_results("big", BIG),
        "c": logs.anthropic_results("small", SMALL),
    },
}


@pytest.mark.parametrize("tool", FOLDERS)
def test_each_tools_logs_give_the_same_pool(join, small_blocks, tool):
    pool = join(FOLDERS[tool], MOODS)
    assert pool.format == tool.split(",")[0]
    assert votes(pool) == {"big": "glad cross calm glad", "small": "glad - - cross"}
    assert pool.texts == TEXTS
    assert pool.unread == {"small": [("not glad", 1)]}
    assert (pool.gold == -1).all()


@pytest.mark.parametrize("tool", ["lm-eval", "inspect", "promptfoo"])
def test_references_give_the_classes_and_are_gold_on_request(join, tool):
    pool = join(FOLDERS[tool], columns={"gold": "target"})
    assert pool.classes == sorted(MOODS)
    assert [pool.classes[label] for label in pool.gold] == TRUTH


def test_free_text_with_no_references_asks_for_the_classes(join):
    with pytest.raises(TableError, match=r"not glad.*`classes`"):
        join(FOLDERS["openai-batch"])
    assert join({"a": logs.openai_output("big", BIG)}).classes == ["calm", "Cross", "Glad"]


def test_a_failed_call_is_reported_and_unread_output_can_be_refused(join):
    assert mentions(join(FOLDERS["promptfoo"], MOODS).warnings[0], '"small"', "1 item", '"1"')
    with pytest.raises(TableError, match="not glad"):
        join(FOLDERS["promptfoo"], MOODS, unknown_labels="error")


def test_a_model_whose_calls_all_failed_is_kept(join):
    files = FOLDERS["inspect"] | {"c.json": logs.inspect_json("down", samples([None] * 4))}
    assert votes(join(files, MOODS))["down"] == "- - - -"


def test_requests_alone_are_refused(join):
    with pytest.raises(TableError, match="no outputs"):
        join({"a": logs.openai_input()}, MOODS)


def test_a_damaged_log_is_refused_by_name(join):
    packed = FOLDERS["inspect, packed"]["a.eval"]
    damaged = {
        "cut.eval": packed[:-40],
        "bent.eval": packed[:150] + b"\0" * 20 + packed[170:],
        "cut.json": FOLDERS["inspect"]["a.json"][:-300],
        "odd.jsonl": logs.openai_output("m", BIG) + '{"id": 5}\n',
    }
    for name, content in damaged.items():
        with pytest.raises(TableError, match=name):
            join({"a": logs.openai_input(), name: content}, MOODS)


def test_likelihoods_are_compared_as_numbers(join):
    pool = join({"m.jsonl": logs.harness_choice([1, 1, 0, 0])}, columns={"gold": "target"})
    assert (votes(pool), pool.classes) == ({"m": "cross cross glad glad"}, MOODS)
    assert (pool.texts, pool.gold.tolist()) == (TEXTS, [0, 1, 2, 0])


def test_requests_for_mutual_information_are_not_options(join):
    line = json.loads(logs.harness_choice([4], options=MOODS * 2)) | {"acc_mutual_info": 0}
    line["filtered_resps"][2][0] = "-10"
    assert votes(join({"m": json.dumps(line)})) == {"m": "calm"}


@pytest.mark.parametrize("listed_in_doc", [False, True])
def test_options_that_differ_by_item_are_lettered(join, listed_in_doc):
    def options(n):
        return [f"{n} apples", f"{n} pears", f"{n} plums"]

    log = logs.harness_choice([2, 0], options)
    if listed_in_doc:
        log = logs.harness_choice([2, 0], list("ABC"), doc=lambda n: {"choices": options(n)})
    pool = join({"m": log}, columns={"gold": "target"})
    assert (votes(pool), pool.classes, pool.gold.tolist()) == ({"m": "C A"}, list("ABC"), [0, 1])
    assert json.loads(pool.contents[1])["choices"] == dict(zip("ABC", options(1), strict=True))


def test_the_lenient_filter_is_read_unless_another_is_asked_for(join):
    log = logs.harness_generative(
        ["So: glad", "cross"],
        strict_match=["[invalid]", "cross"],
        flexible_extract=["glad", "cross"],
    )
    pool = join({"m": log}, MOODS)
    assert (votes(pool), "strict-match" in pool.warnings[0]) == ({"m": "glad cross"}, True)
    assert votes(join({"m": log}, MOODS, filter="strict-match")) == {"m": "- cross"}
    assert (
        votes(join({"m": log}, MOODS, filter="strict-match", extract="So: (.*)"))["m"]
        == "glad cross"
    )
    with pytest.raises(TableError, match="flexible-extract"):
        join({"m": log}, MOODS, filter="loose")


def test_tasks_are_other_items_or_else_other_prompts(join):
    def folder(texts):
        return {
            f"m/samples_one_{TIME}.jsonl": logs.harness_choice([0, 1]),
            f"m/samples_two_{TIME}.jsonl": logs.harness_choice([2, 2], texts=texts),
        }

    apart = join(folder(TEXTS[2:]))
    assert apart.ids == ["one/0", "one/1", "two/0", "two/1"]
    assert votes(apart) == {"m": "glad cross calm calm"}
    assert votes(join(folder(TEXTS))) == {"m (one)": "glad cross", "m (two)": "calm calm"}


def test_any_field_of_a_log_can_be_mapped(join):
    columns = {"text": "arguments.gen_args_0.arg_0", "prediction": "doc.target"}
    pool = join({"m": logs.harness_generative(["x", "y"])}, MOODS, columns=columns)
    assert (pool.texts[0], votes(pool)) == (f"{TEXTS[0]}\nMood:", {"m": "glad cross"})


def test_shuffled_options_are_joined_by_their_text(join):
    def log(model, choices):
        scores = {"choice": {"value": "C", "answer": "A"}}
        target = "ABC"[choices.index("glad")]
        sample = inspect_sample(0, "ANSWER: A", choices=choices, scores=scores, target=target)
        return logs.inspect_json(model, [sample])

    pool = join({"a": log("a", MOODS[::-1]), "b": log("b", MOODS)}, columns={"gold": "target"})
    assert (votes(pool), pool.classes[pool.gold[0]]) == ({"a": "calm", "b": "glad"}, "glad")
    with pytest.raises(TableError, match="choices"):
        join({"a": log("a", MOODS), "b": log("b", ["glad", "sad", "calm"])})


def test_only_the_first_epoch_is_read(join):
    log = logs.inspect_eval("m", [inspect_sample(0, "calm", epoch=2), inspect_sample(0, "glad")])
    pool = join({"a": log}, MOODS)
    assert (votes(pool), "epoch" in pool.warnings[0]) == ({"m": "glad"}, True)


def test_a_conversation_and_its_media_are_kept(join):
    picture, sound = "data:image/png;base64,AAAA", "data:audio/wav;base64,AAAA"
    parts = [
        {"type": "text", "text": "And this?"},
        {"type": "image", "image": "attachment://k"},
        {"type": "audio", "audio": sound},
    ]
    turns = [*logs.asking("Hello"), {"role": "assistant", "content": "Hi"}]
    turns.append({"role": "user", "content": parts})
    sample = inspect_sample(0, "glad", input=turns, attachments={"k": picture}, metadata={})
    pool = join({"a": logs.inspect_eval("m", [sample])}, MOODS)
    assert (pool.texts, pool.images) == (["And this?"], [picture])
    kept = json.loads(pool.contents[0])
    assert [turn["content"] for turn in kept["messages"]] == ["Hello", "Hi", "And this?"]
    assert kept["audio"] == sound


@pytest.mark.parametrize("write", [logs.inspect_json, logs.inspect_eval])
def test_events_may_be_longer_than_a_row(join, write):
    events = [{"text": "x" * 1_000_000, "score": float("nan")}] * (limits.MAX_ROW_LENGTH // 700_000)
    log = write(
        "m", [inspect_sample(0, "calm", events=events, metadata={}), inspect_sample(1, "glad")]
    )
    assert votes(join({"a": log}, MOODS)) == {"m": "calm glad"}


def test_two_prompts_for_one_model_are_two_hypotheses(join):
    runs = {("m", "Mood? {{review}}"): BIG, ("m", "Feeling? {{review}}"): SMALL}
    assert set(join({"a": logs.promptfoo(runs)}, MOODS).hypotheses) == {
        "m (Mood? {{review}})",
        "m (Feeling? {{review}})",
    }
    files = {
        "terse-in.jsonl": logs.openai_input([f"Mood of: {text}" for text in TEXTS]),
        "terse.jsonl": logs.openai_output("m", BIG),
        "kind-in.jsonl": logs.openai_input([f"Please read {text} Thanks." for text in TEXTS]),
        "kind.jsonl": logs.openai_output("m", SMALL),
    }
    assert join(files, MOODS).hypotheses == ["m (terse)", "m (kind)"]
    files["kind-in.jsonl"] = logs.openai_input([f"Please read {text}" for text in TEXTS[::-1]])
    with pytest.raises(TableError, match=r"kind-in.*text of the item"):
        join(files, MOODS)


def test_half_an_emoji_in_an_output_is_merely_unread(join):
    pool = join({"a": logs.openai_output("m", ["glad", "so \ud83c"])}, MOODS)
    assert pool.unread == {"m": [("so ?", 1)]}


@pytest.mark.parametrize("write", [logs.inspect_json, logs.inspect_eval])
def test_costs_are_the_models_own_prices_and_never_its_tokens(join, write):
    def log(model, **usage):
        used = {"model_usage": {model: usage, "grader": {"total_tokens": 999, "total_cost": 9}}}
        return write(model, [inspect_sample(n, "glad") | used for n in range(2)])

    big = log("big", total_tokens=40, total_cost=0.5)
    assert join({"a": big, "b": log("small", total_tokens=7)}, MOODS).costs == {}
    assert join({"a": big}, MOODS).costs == {"big": 0.5}


def test_the_order_of_a_logs_keys_does_not_reorder_its_options(join):
    def backwards(pairs):
        return dict(reversed(pairs))

    log = logs.harness_choice([1, 2, 0, 0])
    turned = logs.lines(
        [json.loads(line, object_pairs_hook=backwards) for line in log.splitlines()]
    )
    assert votes(join({"m.jsonl": turned})) == votes(join({"m.jsonl": log}))
