"""The choices that commands offer too. Nothing heavy is imported here, so `--help` is quick."""

from typing import Literal

Target = Literal["best", "exact"]
Method = Literal["auto", "svm+", "svm"]
Strategy = Literal["modified-ngbs", "ngbs", "gbs", "repeated-gbs", "agnostic", "random"]
Task = Literal["classify", "grade"]
