"""lm-evaluation-harness, run with --log_samples: a line for each item and filter."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from string import ascii_uppercase
from typing import Any

from ulam.files.batch import Record
from ulam.files.errors import TableError, listed, quoted
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import objects
from ulam.files.labels import shared_start
from ulam.files.layouts.logs.base import Log, Sample
from ulam.files.layouts.logs.showing import is_texts, named_fields

_NAME = re.compile(r"(?:samples_(?P<task>.+)|results)_(?P<time>\d{4}-\d\d-\d\dT[\d.:-]+)\.jsonl?")
_LENIENT_FILTER = "flexible-extract"


def read(file: OpenFile, first: Record) -> Log | None:
    path = PurePosixPath(file.source.name)
    name = _NAME.fullmatch(path.name)
    task, run = (name["task"] or "", f"{path.parent}/{name['time']}") if name else ("", "")
    if isinstance(first.get("results"), dict) and first.keys() & {"configs", "group_subtasks"}:
        [results] = objects(file)
        return Log("lm-eval", run=run, model=results.get("model_name") or "")
    if {"doc_id", "doc", "filtered_resps"} <= first.keys():
        # The harness names the folder for the model, and the file only for the task.
        model = path.parent.name if name else ""
        return Log("lm-eval", _samples(file, first, (model, task)), _describe, task=task, run=run)
    return None


def _samples(file: OpenFile, first: Record, hypothesis: tuple[str, str]) -> Iterator[Sample]:
    wanted, filters = _filter(file, first), dict[str, None]()
    for line in objects(file):
        filters[name := line.get("filter", "none")] = None
        if name != wanted:
            continue
        id, doc, replies = line["doc_id"], line["doc"], line["filtered_resps"]
        if isinstance(replies[0], list) and len(replies[0]) == 2 and _is_flag(replies[0][1]):
            options = _options(line)
            scores = [float(reply[0]) for reply in replies[: len(options)]]
            yield Sample(id, line, doc, hypothesis, None, scores.index(max(scores)), options)
        else:
            answer = _only(replies[0])
            yield Sample(id, line, doc, hypothesis, _only(line["resps"][0]), _parsed(answer))
    if wanted not in filters:
        raise TableError(f"There is no filter {quoted(wanted)}. The filters are {listed(filters)}.")
    if len(filters) > 1 and not file.source.filter:
        file.warnings.append(
            f"Read the filter {quoted(wanted)}, of {listed(filters)}. Give `filter` for another."
        )


def _filter(file: OpenFile, first: Record) -> str:
    """The strict filter comes first, but also counts a right answer in the wrong form as none."""
    name: str = first.get("filter", "none")
    if name == "none" and isinstance(first["filtered_resps"][0], list):
        return name  # A task of choices has no other, whatever is asked of the tasks beside it.
    if file.source.filter:
        return file.source.filter
    for block in file.blocks():
        if f'"filter": "{_LENIENT_FILTER}"' in block or f'"filter":"{_LENIENT_FILTER}"' in block:
            return _LENIENT_FILTER
    return name


def _is_flag(value: object) -> bool:
    return value in ("True", "False", True, False)


def _only(reply: Any) -> Any:
    """The first, where a request was repeated."""
    return reply[0] if isinstance(reply, list) and reply else reply


def _parsed(answer: Any) -> str:
    return "" if answer in ("[invalid]", None, []) else str(answer)


def _requests(line: Record) -> list[list[Any]]:
    """Each one's context, and its continuation or settings. Older versions wrote lists."""
    requests = line["arguments"]
    if isinstance(requests, dict):
        # By name, since a tool that sorts keys puts gen_args_10 before gen_args_2.
        numbered = (requests[f"gen_args_{number}"] for number in range(len(requests)))
        return [[request["arg_0"], request.get("arg_1")] for request in numbered]
    return list(requests)


def _options(line: Record) -> list[str]:
    requests = _requests(line)
    if "acc_mutual_info" in line:  # which asks for each option again, without the context
        requests = requests[: len(requests) // 2]
    if len(requests) < 2:
        raise TableError("This task scores the likelihood of one text, so it predicts no label.")
    options = [request[1].strip() for request in requests]
    if len(set(options)) == 1:  # The contexts differ instead, as in Winogrande.
        contexts = [request[0] for request in requests]
        start = contexts[0].rfind(" ", 0, shared_start(contexts)) + 1
        return [context[start:] for context in contexts]
    if "".join(options).replace("(", "").replace(")", "") == ascii_uppercase[: len(options)]:
        lists = (one for one in line["doc"].values() if is_texts(one) and len(one) == len(options))
        return next(lists, options)
    return options


def _describe(sample: Sample) -> Record:
    line = sample.record
    requests, target = _requests(line), str(line.get("target", "")).strip()
    item = named_fields(line["doc"], str(requests[0][0]), target, sample.choices)
    if not sample.choices:
        return item | {"target": target}
    written = [request[1].strip() for request in requests]
    if target.isdecimal() and int(target) < len(sample.choices):
        return item | {"target": int(target)}
    if len(set(written)) > 1 and target in written:
        return item | {"target": written.index(target)}
    return item
