"""lm-evaluation-harness, run with --log_samples: a line for each item and filter."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from string import ascii_uppercase
from typing import Any

from ulam.files.batch import Record
from ulam.files.cells.choices import lettered, options
from ulam.files.errors import TableError, listed, quoted
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import objects
from ulam.files.labels import shared_start
from ulam.files.layouts.logs.base import Asked, Log, Sample
from ulam.files.layouts.logs.showing import last_question

_NAME = re.compile(r"(?:samples_(?P<task>.+)|results)_(?P<time>\d{4}-\d\d-\d\dT[\d.:-]+)\.jsonl?")
_LENIENT_FILTER = "flexible-extract"
# The harness logs a prompt with the chat template applied, whose tokens may name the model.
_USER_TURN = re.compile(
    r"<\|im_start\|>user|user<\|end_header_id\|>|<start_of_turn>user|\[INST\]|<[|｜][Uu]ser[|｜]>"
    r"|user<\|(?:message|im_sep|end_of_role)\|>"
)
_END_OF_TURN = re.compile(r"<[|｜][^<>\s]+[|｜]>|\[/INST\]|<end_of_turn>|</s>")
# How each metric scores an option: from its likelihood, its text, and its likelihood unprompted.
_METRICS: dict[str, Any] = {
    "acc": lambda score, text, alone: score,
    "acc_norm": lambda score, text, alone: score / (len(text) or 1e-9),
    "acc_bytes": lambda score, text, alone: score / (len(text.encode(errors="replace")) or 1e-9),
    "acc_mutual_info": lambda score, text, alone: score - alone,
}


def read(file: OpenFile, first: Record) -> Log | None:
    path = PurePosixPath(file.source.name)
    name = _NAME.fullmatch(path.name)
    task, run = (name["task"] or "", f"{path.parent}/{name['time']}") if name else ("", "")
    if isinstance(first.get("results"), dict) and first.keys() & {"configs", "versions"}:
        return Log("lm-eval", run=run, model=first.get("model_name") or "")
    if not {"doc_id", "doc", "filtered_resps"} <= first.keys():
        return None
    # The harness names the folder for the model, and the file only for the task.
    hypothesis = path.parent.name if name else "", task
    if isinstance(_requests(first)[0][1], str) or "word_perplexity" in first:
        metric = _metric(file, first)
        samples = (_choice(line, hypothesis, metric) for line in objects(file))
    else:
        letter = str(first.get("target")).strip(" ().")
        has_options = len(letter) == 1 and letter in ascii_uppercase[: len(_spelt_out(first))]
        samples = (
            _generated(line, hypothesis, has_options) for line in _of_one_filter(file, first)
        )
    return Log("lm-eval", samples, _asked, task=task, run=run, few_shot=True)


def _metric(file: OpenFile, first: Record) -> str:
    """Any task has the likelihoods that `acc` and `acc_norm` need."""
    logged = [name for name in _METRICS if name in first or name in first.get("metrics", ())]
    if not (wanted := file.source.log_metric):
        wanted = next(iter(logged), "acc")
        if len(logged) > 1:
            file.warnings.append(
                f"Options are picked as for {quoted(wanted)}, of {listed(logged)}. "
                "Give `log_metric` for another."
            )
    if wanted not in (possible := dict.fromkeys(["acc", "acc_norm", *logged])):
        raise TableError(f"`log_metric` is one of {listed(possible)} here, not {quoted(wanted)}.")
    return wanted


def _choice(line: Record, hypothesis: tuple[str, str], metric: str) -> Sample:
    if len(requests := _requests(line)) < 2:
        raise TableError("This task scores the likelihood of one text, so it predicts no label.")
    scores = alone = [float(reply[0]) for reply in line["filtered_resps"]]
    if "acc_mutual_info" in line:  # which asks for each option again, without the context
        requests, alone = requests[: len(requests) // 2], scores[len(requests) // 2 :]
    contexts, texts = [one[0] for one in requests], [one[1].removeprefix(" ") for one in requests]
    choices = [text.strip() for text in texts]
    if len(set(contexts)) > 1:  # The contexts differ instead, as in Winogrande.
        texts, turns = contexts, list(map(_user_turn, contexts))
        choices = [turn[_gap(turns) :] for turn in turns]
    elif re.sub(r"\W", "", "".join(choices)) == ascii_uppercase[: len(choices)]:
        spelt = _spelt_out(line, len(choices))
        choices = spelt if len(spelt) == len(choices) else choices
    ranks = list(map(_METRICS[metric], scores, texts, alone))
    return Sample(
        line["doc_id"], line, line["doc"], hypothesis, None, ranks.index(max(ranks)), choices
    )


def _generated(line: Record, hypothesis: tuple[str, str], has_options: bool) -> Sample:
    output, answer = (_only(line[key][0]) for key in ("resps", "filtered_resps"))
    answer = "" if answer in ("[invalid]", None, []) else str(answer)
    choices = _spelt_out(line) if has_options else []
    return Sample(line["doc_id"], line, line["doc"], hypothesis, output, answer, choices)


def _of_one_filter(file: OpenFile, first: Record) -> Iterator[Record]:
    """A strict filter counts a right answer in the wrong form as none, so it is not the default."""
    if first.get("filter") == "none" and not file.source.filter:  # which saves a second pass
        return (line for line in objects(file) if line["filter"] == "none")
    valid: defaultdict[str, list[bool]] = defaultdict(list)
    for name, line in _by_filter(file):
        valid[name].append(_only(line["filtered_resps"][0]) != "[invalid]")
    # Older versions name no filter, and a run on several devices repeats a few items.
    names = [name for name in valid if len(valid[name]) == max(map(len, valid.values()))]
    usual = _LENIENT_FILTER if _LENIENT_FILTER in names else names[0]
    if usual == "1":
        usual = max(reversed(names), key=lambda name: sum(valid[name]))
    wanted = (file.source.filter or usual) if len(names) > 1 else usual
    if wanted not in valid:
        raise TableError(f"There is no filter {quoted(wanted)}. The filters are {listed(names)}.")
    if len(names) > 1 and not file.source.filter:
        file.warnings.append(
            f"Read the filter {quoted(wanted)}, of {listed(names)}. Give `filter` for another."
        )
    return (line for name, line in _by_filter(file) if name == wanted)


def _by_filter(file: OpenFile) -> Iterator[tuple[str, Record]]:
    seen: Counter[Any] = Counter()
    for line in objects(file):
        seen[line["doc_id"]] += 1
        yield line.get("filter") or str(seen[line["doc_id"]]), line


def _only(reply: Any) -> Any:
    """The first, where a request was repeated."""
    return reply[0] if isinstance(reply, list) and reply else reply


def _requests(line: Record) -> list[tuple[str, Any]]:
    """Each one's context, and its continuation or settings. Older versions wrote lists."""
    requests = line["arguments"]
    if isinstance(requests, dict):
        # By name, since a tool that sorts keys puts gen_args_10 before gen_args_2.
        numbered = (requests[f"gen_args_{number}"] for number in range(len(requests)))
        requests = [(request["arg_0"], request.get("arg_1")) for request in numbered]
    return [(_only(context), _only(more)) for context, *more in requests]


