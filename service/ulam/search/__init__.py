"""Arrays in, arrays out: what to ask (strategies), believe (posteriors) and say (claims)."""

from ulam.search.facade import Search
from ulam.search.graded import GradedSearch
from ulam.search.theory.halfspaces import halfspace_cells, halfspace_predictions

__all__ = ["GradedSearch", "Search", "halfspace_cells", "halfspace_predictions"]
