"""Reports on free text: by criterion, head to head, and on the judges."""

from pydantic import Field

from ulam.schemas.base import Reply
from ulam.schemas.decisions import Interval
from ulam.schemas.reports import Hypothesis


class CriterionRanking(Reply):
    name: str = Field(examples=["helpful"])
    weight: float
    """Its share of the overall score."""
    hypotheses: list[Hypothesis]


class Criteria(Reply):
    criteria: list[CriterionRanking]


class Lean(Interval):
    """How often people chose that side, of the votes that chose either."""

    votes: int
    clear: bool
    """Whether it is beyond chance, and large enough to matter."""


class HeadToHead(Reply):
    hypotheses: list[str]
    """The top twelve, best first."""
    cells: list[list[Interval]]
    """The row's win rate against the column, or else its lead in score, with a 95 % interval."""
    even: float = Field(examples=[0.5])
    """What a cell is when neither leads."""
    leans: dict[str, Lean] = {}
    """Towards the `first` output and the `longer` one."""
    circle: list[str] = []
    """From the leader on: each clearly beats the next, and the last beats the first."""


class Judge(Reply):
    name: str = Field(examples=["gpt-4o"])
    machine: bool
    """Whether it answered as an annotator. If not, its scores came with the pool."""
    outputs: int
    """How many it scored."""
    compared: int
    """How many questions about those people have answered."""
    correlation: Interval | None
    """With their answers. Null until ten can be compared."""
    pick: str | None
    """The hypothesis that it alone would choose."""
    picks_leader: bool | None


class Judges(Reply):
    judges: list[Judge]