def _prompt(line: Record) -> str:
    requests = [request for request in _requests(line) if request[0]] or [("", "")]
    if len({context for context, _ in requests}) == 1:
        return _user_turn(requests[0][0])
    contexts = [_user_turn(context) for context, _ in requests]
    return f"{contexts[0][: _gap(contexts)]}_ {requests[0][1].lstrip()}"


def _user_turn(context: str) -> str:
    *before, turn = _USER_TURN.split(last_question(context))
    return _END_OF_TURN.split(turn)[0] if before else turn


def _gap(contexts: list[str]) -> int:
    start = contexts[0][: shared_start(contexts)]
    return max(start.rfind(" "), start.rfind("\n")) + 1


def _spelt_out(line: Record, count: int = 0) -> list[str]:
    """The options that the prompt letters. The item's own list has those of several lines whole."""
    found = lettered(prompt := _prompt(line))
    for own in filter(None, map(options, line["doc"].values())):
        texts = list(own.values() if isinstance(own, dict) else own)
        if len(texts) == (len(found) or count) and all(map(str.startswith, texts, found)):
            places = [] if found else list(map(prompt.rfind, texts))
            return texts if places == sorted(places) else []
    return found


def _asked(sample: Sample) -> Asked:
    line = sample.record
    target: Any = str(line.get("target", "")).strip()
    if sample.output is None:
        written = [str(request[1]).strip() for request in _requests(line)]
        if target.isdecimal() and int(target) < len(sample.choices):
            target = int(target)
        else:
            target = written.index(target) if written.count(target) == 1 else None
    return Asked(_prompt(line), line["doc"], target, sample.choices)
