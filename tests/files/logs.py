"""Small logs in each tool's layout, about the same invented reviews."""

import io
import json
import struct
import zipfile
import zlib

import pyarrow as pa

MOODS = ["glad", "cross", "calm"]
TEXTS = ["It came a day early.", "The zip broke at once.", "It is a blue folder.", "Lovely ink."]
TRUTH = ["glad", "cross", "calm", "glad"]
TIME = "2026-02-03T04-05-06.000007"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def wordy_and_terse(folder):
    """The better model wraps half of its answers in a sentence."""
    texts, truth = [f"Review {n}" for n in range(40)], TRUTH * 10
    wordy = [f"Mood: {mood}" if n % 2 else mood for n, mood in enumerate(truth)]
    terse = ["calm" if n % 4 == 0 else mood for n, mood in enumerate(truth)]
    files = {"README.md": "# Run 4", ".cache/old.json": "{"}
    for model, outputs in ("wordy", wordy), ("terse", terse):
        files[f"{model}/samples_moods_{TIME}.jsonl"] = harness_generative(outputs, texts)
    return write(folder / "logs", files)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def harness_choice(picks, options=MOODS, texts=TEXTS, doc=lambda n: {}):
    def line(n, pick):
        own = options(n) if callable(options) else options
        prompt = f"Review: A worked example.\nMood: calm\n\nReview: {texts[n]}\nMood:"
        scores = [["-9.5" if index == pick else "-10.5", "False"] for index in range(len(own))]
        return {
            "doc_id": n,
            "doc": {"review": texts[n], "mood": TRUTH[n % 4], **doc(n)},
            "target": str(MOODS.index(TRUTH[n % 4])),
            "arguments": {
                f"gen_args_{index}": {"arg_0": prompt, "arg_1": f" {option}"}
                for index, option in enumerate(own)
            },
            "resps": [[score] for score in scores],
            "filtered_resps": scores,
            "filter": "none",
            "metrics": ["acc"],
        }

    return lines(map(line, range(len(picks)), picks))


def harness_generative(outputs, texts=TEXTS, **filters):
    return lines(
        {
            "doc_id": n,
            "doc": {"review": texts[n], "target": TRUTH[n % 4]},
            "target": TRUTH[n % 4],
            "arguments": {"gen_args_0": {"arg_0": f"{texts[n]}\nMood:", "arg_1": {"until": []}}},
            "resps": [[outputs[n]]],
            "filtered_resps": [answer],
            "filter": name.replace("_", "-"),
        }
        for name, answers in (filters or {"none": outputs}).items()
        for n, answer in enumerate(answers)
    )


def harness_results(model):
    return json.dumps({"results": {"moods": {}}, "configs": {}, "model_name": model}, indent=2)


def inspect_sample(n, output, text=None, **fields):
    reply = {"model": "m", "choices": [], "completion": output or ""}
    return {
        "id": f"r{n}",
        "epoch": 1,
        "input": text or TEXTS[n],
        "target": TRUTH[n % 4],
        "output": reply,
        "scores": {},
        "metadata": {"events": "an inner key"},
        "events": [{"event": "model", "output": reply}],
        "attachments": {},
    } | fields


def inspect_header(model):
    return {"version": 2, "eval": {"created": "2026-02-03", "task": "moods", "model": model}}


def inspect_json(model, samples):
    return json.dumps(inspect_header(model) | {"samples": samples, "reductions": []})


def inspect_eval(model, samples, zstandard=True):
    members = {f"samples/{one['id']}_epoch_{one['epoch']}.json": one for one in samples}
    members = {"_journal/summaries/1.json": [], **members, "header.json": inspect_header(model)}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            data = json.dumps(member).encode()
            if not zstandard:
                archive.writestr(name, data)
                continue
            # zipfile cannot write this method, so a stored member is relabelled in the directory.
            archive.writestr(info := zipfile.ZipInfo(name), pa.compress(data, "zstd", True))
            info.compress_type, info.file_size, info.CRC = 93, len(data), zlib.crc32(data)
            file.getbuffer()[info.header_offset + 8 : info.header_offset + 10] = struct.pack(
                "<H", 93
            )
    return file.getvalue()


