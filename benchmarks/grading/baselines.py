"""Other ways to spend verdicts, with the interface of `ulam.GradedSearch`.

Both let one verdict serve all who wrote the same output. Neither ever claims to be sure.
"""

import numpy as np


class WholeItems:
    """The usual way: take items at random, and grade every distinct output of each."""

    confidence = 0.0

    def __init__(self, outputs, seed):
        rng = np.random.default_rng(seed)
        self._outputs, self._items = outputs, iter(rng.permutation(len(outputs)))
        self._scores, self._left = rng.random(outputs.shape[1]) / 2, []
        self.leader = self._scores.argmax()

    def ask(self):
        while not self._left and (item := next(self._items, None)) is not None:
            self._left = [(item, code) for code in set(self._outputs[item].tolist()) - {-1}]
        return self._left.pop() if self._left else None

    def tell(self, item, output, right):
        self._scores += right * (self._outputs[item] == output)
        if not self._left:
            self.leader = self._scores.argmax()


class UpperConfidence:
    """UCB-E (Audibert, Bubeck and Munos 2010). All read the items in one random order."""

    confidence = 0.0

    def __init__(self, outputs, seed):
        rng = np.random.default_rng(seed)
        self._outputs, self._order, self._verdicts = outputs, rng.permutation(len(outputs)), {}
        self._read, self._right = (
            np.zeros(outputs.shape[1], int),
            rng.random(outputs.shape[1]) / 1e6,
        )

    @property
    def leader(self):
        return ((self._right + 1) / (self._read + 2) - 0.5 / np.sqrt(self._read + 1)).argmax()

    def ask(self):
        while (unfinished := self._read < len(self._order)).any():
            read = self._read.clip(1e-9)
            hypothesis = np.where(unfinished, self._right / read + read**-0.5, -1).argmax()
            item = self._order[self._read[hypothesis]]
            question = item, self._outputs[item, hypothesis]
            if question[1] >= 0 and question not in self._verdicts:
                return question
            self._right[hypothesis] += self._verdicts.get(question, 0)
            self._read[hypothesis] += 1
        return None

    def tell(self, item, output, right):
        self._verdicts[item, output] = right
