"""The kinds of job. Each is a folder behind the protocol `Kind`, and is named here alone."""

from ulam.kinds.base import Kind
from ulam.kinds.classify.kind import Classify
from ulam.kinds.exact.kind import Exact
from ulam.kinds.grade.kind import Grade
from ulam.kinds.prefer.kind import Prefer
from ulam.kinds.rate.kind import Rate

KINDS: list[Kind] = [Classify(), Exact(), Grade(), Rate(), Prefer()]

__all__ = ["KINDS", "Kind", "kind_of"]


def kind_of(task: str, target: str = "best") -> Kind:
    kinds = [kind for kind in KINDS if kind.task == task]
    for kind in kinds:
        if kind.target == target:
            return kind
    targets = " or ".join(kind.target for kind in kinds)
    raise ValueError(f"target must be {targets} when the task is {task}, not {target!r}")