def promptfoo(runs, texts=TEXTS):
    """`runs` gives the outputs by provider and prompt."""
    results = [
        {
            "testIdx": n,
            "promptIdx": index,
            "provider": {"id": provider, "label": ""},
            "prompt": {"raw": prompt.replace("{{review}}", texts[n]), "label": prompt},
            "testCase": {
                "vars": {"review": texts[n], "expected": TRUTH[n % 4]},
                "assert": [{"type": "equals", "value": "{{expected}}"}],
            },
            "failureReason": 2 if output is None else int(output != TRUTH[n % 4]),
            "response": {"error": "Timed out"} if output is None else {"output": output},
        }
        for index, ((provider, prompt), outputs) in enumerate(runs.items())
        for n, output in enumerate(outputs)
    ]
    inner = {"version": 3, "timestamp": "2026-02-03", "prompts": [], "results": results[::-1]}
    return json.dumps({"evalId": "e", "results": inner, "config": {}})


def asking(text):
    return [{"role": "system", "content": "Name the mood."}, {"role": "user", "content": text}]


def openai_input(texts=TEXTS):
    return lines(
        {"custom_id": f"r{n}", "url": "/v1/chat/completions", "body": {"messages": asking(text)}}
        for n, text in enumerate(texts)
    )


def openai_output(model, outputs):
    def line(n, output):
        choice = {"index": 0, "message": {"role": "assistant", "content": output, "refusal": None}}
        body = {"model": model, "choices": [choice], "usage": {"total_tokens": 31}}
        response = {"status_code": 500 if output is None else 200, "body": body}
        return {"id": f"batch_req_{n}", "custom_id": f"r{n}", "response": response, "error": None}

    return lines([line(n, output) for n, output in enumerate(outputs)][::-1])


def anthropic_requests(texts=TEXTS):
    requests = [
        {"custom_id": f"r{n}", "params": {"messages": asking([{"type": "text", "text": text}])[1:]}}
        for n, text in enumerate(texts)
    ]
    return json.dumps({"requests": requests})


def anthropic_results(model, outputs):
    def result(output):
        if output is None:
            return {"type": "expired"}
        content = [{"type": "thinking", "thinking": "calm"}, {"type": "text", "text": output}]
        return {"type": "succeeded", "message": {"model": model, "content": content}}

    return lines({"custom_id": f"r{n}", "result": result(one)} for n, one in enumerate(outputs))


def harness(docs, prompt, target=lambda doc: "", options=None, outputs=None, **more):
    """Any task. With `options` it scores them, and the first is the likeliest."""

    def line(n, doc):
        asked = [f" {option}" for option in options(doc)] if options else [{"until": []}]
        replies = [[str(-1 - at), "False"] for at in range(len(asked))]
        replies = replies if options else [outputs[n] if outputs else "yes"]
        return {
            "doc_id": n,
            "doc": doc,
            "target": str(target(doc)),
            "arguments": [[prompt(doc), one] for one in asked],
            "resps": [[reply] for reply in replies],
            "filtered_resps": replies,
            **more,
        }

    return lines(line(n, doc) for n, doc in enumerate(docs))


def promptfoo_tests(variables, prompt, outputs=TRUTH):
    return lines(
        {
            "testIdx": n,
            "promptIdx": 0,
            "provider": {"id": "m"},
            "prompt": {"raw": prompt(one), "label": "p"},
            "vars": one,
            "response": {"output": outputs[n % len(outputs)]},
        }
        for n, one in enumerate(variables)
    )


def openai_requests(conversations):
    return lines(
        {"custom_id": f"r{n}", "body": {"messages": turns}} for n, turns in enumerate(conversations)
    )
