"""Annotators see what the model saw of an item, and never the answer."""

import json

import pytest

from tests.files import logs
from tests.files.logs import MOODS, TEXTS, TRUTH, harness, inspect_sample, promptfoo_tests
from tests.files.samples import seen, votes
from ulam.files import TableError

QUESTIONS = ["Which bird cannot fly?", 'Who wrote "Emma"?', "What melts first?"]
OPTIONS = [["owl", "emu", "wren"], ["Austen", "Eliot", "Hardy"], ["iron", "tin", "ice"]]
RIGHT = [1, 0, 2]
QUIZ = list(zip(QUESTIONS, OPTIONS, RIGHT, strict=True))
SHOWN = [f"{question}\n\nA. {a}\nB. {b}\nC. {c}" for question, (a, b, c), _ in QUIZ]
YES_NO = ["yes", "no"]


def with_options(doc, mark="{}. "):
    options = OPTIONS[QUESTIONS.index(doc["q"])]
    marked = (mark.format(letter) + text for letter, text in zip("ABC", options, strict=True))
    return "\n".join([f"Question: {doc['q']}", *marked, "A: Let us think."])


@pytest.mark.parametrize("mark", ["{}. ", "({}) ", "{}) ", "{}: "])
@pytest.mark.parametrize(
    "fields",
    [
        lambda own, right: {"Right one": own[right], "Decoys": own[:right] + own[right + 1 :]},
        lambda own, right: {"choices": {"label": list("ABC"), "text": own}},
        lambda own, right: {"options": {"label": list("ABCD")[: 3 + right // 2], "text": own}},
        lambda own, right: {"alternatives": own, "explanation": f"It is {own[right]}."},
    ],
)
@pytest.mark.parametrize("scored", [True, False])
def test_lettered_options_come_from_the_prompt_whatever_the_fields(join, mark, fields, scored):
    docs = [{"q": q, **fields(own, right), "key": "ABC"[right]} for q, own, right in QUIZ]
    log = harness(
        docs,
        lambda doc: with_options(doc, mark),
        lambda doc: doc["key"],
        options=(lambda doc: "ABC") if scored else None,
        outputs=["A", "(A)", "A. iron"],
    )
    pool = join({"m": log}, columns={"gold": "target"})
    assert (seen(pool), pool.classes) == (SHOWN, ["A", "B", "C"])
    assert (votes(pool), pool.gold.tolist()) == ({"m": "A A A"}, RIGHT)


def test_names_that_tell_the_better_reply_are_not_shown(join):
    pairs = [{"ask": q, "chosen": own[0], "rejected": own[1]} for q, own, _ in QUIZ]
    prompt = "{ask}\nFirst: {rejected}\nSecond: {chosen}".format_map
    assert seen(join({"m": promptfoo_tests(pairs, prompt)}, MOODS)) == list(map(prompt, pairs))


def test_fields_that_the_prompt_shuffles_are_not_named(join):
    pairs = [{"ask": q, "by_person": own[0], "by_model": own[1]} for q, own, _ in QUIZ]

    def prompt(pair):
        one, other = [pair["by_person"], pair["by_model"]][:: (-1) ** pairs.index(pair)]
        return f"{pair['ask']}\nFirst: {one}\nSecond: {other}"

    assert seen(join({"m": promptfoo_tests(pairs, prompt)}, MOODS)) == list(map(prompt, pairs))


def test_fields_that_the_prompt_letters_keep_their_letters(join):
    pairs = [{"ask": q, "new": own[0], "old": own[1]} for q, own, _ in QUIZ]
    prompt = "{ask}\nReply A: {old}\nReply B: {new}".format_map
    assert seen(join({"m": promptfoo_tests(pairs, prompt)}, MOODS)) == list(map(prompt, pairs))


def test_fields_are_shown_in_the_prompts_order_and_not_those_found_by_chance(join):
    docs = [
        {"ask": q, "verdict": YES_NO[n % 2], "span": own[0], "passage": f"Think of {own[0]} first."}
        for n, (q, own, _) in enumerate(QUIZ)
    ]
    pool = join({"m": harness(docs, "{passage}\n{ask}\nSay yes or no:".format_map)}, YES_NO)
    assert seen(pool)[1] == f"passage: Think of Austen first.\n\nask: {QUESTIONS[1]}"
    assert json.loads(pool.metadata[1])["verdict"] == "no"
    assert "… …? Say yes or no:" in pool.warnings[-1].replace("….", "…")


@pytest.mark.parametrize(
    "sent",
    [
        lambda example, own: f"{example} no\n\n{own}",
        lambda example, own: [json.dumps([{"role": "user", "content": f"{example} no\n\n{own}"}])],
        lambda example, own: (
            f"<|im_start|>system\nYou are Acme.<|im_end|>\n<|im_start|>user\n{example}<|im_end|>\n"
            f"<|im_start|>assistant\nno<|im_end|>\n<|im_start|>user\n{own}<|im_end|>\n"
        ),
    ],
)
def test_worked_examples_and_chat_templates_are_left_out(join, sent):
    docs = [{"q": q, "n": n} for n, q in enumerate(QUESTIONS)]
    log = harness(docs, lambda doc: sent(f"Q: {TEXTS[doc['n']]}\nA:", f"Q: {doc['q']}\nA:"))
    assert seen(join({"m": log}, YES_NO)) == QUESTIONS


def test_a_prompt_that_says_more_than_its_fields_is_shown_as_sent(join):
    docs = [{"premise": text, "asks": ["cause", "effect"][n % 2]} for n, text in enumerate(TEXTS)]

    def own(doc):
        return doc["premise"][:-1] + {"cause": " because", "effect": " so"}[doc["asks"]]

    log = harness(docs, lambda doc: f"It rained so we ran.\n\n{own(doc)}")
    assert seen(join({"m": log}, YES_NO)) == list(map(own, docs))


def test_a_variable_that_names_a_file_gives_way_to_the_prompt(join):
    tests = [{"review": f"file://{n}.txt"} for n in range(4)]
    log = promptfoo_tests(tests, lambda one: f"Mood of: {TEXTS[int(one['review'][7])]}")
    assert seen(join({"m": log})) == [f"Mood of: {text}" for text in TEXTS]


def test_variables_that_only_the_provider_reads_are_shown(join):
    tests = [{"review": text, "expected": mood} for text, mood in zip(TEXTS, TRUTH, strict=True)]
    assert seen(join({"m": promptfoo_tests(tests, lambda one: "Be brief.")})) == TEXTS


def test_a_passage_that_inspects_template_put_in_is_shown(join):
    def sample(n, text):
        sent = [{"role": "user", "content": f"Read: {text}\nMood?"}]
        messages = [*sent, {"role": "assistant", "content": "glad", "source": "generate"}]
        metadata = {"review": text, "why": "It says so."}
        return inspect_sample(n, "glad", "Mood?", messages=messages, metadata=metadata)

    pool = join({"m": logs.inspect_json("m", list(map(sample, range(4), TEXTS)))}, MOODS)
    assert seen(pool) == [f"review: {text}\n\ninput: Mood?" for text in TEXTS]


def batch(join, conversations):
    files = {"in": logs.openai_requests(conversations), "out": logs.openai_output("m", TRUTH)}
    return join(files, MOODS)


def test_a_system_prompt_is_shown_only_if_it_is_the_items(join):
    assert seen(batch(join, map(logs.asking, TEXTS))) == TEXTS
    turned = [[{"role": "system", "content": text}, *logs.asking("Mood?")[1:]] for text in TEXTS]
    assert seen(batch(join, turned)) == [f"system: {text}\n\nuser: Mood?" for text in TEXTS]


def test_documents_and_every_picture_are_shown(join):
    def parts(text):
        pictures = [
            {"type": "image_url", "image_url": {"url": f"https://e.test/{n}"}} for n in "12"
        ]
        document = {"type": "document", "source": {"type": "text", "data": text}}
        return logs.asking([document, *pictures, {"type": "text", "text": "Mood?"}])

    pool = batch(join, map(parts, TEXTS))
    assert (pool.texts[0], pool.images[0]) == (f"{TEXTS[0]}\n\nMood?", "https://e.test/1")
    assert json.loads(pool.contents[0]) == {"images": ["https://e.test/2"]}


def test_graders_see_the_options_and_no_letter_of_another_order(join):
    def log(model, choices):
        samples = [inspect_sample(n, "So. ANSWER: A", choices=choices) for n in range(2)]
        return logs.inspect_json(model, samples)

    pool = join({"a": log("a", MOODS), "b": log("b", MOODS[::-1])}, free_text=True)
    assert seen(pool)[0] == f"{TEXTS[0]}\n\nA. glad\nB. cross\nC. calm"
    assert [pool.outputs[code] for code in pool.predictions[0]] == ["So. ANSWER: A", "calm"]


def test_a_text_that_the_user_names_is_all_that_is_shown(join):
    docs = [{"ask": q, "hint": own[0]} for q, own, _ in QUIZ]
    log = harness(docs, "{ask} {hint}".format_map)
    for name in "ask", "doc.ask":
        assert seen(join({"m": log}, YES_NO, columns={"text": name})) == QUESTIONS


@pytest.mark.parametrize("sent", ["%s", "[INST]%s[/INST]"])
def test_a_blank_stands_where_the_options_go(join, sent):
    def line(n, name):
        scores = [["-2", "False"], ["-1", "False"]]
        doc = {"sentence": f"{name} beat Zed, so _ was glad.", "answer": "1"}
        asked = [[sent % f"{name} beat Zed, so {who}", " was glad."] for who in (name, "Zed")]
        return {"doc_id": n, "doc": doc, "arguments": asked, "filtered_resps": scores}

    pool = join({"m": logs.lines(map(line, range(2), ["Ann", "Bo"]))})
    assert seen(pool)[1] == "Bo beat Zed, so _ was glad.\n\nA. Bo\nB. Zed"


def test_requests_whose_options_are_in_another_order_are_not_the_same_item(join):
    def requests(step):
        asked = (f"{q}\nA. {own[::step][0]}\nB. {own[::step][2]}" for q, own, _ in QUIZ)
        return logs.openai_requests(map(logs.asking, asked))

    with pytest.raises(TableError, match="same item"):
        join({"a": requests(1), "b": requests(-1), "out": logs.openai_output("m", "AB")})
