"""Nothing outside `kinds/` asks which kind a job is of. It asks the kind what it needs to know.

The import rules keep each kind's classes out of reach, so what is left to look for is its name.
"""

import ast
import re
from pathlib import Path

import pytest

import ulam
from ulam.kinds import KINDS

SOURCE = Path(ulam.__file__).parent
NAMES = {kind.task for kind in KINDS} | {kind.target for kind in KINDS}
_NAME = rf"""["'`](?:{"|".join(NAMES)})["'`]"""
_IN_A_SCRIPT = re.compile(
    rf"[=!]==?\s*{_NAME}|{_NAME}\s*[=!]=|case\s+{_NAME}"
    rf"|{_NAME}[^\]\n]*\]\)?\.(?:includes|has)\(|\[(?:\w+\??\.)*task\]"
)


def in_python(code):
    """The lines that compare with a kind's name, or look something up by a job's task."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Compare(left=left, comparators=others):
                sides = [part for side in (left, *others) for part in getattr(side, "elts", [side])]
            case ast.MatchValue(value=value):
                sides = [value]
            case ast.Dict(keys=keys) if len(keys) > 1 and all(map(_is_name, keys)):
                sides = keys
            case _:
                sides = []
        if any(map(_is_name, sides)):
            yield node.lineno


def _is_name(node):
    return isinstance(node, ast.Constant) and node.value in NAMES


def in_a_script(code):
    return [number for number, line in enumerate(code.split("\n"), 1) if _IN_A_SCRIPT.search(line)]


@pytest.mark.parametrize(
    ("find", "code"),
    [
        (in_python, 'a if job.settings.task == "grade" else b'),
        (in_python, 'target not in ("exact", other)'),
        (in_python, 'match task:\n case "classify": pass'),
        (in_python, '{"classify": a, "grade": b}[task]'),
        (in_a_script, 'if (job.task !== "grade") return;'),
        (in_a_script, '["grade", "other"].includes(task)'),
        (in_a_script, "switch (target) { case 'exact': break; }"),
        (in_a_script, "TITLES[job.task]"),
    ],
)
def test_a_branch_is_found(find, code):
    assert list(find(code))


@pytest.mark.parametrize(
    ("find", "pattern"), [(in_python, "*.py"), (in_a_script, "*.js"), (in_a_script, "*.html")]
)
def test_the_source_has_none(find, pattern):
    paths = [path for path in SOURCE.rglob(pattern) if SOURCE / "kinds" not in path.parents]
    found = [f"{path}:{line}" for path in paths for line in find(path.read_text("utf-8"))]
    assert paths and not found
