"""Ulam finds the best of many classifiers with the fewest labels from people who make mistakes.

The names exported here are the whole Python interface; every submodule is private. They load on
first use, so that the command line starts without numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ulam.client import Client as Client
    from ulam.client.errors import ApiError as ApiError
    from ulam.client.errors import TrainingFailed as TrainingFailed
    from ulam.client.errors import Unreachable as Unreachable
    from ulam.client.frames import pool_from_models as pool_from_models
    from ulam.errors import UlamError as UlamError
    from ulam.learn.model_file import load_model as load_model
    from ulam.learn.oracle_svm import OracleSVM as OracleSVM
    from ulam.learn.svm_plus import SVMPlus as SVMPlus
    from ulam.notebook import GradedSearch as GradedSearch
    from ulam.notebook import PreferenceSearch as PreferenceSearch
    from ulam.notebook import RatedSearch as RatedSearch
    from ulam.notebook import Search as Search
    from ulam.search.theory.halfspaces import halfspace_cells as halfspace_cells
    from ulam.search.theory.halfspaces import halfspace_predictions as halfspace_predictions

__version__ = "0.3.0"

_HOMES = {
    "ApiError": "ulam.client.errors",
    "Client": "ulam.client",
    "GradedSearch": "ulam.notebook",
    "OracleSVM": "ulam.learn.oracle_svm",
    "PreferenceSearch": "ulam.notebook",
    "RatedSearch": "ulam.notebook",
    "SVMPlus": "ulam.learn.svm_plus",
    "Search": "ulam.notebook",
    "TrainingFailed": "ulam.client.errors",
    "UlamError": "ulam.errors",
    "Unreachable": "ulam.client.errors",
    "halfspace_cells": "ulam.search.theory.halfspaces",
    "halfspace_predictions": "ulam.search.theory.halfspaces",
    "load_model": "ulam.learn.model_file",
    "pool_from_models": "ulam.client.frames",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ulam' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
