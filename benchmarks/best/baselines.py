"""What the target `best` is measured against, with as much of `Search` as the benchmarks use."""

import numpy as np

# Model Selector's epsilon: its default, and the values that its authors chose for some pools.
EPSILON = 0.46
EPSILONS = {
    "glue_cola": 0.41,
    "glue_rte": 0.39,
    "glue_sst2": 0.36,
    "pacs": 0.45,
    "domain_drift": 0.5,
}


class Random:
    """Asks each disputed item once, in random order, and leads with whoever is right most often."""

    confidence = 0.0

    def __init__(self, predictions, n_classes, seed):
        self.predictions, self.n_classes = predictions, n_classes
        self.rng = np.random.default_rng(seed)
        self.left = predictions.min(1) != predictions.max(1)
        self.hits = np.zeros(predictions.shape[1])
        self.tie_break = self.rng.random(predictions.shape[1]) / 2

    @property
    def leader(self):
        return int((self.hits + self.tie_break).argmax())

    def ask(self, annotator=""):
        items = np.flatnonzero(self.left)
        return int(self.rng.choice(self.preferred(items))) if len(items) else None

    def preferred(self, items):
        return items

    def tell(self, item, label, annotator=""):
        self.hits += self.predictions[item] == label
        self.skip(item)

    def skip(self, item):
        self.left[item] = False


class ModelSelector(Random):
    """The rule of Okanovic et al. (2025).

    A label multiplies the weight of the hypotheses that gave it by (1 − ε) / ε. It asks the item
    that leaves the least entropy over the hypotheses, on average over all classes.
    """

    def __init__(self, predictions, n_classes, seed, pool=None):
        """`pool` names the pool, for its epsilon."""
        super().__init__(predictions, n_classes, seed)
        self.epsilon = EPSILONS.get(pool, EPSILON)
        self.voters = (predictions[:, None, :] == np.arange(n_classes)[:, None]).astype(float)

    def preferred(self, items):
        gain = np.log((1 - self.epsilon) / self.epsilon)
        log_weight = gain * (self.hits - self.hits.max())
        weight, boosted = np.exp(log_weight), np.exp(log_weight + gain)
        total = weight.sum() + self.voters @ (boosted - weight)
        energy = weight @ log_weight
        energy += self.voters @ (boosted * (log_weight + gain) - weight * log_weight)
        entropy = (np.log(total) - energy / total).mean(1)[items]
        return items[entropy <= entropy.min() + 1e-7]
