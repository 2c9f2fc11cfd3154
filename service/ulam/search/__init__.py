"""Which item to ask and what to believe: arrays in, arrays out."""

from ulam.search.annotators import AnnotatorReport
from ulam.search.facade import Search
from ulam.search.halfspaces import halfspace_cells, halfspace_predictions
from ulam.search.report import PoolReport

__all__ = ["AnnotatorReport", "PoolReport", "Search", "halfspace_cells", "halfspace_predictions"]
