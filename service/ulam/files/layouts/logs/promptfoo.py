"""promptfoo's JSON or JSON Lines output. A hypothesis is a provider with a prompt."""

from ulam.files.batch import Record
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import objects
from ulam.files.layouts.logs.base import Log, Sample, tokens
from ulam.files.layouts.logs.showing import named_fields

_CALL_FAILED = 2  # 1 is a failed assertion, about an output that is still a prediction
_NAMES_THE_ANSWER = ("equals", "contains", "icontains", "starts-with")


def read(file: OpenFile, first: Record) -> Log | None:
    inner = first.get("results")
    if isinstance(inner, dict) and {"version", "timestamp"} <= inner.keys():
        results = inner["results"]
    elif {"testIdx", "promptIdx", "provider"} <= first.keys():
        results = objects(file)
    else:
        return None
    return Log("promptfoo", map(_sample, results), _describe, _spent)


def _sample(result: Record) -> Sample:
    provider, failed = result["provider"], result.get("failureReason") == _CALL_FAILED
    hypothesis = (
        provider.get("label") or provider["id"],
        result["prompt"].get("label", ""),
        f"prompt {result['promptIdx'] + 1}",
    )
    output = None if failed else (result.get("response") or {}).get("output")
    return Sample(result["testIdx"], result, _variables(result), hypothesis, output)


def _spent(sample: Sample) -> tuple[float | None, float | None]:
    response = sample.record.get("response") or {}
    cost = sample.record.get("cost", response.get("cost"))
    if response.get("cached"):  # which was free only this time
        cost = cost or None
    return cost, tokens(response.get("tokenUsage"), "total") or None


def _variables(result: Record) -> Record:
    return result.get("testCase", {}).get("vars") or result.get("vars") or {}


def _describe(sample: Sample) -> Record:
    result = sample.record
    checks = result.get("testCase", {}).get("assert") or ()
    values = [check.get("value") for check in checks if check.get("type") in _NAMES_THE_ANSWER]
    target = str(values[0]) if len(values) == 1 else None
    if target and target.startswith("{{"):
        target = str(_variables(result).get(target.strip("{} "), "")) or None
    return named_fields(_variables(result), result["prompt"].get("raw", ""), target) | {
        "target": target
    }
