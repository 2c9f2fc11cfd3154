"""HELM: a folder for each run, in which scenario_state.json has the requests and the replies."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ulam.files.batch import Record
from ulam.files.errors import TableError
from ulam.files.formats.decoding import OpenFile
from ulam.files.layouts.logs.base import Asked, Log, Sample

_BESIDE = re.compile(
    r".*model=[^/]*/(run_spec|scenario|(per_instance_)?stats|instances|display_\w+)\.json"
)
_MODEL = re.compile(r"[:,]?\bmodel(_deployment)?=[^,]*")


def read(file: OpenFile, first: Record) -> Log | None:
    if {"adapter_spec", "request_states"} <= first.keys():
        task = _MODEL.sub("", PurePosixPath(file.source.name).parent.name)
        return Log("helm", _samples(first, task), _asked, task=task, few_shot=True)
    is_beside = _BESIDE.fullmatch(file.source.name) or {"adapter_spec", "groups"} <= first.keys()
    return Log("helm") if is_beside else None


def _samples(log: Record, task: str) -> Iterator[Sample]:
    for state in log["request_states"]:
        instance, result = state["instance"], state.get("result") or {}
        if state.get("reference_index") is not None:
            raise TableError(
                "This HELM run scores each option in a request of its own. Send runs of the method "
                "multiple_choice_joint or generation, or a table of the options that were picked."
            )
        if not (state.get("train_trial_index") or instance.get("perturbation")):
            output = next((reply["text"] for reply in result.get("completions", ())), None)
            hypothesis = log["adapter_spec"]["model"], task
            choices = list((state.get("output_mapping") or {}).values())
            yield Sample(
                instance["id"], state, instance["input"], hypothesis, output, None, choices
            )


def _asked(sample: Sample) -> Asked:
    state = sample.record
    references = state["instance"].get("references", ())
    right = (one["output"]["text"] for one in references if "correct" in one["tags"])
    prompt = state["request"].get("prompt") or state["request"].get("messages")
    fields = {"text": state["instance"]["input"].get("text")}
    return Asked(prompt, fields, next(right, None), sample.choices)
