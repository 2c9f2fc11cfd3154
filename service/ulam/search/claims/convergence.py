"""The one rule that declares a search converged."""

from typing import NamedTuple


class Converged(NamedTuple):
    leader: int  # a column of the predictions
    answers: int  # how many stood when the claim was made


def converged(
    now: Converged, sure: bool, earlier: Converged | None, withdrawn: bool
) -> Converged | None:
    """A claim outlives later doubt, but not the withdrawal of an answer that it needed."""
    if earlier is not None and (not withdrawn or (sure and earlier.leader == now.leader)):
        return earlier
    return now if sure else None
