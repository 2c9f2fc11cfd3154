"""promptfoo's JSON or JSON Lines output. A hypothesis is a provider with a prompt."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from ulam.files.batch import Record
from ulam.files.cells.beside import CONTEXT
from ulam.files.errors import TableError
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_text import objects
from ulam.files.layouts.logs.base import Asked, Log, Sample
from ulam.files.layouts.logs.showing import GIVES_AWAY

_CALL_FAILED = 2  # 1 is a failed assertion, about an output that is still a prediction
_NAMES_THE_ANSWER = ("equals", "contains", "icontains", "starts-with")
_TABLE = (
    re.compile(rb'(?:\A|,)"?\[[^]\n]{1,200}\] '),
    re.compile(rb',"?\[(PASS|FAIL|ERROR)\]|,"?Status"?,"?Score"?,"?Named Scores'),
)
_SIGNED = re.compile(r"(?s)(?:Thinking: .*\nSignature: \S*|Redacted Thinking: \S+)\n\n(.*)")


def read(file: OpenFile, first: Record) -> Log | None:
    match first:
        case {"results": {"version": _, "results": list(results)}}:
            pass
        case {"version": _, "results": [{"prompt": _, "vars": _}, *_] as results}:
            pass
        case {"testIdx": _, "promptIdx": _, "provider": _}:
            results = list(objects(file))
        case _ if not first and _is_table(file):
            raise TableError(
                "This is promptfoo's table, which mixes outputs with verdicts. Send its JSON: "
                "`promptfoo eval -o results.json`, or `promptfoo export eval latest`."
            )
        case _:
            return None
    prompts = {_raw(result) for result in results}
    # A provider of one's own gets the variables too, and may not need them in the prompt.
    unquoted = len(prompts) < 0.8 * len({str(_variables(result)) for result in results})
    return Log("promptfoo", _samples(file, results), partial(_asked, unquoted=unquoted))


def _is_table(file: OpenFile) -> bool:
    """Its headers are "[provider] prompt", and it has verdicts."""
    file.binary.seek(0)
    start = file.binary.read(2**16)
    return bool(_TABLE[0].search(start.partition(b"\n")[0]) and _TABLE[1].search(start))


def _samples(file: OpenFile, results: list[Record]) -> Iterator[Sample]:
    """--repeat makes a test of each repeat. Older versions number neither tests nor prompts."""
    runs, tests = dict[str, int](), dict[tuple[str, int], int]()
    counts, quotes = Counter[tuple[int, str]](), Counter[int]()
    for result in results:
        name = str((result.get("provider"), _label(result)))
        run = result.setdefault("promptIdx", runs.setdefault(name, len(runs)))
        key = str(variables := _variables(result))
        counts[run, key] += 1
        result.setdefault("testIdx", tests.setdefault((key, counts[run, key]), len(tests)))
        quotes[run] += sum(str(value) in _raw(result) for value in variables.values())
    # The prompt that quotes the most is the one to show an item by.
    results.sort(key=lambda one: (-quotes[one["promptIdx"]], one["promptIdx"], one["testIdx"]))
    firsts, first_of = dict[str, int](), dict[int, int]()
    for result in results:
        if (test := result["testIdx"]) not in first_of:
            key = str([_variables(result) or test, _raw(result)])
            first_of[test] = firsts.setdefault(key, test)
    step = 1
    if len(firsts) < len(first_of):
        step = math.gcd(*firsts.values()) or 1
        file.warnings.append("Tests were repeated. Only the first run of each was read.")
    kept = [result for result in results if first_of[result["testIdx"]] == result["testIdx"]]
    for result in {one["testIdx"]: one for one in reversed(kept)}.values():
        yield Sample(result["testIdx"] // step, result, _variables(result))
    for result in sorted(kept, key=lambda one: one["promptIdx"]):
        yield _sample(result["testIdx"] // step, result, file.source.free_text)


def _sample(id: int, result: Record, free_text: bool) -> Sample:
    provider, response = result.get("provider") or {"id": "model"}, result.get("response") or {}
    name = provider.get("label") or provider["id"]
    output = None if result.get("failureReason") == _CALL_FAILED else response.get("output")
    if isinstance(output, str) and output.startswith(("Thinking: ", "Redacted Thinking: ")):
        # Only a signature marks the end of the thinking. Without one, a label comes last.
        if signed := _SIGNED.fullmatch(output):
            output = signed[1]
        elif not free_text or output.strip().count("\n\n") == 1:
            output = output.strip().rpartition("\n\n")[2]
    price = result.get("cost", response.get("cost"))
    price = (price or None) if response.get("cached") else price  # It was free only this time.
    hypothesis = name, _label(result), f"prompt {result['promptIdx'] + 1}"
    return Sample(id, result, None, hypothesis, output, price=price)._replace(
        context=partial(_context, result),
        fields=partial(_variables, result),
        scores=partial(_scores, result),
    )


def _context(result: Record) -> Any:
    """From the provider's metadata, or as an assertion's `contextTransform` found it."""
    checks = (result.get("gradingResult") or {}).get("componentResults") or ()
    given = list(_variables(result).values())
    for holder in (result.get("response") or {}, result, *checks):
        for name, value in (holder.get("metadata") or {}).items():
            if value and CONTEXT.fullmatch(name) and value not in given:
                return value
    return None


def _scores(result: Record) -> Record:
    is_graded = (result.get("gradingResult") or {}).get("componentResults")
    return ({"promptfoo": result.get("score")} if is_graded else {}) | (
        result.get("namedScores") or {}
    )


def _label(result: Record) -> str:
    return str(result["prompt"].get("label") or result["prompt"].get("display", ""))


def _raw(result: Record) -> str:
    return str(result["prompt"].get("raw", ""))


def _variables(result: Record) -> Record:
    """The result has those of files as they were loaded."""
    given = (result.get("testCase", {}).get("vars") or {}) | (result.get("vars") or {})
    return {name: one for name, one in given.items() if not name.startswith(("_", "sessionId"))}


def _asked(sample: Sample, unquoted: bool) -> Asked:
    result, variables, prompt = sample.record, _variables(sample.record), _raw(sample.record)
    checks = result.get("testCase", {}).get("assert") or ()
    values = [check.get("value") for check in checks if check.get("type") in _NAMES_THE_ANSWER]
    target = str(values[0]) if len(values) == 1 else None
    if target and target.startswith("{{"):
        target = str(variables.get(target.strip("{} "), "")) or None
    for name, value in variables.items() if unquoted else ():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if text not in prompt and text != target and not GIVES_AWAY.fullmatch(name):
            prompt += f"\n\n{text}"
    return Asked(prompt, variables, target)
