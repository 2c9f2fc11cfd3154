"""How many items are labelled, and as what, kept up to date answer by answer."""

from collections import Counter, defaultdict

import numpy as np

from ulam.jobs.pool import Array


class Tally:
    """An item is labelled by its gold label, or else by the commonest of its answers."""

    def __init__(self, gold: Array, n_classes: int) -> None:
        self._gold = gold
        self._votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
        self.answers = 0
        self.labelled = gold >= 0
        self.class_counts = np.bincount(gold[self.labelled], minlength=n_classes)

    @property
    def labelled_items(self) -> int:
        return int(self.class_counts.sum())

    def add(self, item: int, label: int, count: int = 1) -> None:
        """A negative count withdraws answers."""
        self.answers += count
        before = self._label(item)
        self._votes[item] += Counter({label: count})  # which drops counts that reach zero
        after = self._label(item)
        if before is not None:
            self.class_counts[before] -= 1
        if after is not None:
            self.class_counts[after] += 1
        self.labelled[item] = after is not None

    def rows(self) -> Array:
        """Item, label and count: what `add` needs to make this tally again."""
        rows = [(item, *vote) for item, votes in self._votes.items() for vote in votes.items()]
        return np.array(rows, dtype=np.int32).reshape(-1, 3)

    def _label(self, item: int) -> int | None:
        if self._gold[item] >= 0:
            return int(self._gold[item])
        votes = self._votes[item]
        return max(sorted(votes), key=votes.__getitem__, default=None)
