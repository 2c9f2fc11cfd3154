"""The search with no server: thin classes that check arguments and translate names."""

from ulam.notebook.graded import GradedSearch
from ulam.notebook.preference import PreferenceSearch
from ulam.notebook.rated import RatedSearch
from ulam.notebook.search import Search

__all__ = ["GradedSearch", "PreferenceSearch", "RatedSearch", "Search"]
