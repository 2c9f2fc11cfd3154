"""The choices that commands offer too. Nothing heavy is imported here, so `--help` is quick."""

from typing import Literal

Target = Literal["best", "exact"]
Method = Literal["auto", "svm+", "svm"]
Use = Literal["alone", "combined", "cascade"]
Strategy = Literal["modified-ngbs", "ngbs", "gbs", "repeated-gbs", "agnostic", "random"]
State = Literal["draft", "searching", "teaching", "done", "paused"]
Task = Literal["classify", "grade", "rate", "prefer"]
Capability = Literal[
    "certify", "measure", "gate", "gate-file", "costs", "metrics", "classes", "train",
    "halfspaces", "guarantee", "label-studio", "head-to-head", "noise", "gold",
]  # fmt: skip
Scope = Literal["traffic", "pool"]
LabelsBy = Literal["experts", "annotators"]
